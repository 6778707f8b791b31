"""Bayes classifiers for tables as they are, with the arithmetic behind each probability."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from priorly.runtime.notes import Note

if TYPE_CHECKING:
    from priorly.estimators import *  # noqa: F403

__version__ = "0.1.0"

_LAZY = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "GaussianNB",
    "JointBayes",
    "LinearDiscriminantAnalysis",
    "MultinomialNB",
    "NaiveBayes",
    "QuadraticDiscriminantAnalysis",
    "RadiusBayes",
    "RegularizedDiscriminantAnalysis",
    "load",
]
__all__ = ["Note"]
__all__ += _LAZY


def __getattr__(name: str) -> Any:
    # The estimators load scikit-learn, which the command line never has to wait for.
    if name not in _LAZY:
        raise AttributeError(f"module 'priorly' has no attribute {name!r}")
    globals()[name] = getattr(import_module("priorly.estimators"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
