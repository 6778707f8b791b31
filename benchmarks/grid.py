"""Every model through every door, on shapes drawn from a seed, beside scikit-learn's fastest way.

Usage: grid.py [SEED] [WORD...]. Words choose models or doors, or `analyses`.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import analyses
import made_up
import numpy as np
import pandas as pd
import polars as pl
from peer_script import TwoHalves
from racing import Race, best_time, duration, geometric_mean, print_header, print_machine, print_row
from sklearn import discriminant_analysis, naive_bayes
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.neighbors import RadiusNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import priorly as pr

ROWS = 200, 20_000, 2_000_000
MOST_CELLS, MOST_STEPS = 4e7, 4e8  # which keep the peer to a few seconds
SECONDS_EACH = 0.4


@dataclass(frozen=True)
class Entry:
    ours: Callable
    theirs: Callable
    table: Callable
    steps: Callable = lambda rows, columns, classes: rows * columns * classes  # about what the peer's scoring costs
    takes_weights: bool = True
    is_same_model: bool = True


def _squares(rows, columns, classes):
    return np.inf if rows < 2 * columns * classes else rows * classes * columns * (1 + columns / 50)


def _few_columns(most, cost):
    return lambda rows, columns, classes: np.inf if columns > most else cost * rows * columns * classes


def _counting(name):
    return Entry(getattr(pr, name), getattr(naive_bayes, name), made_up.counts, lambda n, d, k: n * (d + 10 * k))


ENTRIES = {
    "naive": Entry(pr.NaiveBayes, TwoHalves, lambda random, y, d: made_up.mixed(random, y, d // 2, d - d // 2)),
    "gaussian": Entry(pr.GaussianNB, naive_bayes.GaussianNB, made_up.measurements),
    "categorical": Entry(pr.CategoricalNB, naive_bayes.CategoricalNB, partial(made_up.codes, most_levels=8)),
    "multinomial": _counting("MultinomialNB"),
    "bernoulli": _counting("BernoulliNB"),
    "complement": _counting("ComplementNB"),
    "lda": Entry(
        pr.LinearDiscriminantAnalysis,
        partial(discriminant_analysis.LinearDiscriminantAnalysis, solver="lsqr"),
        made_up.measurements,
        lambda n, d, k: np.inf if n < 2 * (d + k) else n * (d + 10 * k + d * d / 50) + k * d * d,
        takes_weights=False,
    ),
    "qda": Entry(
        pr.QuadraticDiscriminantAnalysis,
        partial(discriminant_analysis.QuadraticDiscriminantAnalysis, solver="eigen"),
        made_up.measurements,
        _squares,
        takes_weights=False,
    ),
    "rda": Entry(
        pr.RegularizedDiscriminantAnalysis,
        partial(discriminant_analysis.QuadraticDiscriminantAnalysis, solver="eigen", shrinkage="auto"),
        made_up.measurements,
        _squares,
        takes_weights=False,
        is_same_model=False,
    ),
    # A tree that is grown in full is scikit-learn's exact-match table.
    "joint": Entry(
        partial(pr.JointBayes, alpha=0),
        DecisionTreeClassifier,
        partial(made_up.codes, most_levels=8),
        _few_columns(10, 2),
    ),
    "radius": Entry(
        partial(pr.RadiusBayes, 0.7, "euclidean", alpha=0),
        partial(RadiusNeighborsClassifier, 0.7, n_jobs=-1),
        made_up.measurements,
        lambda n, d, k: np.inf if d > 10 else n * n / 2,
        takes_weights=False,
    ),
    "auto": Entry(
        pr.AutoBayes,
        partial(HistGradientBoostingClassifier, early_stopping=True),
        made_up.measurements,
        lambda n, d, k: np.inf if n < 20 * k else 30 * (n + 20_000) * d * k,
        is_same_model=False,
    ),
}
NUMPY = {"C": np.ascontiguousarray, "Fortran": np.asfortranarray, "float32": lambda X: X.astype(np.float32)}
FRAMES = {"pandas": lambda X: pd.DataFrame(X).rename(columns=str), "Polars": lambda X: pl.DataFrame(X, orient="row")}
FILES = {"CSV": (pl.DataFrame.write_csv, pl.read_csv), "Parquet": (pl.DataFrame.write_parquet, pl.read_parquet)}


def doors_of(model):
    if model == "naive":
        return ["pandas", *FILES]
    extra = ["integers"] * (ENTRIES[model].table is not made_up.measurements)
    return [*NUMPY, *extra, *FRAMES, *FILES, *["sparse"] * (ENTRIES[model].table is made_up.counts)]


def draw_shape(random, entry, rows):
    """Columns and classes, evenly on a log scale among those that the peer can do in a few seconds."""
    for _ in range(2000):
        columns, classes = (round(low * (high / low) ** random.random()) for low, high in ((3, 5000), (2, 200)))
        is_small = rows * max(columns, classes) <= MOST_CELLS and entry.steps(rows, columns, classes) <= MOST_STEPS
        if is_small and rows >= 10 * classes:
            return columns, classes
    return None


class Imputed:
    """scikit-learn's models take no gaps."""

    def __init__(self, model):
        self.model, self.imputer = model, SimpleImputer()

    def fit(self, X, y, *weights):
        self.model.fit(self.imputer.fit_transform(X), y, *weights)
        return self

    def predict_proba(self, X):
        return self.model.predict_proba(self.imputer.transform(X))


