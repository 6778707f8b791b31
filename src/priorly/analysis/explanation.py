"""One row's answer as a worked solution: prior, likelihoods, their product, the evidence and the posterior."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorly.models.model import Model
from priorly.results import Grid, Result, Shown, figure, fraction, odds, worked
from priorly.runtime.arrays import Floats
from priorly.runtime.notes import counted, listed
from priorly.tables.block import Block
from priorly.tables.dates import date_text
from priorly.tables.row import as_row, cell
from priorly.tables.values import Name, Value, written

MOST_SHOWN = 30
MOST_CLASSES, LIKELIEST = 10, 5  # of more classes than the first, only the second number are printed
LONGEST_VALUE = 32
MOST_IDLE_TERMS = 200  # in a wider model, terms that say nothing about the row are not listed
SMALLEST_SHOWN = math.log(1e-250)

ByClass = dict[Value, float]


@dataclass(frozen=True)
class Term:
    """One factor of the likelihood: a column, or a named group of columns."""

    name: Name
    value: Value | None
    is_known: bool
    likelihood: ByClass
    log_likelihood: ByClass
    working: dict[Value, str]  # such as '3/9'
    remark: str
    is_gap: bool = False  # the value is missing, and the model counts that as evidence

    @property
    def heading(self) -> str:
        name = self.name if isinstance(self.name, str) else f"column {self.name}"
        if self.value is None:
            return f"{name} is missing" if self.is_gap else str(self.name)
        value = figure(self.value, 8) if isinstance(self.value, float) else written(self.value)
        return f"{name} = {value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 1] + '…'}"


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """Bayes' rule for one row. Each mapping is by class. The logarithms hold what would underflow."""

    prediction: Value
    prior: ByClass
    terms: list[Term]
    likelihood: ByClass
    joint: ByClass  # prior x likelihood
    evidence: float  # the sum of those
    posterior: ByClass
    log_likelihood: ByClass
    log_evidence: float
    prior_working: dict[Value, str]

    def sections(self) -> Sequence[Grid | str]:
        if len(self.prior) <= MOST_CLASSES:
            return [self._answer(), self.grid(), *self._remarks()]
        ranked = sorted(self.posterior, key=self._standing, reverse=True)
        rest = sum(self.posterior[label] for label in ranked[LIKELIEST:])
        others = f"These are the {LIKELIEST} likeliest of {len(ranked):,} classes. The others share {figure(rest)}."
        return [self._answer(), self._grid(ranked[:LIKELIEST]), others, *self._remarks()]

    def _standing(self, label: Value) -> tuple[float, float]:
        return self.posterior[label], self.log_likelihood[label]

    def _answer(self) -> str:
        answer = f"Prediction: {self.prediction}, with probability {figure(self.posterior[self.prediction])}."
        rivals = [label for label in self.posterior if label != self.prediction]
        if not rivals or self.log_evidence == -math.inf:
            return answer
        rival = max(rivals, key=self._standing)
        leads = [(term.log_likelihood[self.prediction] - term.log_likelihood[rival], term) for term in self.terms]
        for sign in 1, -1:
            if strong := sorted((pair for pair in leads if sign * pair[0] > 0.01), key=lambda pair: -sign * pair[0]):
                reasons = "; ".join(f"{term.heading} ({odds(sign * lead)})" for lead, term in strong[:3])
                answer += f"\nFor {self.prediction if sign > 0 else rival}: {reasons}."
        return answer

    def grid(self) -> Grid:
        return self._grid(list(self.prior))

    def _grid(self, classes: list[Value]) -> Grid:
        known = [term for term in self.terms if term.is_known]
        logs = np.array([[term.log_likelihood[label] for label in classes] for term in known]).reshape(-1, len(classes))
        shown = strongest(logs)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_prior = np.log([self.prior[label] for label in classes])
            total = np.array([self.log_likelihood[label] for label in classes])
            rest = np.delete(logs, shown, axis=0).sum(axis=0)
        every = np.r_[logs[shown].ravel(), rest, total]
        in_logs = bool((np.abs(every[np.isfinite(every)]) > -SMALLEST_SHOWN).any())

        def row(heading: str, values: Floats, working: dict[Value, str] | None = None) -> list[object]:
            texts = [(working or {}).get(label, "") for label in classes]
            if in_logs:
                return [heading, *map(worked, values.tolist(), [text and f"log {text}" for text in texts])]
            return [heading, *map(worked, np.exp(values).tolist(), texts)]

        log, times = ("log ", "+") if in_logs else ("", "×")
        rows = [row(f"{log}prior", log_prior, self.prior_working)]
        rows += [row(f"{times} {known[at].heading}", logs[at], known[at].working) for at in shown]
        if len(shown) < len(known):
            rows.append(row(f"{times} {counted(len(known) - len(shown), 'weaker term')}", rest))
        rows.append(row(f"{log}likelihood (all terms)", total))
        rows.append(row(f"{log}prior {times} {log}likelihood", log_prior + total))
        rows.append(row(f"{log}evidence (all classes)", np.full(len(classes), self.log_evidence)))
        rows.append(["posterior", *(Shown(value, figure(value)) for value in map(self.posterior.__getitem__, classes))])
        note = "The posterior is prior × likelihood, divided by the evidence: the sum of that product over the classes."
        return Grid("", ["", *classes], rows, note + " Logarithms are natural." * in_logs)

    def _remarks(self) -> Iterator[str]:
        remarks = [f"{term.heading}: {term.remark}." for term in self.terms if term.remark]
        if unknown := [term.name for term in self.terms if not term.is_known and not term.remark]:
            remarks.append(f"Unknown, and so left out of the product: {listed(unknown, 20)}.")
        if any(text.startswith("bell") for term in self.terms for text in term.working.values()):
            remarks.append("bell(mean ± deviation) is the height of that class's bell curve at the row's value.")
        if self.log_evidence == -math.inf:
            remarks.append("This row is impossible under every class, so the answer is the prior.")
        if remarks:
            yield "\n".join(remarks)


