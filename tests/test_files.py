"""The reader, against tables whose right reading is known because the test wrote them."""

import csv
import gzip
import io
import json
import random
import subprocess
import sys
import unicodedata
import warnings
from datetime import UTC, date, datetime

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorly import Note
from priorly.tables.columns import Text, Words
from priorly.tables.files import Files, Request, blocks, records
from priorly.tables.prose import is_free_text
from priorly.tables.schema import Schema

CLEAN = {
    "town": ["Zürich", "Köln", "Zürich", "Köln", "Zürich", "São Paulo"],
    "income": [1234.5, 20000.0, None, -3.25, 0.5, 1000000.0],
    "children": [0, 1, 2, 1, 0, 3],
    "y": ["yes", "no", "yes", "no", "no", "yes"],
}
ROWS = [list(CLEAN), *map(list, zip(*CLEAN.values(), strict=True))]
SCHEMA = Schema(["town", "income"], {0: ["Köln", "São Paulo", "Zürich"]})


def as_text(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def listed(column):
    if isinstance(column, Text):
        return [("text", string) for string in column.strings]
    if isinstance(column, Words):
        return [column.values[code] for code in column.codes]
    return [None if number != number else number for number in column.tolist()]


def gathered(batches, target=None, weight=None):
    columns = {}
    for batch in batches:
        for at, name in enumerate(batch.table.names):
            columns.setdefault(name, []).extend(listed(batch.table.column(at)))
        for name, column in (target, batch.labels), (weight, batch.weights):
            if column is not None:
                columns.setdefault(name, []).extend(listed(column))
    return columns


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 50)


def read(files, **request):
    files = files if isinstance(files, Files) else Files([files])
    request = Request(**{"target": "y", **request})
    return files.read(request, lambda batches: gathered(batches, request.target, request.weight))


def score(files, schema=SCHEMA):
    return gathered((files if isinstance(files, Files) else Files([files])).batches(Request(schema=schema)))


def column(cells, name="x", **dialect):
    """A file with these cells beside a target."""
    return as_text([["y", name], *(["ab"[at % 2], cell] for at, cell in enumerate(cells))], **dialect)


def beside_another(cells, name="x"):
    """A file in which a predictor remains if these cells are left out."""
    return as_text([["y", name, "other"], *(["a", cell, 1] for cell in cells)])


