"""The scikit-learn face: signatures, docstrings and fitted attributes."""

from priorly.estimators.auto import AutoBayes
from priorly.estimators.base import load
from priorly.estimators.classic import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from priorly.estimators.counting import JointBayes, RadiusBayes
from priorly.estimators.discriminants import (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
    RegularizedDiscriminantAnalysis,
)
from priorly.estimators.naive import NaiveBayes

__all__ = [
    "AutoBayes",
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
