"""Dask frames, arrays and clusters give the model of one machine."""

import os
import socket
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import real
from commands import run
from distributed import Client, LocalCluster
from models import CASES
from numpy.testing import assert_allclose, assert_array_equal

import priorly as pr
from priorly.engines import scheduler
from priorly.models.auto import recipe, reservoir


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as running:
        yield running


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_frame_sorted_by_class_with_an_empty_partition(case):
    X, y = case.data(0, n=120)
    frame = X.assign(y=y, w=np.arange(len(y)) % 3).sort_values("y", ignore_index=True)
    parts = dd.from_pandas(frame, npartitions=12).map_partitions(lambda part: part[part.index // 10 != 1])
    frame = frame.drop(index=range(10, 20))
    model, expected = case.make().fit(parts, "y", "w"), case.make().fit(frame, "y", "w")
    assert_allclose(model.predict_proba(parts).compute(), expected.predict_proba(frame), atol=1e-8)
    assert_array_equal(model.predict(parts).compute(), expected.predict(frame))
    assert model.score(parts, "y") == expected.score(frame, "y")


def test_labels_and_weights_may_be_cut_differently_or_be_in_memory():
    X, y = real.table("iris")
    cells, labels, weights = X.to_numpy(), y.to_numpy(str), np.arange(150.0)
    expected = pr.GaussianNB().fit(cells, labels, weights).predict_proba(cells)
    for table in da.from_array(cells, (40, 3)), dd.from_pandas(X, npartitions=4):
        for given in da.from_array(labels, 7), dd.from_pandas(y, npartitions=3), y.tolist():
            model = pr.GaussianNB().fit(table, given, da.from_array(weights, 100))
            assert_allclose(model.predict_proba(table).compute(), expected, atol=1e-10)
    assert model.predict_proba(da.from_array(cells, 40)).shape == (150, 3)
    with pytest.raises(ValueError, match="150 rows, but 149 labels"):
        pr.GaussianNB().fit(table, labels[1:])


def test_scoring_is_lazy_but_a_missing_column_is_named_at_once():
    def never(part):
        raise AssertionError("computed")

    X, y = real.table("iris")
    model, parts = pr.NaiveBayes().fit(X, y), dd.from_pandas(X, npartitions=2).map_partitions(never, meta=X[:0])
    assert isinstance(model.predict_proba(parts), da.Array)
    with pytest.raises(ValueError, match=r"Sepal\.Length"):
        model.predict(parts.drop(columns="Sepal.Length"))


def test_most_rows_decide_whether_a_column_is_free_text():
    X, y = CASES["naive-text"].data(0, n=200, gaps=False)
    frame = X.assign(y=y, note=["ok"] * 20 + X.note[20:].tolist())
    model = pr.NaiveBayes().fit(dd.from_pandas(frame, npartitions=10), "y")
    assert_allclose(model.predict_proba(frame), pr.NaiveBayes().fit(frame, "y").predict_proba(frame))


def test_a_worker_killed_during_the_fit_changes_nothing(cluster, tmp_path):
    def part(number):
        if number == 9 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), 9)
        time.sleep(0.01)
        return frame[number::16]

    frame = real.frame("penguins").astype({"species": object, "island": object, "sex": object})
    with Client(cluster), dask.config.set({"dataframe.convert-string": False}):
        parts = dd.from_map(part, range(16), meta=frame[:0])
        model = pr.QuadraticDiscriminantAnalysis().fit(parts, "species")
        found = model.predict_proba(dd.from_pandas(frame, npartitions=3)).compute()
    assert (tmp_path / "killed").exists()
    assert_allclose(found, pr.QuadraticDiscriminantAnalysis().fit(frame, "species").predict_proba(frame), atol=1e-9)


def days(folder, change):
    frame = real.frame("credit")
    for day in range(3):
        change(frame[day::3], day).to_csv(folder / f"{day}.csv", index=False)
    return [folder / f"{day}.csv" for day in range(3)]


def shouted(part, day):
    return part.assign(Home=part.Home.str.upper(), Status=part.Status.str.upper()).iloc[:, ::-1] if day == 1 else part


@pytest.mark.parametrize("model", ["naive", "lda"])
@pytest.mark.parametrize(
    ("change", "is_shared"),
    [(shouted, True), (lambda part, day: part.assign(store=[f"s{at}" for at in range(len(part))]), False)],
    ids=["other spellings", "an identifier within each file alone"],
)
def test_files_on_a_cluster(cluster, tmp_path, change, is_shared, model):
    if model == "lda" and not is_shared:
        model = "joint"  # a level for each store would make a very large covariance
    fit = "fit", *days(tmp_path, change), "--target", "Status", "--model", model
    code, _, err = run(*fit, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "cluster")
    run(*fit, "-o", tmp_path / "here")
    assert (code, "one worker reads them all" not in err) == (0, is_shared)
    there, here = (pr.load(tmp_path / name).predict_proba(tmp_path / "1.csv") for name in ("cluster", "here"))
    assert_allclose(there, here, atol=1e-9)


def test_models_of_files_merge_across_spellings_and_those_of_frames_do_not(tmp_path):
    paths = days(tmp_path, shouted)
    first, second, both = (pr.NaiveBayes().fit(own, "Status") for own in (paths[0], paths[1], paths[:2]))
    assert_allclose(first.merge(second).predict_proba(paths[2]), both.predict_proba(paths[2]), atol=1e-12)
    first, second = (pr.NaiveBayes().fit(pd.read_csv(own), "Status") for own in paths[:2])
    assert len(first.merge(second).classes_) == 4


def test_a_scheduler_that_does_not_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        code, _, err = run("fit", *days(tmp_path, shouted), "--target", "Status", "--scheduler", address)
    assert (code, "No Dask scheduler answers" in err) == (2, True)


@pytest.mark.parametrize("n_rows", [300, 9000])
def test_auto_draws_the_sample_of_one_machine_without_reading_on_it(cluster, tmp_path, monkeypatch, n_rows):
    monkeypatch.setattr(reservoir, "MOST_ROWS", 1000)
    X, y = CASES["naive-text"].data(0, n=n_rows)
    frame = X.assign(y=np.where(np.arange(n_rows) % 97, y, "rare"), w=np.arange(n_rows) % 4 / 2)
    for day, part in enumerate(np.array_split(np.arange(n_rows), 3)):
        frame.iloc[part].to_parquet(tmp_path / f"{day}.parquet")
    expected = pr.AutoBayes().fit(frame, "y", "w").predict_proba(frame)

    monkeypatch.setattr(recipe, "draw", None)
    found = pr.AutoBayes().fit(dd.from_pandas(frame, npartitions=7), "y", "w")
    assert_allclose(found.predict_proba(frame), expected, atol=1e-6)
    options = "--target", "y", "--weight", "w", "--scheduler", cluster.scheduler_address, "-o", tmp_path / "model"
    assert run("fit", tmp_path / "*.parquet", *options).code == 0
    assert_allclose(pr.load(tmp_path / "model").predict_proba(frame), expected, atol=1e-6)
