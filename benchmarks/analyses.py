"""The grid's jobs beyond fitting and scoring, each beside what one would write with scikit-learn."""

import os
from functools import partial

import joblib
import made_up
import numpy as np
from matplotlib.figure import Figure
from racing import Race
from sklearn.calibration import CalibrationDisplay
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay, confusion_matrix, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import priorly as pr

LDA = partial(LinearDiscriminantAnalysis, solver="lsqr")
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression())
FOUR = GaussianNB(), LDA(), QuadraticDiscriminantAnalysis(solver="eigen"), LOGISTIC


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


def comparison(X, y, models=FOUR):
    held_out = [cross_val_predict(model, X, y, cv=10, method="predict_proba") for model in models]
    return [(log_loss(y, own), confusion_matrix(y, own.argmax(axis=1)), own) for own in held_out]


def report(X, y, path):
    """The nearest that scikit-learn has to each model, and the same pictures."""
    nearest = HistGradientBoostingClassifier(early_stopping=True), DecisionTreeClassifier(), KNeighborsClassifier(30)
    shrunk = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto")
    _, confusion, chances = min(comparison(X, y, [*FOUR, *nearest, shrunk]), key=lambda own: own[0])
    axes = Figure().subplots(5, 2).ravel()
    ConfusionMatrixDisplay(confusion).plot(ax=axes[0])
    CalibrationDisplay.from_predictions(y == 0, chances[:, 0], ax=axes[1])
    RocCurveDisplay.from_predictions(y == 0, chances[:, 0], ax=axes[2])
    axes[3].barh(range(X.shape[1]), importance(X, y).importances_mean)
    for own, column in zip(axes[4:], X.T, strict=False):
        own.hist([column[y == k] for k in range(y.max() + 1)], 30, histtype="step")
    axes[0].figure.savefig(path, format="svg")


def write_safely(path):
    """What any save must do that is to survive a crash."""
    with (draft := path.with_suffix(".part")).open("wb") as stream:
        stream.write(bytes(1000))
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(path)


def races(random, folder):
    for rows in 200, 20_000, 200_000:
        columns, classes = random.integers(3, 40 if rows > 200 else 10), random.integers(2, 6)
        y = made_up.labels(random, rows, classes)
        yield from _races_on(made_up.measurements(random, y, columns), y, folder)


def _races_on(X, y, folder):
    def race(job, model, ours, theirs, answer=lambda _: 0, **floors):
        name = f"{job} | {model} | C | {len(X):,} x {X.shape[1]} | {y.max() + 1} | "
        return Race(name, 2, ours, theirs, answer, floors)

    ours, theirs, folds = pr.GaussianNB().fit(X, y), GaussianNB().fit(X, y), StratifiedKFold(10)
    for name, own, peer in ("gaussian", ours, theirs), ("lda", pr.LinearDiscriminantAnalysis(), LDA()):
        by_peer = partial(cross_val_predict, peer, X, y, cv=folds, method="predict_proba")
        yield race("cross_predict", name, partial(pr.cross_predict, own, X, y, folds), by_peer, np.asarray)
    yield race("contributions", "gaussian", lambda: ours.contributions(X), lambda: contributions(theirs, X), np.asarray)
    yield race("reasons", "gaussian", lambda: ours.reasons(X), lambda: reasons(theirs, X))
    yield race("diagnose", "lda", lambda: pr.diagnose(X, y, "lda"), lambda: importance(X, y))
    four = ["naive", "lda", "qda", "logistic"]
    comparisons = lambda: pr.compare(X, y, models=four), lambda: comparison(X, y)
    yield race("compare", "four", *comparisons, logistic=partial(comparison, X, y, [LOGISTIC]))
    if len(X) <= 20_000:
        yield race(
            "report", "all", lambda: pr.report(X, y, folder / "ours.html"), lambda: report(X, y, folder / "theirs")
        )
    saves = lambda: ours.save(folder / "ours"), lambda: joblib.dump(theirs, folder / "theirs")
    yield race("save", "gaussian", *saves, syncing=partial(write_safely, folder / "floor"))
    loads = lambda: pr.load(folder / "ours"), lambda: joblib.load(folder / "theirs")
    yield race("load", "gaussian", *loads, lambda model: model.predict_proba(X[:100]))
