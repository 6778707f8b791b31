"""Columns of plain numbers are read together. They must come out as they would one by one."""

import csv
import io
import re
import warnings
from datetime import date
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import priorly as pr
from priorly.tables.files import Files, Request, blocks, plain, zeros
from priorly.tables.table import Dense

SURPRISES = (
    "",
    "NA",
    "007",
    "word",
    "1,5",
    "2.5",
    "inf",
    "1" * 18,
    " 3",
    "2024-01-05",
    "true",
    "1e0",
    "+1",
    "-01",
    "2.0",
)


def outcome(make, path):
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        try:
            model = make().fit(path, "y")
            return model.predict_proba(path), [*model.feature_names_in_, *sorted(str(own.message) for own in notes)]
        except ValueError as error:
            return [], str(error)


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    surprises=st.lists(st.tuples(st.integers(0, 59), st.integers(0, 3), st.sampled_from(SURPRISES)), max_size=3),
    empty=st.tuples(st.integers(0, 60), st.integers(0, 60), st.integers(0, 2)),
    make=st.sampled_from([pr.NaiveBayes, pr.GaussianNB, pr.CategoricalNB]),
    size=st.sampled_from([60, 200, 5000]),
    separator=st.sampled_from(",;"),
)
def test_a_surprise_in_any_block(tmp_path_factory, surprises, empty, make, size, separator):
    rows = np.random.default_rng(0).integers(0, [5, 12, 3, 2], (60, 4)).astype(str).astype(object)
    rows[empty[0] : empty[1], empty[2]] = ""
    for row, column, cell in surprises:
        rows[row, column] = cell if column < 3 else ""
    path = tmp_path_factory.mktemp("plain") / "data.csv"
    with path.open("w", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows([["a", "b", "c", "y"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", size)
        found, told = outcome(make, path)
        patch.setattr(plain, "PLAIN_TYPES", set())
        patch.setattr("priorly.tables.files.reader.Reader._allow", lambda *_: None)
        expected, expected_told = outcome(make, path)
    assert told == expected_told
    assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_numbers_beside_an_identifier_and_a_padded_label_are_one_matrix(form, tmp_path):
    frame = pl.DataFrame({"id": range(40), "a": [None, 1.5] * 20, "b": [3, 4] * 20, "y": ["room 01", "02:30"] * 20})
    getattr(frame, f"write_{form}")(tmp_path / "data")
    with pytest.warns(pr.Note, match="'id'"):
        [batch] = Files([tmp_path / "data"]).read(Request(target="y"), list)
    assert isinstance(batch.table, Dense)
    assert_allclose(batch.table.cells, frame["a", "b"].to_numpy())


@pytest.mark.parametrize("model", [pr.CategoricalNB(), pr.NaiveBayes({"c": "categorical"})])
def test_codes_that_pandas_wrote_as_floats_match_in_every_form(model, tmp_path):
    frame = pl.DataFrame({"c": [1.0, None, 3.0] * 10, "y": list("aab") * 10})
    frame.write_csv(tmp_path / "data.csv")
    frame.cast({"c": pl.Int64}).write_parquet(tmp_path / "data.parquet")
    forms = frame, tmp_path / "data.csv", tmp_path / "data.parquet"
    for fitted, scored in product(forms, forms):
        assert_allclose(model.fit(fitted, "y").predict_proba(scored)[2], [2 / 13, 11 / 13])
        assert model.explain({"c": 3}).prediction == "b"
    assert repr(pr.CategoricalNB().fit(forms[1], "y").categories_) == "[[1, 3]]"


def test_a_first_column_that_repeats_itself_only_at_the_start_is_an_index(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100)
    first = np.r_[np.zeros(25, int), np.arange(25, 600)]
    pl.DataFrame({"n": first, "x": first % 7, "y": first % 2}).write_csv(tmp_path / "data.csv")
    with pytest.warns(pr.Note, match="'n': it looks like an index"):
        assert pr.GaussianNB().fit(tmp_path / "data.csv", "y").feature_names_in_.tolist() == ["x"]


def test_scores_of_many_batches_come_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    # The early rows are long, so the file seems to have fewer than it has.
    frame = pl.DataFrame({"x": np.r_[np.linspace(0, 1, 30) * np.pi, np.arange(900) % 7], "y": np.arange(930) % 3})
    frame.write_csv(tmp_path / "data.csv")
    model = pr.GaussianNB().fit(frame, "y")
    assert_allclose(model.predict_proba(tmp_path / "data.csv"), model.predict_proba(frame))


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.text('0 1a,"\n', max_size=4)] * 3), min_size=1, max_size=5))
def test_no_leading_zero_is_missed_or_put_in_another_column(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    expected = [any(re.match(r'[ "\n]*0[0-9]', cell) for cell in column) for column in zip(*rows, strict=True)]
    assert zeros.have_leading_zeros(text.getvalue().encode(), ",", 3).tolist() == expected


@pytest.mark.parametrize("late", ['"2,5"\t1\t01/02/2024', "2\t1.5\t13/02/2024"])
def test_codes_are_scored_when_a_late_row_settles_a_notation(late, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100)
    frame = pl.DataFrame({"x": [1.0, 2, 4, 7], "code": [1, 1, 2, 1], "day": [date(2024, 2, at) for at in (1, 2, 5, 9)]})
    model = pr.NaiveBayes({"code": "categorical"}).fit(frame, list("aabb"))
    lines = ["x\tcode\tday", *["1\t1\t01/02/2024"] * 20, late, "1\t1\t14/02/2024"]
    (tmp_path / "data.tsv").write_text("\n".join(lines))
    assert_allclose(model.predict_proba(tmp_path / "data.tsv")[:20], model.predict_proba(frame[[0] * 20]))