def days(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp() / 86400


def workbook(**sheets):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(packed)
    return packed.getvalue()


def arrow_stream():
    table, packed = pa.table(CLEAN), io.BytesIO()
    with pa.ipc.new_stream(packed, table.schema) as writer:
        writer.write_table(table)
    return packed.getvalue()


def feather():
    pd.DataFrame(CLEAN).to_feather(packed := io.BytesIO())
    return packed.getvalue()


TEXT = as_text()
JSON_LINES = "".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) + "\n" for row in ROWS[1:])
SAVED = {
    "clean.csv": TEXT,
    "upper.CSV": TEXT,
    "bom.csv": TEXT.encode("utf-8-sig"),
    "utf16.txt": as_text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf16be.csv": ("\ufeff" + TEXT).encode("utf-16-be"),
    "windows.csv": as_text(lineterminator="\r\n").encode("cp1252"),
    "windows-cr.csv": as_text(lineterminator="\r").encode("cp1252"),
    "doubled-cr.csv": as_text(lineterminator="\r\r\n"),
    "no-last-ending.csv": TEXT.rstrip(),
    "tabs.tsv": as_text(delimiter="\t"),
    "bars.txt": as_text(delimiter="|"),
    "decimal-commas.csv": as_text(delimiter=";").replace(".", ","),
    "quoted.csv": as_text(quoting=csv.QUOTE_ALL),
    "quoted-and-spaced.csv": as_text(quoting=csv.QUOTE_ALL).replace(",", " , "),
    "spaced.csv": TEXT.replace(",", " ,\u00a0"),
    "titles.csv": 'Survey; spring, 2024\ny\n"Made by\nus",today\n\n' + TEXT,
    "excel-hint.csv": "sep=;\n" + as_text(delimiter=";"),
    "empty-rows.csv": TEXT.replace("\nK", "\n\n,,,\n  \nK") + "\n\n",
    "empty-columns.csv": as_text([["", *row[:2], "", *row[2:], ""] for row in ROWS]),
    "trailing-separators.csv": TEXT.replace("no\n", "no,,\n"),
    "joined.csv": as_text(ROWS[:3]) + "\ufeff" + as_text([ROWS[0], *ROWS[3:]]),
    "totals.csv": TEXT + "Total,1021231.75,7,\n",
    "cases.csv": TEXT.replace(",y\n", ",Y\n").replace("Zürich,,2,yes", "ZÜRICH,,2,Yes"),
    "decomposed.csv": unicodedata.normalize("NFD", TEXT),
    "index.csv": pd.DataFrame(CLEAN).to_csv(),
    "packed.csv.gz": gzip.compress(TEXT.encode()),
    "table.parquet": pd.DataFrame(CLEAN, index=[5, 3, 9, 1, 0, 2]).astype({"town": "category"}).to_parquet(),
    "table.arrow": feather(),
    "table.arrows": arrow_stream(),
    "table.jsonl": JSON_LINES,
    "python.jsonl": JSON_LINES.replace("null", "NaN"),
    "table.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "table.xlsx": workbook(Notes=[["About"]], Data=[["Survey"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_to_save_a_table_reads_alike(save, name):
    path = save(SAVED[name], name)
    assert read(path) == CLEAN
    scored = score(path)
    assert {name: cells[:6] for name, cells in scored.items()} == {name: CLEAN[name] for name in SCHEMA.names}


@pytest.mark.parametrize("name", ["clean.csv", "packed.csv.gz", "table.parquet", "table.xlsx"])
def test_standard_input_can_be_read_twice(monkeypatch, save, name):
    with save(SAVED[name]).open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        files = Files(["-"])
        assert read(files) == read(files) == CLEAN
        assert files.resolved() == []


def test_several_files_may_differ_in_format_and_order(save, tmp_path):
    paths = [
        save(as_text([row[::-1] for row in ROWS], delimiter=";").replace(".", ","), "part1.csv"),
        save(SAVED["table.parquet"], "part2.parquet"),
        save(SAVED["index.csv"], "part3.csv"),
    ]
    files = Files([tmp_path / "part*"])
    assert files.resolved() == paths
    assert read(files) == {name: cells * 3 for name, cells in CLEAN.items()}
    with pytest.raises(ValueError, match=r"different columns.*'age'.*--drop age"):
        read(Files([paths[0], save(TEXT.replace("children", "children,age").replace(",yes", ",1,yes"))]))
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent*.csv")


def test_sheet_and_encoding_can_be_named(save):
    book = save(workbook(First=[["x", "y"], [1, "a"]], Second=ROWS))
    assert read(Files([book], sheet="second")) == CLEAN
    with pytest.warns(Note, match="Read sheet 'First'"):
        read(book)
    with pytest.raises(ValueError, match="Did you mean 'Second'"):
        read(Files([book], sheet="Secnod"))
    assert read(Files([save(column(["да", "нет"]).encode("cp1251"))], encoding="cp1251"))["x"] == ["да", "нет"]


def test_a_late_letter_decides_the_encoding(save, small_blocks):
    cells = ["tea"] * 100 + ["café"]
    assert read(save(column(cells).encode("cp1252")))["x"] == cells
    with pytest.raises(ValueError, match=r"Line 103 .*--encoding"):
        read(save(column(["café", *cells]).encode()[:-3] + b"\xe9\n"))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "1,000,000", "12"], [1234.5, 1e6, 12]),
        (["1.234,5", "2.000", "0,5"], [1234.5, 2000, 0.5]),
        (["1 234,5", "1\u202f000", "7"], [1234.5, 1000, 7]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.50", "-$3", "($4.50)", "5 €", "EUR 6"], [1200.5, -3, -4.5, 5, 6]),
        (["45%", "7.5 %", "−2", "+1e3"], [45, 7.5, -2, 1000]),
        (["NA", "1", "N/A", "?", "#N/A", "", " ", "nan"], [None, 1, *[None] * 6]),
        (["2024-03-05", "2024/3/6", "5 March 2024", "Mar 5, 2024"], [days(2024, 3, day) for day in (5, 6, 5, 5)]),
        (["05/03/2024", "25/03/2024", "5.3.2024"], [days(2024, 3, day) for day in (5, 25, 5)]),
        (["03/05/24", "3/25/2024 6:00 PM"], [days(2024, 3, 5), days(2024, 3, 25, 18)]),
        (["2024-03-05T12:00:00Z", "2024-03-05 12:00+06:00"], [days(2024, 3, 5, 12), days(2024, 3, 5, 6)]),
    ],
)
def test_numbers_and_dates_as_people_write_them(save, cells, numbers):
    path = save(column(cells))
    assert read(path)["x"] == score(path, Schema(["x"], {}))["x"] == numbers


