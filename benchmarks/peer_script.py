"""What `priorly fit DATA --target y --model naive` is timed against: the same job in pandas and scikit-learn."""

import sys

import numpy as np
import pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB


class TwoHalves:
    """scikit-learn's way with a table of numbers and words."""

    def fit(self, frame, y, sample_weight=None):
        self.numbers = list(frame.select_dtypes("number"))
        factorized = {name: pd.factorize(frame[name]) for name in frame.columns.difference(self.numbers)}
        self.levels = {name: levels for name, (_, levels) in factorized.items()}
        self.gaussian = GaussianNB().fit(frame[self.numbers], y, sample_weight)
        self.categorical = CategoricalNB().fit(np.array([own for own, _ in factorized.values()]).T, y, sample_weight)
        self.classes_ = self.gaussian.classes_
        return self

    def predict_proba(self, frame):
        coded = np.array([levels.get_indexer(frame[name]) for name, levels in self.levels.items()]).T
        joint = self.gaussian.predict_log_proba(frame[self.numbers]) + self.categorical.predict_log_proba(coded)
        joint = np.exp(joint - joint.max(axis=1, keepdims=True)) / self.gaussian.class_prior_
        return joint / joint.sum(axis=1, keepdims=True)


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    labels = pd.factorize(table.pop("y"))[0]
    TwoHalves().fit(table, labels)
