"""How many times as long `reasons` takes as `predict`, for every model, on shapes drawn from a seed.

Usage: reasons.py [SEED] [WORD...]. Words choose models or doors.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import made_up
import numpy as np
import polars as pl
from racing import best_time, duration, geometric_mean, print_header, print_machine, print_row

import priorly as pr

SECONDS_EACH = 0.5
COMMAND = "command line"


def mixed(random, y, columns):
    return made_up.mixed(random, y, columns - columns // 2, columns // 2)


def few(table, most):
    return lambda random, y, columns: table(random, y, min(columns, most))


def words(random, y, columns):
    return made_up.word_counts(random, y, 1000 * columns, columns)


def in_polars(table):
    return lambda *shape: pl.DataFrame(table(*shape))


JOBS = [
    ("naive", "pandas", pr.NaiveBayes, mixed),
    ("naive", "Polars", pr.NaiveBayes, in_polars(mixed)),
    ("gaussian", "C", pr.GaussianNB, made_up.measurements),
    ("gaussian", "Polars", pr.GaussianNB, in_polars(made_up.measurements)),
    ("categorical", "integers", pr.CategoricalNB, made_up.codes),
    ("multinomial", "integers", pr.MultinomialNB, made_up.counts),
    ("multinomial", "sparse", pr.MultinomialNB, words),
    ("complement", "sparse", pr.ComplementNB, words),
    ("bernoulli", "integers", pr.BernoulliNB, made_up.counts),
    ("bernoulli", "sparse", pr.BernoulliNB, words),
    ("lda", "C", pr.LinearDiscriminantAnalysis, made_up.measurements),
    ("lda", "pandas", pr.LinearDiscriminantAnalysis, mixed),
    ("qda", "C", pr.QuadraticDiscriminantAnalysis, made_up.measurements),
    ("rda", "C", pr.RegularizedDiscriminantAnalysis, made_up.measurements),
    ("joint", "integers", pr.JointBayes, few(partial(made_up.codes, most_levels=8), 5)),
    ("radius", "C", partial(pr.RadiusBayes, 0.2), few(made_up.measurements, 4)),
    ("auto", "C", pr.AutoBayes, made_up.measurements),
    ("auto", "pandas", pr.AutoBayes, mixed),
    ("gaussian", COMMAND, pr.GaussianNB, few(made_up.measurements, 10)),
    ("naive", COMMAND, pr.NaiveBayes, few(mixed, 20)),
    ("auto", COMMAND, pr.AutoBayes, few(mixed, 20)),
]


def commands(model, X):
    """`priorly predict` as a whole process, without reasons and with three."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(saved := Path(folder, "model"))
        pl.DataFrame(X).write_csv(data := Path(folder, "data.csv"))
        words = [sys.executable, "-m", "priorly", "predict", saved, data, "-o", Path(folder, "out.csv")]
        runs = (
            partial(subprocess.run, own, check=True, capture_output=True) for own in (words, [*words, "--reasons=3"])
        )
        return [best_time(run, SECONDS_EACH)[0] for run in runs]


def main(seed, chosen):
    warnings.simplefilter("ignore")
    print_machine("numpy", "numba", "polars", "pandas")
    print_header("Model", "Door", "Shape", "Classes", "predict", "reasons", "Ratio")
    ratios = []
    for number, (name, door, make, table) in enumerate(JOBS):
        if chosen and not {name, door} & set(chosen):
            continue
        random = np.random.default_rng([seed, number])
        bounds = (50_000, 500_000), (8, 100), (2, 10)
        rows, columns, classes = (round(low * (high / low) ** random.random()) for low, high in bounds)
        y = made_up.labels(random, rows, classes)
        model = make().fit(X := table(random, y, columns), y)
        in_memory = (best_time(partial(job, X), SECONDS_EACH)[0] for job in (model.predict, model.reasons))
        plain, reasoned = commands(model, X) if door == COMMAND else in_memory
        ratios.append(reasoned / plain)
        shape = f"{rows:,} x {X.shape[1]:,}"
        print_row(name, door, shape, classes, duration(plain), duration(reasoned), f"{ratios[-1]:.1f}x")
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}x, most {max(ratios):.1f}x. The seed was {seed}.")


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    main(numbers[0] if numbers else 0, [word for word in sys.argv[1:] if not word.isdigit()])
