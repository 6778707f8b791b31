"""Cross-validation against scikit-learn's, on made-up data: python benchmarks/validation.py"""

import warnings

import numpy as np
from racing import best_time, duration, print_header, print_machine, print_row
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold, cross_val_predict

import priorly as pr

RANDOM = np.random.default_rng(0)
SOLVERS = "lsqr", "eigen", "svd"


def measurements(rows, columns, classes):
    y = RANDOM.integers(0, classes, rows)
    return RANDOM.normal(size=(rows, columns)) + RANDOM.normal(0, 0.3, (classes, columns))[y], y


def race(name, goal, X, y, ours, theirs, tolerance):
    """Against whichever of scikit-learn's solvers fits this table fastest."""
    peers = [LinearDiscriminantAnalysis(solver=solver) for solver in SOLVERS]
    peer = min(peers, key=lambda model: best_time(lambda: model.fit(X, y), 0.3)[0])
    seconds, found = best_time(lambda: pr.cross_predict(pr.LinearDiscriminantAnalysis(), X, y, ours))
    others, expected = best_time(lambda: cross_val_predict(peer, X, y, cv=theirs, method="predict_proba"))
    np.testing.assert_allclose(found, expected, atol=tolerance)
    missed = "" if others / seconds >= goal else " (missed)"
    print_row(
        name, duration(seconds), f"{duration(others)} ({peer.solver})", f"{others / seconds:.0f}x", f"{goal}x{missed}"
    )


def against_scikit_learn():
    print_header("Job", "Priorly", "scikit-learn", "Ratio", "Goal")
    for classes in 2, 5:
        X, y = measurements(400_000, 25, classes)
        name, shuffled = f"LDA, 10-fold, 400,000 x 25, {classes} classes", KFold(10, shuffle=True, random_state=0)
        race(name, 20, X, y, 10, StratifiedKFold(10, shuffle=True, random_state=0), 0.05)  # each deals its own folds
        race(f"{name}, the same splitter", 20, X, y, shuffled, shuffled, 1e-8)
    race(
        "LDA, leave-one-out, 2,000 x 20", 500, *measurements(2000, 20, 3), "loo", LeaveOneOut(), 1e-3
    )  # priors are held


def leave_one_out():
    print_header("Leave-one-out, 1,000,000 rows", "Leave-one-out", "Fit and score", "Ratio", "Goal")
    X, y = measurements(1_000_000, 20, 3)
    codes = np.digitize(X, [-1, 0, 1])
    for model, table in [
        (pr.NaiveBayes(), X),
        (pr.CategoricalNB(), codes),
        (pr.MultinomialNB(), codes),
        (pr.ComplementNB(), codes),
        (pr.BernoulliNB(), codes),
        (pr.LinearDiscriminantAnalysis(), X),
        (pr.QuadraticDiscriminantAnalysis(), X),
        (pr.RegularizedDiscriminantAnalysis(0.5, 0.1), X),
        (pr.JointBayes(), codes[:, :6]),
        (pr.RadiusBayes(0.01), X[:, :2]),
    ]:
        left_out = best_time(lambda model=model, table=table: pr.cross_predict(model, table, y, "loo"))[0]
        once = best_time(lambda model=model, table=table: model.fit(table, y).predict_proba(table))[0]
        name, missed = f"{type(model).__name__}, {table.shape[1]} columns", " (missed)" * (left_out > 10 * once)
        print_row(name, duration(left_out), duration(once), f"{left_out / once:.1f}x", f"at most 10x{missed}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_machine("numpy", "numba", "scikit-learn")
    against_scikit_learn()
    print()
    leave_one_out()
