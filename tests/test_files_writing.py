"""The writer, read back by other libraries."""

import csv
import errno
import io
import sys

import openpyxl
import pandas as pd
import polars as pl
import pytest

from priorly.tables.files.writing import write_table

FRAME = pl.DataFrame({"prediction": ["é", 'a,"b"\nc', None], "p_é": [0.1, 1e-300, -2.5]})
READERS = {
    "out.csv": pd.read_csv,
    "out.CSV.gz": pd.read_csv,
    "out.tsv": pd.read_table,
    "out.parquet": pd.read_parquet,
    "out.XLSX": lambda path: pd.read_excel(path, engine="openpyxl"),
}
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "-1+A1", "{=1}"]


@pytest.mark.parametrize("name", READERS)
def test_frames_are_joined_in_order(tmp_path, name):
    write_table(iter([FRAME, FRAME.clear(), FRAME]), str(tmp_path / name))
    expected = pl.concat([FRAME, FRAME]).to_pandas()
    pd.testing.assert_frame_equal(READERS[name](tmp_path / name), expected, check_dtype=False, atol=0)


def test_standard_output_is_csv(capsysbinary):
    write_table([pl.DataFrame({"a": ["x"], "b": [0.5]})] * 2, None)
    assert capsysbinary.readouterr().out == b"a,b\nx,0.5\nx,0.5\n"


def test_nothing_in_csv_runs_as_a_formula(tmp_path):
    harmless = ["-1", "+1.5e3", "-", "a=b", "007"]
    write_table([pl.DataFrame({"=name": FORMULAS[:-1] + harmless})], str(tmp_path / "out.csv"))
    with (tmp_path / "out.csv").open(newline="") as stream:
        cells = [cell for [cell] in csv.reader(stream)]
    assert cells == ["'" + cell for cell in ["=name", *FORMULAS[:-1]]] + harmless


def test_nothing_in_excel_runs_as_a_formula(tmp_path):
    write_table([pl.DataFrame({"=name": FORMULAS, "id": 10**17 + 1})], str(tmp_path / "out.xlsx"))
    texts, ids = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in texts] == [(cell, "s") for cell in ["=name", *FORMULAS]]
    assert ids[1].value == str(10**17 + 1)


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), ValueError("a bad line"), OSError(errno.ENOSPC, "disk full")])
def test_a_fault_leaves_the_old_file_and_nothing_else(tmp_path, name, fault):
    def frames():
        yield FRAME
        raise fault

    (tmp_path / name).write_text("old")
    with pytest.raises(type(fault)):
        write_table(frames(), str(tmp_path / name))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize("name", READERS)
def test_a_full_disk_raises_the_usual_error(tmp_path, name):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
        try:
            write_table([pl.select(x=pl.int_range(5000).hash() / 7)], str(tmp_path / name))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_raises_the_usual_error(monkeypatch):
    class Closed(io.BytesIO):
        def write(self, data):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Closed()))
    with pytest.raises(BrokenPipeError):
        write_table([FRAME], "-")


@pytest.mark.parametrize(
    ("frame", "name", "message"),
    [
        (FRAME, "out.xls", "End its name in"),
        (pl.select(x=pl.int_range(1_048_576)), "out.xlsx", "at most 1,048,575 rows"),
        (pl.DataFrame({"x": ["a" * 40_000]}), "out.xlsx", "characters in a cell"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, frame, name, message):
    with pytest.raises(ValueError, match=message):
        write_table([frame], str(tmp_path / name))
    assert not list(tmp_path.iterdir())
