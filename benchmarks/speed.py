"""Priorly beside scikit-learn's fastest way, on made-up tables. Arguments choose groups of jobs by name."""

import sys
import warnings
from functools import partial
from importlib.util import find_spec

import made_up
import numpy as np
from peer_script import TwoHalves
from racing import Race, best_time, duration, geometric_mean, peak_memory, print_header, print_machine, print_row
from sklearn import discriminant_analysis, naive_bayes
from sklearn.neighbors import RadiusNeighborsClassifier

import priorly as pr

RANDOM = np.random.default_rng(0)
ROWS = 1_000_000


def measurements(rows, columns, classes):
    y = made_up.labels(RANDOM, rows, classes)
    return made_up.measurements(RANDOM, y, columns), y


def with_onnx(model, X):
    """ONNX Runtime scoring the same model, in float32 as its converter requires."""
    if not (find_spec("onnxruntime") and find_spec("skl2onnx")):
        return {}
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    cells = X.astype(np.float32) if X.dtype.kind == "f" else X
    session = InferenceSession(to_onnx(model, cells[:1], options={"zipmap": False}).SerializeToString())
    return {"ONNX Runtime": lambda: session.run(None, {"X": cells})[1]}


def with_mlpack(X, y):
    if not find_spec("mlpack"):
        return {}
    import mlpack

    class Fitted:
        def __init__(self):
            self.model = mlpack.nbc(training=X, labels=y)["output_model"]

        def predict_proba(self, rows):
            return mlpack.nbc(input_model=self.model, test=rows)["probabilities"]

    return {"mlpack": Fitted}


def fit_and_score(name, goals, ours, theirs, X, y, fit_peers=(), has_onnx=False):
    fits = partial(ours.fit, X, y), partial(theirs.fit, X, y)
    yield Race(f"{name}: fit", goals[0], *fits, lambda model: model.predict_proba(X[:2000]), dict(fit_peers))
    scores = partial(ours.predict_proba, X), partial(theirs.predict_proba, X)
    yield Race(f"{name}: `predict_proba`", goals[1], *scores, peers=with_onnx(theirs, X) if has_onnx else {})


def gaussian():
    X, y = measurements(ROWS, 50, 5)
    models = pr.GaussianNB(), naive_bayes.GaussianNB()
    yield from fit_and_score("Gaussian, 1M x 50, 5 classes", (15, 12), *models, X, y, with_mlpack(X, y), True)


def small():
    X, y = measurements(150, 4, 3)
    ours, theirs = pr.GaussianNB(), naive_bayes.GaussianNB()
    fits = partial(ours.fit, X, y), partial(theirs.fit, X, y)
    yield Race("Gaussian, 150 x 4: fit", 2, *fits, lambda model: model.predict_proba(X), with_mlpack(X, y))
    for columns, classes in (4, 3), (50, 5):
        X, y = measurements(1000, columns, classes)
        scores = (partial(model.fit(X, y).predict_proba, X[:1]) for model in (ours, theirs))
        yield Race(f"Gaussian, one row of {columns}: `predict_proba`", 12, *scores, peers=with_onnx(theirs, X[:1]))


def categorical():
    y = RANDOM.integers(0, 5, ROWS)
    models = pr.CategoricalNB(), naive_bayes.CategoricalNB()
    yield from fit_and_score("Categorical, 1M x 30, 5 classes", (20, 12), *models, made_up.codes(RANDOM, y, 30), y)


def multinomial():
    y = made_up.labels(RANDOM, 200_000, 20)
    X = made_up.word_counts(RANDOM, y, 100_000, 92)
    name = f"Multinomial, sparse, {X.nnz / 1e6:.0f}M non-zeros, 100k words, 20 classes"
    yield from fit_and_score(name, (3, 2.5), pr.MultinomialNB(), naive_bayes.MultinomialNB(), X, y)


