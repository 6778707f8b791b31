"""Results as HTML, for notebooks."""

from html import escape

from priorly.render.cells import cell_text, numeric_columns, shown_rows, shown_title
from priorly.results import Grid, Result
from priorly.runtime.notes import printable


def as_html(result: Result) -> str:
    parts = [_paragraph(section) if isinstance(section, str) else _table(section) for section in result.sections()]
    return f'<div class="priorly tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # or $x$ would be typeset


def _paragraph(text: str) -> str:
    lines = (escape(printable(line)) for line in text.split("\n"))
    return f"<p>{'<br>'.join(lines)}</p>"


def _table(grid: Grid) -> str:
    (rows, note), sides = shown_rows(grid), ["right" if flag else "left" for flag in numeric_columns(grid)]

    def line(tag: str, cells: list[str]) -> str:
        pairs = zip(sides, map(escape, cells), strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in pairs) + "</tr>"

    caption = f"<caption>{escape(title)}</caption>" if (title := shown_title(grid)) else ""
    head, body = line("th", [cell_text(cell) for cell in grid.header]), "".join(line("td", row) for row in rows)
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>{_paragraph(note) if note else ''}"
