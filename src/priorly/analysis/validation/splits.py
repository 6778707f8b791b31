"""From what the user asks for (a number of folds, groups, or a splitter) to the splits themselves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from priorly.analysis.validation.rows import Batches, Survey
from priorly.engines.folds import Dealer, Split, rows_by
from priorly.runtime.arrays import Ints
from priorly.runtime.notes import counted
from priorly.tables.columns import as_column, as_words
from priorly.tables.source import Examples, Kinds, Labelled

LEAVE_ONE_OUT = "loo"
FOLDS = 10
USE_K_FOLD = "Use k-fold: cv=10, or --cv 10."
TOO_FEW_ROWS = "There are too few rows to hold some out and learn from the others."


@dataclass(frozen=True)
class Folds:
    survey: Survey
    count: int
    method: str
    splits: list[Split] | None = None  # None if they are dealt as the rows go by
    seed: int = 0
    divides_weights: bool = False
    repeats: float = 1.0  # how often a tested row is tested, on average
    tests_each_once: bool = True
    is_leave_one_out: bool = False  # in closed form, so there are no splits

    @property
    def is_partition(self) -> bool:
        """Whether each split trains on exactly the rows that the others test."""
        return self.tests_each_once and all(split.train is None for split in self.splits or ())

    def cut(self, batches: Batches) -> Iterator[tuple[Examples, list[Split]]]:
        dealer = Dealer(self.count, self.seed, self.divides_weights)
        return ((examples, self.splits or dealer.splits(examples)) for examples in batches)

    def training(self, fold: int) -> Labelled:
        def outside(batches: Batches) -> Batches:
            parts = (splits[fold].trained(examples) for examples, splits in self.cut(batches))
            return (part for part in parts if part.table.n_rows)

        return self.survey.view(outside)


@dataclass(frozen=True)
class Validation:
    """How rows are to be held out, as the user gave it."""

    cv: Any = FOLDS
    seed: int | None = 0
    groups: Any = None

    def __post_init__(self) -> None:
        cv = self.cv
        is_splitter = not isinstance(cv, str) and (hasattr(cv, "split") or isinstance(cv, Iterable))
        if not (is_splitter or (isinstance(cv, Integral) and int(cv) >= 2) or cv == LEAVE_ONE_OUT):
            raise ValueError(f"cv must be a number of folds (2 or more), 'loo', or a splitter. Got {cv!r}.")
        if self.seed is not None and not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise ValueError(f"random_state must be a whole number, 0 or more. Got {self.seed!r}.")

    def folds(self, data: Labelled, kinds: Kinds, must_hold: bool = False, divides_weights: bool = True) -> Folds:
        """With `divides_weights`, a row that stands for several is shared among the folds as those rows would be."""
        seed = int(np.random.default_rng().integers(1 << 31) if self.seed is None else self.seed)
        is_dealt, groups = isinstance(self.cv, Integral) and self.groups is None, self.groups
        if isinstance(groups, str):  # or a file's reader would leave it out as an identifier
            data = replace(data, request=replace(data.request, categorical=[*data.request.categorical, groups]))
        survey = Survey.of(data, kinds, must_hold or not is_dealt)
        if isinstance(groups, str):
            survey, groups = survey.without(groups)
        if is_dealt:
            return _dealt(survey, int(self.cv), seed, divides_weights and survey.has_counts)
        group_codes = None if groups is None else _group_codes(groups, survey.n_rows)
        if not isinstance(self.cv, str | Integral):
            return _from_splitter(survey, self.cv, group_codes)
        if group_codes is not None:
            return _by_group(survey, None if isinstance(self.cv, str) else int(self.cv), group_codes, seed)
        method = "Held out one row at a time, with the priors, bins, scales and tuned values held as on all the rows."
        return Folds(survey, survey.n_rows, method, is_leave_one_out=True)


def _dealt(survey: Survey, count: int, seed: int, divides_weights: bool) -> Folds:
    if count > survey.n_rows and not divides_weights:
        raise ValueError(f"{counted(survey.n_rows, 'row')} cannot make {count:,} folds. Use fewer, or 'loo'.")
    counts = ", with each weight as that many separate rows" * divides_weights
    folds = Folds(survey, count, f"Held out by {count}-fold cross-validation{counts}.", None, seed, divides_weights)
    if survey.whole is None:
        return folds
    _, splits = next(folds.cut(iter([survey.whole])))
    if sum(len(split.test) > 0 for split in splits) < 2:
        raise ValueError(TOO_FEW_ROWS)
    return replace(folds, splits=splits)


def _group_codes(groups: Any, n_rows: int) -> Ints:
    """Numbered in the order of their values, as scikit-learn would. The gaps are one group."""
    words = as_words(as_column(groups))
    if len(words) != n_rows:
        raise ValueError(f"There are {len(words):,} groups for {n_rows:,} rows. Give each row's group.")
    ordered = sorted({*words.values}, key=lambda value: (value is None, isinstance(value, str), value or 0))
    code_of = {value: code for code, value in enumerate(ordered)}
    return np.unique(np.array([code_of[value] for value in words.values])[words.codes], return_inverse=True)[1]


def _by_group(survey: Survey, count: int | None, groups: Ints, seed: int) -> Folds:
    assert survey.whole is not None
    first_rows = np.unique(groups, return_index=True)[1]
    n_groups, count = len(first_rows), count or max(len(first_rows), 2)
    if count > n_groups:
        raise ValueError(f"{counted(n_groups, 'group')} cannot make {count:,} folds. Use fewer folds.")
    order = np.lexsort((np.random.default_rng(seed).random(n_groups), survey.whole.labels[first_rows]))
    splits = [Split(rows) for rows in rows_by((np.argsort(order) % count)[groups], count)]
    return Folds(survey, count, f"Held out by {count}-fold cross-validation, keeping each group together.", splits)


def _from_splitter(survey: Survey, splitter: Any, groups: Ints | None) -> Folds:
    assert survey.whole is not None
    n_rows, pairs, name = survey.n_rows, splitter, "the splits given"
    if hasattr(splitter, "split"):
        X = survey.data.X if isinstance(getattr(survey.data.X, "shape", [None])[0], int) else np.empty((n_rows, 0))
        pairs, name = splitter.split(X, survey.whole.labels[:], groups), type(splitter).__name__
    splits = []
    for pair in pairs:
        (train, test), is_used = _positions(pair, n_rows), np.zeros(n_rows, bool)
        is_used[train] = True
        if (is_both := is_used[test]).any():
            raise ValueError(f"A split trains on row {test[is_both.argmax()]}, which it also tests.")
        is_used[test] = True
        if len(test):
            splits.append(Split(test, None if len(train) + len(test) == n_rows and is_used.all() else train))
    if not splits:
        raise ValueError("The splitter tests no row. If it is a generator that was used already, make it again.")
    times_tested = np.bincount(np.concatenate([split.test for split in splits]), minlength=n_rows)
    repeats, is_once = float(times_tested.sum() / np.count_nonzero(times_tested)), bool((times_tested == 1).all())
    method = f"Held out by {name}, in {counted(len(splits), 'split')}."
    method += " A row counts each time that it is tested, but only once in the intervals." * (repeats > 1)
    return Folds(survey, len(splits), method, splits, repeats=repeats, tests_each_once=is_once)


def _positions(pair: Any, n_rows: int) -> tuple[Ints, Ints]:
    parts = [np.asarray(part) for part in pair] if isinstance(pair, tuple | list | np.ndarray) else []
    parts = [np.flatnonzero(own) if own.dtype == bool and own.shape == (n_rows,) else own for own in parts]
    if len(parts) != 2 or not all(
        own.ndim == 1 and (not len(own) or (own.dtype.kind in "iu" and 0 <= own.min() <= own.max() < n_rows))
        for own in parts
    ):
        raise ValueError(f"Each split must be a pair (train, test) of row positions from 0 to {n_rows - 1:,}.")
    return parts[0].astype(np.int64, copy=False), parts[1].astype(np.int64, copy=False)
