"""Every model through every door, on shapes drawn from a seed, beside scikit-learn's fastest way.

Usage: grid.py [SEED] [WORD...]. Words choose models or doors, or `analyses`.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import analyses
import joblib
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
SECONDS_EACH = 0.25
LINEAR = "multinomial", "bernoulli", "complement", "lda"  # whose scores are one matrix product
COMMAND = "command line"


@dataclass(frozen=True)
class Entry:
    ours: Callable
    theirs: Callable
    table: Callable
    steps: Callable = lambda rows, columns, classes: rows * columns * classes  # about what the peer's scoring costs
    takes_weights: bool = True
    is_same_model: bool = True
    options: str = ""  # on the command line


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
        options="--alpha 0",
    ),
    "radius": Entry(
        partial(pr.RadiusBayes, 0.7, "euclidean", alpha=0),
        partial(RadiusNeighborsClassifier, 0.7, n_jobs=-1),
        made_up.measurements,
        lambda n, d, k: np.inf if d > 10 else n * n / 2,
        options="--radius 0.7 --metric euclidean --alpha 0",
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
        return ["pandas", *FILES, COMMAND]
    extra = ["integers"] * (ENTRIES[model].table is not made_up.measurements)
    return [*NUMPY, *extra, *FRAMES, *FILES, *["sparse"] * (ENTRIES[model].table is made_up.counts), COMMAND]


def draw_shape(random, entry, rows, most_cells):
    """Columns and classes, evenly on a log scale among those that the peer can do in a few seconds."""
    for _ in range(2000):
        columns, classes = (round(low * (high / low) ** random.random()) for low, high in ((3, 5000), (2, 200)))
        is_small = rows * max(columns, classes) <= most_cells and entry.steps(rows, columns, classes) <= MOST_STEPS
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
    if entry.takes_weights and random.random() < 0.25 and door != COMMAND:
        weights, extras = [random.uniform(0.5, 2, rows)], [*extras, "weights"]
    if has_gaps := model in ("gaussian", "lda", "qda", "rda") and random.random() < 0.25 and door != COMMAND:
        X[random.random(X.shape) < 0.01], theirs, extras = np.nan, Imputed(theirs), [*extras, "gaps"]
    # float32 costs scikit-learn digits, and can move a row across a radius.
    tolerance = 1 if has_gaps or not entry.is_same_model else 0.02 if door == "float32" else 1e-4
    name = f"{model} | {door} | {rows:,} x {columns:,} | {classes} | {', '.join(extras)}"
    if door in (*FILES, COMMAND):
        write, read = FILES.get(door, FILES["CSV"])
        frame = pl.from_pandas(X) if model == "naive" else FRAMES["Polars"](X.round(4))
        write(frame.with_columns(y=pl.Series(y.tolist())), X := folder / "table")
        if door == COMMAND:
            yield from ((rows, race) for race in commands(model, theirs, X, name, tolerance))
            return
        given, y, floor = partial(read_apart, read, X, model == "naive"), "y", {"reading": partial(read, X)}
    else:
        X = NUMPY[door](X.astype(float)) if door in NUMPY else X
        X = FRAMES[door](X) if door in FRAMES and model != "naive" else X
        given, floor = lambda: (X, y), {}

    fits = lambda: ours.fit(X, y, *weights), lambda: theirs.fit(*given(), *weights)
    if model == "radius":  # scikit-learn leaves its work to scoring
        both = lambda: fits[0]().predict_proba(X), lambda: fits[1]().predict_proba(given()[0])
        yield rows, Race(f"fit and score | {name}", 2, *both, lambda found: found.mean(axis=0), floor, tolerance)
        return
    yield rows, Race(f"fit | {name}", 2, *fits, lambda _: 0, floor)  # the next race checks both models
    scores = lambda: ours.predict_proba(X), lambda: theirs.predict_proba(given()[0])
    if model in LINEAR and door not in (*FILES, "sparse"):
        floor = {"BLAS": partial(np.matmul, np.asarray(X, float), np.ones((columns, classes)))}
    yield rows, Race(f"score | {name}", 2, *scores, peers=floor, tolerance=tolerance)
    if rows == ROWS[0] and door not in FILES:
        scores = (partial(own.predict_proba, X[:1]) for own in (ours, theirs))
        yield 1, Race(f"score one row | {name}", 2, *scores, tolerance=tolerance)


def read_apart(read, path, as_pandas):
    table = read(path)
    labels = table.drop_in_place("y")
    return table.to_pandas() if as_pandas else table, labels


def commands(model, peer, data, name, tolerance):
    """Whole processes. Each gives the name of the file that it wrote."""

    def run(*words):
        subprocess.run([sys.executable, *words], check=True, capture_output=True)
        return words[-1]

    def chances(path):
        return pl.read_csv(path).drop("prediction").to_numpy()

    ours, theirs = partial(run, "-m", "priorly"), partial(run, Path(__file__).with_name("peer_command.py"))
    blank, own, other, own_out, other_out = map(data.with_name, ["blank", "own", "other", "own.csv", "other.csv"])
    joblib.dump(peer, blank)
    options = "--target", "y", "--model", model, *ENTRIES[model].options.split()
    fits = partial(ours, "fit", data, *options, "-o", own), partial(theirs, "fit", blank, data, other)
    floor = {"reading": partial(run, "-c", "import sys, numpy, polars; polars.read_csv(sys.argv[1])", data)}
    yield Race(f"fit | {name}", 2, *fits, lambda _: 0, floor)
    scores = partial(ours, "predict", own, data, "-o", own_out), partial(theirs, "predict", other, data, other_out)
    answer = (lambda path: chances(path).mean(axis=0)) if model == "radius" else chances
    yield Race(f"score | {name}", 2, *scores, answer, floor, tolerance)


def cells(seed, words, folder):
    """Each model meets each of its doors once, and the numbers of rows take turns."""
    for number, (model, entry) in enumerate(ENTRIES.items()):
        for turn, door in enumerate(doors_of(model)):
            random = np.random.default_rng([seed, number, turn])
            for rows in np.roll(ROWS, -(seed + number + turn)).tolist():
                if shape := draw_shape(random, entry, rows, MOST_CELLS / (4 if door == COMMAND else 1)):
                    break
            if not words or {model, door} & set(words):
                yield from races(random, model, door, (rows, *shape), folder)
    if not words or "analyses" in words:
        yield from ((0, race) for race in analyses.races(np.random.default_rng(seed), folder))


def main(seed, words):
    warnings.simplefilter("ignore")
    print_machine("numpy", "numba", "polars", "pandas", "scikit-learn")
    print_header("Job", "Model", "Door", "Shape", "Classes", "With", "Priorly", "scikit-learn", "Ratio", "Floor")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows, race in cells(seed, words, Path(folder)):
            (ours, result), (theirs, expected) = (best_time(job, SECONDS_EACH) for job in (race.ours, race.theirs))
            race.check(result, expected)
            peers = race.peers.items() if theirs < 2 * ours else ()
            floors = {name: ours / best_time(job, SECONDS_EACH)[0] for name, job in peers}
            shown = ", ".join(f"{ratio:.1f}x {name}" for name, ratio in floors.items())
            print_row(race.name, duration(ours), duration(theirs), f"{theirs / ours:.1f}x", shown)
            door = race.name.split(" | ")[2]
            way = door if door == COMMAND else "files" if door in FILES else "memory" if rows else "analyses"
            results.append(Result(way, rows, theirs / ours, min(floors.values(), default=np.inf)))
    print_summary(results)
    print(f"\nThe seed was {seed}.")


class Result(NamedTuple):
    way: str
    rows: int
    ratio: float
    over_floor: float


def print_summary(results):
    groups = {}
    for own in sorted(results, key=lambda own: (own.way, -own.rows)):
        groups.setdefault(f"{own.way}, {own.rows:,} rows" if own.rows else own.way, []).append(own)
    large = [own for own in results if own.rows >= ROWS[1]]
    groups["20,000 rows or more, in memory"] = [own for own in large if own.way == "memory"]
    groups["20,000 rows or more, in memory and from files"] = [own for own in large if own.way != COMMAND]
    groups["20,000 rows or more, commands too"], groups["all"] = large, results
    print()
    print_header("Cells", "Number", "Geometric mean", "Below 2x", "Of those, within 1.3x of a floor")
    for name, group in groups.items():
        if group:
            low, mean = [own for own in group if own.ratio < 2], geometric_mean([own.ratio for own in group])
            print_row(name, len(group), f"{mean:.1f}x", len(low), sum(own.over_floor <= 1.3 for own in low))


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    main(numbers[0] if numbers else time.time_ns() % 1000, [word for word in sys.argv[1:] if not word.isdigit()])