def test_dates_are_the_same_numbers_in_every_format(save):
    dates = [date(2024, 3, 5), date(1969, 12, 31)]
    parquet = pd.DataFrame({"x": dates, "y": ["a", "b"]}).to_parquet()
    for content in parquet, workbook(Data=[["x", "y"], *zip(dates, "ab", strict=True)]), column(dates):
        assert read(save(content))["x"] == [days(2024, 3, 5), -1]


@pytest.mark.parametrize(
    ("text", "advice", "option", "numbers"),
    [
        (column(["01/02/2024"]), "--dates", {"dates": "day-first"}, [days(2024, 2, 1)]),
        (column(["01/02/2024"]), "--dates", {"dates": "month-first"}, [days(2024, 1, 2)]),
        (column(["1.234"], delimiter=";"), "--decimal", {"decimal": "comma"}, [1234]),
        (column(["1,234"], delimiter="\t"), "--decimal", {"decimal": "comma"}, [1.234]),
        (column(["1,234"], delimiter=";"), "--decimal", {"decimal": "point"}, [1234]),
    ],
)
def test_what_can_be_read_two_ways_is_asked(save, text, advice, option, numbers):
    for reader in read, lambda files: score(files, Schema(["x"], {})):
        with pytest.raises(ValueError, match=f"'x' can be read two ways: line 2 .*{advice}"):
            reader(save(text))
        assert reader(Files([save(text)], **option))["x"] == numbers


@pytest.mark.parametrize(
    ("early", "late", "first"), [("01/02/2024", "01/31/2024", days(2024, 1, 2)), ("1.234", "1,5", 1234)]
)
def test_a_late_cell_settles_the_early_ones(save, small_blocks, early, late, first):
    path = save(column([early] * 60 + [late], delimiter=";"))
    assert read(path)["x"][:60] == score(path, Schema(["x"], {}))["x"][:60] == [first] * 60


@pytest.mark.parametrize(
    "cells",
    [["yes", "true", "no", "false"], ["007", "7", "07", "7"], ["NA", "ZA", "NA", "na"], ["A", "a", "Ab", "AB"]],
)
def test_labels_and_codes_are_never_retyped(save, cells):
    assert read(save(as_text([["x", "y"], *zip(cells, cells, strict=True)]))) == {"x": cells, "y": cells}


def test_labels_are_numbers_only_if_all_are_whole(save, small_blocks):
    assert read(save("x,y\n" + "1,1\n2,0\n" * 50))["y"] == [1, 0] * 50
    assert read(save("x,y\n" + "1,1\n2,0\n" * 50 + "3,01\n"))["y"] == ["1", "0"] * 50 + ["01"]
    with pytest.warns(Note, match="'NA' in the target 'y' is read as a class"):
        read(save("x,y\n1,1\n2,NA\n"))


def test_a_continuous_target_is_refused(save):
    path = save(as_text([["x", "y"], *([1, at + 0.5] for at in range(30))]))
    with pytest.raises(ValueError, match=r"continuous.*--categorical y"):
        read(path)
    assert read(path, categorical=["y"])["y"][0] == "0.5"


def test_no_batch_to_fit_is_empty(save, small_blocks):
    path = save(TEXT + ",,,\n" * 200 + "\n\n")
    assert Files([path]).read(Request(target="y"), lambda batches: [batch.table.n_rows for batch in batches]) == [6]


