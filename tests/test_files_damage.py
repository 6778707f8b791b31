"""Damaged input is read or refused with a ValueError. It never raises anything else, and never hangs."""

import gzip
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorly.tables.files import Files, NoRows, Request, blocks
from priorly.tables.schema import Schema

FRAME = pl.DataFrame({"w": ["é", "b,\nc", None] * 3, "x": [1.5, None, 3.0] * 3, "y": ["p", "q", "p"] * 3})
PIECES = [
    *',,,;\t|\n\n\n\r"" \0\ufeff-.%$é{}[]:',
    *["w", "x", "y", "1", "007", "1,5", "1.234", "1e999", "NA", "true", "01/02/2024", "2024-13-45", "Total", "٣"],
]
quick = settings(max_examples=60, derandomize=True, deadline=5000, database=None)


def written(method):
    getattr(FRAME, method)(packed := io.BytesIO())
    return packed.getvalue()


SOUND = {name: written(f"write_{name}") for name in ("csv", "ndjson", "parquet", "ipc", "ipc_stream", "excel")}
SOUND |= {"gzip": gzip.compress(SOUND["csv"], mtime=0), "utf-16": SOUND["csv"].decode().encode("utf-16")}


def read_or_refuse(path, content):
    path.write_bytes(content)
    files = Files([path])
    for read in (
        lambda: files.read(Request(target="y", takes_text=True), list),
        lambda: list(files.batches(Request(schema=Schema(["w", "x"], {0: ["é"]}), keep=["y"]))),
    ):
        try:
            read()
        except ValueError as error:
            assert type(error) in (ValueError, NoRows)
            assert str(error).endswith((".", "?")) and "changed while" not in str(error)


@pytest.mark.parametrize("kind", SOUND)
@quick
@given(data=st.data())
def test_damaged_bytes(tmp_path_factory, kind, data):
    content = bytearray(SOUND[kind])
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        patch = data.draw(st.binary(max_size=4))
        content[start : start + data.draw(st.sampled_from([len(patch), len(patch), 1, len(content)]))] = patch
    read_or_refuse(tmp_path_factory.getbasetemp() / "damaged", content)


@settings(quick, max_examples=150)
@given(
    header=st.sampled_from(["", "w,x,y\n", "w;x;y\n"]),
    cells=st.lists(st.lists(st.sampled_from(PIECES), max_size=2).map("".join), max_size=15),
    size=st.sampled_from([1, 1000]),
)
def test_muddled_text(tmp_path_factory, header, cells, size):
    separator = header[1:2] or ","
    text = header + "".join(cell + (separator if (at + 1) % 3 else "\n") for at, cell in enumerate(cells))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", size)
        read_or_refuse(tmp_path_factory.getbasetemp() / "muddled", text.encode())
