"""Running every model on the same folds, and judging the differences."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from priorly.analysis.comparison.field import field
from priorly.analysis.comparison.result import Comparison, Entry
from priorly.analysis.evaluation.figures import Question, evaluation_of
from priorly.analysis.evaluation.intervals import margin_of_mean
from priorly.analysis.evaluation.result import Evaluation
from priorly.analysis.evaluation.trials import held_out_trial, note_unlabelled
from priorly.analysis.validation import rivals
from priorly.analysis.validation.held_out import Learner, held_out
from priorly.analysis.validation.splits import Folds, Validation
from priorly.models.catalogue import RECIPES
from priorly.models.recipe import Recipe
from priorly.runtime.arrays import Floats
from priorly.runtime.notes import unknown
from priorly.tables.source import Kinds, Labelled

Models = Sequence[str | Learner] | Mapping[str, str | Learner]

SAME_LOSS = 1e-9
IN_WORDS = {rivals.LOGISTIC: "logistic regression", rivals.FOREST: "the random forest"}


@dataclass(frozen=True)
class Run:
    evaluation: Evaluation
    seconds: float
    losses: Floats  # row by row, in an order that all runs share
    weights: Floats


def compare(
    data: Labelled,
    validation: Validation,
    question: Question,
    models: Models | None = None,
    against: Models = (),
    n_jobs: int | None = None,
) -> Comparison:
    """`models` replaces the usual ones: those that suit the table, and logistic regression. `against` adds to them."""
    chosen, added = (_named(own or (), validation.seed, n_jobs) for own in (models, against))
    folds = validation.folds(data, Kinds(takes_text=True), must_hold=True)
    classes, skipped = folds.survey.classes.tolist(), dict[str, str]()
    if len(classes) < 2:
        raise ValueError(f"Every row is of one class, {classes[0]!r}, so there is nothing to compare.")
    question.rule(classes)
    note_unlabelled(folds.survey.unlabelled)
    if models is None:
        assert folds.survey.whole is not None
        suited, skipped = field(folds.survey.whole, n_jobs)
        chosen = _named([*(recipe.name for recipe in suited), rivals.LOGISTIC], validation.seed, n_jobs)
    learners, runs = dict[str, Learner](), dict[str, Run]()
    for name, learner in [*chosen, *added]:
        if learners.get(name) != learner:
            learners[next(own for own in _spellings(name) if own not in learners)] = learner
    for name, learner in learners.items():
        skipped.pop(name, None)
        try:
            runs[name] = _run(learner, folds, question, n_jobs)
        except Exception as error:
            if isinstance(learner, Recipe) and not isinstance(error, ValueError):
                raise
            skipped[name] = str(error).strip().partition("\n")[0] or type(error).__name__
    if not runs:
        raise ValueError(next(iter(skipped.values()), "There is no model to compare. Name some, or leave that out."))

    order = sorted(runs, key=lambda name: round(runs[name].evaluation.log_loss / SAME_LOSS))
    ranking = [_entry(name, learners[name], runs[name], runs[order[0]], folds.repeats) for name in order]
    best = ranking[0].evaluation
    notes = list(_notes(best))
    return Comparison(
        best.target, classes, best.rows, folds.method, ranking, skipped, order[0], _recommendation(ranking), notes
    )


def _named(models: Models, seed: int | None, n_jobs: int | None) -> list[tuple[str, Learner]]:
    def learner_of(model: str | Learner) -> Learner:
        if not isinstance(model, str):
            return model
        if model in rivals.NAMES:
            return rivals.by_name(model, seed, n_jobs)
        if model not in RECIPES:
            raise unknown("model", model, [*RECIPES, *rivals.NAMES])
        is_random = "random_state" in RECIPES[model].parameter_names() and seed is not None
        return RECIPES[model].of({"random_state": seed} if is_random else {})

    if isinstance(models, Mapping):
        return [(str(name), learner_of(model)) for name, model in models.items()]
    names = [own if isinstance(own, str) else own.name if isinstance(own, Recipe) else own.title for own in models]
    return list(zip(names, map(learner_of, models), strict=True))


def _spellings(name: str) -> Iterator[str]:
    return (f"{name} {number}" if number > 1 else name for number in count(1))


def _run(learner: Learner, folds: Folds, question: Question, n_jobs: int | None) -> Run:
    start = time.perf_counter()
    parts = held_out(learner, folds, lambda own: [part.counted() for part in own], n_jobs)
    seconds = time.perf_counter() - start
    evaluation = evaluation_of(parts, held_out_trial(learner, folds), question)
    losses, weights = np.concatenate([own.losses() for own in parts]), np.concatenate([own.weights for own in parts])
    return Run(evaluation, seconds, losses, weights)


def _entry(name: str, learner: Learner, run: Run, best: Run, repeats: float) -> Entry:
    weights, differences = run.weights, run.losses - best.losses
    behind = float(np.average(differences, weights=weights))
    rows = weights.sum() ** 2 / (weights @ weights) if (weights % 1).any() else weights.sum()
    margin = margin_of_mean(float(np.average((differences - behind) ** 2, weights=weights)), rows / repeats)
    is_close = behind <= margin + SAME_LOSS
    return Entry(name, isinstance(learner, Recipe), run.seconds, behind, margin, is_close, run.evaluation, learner)


def _notes(best: Evaluation) -> Iterator[str]:
    if best.accuracy > 0.999 and best.baseline["accuracy"] < 0.99:
        yield "The best model is almost never wrong. Use diagnose to check that no column gives the target away."


def _recommendation(ranking: list[Entry]) -> str:
    def called(entries: Sequence[Entry]) -> str:
        *others, last = (IN_WORDS.get(entry.name, entry.name) for entry in entries)
        return f"{', '.join(others)} and {last}" if others else last

    best, figures = ranking[0], ranking[0].evaluation
    if figures.intervals.get("log_loss", (0, np.inf))[1] >= figures.baseline["log_loss"]:
        return (
            f"No model is clearly better than always guessing, so look for more rows or better columns before you "
            f"rely on {called([best])}, which has the least log-loss."
        )
    close = [entry for entry in ranking[1:] if entry.is_within_noise]
    sentence = f"Use {called([best])}: it has the least log-loss"
    if close:
        sentence += f", though {called(close)} {'is' if len(close) == 1 else 'are'} within noise of it"
    elif len(ranking) > 1:
        sentence += ", by more than noise"
    bayes = next((entry for entry in ranking if entry.is_bayes), best)
    return f"{sentence}." if bayes is best else f"{sentence}; the best Bayes classifier is {bayes.name}."