def test_an_identifier_that_repeats_is_no_measurement(save):
    assert list(read(save(beside_another([at // 5 for at in range(100)], "customer_id")))) == ["other", "y"]


def test_rows_without_a_label_have_no_say(save):
    assert read(save("x,y\n1,a\n2,b\nSource: us,\nsee above, \n")) == {
        "x": [1, 2, None, None],
        "y": ["a", "b", None, None],
    }


def test_kinds_can_be_named(save):
    path = save(column([*range(40), "absent"]))
    with pytest.raises(ValueError, match=r"'x'.*line 42 .*'absent'.*--numeric x.*--categorical x"):
        read(path)
    with pytest.warns(Note, match="1 word among its numbers"):
        assert read(path, numeric=["X"])["x"] == [*range(40), None]
    assert read(path, categorical=["x"])["x"] == [*map(str, range(40)), "absent"]
    assert list(read(path, drop=["x"])) == ["y"]
    with pytest.raises(ValueError, match="both --numeric and --text"):
        read(path, numeric=["x"], text=["x"])


def test_a_model_that_takes_one_kind_gets_it(save):
    assert read(save(column([1, 2, 1])), default_kind="category")["x"] == [1, 2, 1]
    assert read(save(column([1, "2.50", 1])), default_kind="category")["x"] == ["1", "2.50", "1"]
    assert read(save(column(["True", "false"])), default_kind="number")["x"] == [1, 0]
    assert read(save(column(["True", "False"])))["x"] == ["True", "False"]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("", "{}"),
        ("Unnamed: 0", "{}"),
        ("PassengerId", "{}"),
        ("contact", "p{}@example.org"),
        ("Name", "Ann Lee{}"),
        ("ticket", "T-{}"),
        ("address", "Flat {}, Old Mill Lane, Little Snoring"),
    ],
)
def test_identifiers_are_left_out_with_a_note(save, name, pattern):
    path = save(as_text([[name, "x", "y"], *([pattern.format(at), at, "a"] for at in range(60))]))
    with pytest.warns(Note, match="Left out column"):
        assert list(read(path, takes_text=True)) == ["x", "y"]
    assert len(read(path, categorical=[name or "column 1"])) == 3


SENTENCES = [f'  Order {at} came  LATE,\nand the box was "wet" ' for at in range(40)]
ORDERED = {
    "late word": ["1", "2"] * 40 + ["many"] * 60,
    "late code": ["10", "20"] * 40 + ["007"],
    "late numbers": [""] * 80 + ["1.5", "2.5"],
    "late repeats": [f"w{at}" for at in range(40)] + ["w1"] * 80,
    "late identifiers": ["w"] * 5 + [f"w{at}" for at in range(95)],
    "late spelling": ["MALE"] * 30 + ["Male"] * 50 + ["Female"],
    "late sentences": ["fine"] * 50 + SENTENCES,
}


@pytest.mark.parametrize("case", ORDERED)
def test_neither_row_order_nor_block_size_changes_a_column(save, monkeypatch, case):
    def outcome(cells):
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            return sorted(read(save(beside_another(cells)), takes_text=True).get("x", []), key=repr), len(notes)

    cells = ORDERED[case]
    whole = outcome(cells)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 150)
    assert outcome(cells) == outcome(cells[::-1]) == outcome(random.Random(0).sample(cells, len(cells))) == whole


def test_free_text_is_given_whole_or_left_out(save, small_blocks):
    cells = [*SENTENCES, None]
    path, whole = save(column(cells)), [("text", cell) for cell in cells]
    assert read(path, takes_text=True)["x"] == score(path, Schema(["x"], {}, texts=(0,)))["x"] == whole
    with pytest.warns(Note, match="'x': it is free text"):
        assert "x" not in read(save(beside_another(cells)))
    path = save(column(["Hi", " 007"]) + "\na,b\n")
    assert read(path, text=["x"], takes_text=True)["x"] == [("text", "Hi"), ("text", " 007"), ("text", "b")]
    with pytest.raises(ValueError, match=r"No column is left.*'x': it is free text"):
        read(path, text=["x"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (SENTENCES, True),
        ([None, ""] * 100 + SENTENCES, True),
        ([f"这是第{at}条很长的顾客评论内容" for at in range(30)], True),
        ([f"this is message number {at % 6000} of many" for at in range(24_000)], True),
        (["I agree with this very strongly", "I do not agree with this"] * 30, False),
        ([f"Smith{at}, Mr. John" for at in range(30)], False),
        ([f"{at} 2 3 4 5 6" for at in range(30)], False),
        ([None] * 5, False),
    ],
)
def test_frames_and_files_agree_on_free_text(save, cells, expected):
    assert is_free_text(pl.Series(cells, dtype=pl.String)) == expected
    assert isinstance(read(save(beside_another(cells)), takes_text=True).get("x", [0])[0], tuple) == expected


def test_scoring_follows_the_schema(save):
    assert score(save("INCOME;other; Town\n7;x;KÖLN\n")) == {"town": ["Köln"], "income": [7]}
    assert score(save("x,z\n1.0,\n01,\n"), Schema(["x"], {0: [1, 2]})) == {"x": [1, "01"]}
    assert score(save("a,b\n1,2\n"), Schema(range(2), {})) == {0: [1], 1: [2]}
    assert score(save("x\n1\n\n3\n"), Schema(["x"], {})) == {"x": [1, None, 3]}
    with pytest.raises(ValueError, match="needs a column 'income'"):
        score(save("town,y\nKöln,a\n"))
    with pytest.raises(ValueError, match=r"'income' must hold numbers.*line 2 .*'high'"):
        score(save("town,income\nKöln,high\n"))


@pytest.mark.parametrize("ending", ["", "\n,,\n\nx,Köln,1\n"])
def test_kept_columns_are_as_they_were_written(save, ending):
    path = save('id,town,income\n007, KÖLN ,"$1,200.50"\n' + ending)
    [batch] = Files([path]).batches(Request(schema=SCHEMA, keep=["id", "town", "income"]))
    assert pl.DataFrame(batch.kept).row(0) == ("007", " KÖLN ", "$1,200.50")


def test_a_stray_quote_swallows_no_row(save):
    cells = ['5" pipe', '"Hi" she said', '"Wait', '3" nail', "plain"]
    assert read(save("x\ty\n" + "".join(f"{cell}\ta\n" for cell in cells)), categorical=["x"])["x"] == cells


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n,\n", "a header but no rows"),
        ("x,y\n1,a\n2\n3,a\n", "Line 3 .* 1 cell, but the header has 2"),
        ("x,y\n1,a\n2,b,c\n", "Line 3 .* 3 cells, .* in quotes"),
        ('Title\n\nx,y\n"1\n",a\n' + "1,a\n" * 200 + "2\n", "Line 206 "),
        ("x,y\n" + '"1","a\nb"\n' * 100 + "inf,a\n", "'x' holds infinity: line 202 "),
        ('x,y\n1,a\n2,"b\n' + "3,c\n" * 100, "Line 3 .* opens a quote"),
        ("x,y\n\n" + "1,a\n\n" * 100 + "inf,a\n", "infinity: line 203 "),
        ("x,y\n" + "," * 200_000 + "\n", "Line 2 .* more than 100,000 cells"),
        (workbook(Data=[["x", "y"], *[[1, "a"]] * 30, ["#DIV/0!", "a"]]), "row 32 .*'#DIV/0!'"),
        ("x,x,y\n1,2,a\n", "'x' is repeated: line 1 .* columns 1 and 2.*--drop x"),
        ("x,why\n1,a\n", "no column 'y'"),
        (column(["2024-02-28"] * 30 + ["2024-02-30"]), "line 32 .*'2024-02-30'"),
        (column(["a" * 200_000]), "longer than the limit"),
        ("y" + ",x" * 100_000 + "\n", "limit is 100,000"),
        ('{"x": 1, "y": "a"}\n{"x": \n', "Line 2 .* not a JSON object"),
        ('{"x": [1], "y": "a"}\n', "'x' holds lists.*--drop x"),
        (gzip.compress(TEXT.encode())[:-12], "damaged or cut short"),
        (SAVED["table.parquet"][:-12], "damaged or cut short"),
        (SAVED["table.xlsx"][:-30], "not a workbook"),
        (TEXT.encode("utf-16-le"), "--encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 60 else "file",
)
def test_faults_are_named(save, small_blocks, content, message):
    with pytest.raises(ValueError, match=message):
        read(save(content))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(*[st.text('a ,;"\né', max_size=5)] * 2), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    size=st.sampled_from([1, 20, 1000]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, delimiter, quoting, ending, size):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    table = [("u", "n", "v"), *((u, 1, v) for u, v in rows)]
    path.write_bytes(as_text(table, delimiter=delimiter, quoting=quoting, lineterminator=ending).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", size)
        batches = Files([path]).batches(Request(schema=Schema(["n"], {}), keep=["u", "v"]))
        assert pl.concat(pl.DataFrame(batch.kept) for batch in batches).fill_null("").rows() == rows


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_rows_come_in_blocks_with_progress(tmp_path, small_blocks, name):
    frame, path, calls = pl.DataFrame({"x": [0.5] * 500, "y": "a"}), tmp_path / name, []
    (frame.write_csv if name.endswith("csv") else frame.write_parquet)(path)
    files = Files([path], progress=lambda *call: calls.append(call))
    heights = files.read(Request(target="y"), lambda batches: [batch.table.n_rows for batch in batches])
    assert sum(heights) == 500 and max(heights) <= 50
    assert calls == sorted(calls) and calls[-1] == (path.stat().st_size,) * 2


def test_threads_read_a_long_file_as_pandas_does(save):
    draw = random.Random(0)
    rows = [[draw.choice(["red", "green"]), round(draw.gauss(0, 9), 2), draw.choice("ab")] for _ in range(25_000)]
    path = save(as_text([["colour", "x", "y"], *rows]))
    assert read(path) == pd.read_csv(path).to_dict("list")


def test_the_public_face_loads_no_polars():
    code = "import sys, priorly.tables.files.writing, priorly.tables.prose; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


ODD_CELLS = [
    "",
    " ",
    "NA",
    "?",
    "nan",
    "007",
    " 07",
    "-07",
    "1e+05",
    " 2",
    "3 ",
    "1,5",
    "1.234",
    "1e999",
    "9" * 17,
    "many",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    changes=st.lists(
        st.tuples(st.integers(0, 39), st.integers(0, 2), st.sampled_from([*ODD_CELLS, "2024-03-05", "true"])),
        max_size=3,
    ),
    empty=st.lists(st.tuples(st.integers(0, 39), st.sampled_from(["", "NA"])), max_size=1),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    size=st.sampled_from([60, 10_000]),
)
def test_parsing_numbers_at_once_changes_nothing(tmp_path_factory, changes, empty, delimiter, quoting, size):
    def outcome(reader):
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            try:
                return reader(path), [str(note.message) for note in notes]
            except ValueError as error:
                return str(error)

    rows = [[at % 7, at / 4, at % 2] for at in range(40)]
    for row, at, cell in changes:
        rows[row][at] = cell
    for row, cell in empty:
        rows[row] = [cell] * 3
    path = tmp_path_factory.getbasetemp() / "plain.csv"
    path.write_text(as_text([["n", "x", "y"], *rows], delimiter=delimiter, quoting=quoting))
    readers = read, lambda files: score(files, Schema(["n", "x"], {}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", size)
        parsed = [outcome(reader) for reader in readers]
        patch.setattr(records.Records, "_types_to_try", lambda *_: [({}, {})])
        assert parsed == [outcome(reader) for reader in readers]


def test_a_row_of_numbers_is_no_repeat_of_the_header(save):
    assert score(save("0,1\n5,5\n0,1\n"), Schema(["0", "1"], {})) == {"0": [5, 0], "1": [5, 1]}
    assert read(save("y,2023,2024\na,1,2\ny,2023,2024\nb,3,4\n")) == {"2023": [1, 3], "2024": [2, 4], "y": ["a", "b"]}


def test_a_row_of_totals_is_not_scored_unless_the_model_knows_the_word(save):
    path = save(SAVED["totals.csv"])
    with pytest.warns(Note, match="line 8 .* a row of totals"):
        assert score(path)["town"] == CLEAN["town"]
    assert score(path, Schema(["town"], {0: ["Shell", "Total"]}))["town"][-1] == "Total"


def test_in_a_workbook_only_text_may_have_a_thousands_point(save):
    rows = [["text", "number", "commas", "y"], ["3.310", 3.311, "5.700,84", "a"], ["950", 2, "1,5", "b"]]
    assert read(save(workbook(Data=rows))) == {
        "text": [3310, 950],
        "number": [3.311, 2],
        "commas": [5700.84, 1.5],
        "y": ["a", "b"],
    }
    assert read(save(workbook(Data=[row[:2] + row[3:] for row in rows])))["text"] == [3.31, 950]
