"""Bayes classifiers for tables as they are, with the arithmetic behind each probability."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from priorly.runtime.notes import Note

if TYPE_CHECKING:
    from priorly.estimators import *  # noqa: F403

__version__ = "0.1.0"

_HOMES = {
    "AutoBayes": "auto",
    "NaiveBayes": "naive",
    **dict.fromkeys(["GaussianNB", "MultinomialNB", "BernoulliNB", "ComplementNB", "CategoricalNB"], "classic"),
    **{f"{kind}DiscriminantAnalysis": "discriminants" for kind in ("Linear", "Quadratic", "Regularized")},
    **dict.fromkeys(["JointBayes", "RadiusBayes"], "counting"),
    "load": "base",
    **dict.fromkeys(["cross_predict", "evaluate", "compare"], "assess"),
    "diagnose": "diagnosis",
    "report": "report",
}
__all__ = ["Note"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    # The estimators load scikit-learn, which the command line never has to wait for.
    if name == "plot":
        return import_module("priorly.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'priorly' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"priorly.estimators.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*__all__, "plot"])
