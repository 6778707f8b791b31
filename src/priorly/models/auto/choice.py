"""Trying every part on held-out rows, and keeping those that earn a weight."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from priorly.likelihoods.auto.cells import Cells, Sample
from priorly.likelihoods.auto.columns import ColumnTables
from priorly.likelihoods.auto.design import Design, filled_in
from priorly.likelihoods.auto.part import FoldedPart, Part
from priorly.likelihoods.auto.phrases import WORDS, Phrases
from priorly.models.auto import candidates
from priorly.models.auto.clustering import mixture_trials
from priorly.models.auto.folding import as_rows, in_folds, most_judged
from priorly.models.auto.growing import grow
from priorly.models.auto.pairing import choose_pairs
from priorly.models.auto.reservoir import Drawn
from priorly.models.auto.survey import Survey
from priorly.models.auto.weighing import Scales
from priorly.runtime.arrays import Array, Floats
from priorly.runtime.memory import require_memory
from priorly.runtime.notes import counted
from priorly.runtime.threads import in_order

MOST_JOINT = 128  # a wider table's features must each pass a test to be modelled together
CELLS_WORTH_THREADS = 20_000
MORE_FORESTS = 3  # each grown with emphasis on the rows that are still wrong
LEAST_EMPHASIS = 0.02
LEAST_SAVING = 0.01  # of the loss, that one round of parts must save for the next to be tried
CHANCES_FOR_FREE = 30  # rows x features: a textbook's table cannot prove much, and is given the benefit of the doubt


def choose(drawn: Drawn, dependence: bool, random: np.random.Generator, n_jobs: int | None) -> tuple[Design, bool]:
    """The design, and whether its sums are already those of all the rows."""
    schema, n_classes, n_rows = drawn.census.schema, len(drawn.census.classes), drawn.examples.table.n_rows
    what = f"AutoBayes on {counted(len(schema.names), 'column')} and {n_classes:,} classes"
    judged_cells = min(n_rows, most_judged(n_classes) + n_classes) * n_classes
    needed = 48 * n_rows * len(schema.names) + 48 * judged_cells * min(8 + len(schema.names), 32)
    require_memory(needed, what, "Use naive Bayes, or for counts MultinomialNB.")
    drawn = as_rows(drawn, random)
    sample, coding, units = in_folds(drawn, dependence, random)
    parts, texts = [], np.array(schema.texts, np.int64)
    if np.count_nonzero(drawn.census.sizes.weight) > 1 and sample.cells.size > 1:
        parts = _weighted_parts(sample, Survey.of(sample.cells, coding), dependence, random, n_jobs)
    given = replace(sample.cells, weights=sample.cells.weights / units[sample.cells.labels])
    return Design(coding, texts, parts, units, filled_in(given, coding, texts)), drawn.is_whole


class Trial:
    """The parts tried so far, their evidence on the judged rows, and its best balance."""

    def __init__(self, sample: Sample) -> None:
        cells, judged = sample.cells, slice(sample.n_judged)
        self.scales = Scales(cells.labels[judged], cells.weights[judged], cells.n_classes)
        self.parts: list[Part] = []
        self.ends: list[int] = []  # of each part's terms
        self.evidence = np.empty((cells.n_classes - 1, 0, sample.n_judged), np.float32)
        self.balance = self.scales.at(self.evidence, np.empty(0), np.zeros(cells.n_classes))
        self.prior_loss = self.balance.loss

    def add(self, tried: Iterable[tuple[Part, Array]]) -> float:
        """Weigh all terms again with these among them. Returns the share of the loss that this saves."""
        pieces, before = [self.evidence], self.balance
        for part, evidence in tried:
            pieces.append(evidence[1:] - evidence[0])
            self.parts.append(part)
            self.ends.append(sum(piece.shape[1] for piece in pieces))
        if len(pieces) == 1:
            return 0.0
        self.evidence = np.concatenate(pieces, axis=1)
        self.balance = self.scales.balance(self.evidence, before)
        return 1 - self.balance.loss / before.loss

    def is_luck(self, n_features: int) -> bool:
        """Whether the loss fell by no more than it does on noise, which grows with the chances to be lucky."""
        chances = self.scales.row_weights.sum() * n_features
        return bool(self.prior_loss - self.balance.loss < np.log(chances / CHANCES_FOR_FREE))

    def weighted_parts(self) -> list[Part]:
        weights = np.split(self.balance.weights, self.ends)
        return [part.weighted(own) for part, own in zip(self.parts, weights, strict=False)]


def _weighted_parts(
    sample: Sample, survey: Survey, dependence: bool, random: np.random.Generator, n_jobs: int | None
) -> list[Part]:
    cells, trial = sample.cells, Trial(sample)
    n_jobs = n_jobs if cells.codes.size > CELLS_WORTH_THREADS or cells.block.schema.texts else 1
    joint = (survey.usable if len(survey.usable) <= MOST_JOINT else survey.telling)[: MOST_JOINT * dependence]

    def trees(emphasis: Floats) -> Iterator[tuple[Part, Array]]:
        if len(joint) < 2:
            return
        grown, unseen = grow(cells, emphasis, survey.coding, joint, random, n_jobs)
        if len(grown.nodes) > len(grown.roots):
            yield grown.out_of_bag(sample, unseen)

    def run(tasks: list[Callable[[], tuple[Part, Array]]]) -> list[tuple[Part, Array]]:
        return list(in_order(lambda task: task(), tasks, n_jobs))

    parts: list[FoldedPart] = [candidates.column_tables(survey, cells.n_classes)] if len(survey.usable) else []
    parts += [part for column in cells.block.schema.texts for part in candidates.phrases(cells, column)]
    parts += candidates.linear_forms(survey, joint)
    trial.add(run([partial(part.out_of_fold, sample) for part in parts]))
    mixtures = list(mixture_trials(sample, joint, random))
    # The dearer parts are tried only where the classes have shapes that the additive ones miss.
    saving = trial.add([*run(mixtures[:1]), *trees(np.ones(cells.size))])
    pairs = choose_pairs(cells, survey, joint, trial.balance.chances) if len(joint) > 1 else None
    tasks = mixtures[1:] if saving > LEAST_SAVING else []
    trial.add(run([*tasks, partial(pairs.out_of_fold, sample)] if pairs else tasks))
    for _ in range(MORE_FORESTS if saving > LEAST_SAVING else 0):
        if trial.add(trees(_errors(cells, trial.balance.chances) + LEAST_EMPHASIS)) < LEAST_SAVING:
            break
    return _kept(trial, survey)


def _errors(cells: Cells, chances: Array) -> Floats:
    """The probability that each judged row gave to other classes than its own. Any other row has their mean."""
    errors = 1.0 - chances[cells.labels[: chances.shape[1]], np.arange(chances.shape[1])].astype(float)
    return np.r_[errors, np.full(cells.size - len(errors), errors.mean())]


def _kept(trial: Trial, survey: Survey) -> list[Part]:
    """The parts that have a weight. The offsets are shared out among the columns, so that the unknown adds nothing."""
    parts, subjects = trial.weighted_parts(), survey.coding.subjects
    used = {column for part in parts if part.weights.any() for own in part.subjects(survey.coding) for column in own}
    if not used or trial.is_luck(max(len(survey.usable), 1)):
        return []
    by_feature = (survey.strengths + 1e-9) * [len(own) == 1 and own[0] in used for own in subjects]
    texts, by_text = used - {own[0] for own in subjects}, by_feature.sum() or 1.0
    offsets = (trial.balance.offsets - trial.balance.offsets.mean()) / (by_feature.sum() + by_text * len(texts))
    kept: list[Part] = []
    for part in parts:
        if isinstance(part, ColumnTables) and by_feature.any():
            kept.append(replace(part, offsets=np.outer(offsets, by_feature)))
        elif isinstance(part, Phrases) and part.kind == WORDS and part.column in texts:
            kept.append(replace(part, offset=offsets * by_text))
        elif part.weights.any():
            kept.append(part)
    return kept