def frame():
    y = made_up.labels(RANDOM, ROWS, 3)
    table = made_up.mixed(RANDOM, y, 10, 10)
    fits = partial(pr.NaiveBayes().fit, table, y), partial(TwoHalves().fit, table, y)
    name = "pandas frame, 1M x 10 numbers and 10 strings: fit"
    yield Race(name, 4, *fits, lambda model: model.predict_proba(table[:2000]))


def discriminants():
    for shape, lda_goals, qda_goals in ((ROWS, 50, 5), (8, 2), (4, 7)), ((20_000, 1000, 5), (1, 1), (1, 1)):
        yield from _discriminants(shape, lda_goals, qda_goals)
    yield from _discriminants((200_000, 50, 100), (1, 1), (1, 1))


def _discriminants(shape, lda_goals, qda_goals):
    X, y = measurements(*shape)
    for name, kind, solver, goals in ("LDA", "Linear", "lsqr", lda_goals), ("QDA", "Quadratic", "eigen", qda_goals):
        ours, theirs = (getattr(home, f"{kind}DiscriminantAnalysis") for home in (pr, discriminant_analysis))
        title = "{}, {:,} x {:,}, {} classes".format(name, *shape)
        yield from fit_and_score(title, goals, ours(), theirs(solver=solver), X, y)


def gaps():
    """scikit-learn takes no gaps, so it gets column means in their place, and a slightly different answer."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    X, y = measurements(200_000, 50, 5)
    X[RANDOM.random(X.shape) < 0.02] = np.nan
    for name, kind, solver in ("LDA", "Linear", "lsqr"), ("QDA", "Quadratic", "eigen"):
        ours, theirs = (getattr(home, f"{kind}DiscriminantAnalysis") for home in (pr, discriminant_analysis))
        models = ours(), make_pipeline(SimpleImputer(), theirs(solver=solver))
        for race in fit_and_score(f"{name}, 200,000 x 50, 2% gaps", (1, 1), *models, X, y):
            race.tolerance = 0.25
            yield race


def radius():
    for columns, reach in (2, 0.1), (6, 1.2):
        X, y = measurements(220_000, columns, 3)
        models = (
            pr.RadiusBayes(reach, "euclidean", alpha=0),
            RadiusNeighborsClassifier(reach, outlier_label="most_frequent", n_jobs=-1),
        )
        jobs = (lambda own=own, X=X, y=y: own.fit(X[20_000:], y[20_000:]).predict_proba(X[:20_000]) for own in models)
        is_central = (X[:20_000] ** 2).sum(axis=1) < columns  # an empty neighbourhood gets different answers
        name = f"Radius, 200k rows, 20k queries, {columns} columns: fit and score"
        yield Race(name, 8, *jobs, lambda found, rows=is_central: found[rows])


GROUPS = gaussian, categorical, multinomial, frame, small, discriminants, gaps, radius


def main(chosen):
    warnings.simplefilter("ignore")
    print_machine("numpy", "numba", "scikit-learn", "pandas", "mlpack", "onnxruntime")
    print_header("Job", "Priorly", "scikit-learn", "Ratio", "Goal", "Peak MB, ours and theirs", "Other peers")
    ratios = []
    for race in (race for group in GROUPS if not chosen or group.__name__ in chosen for race in group()):
        (ours, result), (theirs, expected) = best_time(race.ours), best_time(race.theirs)
        race.check(result, expected)
        peers = []
        for name, job in race.peers.items():
            seconds, found = best_time(job)
            race.check(result, found, 0.02)  # float32, or variances divided by n - 1
            peers.append(f"{name} {seconds / ours:.1f}x")
        ratios.append(theirs / ours)
        goal = f"{race.goal}x{'' if ratios[-1] >= race.goal else ' (missed)'}"
        memory = ", ".join(f"{peak_memory(job) / 1e6:,.0f}" for job in (race.ours, race.theirs))
        print_row(race.name, duration(ours), duration(theirs), f"{ratios[-1]:.1f}x", goal, memory, ", ".join(peers))
    print(f"\nGeometric mean: {geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main(sys.argv[1:])
