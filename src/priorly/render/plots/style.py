"""What all pictures share: colours that colour-blind readers can tell apart, and names that stay text."""

from collections.abc import Iterable, Sequence
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter

from priorly.results import figure
from priorly.runtime.notes import printable
from priorly.tables.values import written

# Okabe and Ito's palette without its yellow, and three of Paul Tol's. Markers and dashes differ as well.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222", "#882255", "#999933", "#332288"
MARKERS = "o", "s", "^", "D", "v", "P", "X"
FOR, AGAINST, GREY, FAINT = COLOURS[0], COLOURS[1], "#666666", "#DDDDDD"
MOST_CLASSES = 20  # that a legend names
MOST_KEYS_INSIDE = 4
LONGEST_LABEL = 50  # letters on a line
YEAR_1000, YEAR_9000 = -354_285, 2_567_655
SIZE = 6.4, 4.2
SIZED_TO_FIT = "priorly"  # the id of a figure that holds one picture, and may grow to suit it


def new_axes(canvas: Figure | None = None) -> Axes:
    canvas = canvas or Figure(SIZE, layout="constrained")
    canvas.set_gid(SIZED_TO_FIT)
    return canvas.subplots()


def _own_figure(ax: Axes) -> Figure | None:
    return ax.figure if isinstance(ax.figure, Figure) and ax.figure.get_gid() == SIZED_TO_FIT else None


def make_room(ax: Axes, inches: float) -> None:
    if canvas := _own_figure(ax):
        canvas.set_figheight(1.3 + inches)


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def marker(k: int) -> str:
    return MARKERS[k % len(MARKERS)]


def dashes(k: int) -> Any:
    return ("-", "--", "-.")[k // 4 % 3]


def short(name: object, most: int = 26) -> str:
    """Both ends are kept, since long names often differ only in the last."""
    text = printable(written(name))
    return text if len(text) <= most else f"{text[: most - most // 2 - 1]}…{text[-(most // 2) :]}"


def column_name(name: object, most: int = 26) -> str:
    return short(name if isinstance(name, str) else f"column {name}", most)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Row i is at height i, counted from the top."""
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def name_groups(ax: Axes, names: Sequence[str], step: int = 1) -> None:
    """Group i is at i along the bottom. Names that would collide are slanted."""
    is_crowded = max(map(len, names)) * len(names) > 32
    slant, side = (40, "right") if is_crowded else (0, "center")
    ax.set_xticks(range(0, len(names), step), names[::step], rotation=slant, ha=side)


def as_percents(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{figure(100 * share)}%"))


def as_dates(axis: Any) -> None:
    """Matplotlib also counts days from 1970. It fails near the calendar's ends, as after a stand-in like 9999-12-31."""
    if not all(YEAR_1000 < end < YEAR_9000 for end in axis.get_view_interval()):
        return
    axis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=7))  # type: ignore[no-untyped-call]
    axis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def legend(ax: Axes, handles: Sequence[Any], names: Iterable[object], **options: Any) -> None:
    """Within the picture if it is short, or else beside it, or under one that is narrow."""
    texts = [short(name, 28) for name in names][:MOST_CLASSES]
    is_short = len(texts) <= MOST_KEYS_INSIDE and "loc" in options
    if not is_short and (canvas := _own_figure(ax)) and canvas.get_figwidth() < SIZE[0]:
        columns = min(60 // (6 + max(map(len, texts), default=0)), 5)
        canvas.set_figheight(canvas.get_figheight() + 0.18 * -(-len(texts) // columns))
        place: dict[str, Any] = {"loc": "outside lower center", "ncols": columns, "frameon": False, "columnspacing": 1}
        for text in canvas.legend(handles[:MOST_CLASSES], texts, fontsize=8, **place).get_texts():
            text.set_parse_math(False)
        return
    place = options if is_short else {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    ax.legend(handles[:MOST_CLASSES], texts, fontsize=8.5, **{"edgecolor": "none", **place})


def finish(ax: Axes, title: str, across: str, up: str) -> Axes:
    ax.set_title(title, loc="left", fontsize=10.5, fontweight="bold")
    ax.set_xlabel(across if "\n" in across else fill(across, LONGEST_LABEL, break_on_hyphens=False), fontsize=9.5)
    ax.set_ylabel(up, fontsize=9.5)
    ax.tick_params(labelsize=9)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    for text in ax.findobj(Text):
        text.set_parse_math(False)
        text.set_usetex(False)
    return ax