def strongest(logs: Floats) -> list[int]:
    """The terms that most tell the classes apart, in their own order."""
    contrast = np.ptp(np.maximum(logs, -1e300), axis=1)
    return sorted(np.argsort(-contrast, kind="stable")[:MOST_SHOWN].tolist())


def explain(model: Model, row: Any, priors: Any = None) -> Explanation:
    table, labels = as_row(row, model.schema), model.labels
    block = Block.whole(table, model.schema)
    logs = np.fmax(model.split(block)[0], -np.inf)
    prior = model.prior if priors is None else np.exp(model.base(priors))
    with np.errstate(all="ignore"):
        total = np.fmax(logs.sum(axis=0), -np.inf)
        log_joint = np.fmax(np.log(prior) + total, -np.inf)
        log_evidence = float(np.logaddexp.reduce(log_joint))
        likelihood, joint, evidence = np.exp(total), np.exp(log_joint), float(np.exp(log_evidence))
    posterior = model.probabilities(table, priors)[0]
    return Explanation(
        prediction=labels[posterior.argmax()],
        prior=_by_class(labels, prior),
        terms=list(_terms(model, block, logs)),
        likelihood=_by_class(labels, likelihood),
        joint=_by_class(labels, joint),
        evidence=evidence,
        posterior=_by_class(labels, posterior),
        log_likelihood=_by_class(labels, total),
        log_evidence=log_evidence,
        prior_working=dict(zip(labels, prior_workings(model, prior), strict=True)),
    )


def prior_workings(model: Model, prior: Floats) -> list[str]:
    """Such as '9/14' for each class, if the prior is their shares of the rows."""
    sizes = model.tally.sizes
    is_learned = np.array_equal(prior, sizes.shares)
    return [fraction(own, sizes.weight.sum()) * is_learned for own in sizes.weight]


def _by_class(labels: list[Value], values: Floats) -> ByClass:
    return dict(zip(labels, values.tolist(), strict=True))


def _terms(model: Model, block: Block, logs: Floats) -> Iterator[Term]:
    owners = [(likelihood, own) for likelihood in model.likelihoods for own in range(len(likelihood.terms()))]
    place = {name: at for at, name in enumerate(model.schema.names)}
    is_narrow, speaks = len(logs) <= MOST_IDLE_TERMS, np.count_nonzero(logs, axis=1) > 0
    in_detail = set(range(len(logs)) if is_narrow else np.flatnonzero(speaks)[strongest(logs[speaks])].tolist())
    for at in np.flatnonzero(speaks | is_narrow).tolist():
        name, (likelihood, own) = model.terms[at], owners[model.term_order[at]]
        value = cell(block.table, 0, place[name]) if name in place else None
        if isinstance(value, float | int) and name in model.schema.habits.dates:
            value = date_text(value)
        is_known = bool(speaks[at]) or value is not None or name not in place
        is_detailed = is_known and at in in_detail
        working = likelihood.working(block, own) if is_detailed else [""] * len(model.labels)
        with np.errstate(all="ignore"):
            factors = _by_class(model.labels, np.exp(logs[at]))
        remark = likelihood.remark(block, own) if is_detailed else ""
        by_class = _by_class(model.labels, logs[at]), dict(zip(model.labels, working, strict=True))
        yield Term(name, value, is_known, factors, *by_class, remark, is_known and value is None and name in place)
