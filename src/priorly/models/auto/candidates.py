"""The parts to try, before any has a sum or a weight."""

from collections.abc import Iterator

import numpy as np

from priorly.likelihoods.auto.cells import Cells
from priorly.likelihoods.auto.coding import CODES, GAP, UNKNOWN
from priorly.likelihoods.auto.columns import WIDTHS, ColumnTables
from priorly.likelihoods.auto.linear import LinearForms
from priorly.likelihoods.auto.phrases import PAIRS, RUNS, WORDS, Phrases, find_phrases
from priorly.models.auto.survey import Survey
from priorly.runtime.arrays import Floats, Ints, ratio
from priorly.tables.hashing import factorize

MOST_SINGLES = 24  # features with weights of their own
MOST_INPUTS = 256
MOST_PHRASES = 500_000  # of each kind, and fewer with many classes
MOST_PHRASE_CELLS = 4_000_000
RAW_SHRINKAGES, RANKED_SHRINKAGES = (0.002, 0.3), (0.02,)


def column_tables(survey: Survey, n_classes: int) -> ColumnTables:
    binned, features = len(survey.scores), survey.telling[:MOST_SINGLES]
    is_flag = np.count_nonzero(survey.rows[features], axis=1) <= 2  # for which smoothing changes little
    singles = [(at, own) for at in range(len(WIDTHS)) for own in features[~is_flag | (at == 1)].tolist()]
    return ColumnTables(
        starts=survey.starts,
        scores=survey.scores[:, : survey.starts[1] if binned else 0].copy(),
        usable=np.sort(survey.usable),
        singles=np.array(singles, np.int64).reshape(-1, 2),
        offsets=np.zeros((n_classes, len(survey.rows))),
    )


def linear_forms(survey: Survey, features: Ints) -> Iterator[LinearForms]:
    """Over the numbers as they are, and over their normal scores. Levels and gaps have indicators in both."""
    n_numbers, binned, rows = len(survey.coding.numbers), len(survey.scores), survey.rows
    features = features[(features < n_numbers) | (features >= binned)]
    numbers = features[features < n_numbers][: MOST_INPUTS // 2]
    has_indicator = (rows[features] > 0) & ((features >= binned)[:, None] | (np.arange(CODES) == GAP))
    is_flag = has_indicator.sum(axis=1) == 2
    has_indicator[is_flag, has_indicator[is_flag].argmax(axis=1)] = False  # the other level says the same
    owners, codes = np.nonzero(has_indicator)
    kept = np.sort(np.argsort(codes // 8, kind="stable")[: MOST_INPUTS - len(numbers)])  # rare levels go first
    coded, indicators = features[owners[kept]], np.eye(CODES)[codes[kept]]
    if len(numbers) + len(coded):
        lookups = _standardised(indicators, rows[coded])
        yield LinearForms(numbers=numbers, coded=coded, lookups=lookups, shrinkages=np.array(RAW_SHRINKAGES))
    if len(numbers):
        coded = np.r_[numbers, coded]
        lookups = _standardised(np.vstack([survey.scores[numbers], indicators]), rows[coded])
        yield LinearForms(numbers=numbers[:0], coded=coded, lookups=lookups, shrinkages=np.array(RANKED_SHRINKAGES))


def _standardised(lookups: Floats, rows: Floats) -> Floats:
    shares = ratio(rows, rows.sum(axis=1, keepdims=True))
    lookups = lookups - (shares * lookups).sum(axis=1, keepdims=True)
    lookups[:, UNKNOWN] = 0
    variances = (shares * lookups**2).sum(axis=1, keepdims=True)
    return ratio(lookups, np.sqrt(variances) * (variances > 1e-12))


def phrases(cells: Cells, column: int) -> Iterator[Phrases]:
    tokens, most = cells.block.tokens(column), min(MOST_PHRASES, MOST_PHRASE_CELLS // cells.n_classes)
    for kind in WORDS, PAIRS, RUNS:
        keys = find_phrases(tokens, kind)[0]
        if len(keys):
            codes, first = factorize(keys[:, None])
            if len(first) > most:
                first = first[np.argsort(-np.bincount(codes[:, 0]), kind="stable")[:most]]
            first = first[np.argsort(keys[first])]  # the order of their appearance would spell the rows out
            words = tokens.spelled(first) if kind == WORDS else []
            yield Phrases(column=column, kind=kind, keys=keys[first], words=words, offset=np.zeros(cells.n_classes))
