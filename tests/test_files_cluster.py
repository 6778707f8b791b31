"""AutoBayes on Dask, and files that a cluster's workers would read differently if each were alone."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from commands import run
from distributed import LocalCluster
from numpy.testing import assert_allclose

import priorly as pr
from priorly.models.auto import reservoir


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as own:
        yield own


@pytest.fixture
def frame(monkeypatch):
    """Made-up rows, sorted by class, and more than AutoBayes draws: so it counts them all in a second pass."""
    monkeypatch.setattr(reservoir, "MOST_ROWS", 600)
    random, y = np.random.default_rng(0), np.repeat([0, 1, 2], 600)
    town = np.array(["north", "south", "east", "west"])[y + random.integers(0, 2, len(y))]
    labels = np.array(["good", "fair", "poor"])[y]
    return pd.DataFrame({"u": random.normal(y).round(2), "v": random.normal(y % 2).round(2), "town": town, "y": labels})


def test_auto_gives_the_model_of_one_machine(frame):
    found, expected = (pr.AutoBayes().fit(own, "y") for own in (dd.from_pandas(frame, npartitions=7), frame))
    assert_allclose(found.predict_proba(frame), expected.predict_proba(frame), atol=1e-10)
    cells, labels = frame[["u", "v"]].to_numpy(), frame.y.to_numpy(str)
    found, expected = (pr.AutoBayes().fit(own, labels) for own in (da.from_array(cells, 500), cells))
    assert_allclose(found.predict_proba(cells), expected.predict_proba(cells), atol=1e-10)


def shouted(part, day):
    return part.assign(y=part.y.str.upper(), town=part.town.str.upper()) if day == 1 else part


def numbered(part, day):
    return part.assign(y=part.y.map({"good": "1", "fair": "2", "poor": "x" if day else "2"}))


def with_an_empty_day(part, day):
    return part if day else part[:0]


@pytest.mark.parametrize("model", ["auto", "naive"])
@pytest.mark.parametrize("change", [shouted, numbered, with_an_empty_day])
def test_files_give_the_model_of_one_machine(cluster, frame, tmp_path, change, model):
    for day in range(3):
        change(frame[day::3], day).to_csv(tmp_path / f"{day}.csv", index=False)
    fit = "fit", tmp_path / "*.csv", "--target", "y", "--model", model
    there = run(*fit, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "there")
    assert (there.code, there.out) == run(*fit, "-o", tmp_path / "here")[:2]
    assert ("one worker reads them all" in there.err) == (change is numbered)
    found, expected = (pr.load(tmp_path / name).predict_proba(frame) for name in ("there", "here"))
    assert_allclose(found, expected, atol=1e-10)
