"""Each likelihood with one row taken out of its summary, in closed form."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from priorly.likelihoods.base import Family, Likelihood
from priorly.likelihoods.left_out import counts, frequencies, measurements, normals
from priorly.likelihoods.left_out.removal import ClosedForm, none_at_all
from priorly.likelihoods.regularized import BlendedNormals
from priorly.summaries.tally import Tally

_FORMS: dict[str, Callable[[Any, Any, Tally], ClosedForm]] = {
    "gaussian": measurements.bells,
    "kernel": measurements.kernel_densities,
    "categorical": frequencies.levels,
    "binned": frequencies.levels,
    "joint": frequencies.matches,
    "radius": frequencies.neighbours,
    "poisson": counts.rates,
    "bernoulli": counts.coins,
    "multinomial": counts.dice,
    "complement": counts.complements,
    "text": counts.word_dice,
    **dict.fromkeys(["linear", "quadratic", "regularized"], normals.normals),
}


def closed_form(family: Family, likelihood: Likelihood, tally: Tally) -> ClosedForm:
    return _FORMS[family.name](family, likelihood, tally) if family.name in _FORMS else none_at_all


def with_tuning_held(family: Family, likelihood: Likelihood) -> Family:
    """The family that, on fewer rows, would keep the values that this likelihood chose."""
    if isinstance(likelihood, BlendedNormals):
        return replace(likelihood.family, pooling=likelihood.pooling, shrinkage=likelihood.shrinkage)
    return family
