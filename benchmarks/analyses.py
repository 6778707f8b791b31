"""The grid's jobs beyond fitting and scoring, each beside what one would write with scikit-learn."""

from functools import partial

import joblib
import made_up
import numpy as np
from racing import Race
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import priorly as pr

LDA = partial(LinearDiscriminantAnalysis, solver="lsqr")


def contributions(model, X):
    terms = -0.5 * ((X[:, :, None] - model.theta_.T) ** 2 / model.var_.T + np.log(model.var_.T))
    return terms - terms.mean(axis=2, keepdims=True)


def reasons(model, X):
    terms, ranked = contributions(model, X), np.argsort(-model.predict_joint_log_proba(X), axis=1)
    leads = np.subtract(*(terms[np.arange(len(X)), :, ranked[:, place]] for place in (0, 1)))
    return np.argsort(-leads, axis=1)[:, :3]


def importance(X, y):
    train, test, train_y, test_y = train_test_split(X, y, random_state=0)
    return permutation_importance(LDA().fit(train, train_y), test, test_y, scoring="neg_log_loss")


def comparison(X, y):
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    models = GaussianNB(), LDA(), QuadraticDiscriminantAnalysis(solver="eigen"), logistic
    held_out = [cross_val_predict(model, X, y, cv=10, method="predict_proba") for model in models]
    return [(log_loss(y, own), confusion_matrix(y, own.argmax(axis=1))) for own in held_out]


def races(random, folder):
    for rows in 200, 20_000, 200_000:
        columns, classes = random.integers(3, 40 if rows > 200 else 10), random.integers(2, 6)
        y = made_up.labels(random, rows, classes)
        yield from _races_on(made_up.measurements(random, y, columns), y, folder)


def _races_on(X, y, folder):
    def race(job, model, ours, theirs, answer=lambda _: 0):
        return Race(f"{job} | {model} | C | {len(X):,} x {X.shape[1]} | {y.max() + 1} | ", 2, ours, theirs, answer)

    ours, theirs, folds = pr.GaussianNB().fit(X, y), GaussianNB().fit(X, y), StratifiedKFold(10)
    for name, own, peer in ("gaussian", ours, theirs), ("lda", pr.LinearDiscriminantAnalysis(), LDA()):
        by_peer = partial(cross_val_predict, peer, X, y, cv=folds, method="predict_proba")
        yield race("cross_predict", name, partial(pr.cross_predict, own, X, y, folds), by_peer, np.asarray)
    yield race("contributions", "gaussian", lambda: ours.contributions(X), lambda: contributions(theirs, X), np.asarray)
    yield race("reasons", "gaussian", lambda: ours.reasons(X), lambda: reasons(theirs, X))
    yield race("diagnose", "lda", lambda: pr.diagnose(X, y, "lda"), lambda: importance(X, y))
    four = ["naive", "lda", "qda", "logistic"]
    yield race("compare", "four", lambda: pr.compare(X, y, models=four), lambda: comparison(X, y))
    yield race("save", "gaussian", lambda: ours.save(folder / "ours"), lambda: joblib.dump(theirs, folder / "theirs"))
    loads = lambda: pr.load(folder / "ours"), lambda: joblib.load(folder / "theirs")
    yield race("load", "gaussian", *loads, lambda model: model.predict_proba(X[:100]))
