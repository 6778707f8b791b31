"""One row's log-odds, from the prior through each term's evidence to the posterior."""

from dataclasses import dataclass

import numpy as np

from priorly.analysis.explanation import Explanation
from priorly.models.priors import find_classes
from priorly.runtime.arrays import Floats, log
from priorly.runtime.notes import counted
from priorly.tables.values import Value

MOST_STEPS = 12


@dataclass(frozen=True)
class Waterfall:
    """Of `label` against `rival`, the likeliest other class. A step that rules one of them out is infinite."""

    label: Value
    rival: Value
    prior: float  # of `label`, as is `posterior`
    posterior: float
    names: list[str]
    steps: Floats
    levels: Floats  # before the first step and after each, with infinite steps cut to a length that can be drawn
    is_binary: bool  # so that log-odds can be read as probabilities


def waterfall(explanation: Explanation, label: object = None) -> Waterfall:
    classes, posterior = list(explanation.posterior), explanation.posterior
    if len(classes) == 1:
        raise ValueError("There is only one class, so no column is evidence for anything.")
    own = explanation.prediction if label is None else classes[find_classes([label], classes)[0]]
    rival = max((k for k in classes if k != own), key=lambda k: (posterior[k], explanation.log_likelihood[k]))
    terms = [term for term in explanation.terms if term.is_known and explanation.log_evidence > -np.inf]
    logs = [log([explanation.prior[own], explanation.prior[rival]])]
    logs += [np.array([term.log_likelihood[own], term.log_likelihood[rival]]) for term in terms]
    with np.errstate(invalid="ignore"):
        leads = np.subtract(*np.transpose(logs))
        leads[np.isnan(leads)] = 0.0
        order = np.argsort(-np.abs(leads[1:]), kind="stable")
        shown = len(order) if len(order) <= MOST_STEPS + 1 else MOST_STEPS
        names, steps = [terms[at].heading for at in order[:shown]], leads[1:][order]
        if shown < len(order):
            names.append(counted(len(order) - shown, "weaker term"))
            steps = np.r_[steps[:shown], steps[shown:].sum()]
    every = np.r_[leads[0], steps]
    longest = 5 + np.abs(every[np.isfinite(every)]).sum()
    levels = np.nan_to_num(every, posinf=longest, neginf=-longest).cumsum()
    return Waterfall(own, rival, explanation.prior[own], posterior[own], names, steps, levels, len(classes) == 2)
