"""Made-up tables of any shape, in which the classes overlap."""

import numpy as np
import pandas as pd
from scipy import sparse


def labels(random, rows, classes):
    y = random.integers(0, classes, rows)
    y[: 2 * classes] = np.arange(2 * classes) % classes  # mlpack lists classes in the order in which it meets them
    return y


def measurements(random, y, columns):
    X = random.standard_normal((len(y), columns))
    X += random.normal(0, 1.5 / np.sqrt(columns), (y.max() + 1, columns))[y]
    return X


def codes(random, y, columns, most_levels=20):
    levels = random.integers(2, most_levels, columns)
    return (random.integers(0, levels, (len(y), columns)) + y[:, None] * (random.random((len(y), 1)) < 0.1)) % levels


def counts(random, y, columns):
    return random.poisson(random.uniform(0.6, 0.6 + 2 / np.sqrt(columns), (y.max() + 1, columns))[y])


def word_counts(random, y, words, length):
    ranks = (words ** random.random((len(y), length))).astype(np.int32)  # Zipf's law
    columns = random.permutation(words).astype(np.int32)[(ranks + y[:, None] * (ranks > words // 200)) % words]
    starts = np.arange(len(y) + 1, dtype=np.int32) * length
    X = sparse.csr_array((np.ones(columns.size), columns.ravel(), starts), (len(y), words))
    X.sum_duplicates()
    return X


def mixed(random, y, numbers, words):
    names = np.array([f"level {at}" for at in range(20)], object)
    columns = {f"number{at}": own.round(3) for at, own in enumerate(measurements(random, y, numbers).T)}
    return pd.DataFrame(columns | {f"word{at}": names[own] for at, own in enumerate(codes(random, y, words).T)})
