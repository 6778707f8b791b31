site_name: Priorly
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: |
  *.py
  __pycache__
hooks: [docs/hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members_order: source
            filters: ["!^_"]
nav:
  - index.md
  - Learn: [by-hand.md, choosing.md, loans.md, spam.md]
  - Models: [models.md, auto.md]
  - Judge and explain: [evaluation.md, diagnose.md, reasons.md, gallery.md, report.md]
  - Coming from: [scikit-learn.md, r-and-spss.md]
  - Data in and out: [files.md, scale.md, sql.md, model-file.md]
  - Figures: [performance.md, accuracy.md]
  - Reference: [reference.md, commands.md, architecture.md]
