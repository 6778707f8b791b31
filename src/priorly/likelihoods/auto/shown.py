"""What AutoBayes learned, as tables."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import CODES, FIRST, GAP, Coding
from priorly.likelihoods.auto.columns import ColumnTables
from priorly.likelihoods.auto.design import Design
from priorly.likelihoods.auto.linear import LinearForms
from priorly.likelihoods.auto.mixtures import Mixtures
from priorly.likelihoods.auto.pairs import PairTables
from priorly.likelihoods.auto.part import Part, Subject
from priorly.likelihoods.auto.phrases import WORDS, Phrases
from priorly.likelihoods.auto.trees import Trees
from priorly.likelihoods.text import words_by_contrast
from priorly.results import Grid, figure
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.runtime.notes import counted
from priorly.summaries.words import Vocabulary
from priorly.tables.dates import date_text
from priorly.tables.schema import Schema
from priorly.tables.values import Name, written

PARTS = "parts of the model"
MOST_NAMED = 6
POINTS = "Points are weighted log-likelihoods. They add up, and a lead of 1 point multiplies the odds by 2.72."
ALONE = "Rows, and the points of a typical value when nothing else is known."
MOST_RANGES, MOST_LEVELS = 10, 30


def grids_of(
    design: Design, schema: Schema, classes: Sequence[object], names: dict[Subject, Name]
) -> Iterator[tuple[Name, Grid]]:
    rows = [_overview(part, design.coding, schema) for part in design.parts]
    overview = Grid("The parts, whose points add up", ["part", "columns", "weight"], rows, POINTS)
    named: list[tuple[Name, Grid]] = [(PARTS, overview)]
    legend = Legend(design.coding, schema)
    is_scorecard = all(isinstance(part, ColumnTables | Phrases) for part in design.parts)
    column = _scorecard if is_scorecard else partial(_alone, design)
    for part in design.parts:
        subjects = [names[subject] for subject in part.subjects(design.coding)]
        if isinstance(part, ColumnTables):
            named += zip(subjects, (column(part, own, legend, classes) for own in part.features), strict=True)
        elif isinstance(part, PairTables):
            named += ((name, _pair(part, at, name, legend, classes)) for at, name in enumerate(subjects))
        elif isinstance(part, Phrases) and part.kind == WORDS:
            words = Vocabulary(part.keys, part.words, part.sums[0][:, 1:] / design.units[:, None], np.empty(0))
            named.append((subjects[0], words_by_contrast(subjects[0], words, classes)))
    taken = set()
    for name, grid in named[1:] + named[:1] if PARTS in schema.names else named:
        while name in taken:
            name = f"{name}_"
        taken.add(name)
        yield name, grid


def _overview(part: Part, coding: Coding, schema: Schema) -> list[object]:
    columns = sorted({column for subject in part.subjects(coding) for column in subject})
    names = ", ".join(str(schema.names[column]) for column in columns[:MOST_NAMED])
    names += f" and {len(columns) - MOST_NAMED:,} more" * (len(columns) > MOST_NAMED)
    weight, title = float(part.weights.sum()), "a table for each column"
    match part:
        case ColumnTables():
            weight = float(part.feature_weights.sum() / len(part.features))
        case PairTables():
            weight, title = weight / len(part.pairs), counted(len(part.pairs), "joint table")
        case Trees():
            title = counted(len(part.roots), "tree")
        case LinearForms():
            title = f"linear discriminant{' of ranks' * any(part.coded < len(coding.numbers))}"
        case Mixtures():
            title = counted(len(part.owners), "Student-t density", "Student-t densities")
        case Phrases():
            title = counted(
                len(part.keys), *[["word"], ["word pair"], ["run of letters", "runs of letters"]][part.kind]
            )
    return [title, names, weight]


class Legend:
    """What features and their codes stand for."""

    def __init__(self, coding: Coding, schema: Schema) -> None:
        self.coding, self.schema = coding, schema

    def name(self, feature: int) -> str:
        coding = self.coding
        if len(coding.subjects[feature]) == 1:
            return str(self.schema.names[coding.subjects[feature][0]])
        first, second, sign = coding.differences[feature - len(coding.numbers)]
        return f"{self.name(first)} {'−' if sign > 0 else '+'} {self.name(second)}, standardised"

    def codes(self, feature: int) -> Ints:
        """Those that are evidence: bins or levels in order, and then the gap."""
        coding, category = self.coding, feature - len(self.coding.edges)
        codes = coding.level_codes[category][1:] if category >= 0 else np.arange(FIRST, coding.sizes[feature])
        return np.r_[codes, GAP] if coding.gap_codes[feature] == GAP else codes

    def label(self, feature: int, codes: Ints, levels: dict[int, object]) -> object:
        """Of some neighbouring bins, or of some levels."""
        if levels or codes[0] == GAP:
            first = levels.get(codes[0], "(gap)")
            return first if len(codes) == 1 else f"{written(first)} or {counted(len(codes) - 1, 'other')}"
        edges = self.coding.edges[feature]
        digits = 6 - int(np.log10(np.abs(edges[np.isfinite(edges)]).max(initial=0) or 1))
        low, high = (round(float(np.r_[-np.inf, edges][at - FIRST]), digits) for at in (codes[0], codes[-1] + 1))
        if len(subject := self.coding.subjects[feature]) == 1 and self.schema.holds_dates(subject[0]):
            bounds = f"from {date_text(low)}", f"before {date_text(high)}"
        else:
            bounds = f"from {figure(low, 7)}", f"under {figure(high, 7)}"
        return ", ".join(compress(bounds, np.isfinite([low, high]))) or "any value"

    def groups(self, feature: int, bins: Ints | None = None) -> list[tuple[int, object]]:
        """Each code with its label, or each of the bins that the short codes are joined in."""
        codes, levels = self.codes(feature), self.schema.levels.get(self.coding.subjects[feature][0], [])
        by_code: dict[int, object] = dict(zip(codes.tolist(), levels, strict=False))
        if bins is None:
            return [(code, self.label(feature, np.array([code]), by_code)) for code in codes.tolist()]
        places = bins[np.minimum(codes, CODES - 1)]
        return [(own, self.label(feature, codes[places == own], by_code)) for own in dict.fromkeys(places.tolist())]


def _points(logs: Floats) -> list[float]:
    return (logs - logs.mean()).tolist()


def _scorecard(part: ColumnTables, feature: int, legend: Legend, classes: Sequence[object]) -> Grid:
    table, name = part.table[:, part.starts[feature] :], legend.name(feature)
    is_flat = feature < len(legend.coding.edges) and not part.feature_weights[:, feature].any()
    groups = legend.groups(feature, np.minimum(np.arange(CODES), FIRST) if is_flat else None)
    rows = [[label, *_points(table[:, code])] for code, label in groups]
    return Grid(name, [name, *(f"points for {label}" for label in classes)], rows)


def _alone(design: Design, part: ColumnTables, feature: int, legend: Legend, classes: Sequence[object]) -> Grid:
    """In a few ranges or levels: the rows of each class, and what all parts say when nothing else is known."""
    counts = part.sums[0][:, part.starts[feature] : part.starts[feature + 1]] / design.units[:, None]
    sizes, name, note = counts.sum(axis=0), legend.name(feature), ALONE
    if feature < len(design.coding.edges):
        ranks = ratio(sizes[FIRST:].cumsum() - sizes[FIRST:] / 2, sizes[FIRST:].sum())
        is_few = design.coding.sizes[feature] <= FIRST + MOST_RANGES
        bins = np.arange(len(sizes)) if is_few else np.r_[:FIRST, FIRST + (ranks * MOST_RANGES).astype(np.int64)]
        groups = [(np.flatnonzero(bins == own), label) for own, label in legend.groups(feature, bins)]
    else:
        groups = [(np.array([code]), label) for code, label in legend.groups(feature) if code < FIRST + MOST_LEVELS]
        note += f" These are the {MOST_LEVELS} commonest levels." * (len(sizes) > FIRST + MOST_LEVELS)
    middles = np.array([own[np.searchsorted(sizes[own].cumsum(), sizes[own].sum() / 2)] for own, _ in groups])
    cells = Cells.knowing_only(feature, middles, design.coding, legend.schema)
    logs = np.sum([own.score(cells) for own in design.parts if not isinstance(own, Phrases)], axis=0)
    rows = [
        [label, *counts[:, own].sum(axis=1).round(6).tolist(), *_points(points)]
        for (own, label), points in zip(groups, logs.T, strict=True)
    ]
    return Grid(name, [name, *classes, *(f"points for {label}" for label in classes)], rows, note)


def _pair(part: PairTables, at: int, title: Name, legend: Legend, classes: Sequence[object]) -> Grid:
    downs, acrosses = map(legend.groups, part.pairs[at], part.bins[at])
    rows = [
        [first, second, *_points(part.table[:, at, down, across])]
        for down, first in downs
        for across, second in acrosses
    ]
    return Grid(str(title), [*map(legend.name, part.pairs[at]), *(f"points for {label}" for label in classes)], rows)