def races(random, model, door, shape, folder):
    entry, (rows, columns, classes) = ENTRIES[model], shape
    y = made_up.labels(random, rows, classes)
    X = made_up.word_counts(random, y, 20 * columns, columns) if door == "sparse" else entry.table(random, y, columns)
    ours, theirs, extras, weights = entry.ours(), entry.theirs(), [], []
    if random.random() < 0.3:
        y, extras = np.array([f"class {k:03}" for k in range(classes)], object)[y], ["strings"]
    if entry.takes_weights and random.random() < 0.25:
        weights, extras = [random.uniform(0.5, 2, rows)], [*extras, "weights"]
    if has_gaps := model in ("gaussian", "lda", "qda", "rda") and random.random() < 0.25:
        X[random.random(X.shape) < 0.01], theirs, extras = np.nan, Imputed(theirs), [*extras, "gaps"]
    if door in FILES:
        write, read = FILES[door]
        frame = pl.from_pandas(X) if model == "naive" else FRAMES["Polars"](X.round(4))
        write(frame, X := folder / f"table.{door.lower()}")
        given = (lambda path: read(path).to_pandas()) if model == "naive" else read
    else:
        given = lambda table: table  # noqa: E731
        X = (
            NUMPY[door](X.astype(float))
            if door in NUMPY
            else FRAMES[door](X)
            if door in FRAMES and model != "naive"
            else X
        )

    # float32 costs scikit-learn digits, and can move a row across a radius.
    tolerance = 1 if has_gaps or not entry.is_same_model else 0.02 if door == "float32" else 1e-4
    name = f"{model} | {door} | {rows:,} x {columns:,} | {classes} | {', '.join(extras)}"
    floor = {"reading": partial(read, X)} if door in FILES else {}
    fits = lambda: ours.fit(X, y, *weights), lambda: theirs.fit(given(X), y, *weights)
    if model == "radius":  # scikit-learn leaves its work to scoring
        both = lambda: fits[0]().predict_proba(X), lambda: fits[1]().predict_proba(given(X))
        yield rows, Race(f"fit and score | {name}", 2, *both, lambda found: found.mean(axis=0), floor, tolerance)
        return
    yield rows, Race(f"fit | {name}", 2, *fits, lambda _: 0, floor)  # the next race checks both models
    scores = lambda: ours.predict_proba(X), lambda: theirs.predict_proba(given(X))
    yield rows, Race(f"score | {name}", 2, *scores, peers=floor, tolerance=tolerance)
    if rows == ROWS[0] and door not in FILES:
        scores = (partial(own.predict_proba, X[:1]) for own in (ours, theirs))
        yield 1, Race(f"score one row | {name}", 2, *scores, tolerance=tolerance)


def cells(seed, words, folder):
    """Each model meets each of its doors once, and the numbers of rows take turns."""
    for number, (model, entry) in enumerate(ENTRIES.items()):
        for turn, door in enumerate(doors_of(model)):
            random = np.random.default_rng([seed, number, turn])
            for rows in np.roll(ROWS, -(seed + number + turn)).tolist():
                if shape := draw_shape(random, entry, rows):
                    break
            if not words or {model, door} & set(words):
                yield from races(random, model, door, (rows, *shape), folder)
    if not words or "analyses" in words:
        yield from ((0, race) for race in analyses.races(np.random.default_rng(seed), folder))


def main(seed, words):
    warnings.simplefilter("ignore")
    print_machine("numpy", "numba", "polars", "pandas", "scikit-learn")
    print_header("Job", "Model", "Door", "Shape", "Classes", "With", "Priorly", "scikit-learn", "Ratio", "Floor")
    ratios, large = [], []
    with tempfile.TemporaryDirectory() as folder:
        for rows, race in cells(seed, words, Path(folder)):
            (ours, result), (theirs, expected) = (best_time(job, SECONDS_EACH) for job in (race.ours, race.theirs))
            race.check(result, expected)
            floors = (f"{ours / best_time(job, SECONDS_EACH)[0]:.1f}x {name}" for name, job in race.peers.items())
            print_row(race.name, duration(ours), duration(theirs), f"{theirs / ours:.1f}x", ", ".join(floors))
            ratios.append(theirs / ours)
            large += [(theirs / ours, bool(race.peers))] * (rows >= ROWS[1])
    if large:
        in_memory = [ratio for ratio, is_file in large if not is_file] or [np.nan]
        print(f"\nFitting and scoring 20,000 rows or more: {geometric_mean([ratio for ratio, _ in large]):.1f}x")
        print(f"The same without files: {geometric_mean(in_memory):.1f}x")
    print(f"Below 2x: {sum(ratio < 2 for ratio in ratios)} of {len(ratios)} cells. The seed was {seed}.")


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    main(numbers[0] if numbers else time.time_ns() % 1000, [word for word in sys.argv[1:] if not word.isdigit()])
