"""How many times as long ten times the rows take, for every model but RadiusBayes.

Usage: growth.py [SEED]
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import made_up
import numpy as np
import polars as pl
from grid import ENTRIES
from racing import best_time, print_header, print_machine, print_row

ROWS = 20_000, 200_000, 2_000_000
SECONDS_EACH = 0.2


def times(model, X, y):
    jobs = partial(model.fit, X, y), partial(model.predict_proba, X)
    return [best_time(job, SECONDS_EACH)[0] for job in jobs]


def main(seed):
    warnings.simplefilter("ignore")
    print_machine("numpy", "numba", "polars")
    steps = [f"{job} to {rows:,} rows" for rows in ROWS[1:] for job in ("fit", "score")]
    print_header("Model", "Door", "Columns", "Classes", *steps)
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, entry) in enumerate(ENTRIES.items()):
            if name == "radius":
                continue
            random = np.random.default_rng([seed, number])
            columns, classes = random.integers(3, 11 if name == "joint" else 21), random.integers(2, 9)
            y = made_up.labels(random, ROWS[-1], classes)
            X, path = entry.table(random, y, columns), Path(folder, "table.csv")
            found = {"memory": [times(entry.ours(), X[:rows], y[:rows]) for rows in ROWS]}
            for rows in ROWS if name == "naive" else ():
                pl.from_pandas(X[:rows]).with_columns(y=y[:rows]).write_csv(path)
                found.setdefault("CSV", []).append(times(entry.ours(), path, "y"))
            for door, own in found.items():
                print_row(
                    name, door, columns, classes, *(f"{ratio:.1f}x" for ratio in np.divide(own[1:], own[:-1]).flat)
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
