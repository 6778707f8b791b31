"""A fitted model: a prior times likelihoods, all estimated from one tally."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from priorly.engines.local import for_each_block, row_size
from priorly.likelihoods.posterior import measure_from_best, probabilities_of, to_log_probabilities
from priorly.models.decisions import UNDECIDED, Rule
from priorly.models.priors import read_priors
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Array, Floats, Ints, each_row, log
from priorly.runtime.memory import require_memory
from priorly.runtime.notes import counted, listed
from priorly.summaries.tally import Tally
from priorly.tables.block import Block
from priorly.tables.files import Request
from priorly.tables.memory import as_table
from priorly.tables.partitions import is_partitioned, lazily, no_rows_of
from priorly.tables.source import as_files
from priorly.tables.table import BLOCK_CELLS, Sparse, Table
from priorly.tables.values import Name, Value

FEW_CLASSES = 20

Filler = Callable[[Block, Array], None]  # writes a block's rows of a result


class Model:
    """Never changes once made, so any number of threads can score with it."""

    def __init__(
        self,
        recipe: Recipe,
        tally: Tally,
        target: Name | None = None,
        is_closed: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.recipe, self.tally, self.target = recipe, tally, target
        self.is_closed = is_closed  # the classes were declared, so any other label is a mistake
        self.completed = completed = recipe.completed(tally)
        self.schema, self.classes = completed.schema, tally.classes
        self.labels: list[Value] = tally.classes.tolist()
        self.prior = recipe.prior(tally)
        self.log_prior = log(self.prior * recipe.prior_scale(self.prior))
        self.likelihoods = recipe.estimate(completed, n_jobs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.recipe, self.tally, self.target, self.is_closed)

    @property
    def notes(self) -> list[str]:
        """What the user should know about the fit."""
        notes = [*self.recipe.remarks(), *self.completed.notes]
        if self.schema.texts and not self.recipe.kinds().takes_text:
            texts = listed(self.schema.names[column] for column in self.schema.texts)
            notes.append(f"Left out {texts}: free text is used only by AutoBayes and NaiveBayes.")
        if self.tally.unlabelled:
            notes.append(f"Left out {counted(self.tally.unlabelled, 'row')} with no label.")
        if len(self.labels) == 1:
            notes.append(f"There is only one class, {listed(self.labels)}, so every row will get it.")
        if len(self.labels) > max(FEW_CLASSES, self.tally.sizes.effective.sum() / 2):
            notes.append(f"The {len(self.labels):,} classes average under two rows. Is the target an ID or an amount?")
        return notes + [note for likelihood in self.likelihoods for note in likelihood.notes]

    def base(self, priors: Any = None) -> Floats:
        """The scores before any column is seen: the logarithm of the model's prior, or of another."""
        return self.log_prior if priors is None else log(read_priors(priors, self.labels, self.tally.sizes.shares))

    def score(self, block: Block, base: Floats, out: Floats) -> None:
        """log(prior x likelihood), less whatever all classes share."""
        each_row(np.copyto, out, base)
        for likelihood in self.likelihoods:
            likelihood.score(block, out)

    def probabilities(self, X: Any, priors: Any = None, n_jobs: int | None = None) -> Floats:
        base = self.base(priors)

        def fill(block: Block, out: Floats) -> None:
            scores = np.empty(out.shape)
            self.score(block, base, scores)
            probabilities_of(scores, base, out)

        return self.by_rows(X, base.shape, fill, n_jobs)

    def log_probabilities(self, X: Any, priors: Any = None, n_jobs: int | None = None) -> Floats:
        base = self.base(priors)

        def fill(block: Block, out: Floats) -> None:
            self.score(block, base, out)
            to_log_probabilities(out, base)

        return self.by_rows(X, base.shape, fill, n_jobs)

    def joint_log_probabilities(self, X: Any, priors: Any = None, n_jobs: int | None = None) -> Floats:
        base = self.base(priors)

        def fill(block: Block, out: Floats) -> None:
            self.score(block, base, out)
            with np.errstate(all="ignore"):
                out += np.reshape(sum(likelihood.shared(block) for likelihood in self.likelihoods), (-1, 1))
            np.fmax(out, -np.inf, out=out)  # an overflow, far from every class, is a density of 0

        return self.by_rows(X, base.shape, fill, n_jobs)

    def predictions(self, X: Any, rule: Rule, priors: Any = None, n_jobs: int | None = None) -> Array:
        """Each row's class, or None where the rule reaches no decision."""
        labels = np.array([*self.labels, None], object) if rule.may_abstain else self.classes
        return self.decisions(X, rule, priors, n_jobs, labels)

    def decisions(self, X: Any, rule: Rule, priors: Any, n_jobs: int | None, labels: Array | None = None) -> Array:
        """Each row's entry of `labels`, whose last stands for no decision. By default, its class's position or -1."""
        base = self.base(priors)
        outcomes = np.array([*range(len(base)), UNDECIDED]) if labels is None else labels

        def fill(block: Block, out: Array) -> None:
            outcomes.take(rule.decide(self.ranking(block, base, rule)), out=out, mode="wrap")

        return self.by_rows(X, (), fill, n_jobs, outcomes.dtype)

    def ranking(self, block: Block, base: Floats, rule: Rule) -> Floats:
        """Log-posteriors, or only as much of them as the rule needs."""
        scores = np.empty((block.size, len(base)))
        self.score(block, base, scores)
        (measure_from_best if rule.is_likeliest else to_log_probabilities)(scores, base)
        return scores

    @cached_property
    def _terms_and_order(self) -> tuple[list[Name], Ints]:
        names = [name for likelihood in self.likelihoods for name in likelihood.terms()]
        if len(self.likelihoods) == 1:
            return names, np.arange(len(names))
        place = {name: at for at, name in enumerate(self.schema.names)}
        order = np.argsort([place.get(name, len(place)) for name in names], kind="stable")
        return [names[at] for at in order], order

    @property
    def terms(self) -> list[Name]:
        """What each term of `split` is about: columns in the table's order, then any groups of them."""
        return self._terms_and_order[0]

    @property
    def term_order(self) -> Ints:
        """Where each term stands among those of the likelihoods, laid end to end."""
        return self._terms_and_order[1]

    @cached_property
    def term_columns(self) -> list[list[int]]:
        """The positions of the columns behind each term."""
        found = [columns for likelihood in self.likelihoods for columns in likelihood.term_columns()]
        return [found[at] for at in self.term_order.tolist()]

    def split(self, block: Block) -> Floats:
        """rows x terms x classes of log-likelihoods."""
        return self._in_term_order([likelihood.split(block) for likelihood in self.likelihoods])

    def leads(self, block: Block, own: Ints, rival: Ints) -> Floats:
        """rows x terms: how far each term puts a row's own class ahead of its rival."""
        return self._in_term_order([likelihood.leads(block, own, rival) for likelihood in self.likelihoods])

    def _in_term_order(self, parts: list[Floats]) -> Floats:
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1).take(self.term_order, axis=1)

    def by_rows(self, X: Any, shape: tuple[int, ...], fill: Filler, n_jobs: int | None, dtype: Any = float) -> Array:
        """An array of this shape for each row of any source, filled block by block."""
        if type(X) is np.ndarray and X.ndim == 2 and len(X) == 1:  # a service's usual call, where microseconds count
            table, row = self.schema.conform(as_table(X), self.recipe.title), np.empty((1, *shape), dtype)
            fill(Block.whole(table, self.schema), row)
            return row
        if is_partitioned(X):
            self.schema.conform(as_table(no_rows_of(X)), self.recipe.title)  # a mistake shows now, not when computed
            return lazily(lambda part: self.by_rows(part, shape, fill, 1, dtype), X, shape, dtype)
        cells, out, stop = math.prod(shape), None, 0
        for table, done in self.tables_of(X):
            start, stop = stop, stop + table.n_rows
            if out is None or stop > len(out):
                expected = int(stop / max(done, 0.01))
                require_memory(8 * expected * cells, "This result", "Ask for fewer rows at a time.")
                out = _with_room(out, start, stop if done == 1 else expected + expected // 5, shape, dtype)
            self._fill(table, cells, fill, out[start:stop], n_jobs)
        assert out is not None
        return out[:stop] if stop < len(out) else out

    def tables_of(self, X: Any) -> Iterator[tuple[Table, float]]:
        """The rows of any source, as tables that conform to the schema, each with the share that is read by then."""
        files = as_files(X)
        batches = files.batches(Request(schema=self.schema)) if files else None
        is_empty = True
        for table, done in ((own.table, own.done) for own in batches) if batches else [(as_table(X), 1.0)]:
            if table.n_rows:
                is_empty = False
                yield self.schema.conform(table, self.recipe.title), done
        if is_empty:
            raise no_rows()

    def _fill(self, table: Table, cells: int, fill: Filler, out: Array, n_jobs: int | None) -> None:
        size = self.block_size(table, cells)
        for_each_block(table, self.schema, size, lambda block: self._fill_once(block, fill, out[block.rows]), n_jobs)

    def _fill_once(self, block: Block, fill: Filler, out: Array) -> None:
        """Work out only the first of the rows that are sure to come out alike."""
        if len(self.likelihoods) > 1 or (repeats := self.likelihoods[0].repeats(block)) is None:
            fill(block, out)
            return
        groups, firsts = repeats
        few = np.empty((len(firsts), *out.shape[1:]), out.dtype)
        fill(block.take(firsts), few)
        few.take(groups, axis=0, out=out, mode="wrap")

    def block_size(self, table: Table, result_cells: int) -> int:
        """How many rows to work on at once."""
        is_sparse = isinstance(table, Sparse) and any(family.keeps_sparse for family, _ in self._layouts)
        per_row = row_size(table, self._layouts) if is_sparse else self._row_size
        return max(1, int(BLOCK_CELLS / (per_row + max(result_cells, len(self.labels)))))

    @cached_property
    def _layouts(self) -> list[tuple[Any, Any]]:
        families = self.recipe.families_in(self.completed).values()
        return [(family, self.tally.layout(family.columns)) for family in families]

    @cached_property
    def _row_size(self) -> float:
        return sum(family.scoring_size(layout) for family, layout in self._layouts)


def _with_room(rows: Array | None, used: int, size: int, shape: tuple[int, ...], dtype: Any) -> Array:
    """Room that is never written to takes no memory, and joining the batches' results would copy them all."""
    larger = np.empty((size, *shape), dtype)
    if rows is not None:
        larger[:used] = rows[:used]
    return larger


def no_rows() -> ValueError:
    return ValueError("The table is empty: found 0 sample(s) while a minimum of 1 is required.")
