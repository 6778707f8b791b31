"""Run gallery.md, and save each picture under the name that the page gives it. Needs the `test` extra."""

import re
import warnings
from pathlib import Path

import matplotlib
from matplotlib import pyplot
from PIL import Image

import priorly

DOCS = Path(__file__).parent
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n!\[[^\n]*\]\((.*?)\))?", re.DOTALL)

matplotlib.use("agg")
warnings.simplefilter("ignore", priorly.Note)
names = {}
for code, image in EXAMPLE.findall((DOCS / "gallery.md").read_text()):
    exec(code, names)
    if image:
        pyplot.savefig(DOCS / image, dpi=110)
        pyplot.close()
        Image.open(DOCS / image).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(
            DOCS / image, optimize=True
        )
