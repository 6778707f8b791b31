"""Every estimator that can be updated and merged, each with made-up data of the kind that it takes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import priorly as pr


class Case(NamedTuple):
    estimator: type
    parameters: dict
    kind: str

    def make(self, **more):
        return self.estimator(**self.parameters, **more)

    def data(self, seed, n=60, gaps=True):
        return made_up(self.kind, seed, n, gaps)


CASES = {
    "naive": Case(pr.NaiveBayes, {}, "mixed"),
    "naive-unbiased": Case(pr.NaiveBayes, {"unbiased": True, "alpha": 0}, "mixed"),
    "naive-families": Case(pr.NaiveBayes, {"families": {"a": "kernel", "b": "binned", "visits": "poisson"}}, "mixed"),
    "naive-pruned": Case(pr.NaiveBayes, {"max_correlation": 0.5}, "mixed"),
    "naive-text": Case(pr.NaiveBayes, {"families": {"note": "text"}}, "text"),
    "gaussian": Case(pr.GaussianNB, {}, "numbers"),
    "multinomial": Case(pr.MultinomialNB, {}, "counts"),
    "complement": Case(pr.ComplementNB, {}, "counts"),
    "bernoulli": Case(pr.BernoulliNB, {}, "counts"),
    "categorical": Case(pr.CategoricalNB, {}, "counts"),
    "lda": Case(pr.LinearDiscriminantAnalysis, {}, "mixed"),
    "lda-shrunk": Case(pr.LinearDiscriminantAnalysis, {"shrinkage": "auto"}, "numbers"),
    "qda": Case(pr.QuadraticDiscriminantAnalysis, {}, "mixed"),
    "rda": Case(pr.RegularizedDiscriminantAnalysis, {}, "mixed"),
    "joint": Case(pr.JointBayes, {}, "mixed"),
    "radius": Case(pr.RadiusBayes, {}, "mixed"),
    "radius-smooth": Case(pr.RadiusBayes, {"metric": "mahalanobis", "kernel": "epanechnikov"}, "numbers"),
}


def made_up(kind, seed, n, gaps):
    random = np.random.default_rng(seed)
    label = random.permutation(np.arange(n) % 3)
    a = random.normal(label, 1 + label / 2)
    columns = {"a": a, "b": a + random.normal(size=n), "c": random.normal(-label, 1)}
    if kind == "counts":
        columns = {name: random.poisson(0.5 + (label == at % 3)).astype(float) for at, name in enumerate("abcd")}
    if kind in ("mixed", "text"):
        columns["visits"] = random.poisson(1 + label).astype(float)
        columns["colour"] = np.array(["red", "green", "blue", "grey"])[random.binomial(3, (label + 1) / 4)]
    if kind == "text":
        columns["note"] = [" ".join(f"w{word}" for word in random.poisson(3 + 2 * own, 6)) for own in label]
    frame = pd.DataFrame(columns)
    return frame.mask(random.random(frame.shape) < 0.06 * gaps), np.array(["low", "mid", "top"])[label]
