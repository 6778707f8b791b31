"""A table examined: which columns matter, the discriminant tables, and the assumptions. It is read twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from priorly.analysis.diagnosis import counted_checks, spread_checks
from priorly.analysis.diagnosis.census import Census
from priorly.analysis.diagnosis.discriminant import Analysis
from priorly.analysis.diagnosis.discriminant_tables import DiscriminantTables
from priorly.analysis.diagnosis.evidence import Evidence, strongest_first
from priorly.analysis.diagnosis.findings import Assumptions
from priorly.analysis.diagnosis.held_out import held_out_importance
from priorly.analysis.diagnosis.sample import Sample, Sampler
from priorly.analysis.diagnosis.spreads import Spreads, Survey
from priorly.analysis.importance import Importance
from priorly.models.model import no_rows
from priorly.models.parameters import check_number
from priorly.models.recipe import Recipe
from priorly.results import Grid, Result
from priorly.runtime.arrays import pick
from priorly.runtime.notes import counted
from priorly.summaries.base import merge_all
from priorly.summaries.tally import Tally
from priorly.tables.labels import UNLABELLED, Labels
from priorly.tables.source import Examples, Labelled
from priorly.tables.values import Name, Value, positions


@dataclass(frozen=True, repr=False)
class Diagnosis(Result):
    """Each part prints by itself, and converts to a data frame or to JSON's types."""

    target: Name | None
    classes: dict[Value, float]  # the weight of each
    importance: Importance
    assumptions: Assumptions
    evidence: Evidence
    discriminant: DiscriminantTables
    notes: list[str]

    def sections(self) -> Sequence[Grid | str]:
        target = "" if self.target is None else f" of {self.target!r}"
        headline = f"{counted(sum(self.classes.values()), 'row')} in {len(self.classes):,} classes{target}."
        return [
            " ".join([headline, *self.notes]),
            *self.importance.sections(),
            *self.assumptions.main_sections(),
            *self.evidence.main_sections(),
            *self.discriminant.main_sections(),
            "For more tables, print one part (--only, or the attribute): assumptions, evidence or discriminant.",
        ]

    def grid(self) -> Grid:
        return self.importance.grid()


def diagnose(
    data: Labelled,
    recipe: Recipe,
    seed: int = 0,
    n_jobs: int | None = None,
    enter: float = 0.05,
    remove: float | None = None,
) -> Diagnosis:
    """Examine a table.

    Args:
        data: The rows.
        recipe: The model whose use of the columns is their importance. It also settles their kinds, and the priors.
        seed: For the sample, the folds and the shuffles of importance. Nothing else is random.
        n_jobs: Threads.
        enter: The p-value at which stepwise selection takes a variable in.
        remove: The p-value above which it takes one out again. By default, twice `enter`.
    """
    check_number("enter", enter, 0, 1)
    remove = min(2 * enter, 1) if remove is None else remove
    check_number("remove", remove, enter, 1)
    census = Census.of(data, recipe.kinds(), n_jobs)
    tally, binned = census.tally, strongest_first(census)
    prior, survey = recipe.prior(tally), Survey(census, [own.column for own in binned])

    def gather(batches: Iterator[Examples]) -> tuple[Spreads, Sample]:
        sampler = Sampler(tally, seed)
        spreads = merge_all(survey.of(examples, n_jobs) for examples in sampler.fed(_aligned(batches, tally)))
        return spreads, sampler.sample()

    spreads, sample = data.read(recipe.kinds(), tally.schema, gather)
    try:
        importance = held_out_importance(sample, recipe, seed, n_jobs)
    except ValueError as refusal:
        importance = Importance(recipe.title, [], reason=str(refusal))
    assumptions = Assumptions(
        counted_checks.leakage(census),
        counted_checks.gaps(census),
        spread_checks.dependence(survey, spreads.pairwise),
        spread_checks.normality(survey, spreads.shapes),
        spread_checks.equal_covariances(survey, spreads.complete),
    )
    return Diagnosis(
        data.target,
        dict(zip(census.classes, tally.sizes.weight.tolist(), strict=True)),
        importance,
        assumptions,
        Evidence.of(binned, census),
        Analysis(survey, spreads.complete, prior).result(enter, remove),
        census.notes + survey.notes,
    )


def _aligned(batches: Iterator[Examples], tally: Tally) -> Iterator[Examples]:
    """With the tally's columns and classes."""
    is_empty = True
    for examples in batches:
        if examples.table.n_rows and len(own := examples.labels.classes):
            is_empty, places = False, np.array(positions(own.tolist(), tally.classes.tolist()), np.int32)
            labels = Labels(examples.labels.codes, pick(places, examples.labels.lookup, fill=UNLABELLED), tally.classes)
            yield replace(examples, table=tally.schema.conform(examples.table), labels=labels)
    if is_empty:
        raise no_rows()
