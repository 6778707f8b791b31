"""Everything that a report on a table shows: a comparison, and a closer look at one model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from priorly.analysis.comparison.contest import compare
from priorly.analysis.comparison.result import Comparison, Entry
from priorly.analysis.diagnosis import Diagnosis, diagnose
from priorly.analysis.evaluation.figures import Question
from priorly.analysis.evaluation.result import Evaluation
from priorly.analysis.pictures.fits import LevelFit, NumberFit, fits
from priorly.analysis.pictures.probes import owners
from priorly.analysis.report.summary import Summary, summary_of
from priorly.analysis.validation.rows import Survey
from priorly.analysis.validation.splits import Validation
from priorly.models.fitting import fit
from priorly.models.recipe import Recipe
from priorly.results import Grid, Result
from priorly.tables.source import Kinds, Labelled

MOST_FITS, MOST_CLASSES_DRAWN = 6, 20


@dataclass(frozen=True, repr=False)
class Report(Result):
    """`evaluation`, `diagnosis` and `fits` are about the model named, which is one of those compared."""

    model: str
    summary: Summary
    comparison: Comparison
    evaluation: Evaluation
    diagnosis: Diagnosis
    fits: list[LevelFit | NumberFit] = field(repr=False)  # of the columns that matter most

    def sections(self) -> Sequence[Grid | str]:
        return self.summary.sections()

    def grid(self) -> Grid:
        return self.comparison.ranking_grid()


def report_on(
    data: Labelled, recipe: Recipe | None, validation: Validation, question: Question, n_jobs: int | None = None
) -> Report:
    """Without a recipe, on the Bayes classifier that compares best."""
    comparison = compare(data, validation, question, None, [recipe] if recipe else [], n_jobs)
    entry = _subject(comparison, recipe)
    assert isinstance(entry.learner, Recipe)
    if isinstance(group := validation.groups, str):
        data = replace(data, request=replace(data.request, categorical=[*data.request.categorical, group]))
        data = Survey.of(data, Kinds(takes_text=True), True).without(group)[0].view(lambda batches: batches)
    diagnosis = diagnose(data, entry.learner, validation.seed or 0, n_jobs)
    drawn = []
    if len(comparison.classes) <= MOST_CLASSES_DRAWN:
        model = fit(entry.learner, data, n_jobs)
        rank = {own.name: at for at, own in enumerate(diagnosis.importance.columns)}
        columns = sorted(owners(model), key=lambda column: rank.get(model.schema.names[column], len(rank)))
        drawn = fits(model, data, columns[:MOST_FITS]) if columns else []
    return Report(entry.name, summary_of(comparison, entry, diagnosis), comparison, entry.evaluation, diagnosis, drawn)


def _subject(comparison: Comparison, recipe: Recipe | None) -> Entry:
    for entry in comparison.ranking:
        if entry.is_bayes and recipe in (None, entry.learner):
            return entry
    name = recipe.name if recipe else "naive"
    reason = [text for own, text in comparison.skipped.items() if own.split()[0] == name][-1:]
    raise ValueError(" ".join([f"The {name} model cannot run on this table.", *reason]))
