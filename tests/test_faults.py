"""Whole processes that are interrupted, killed, or short of disk or memory."""

import gzip
import os
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from commands import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, limits and terminals")

SMALL_BLOCKS = "from priorly.tables.files import blocks; blocks.BLOCK_BYTES = 2000"
# Stops for good once the output is partly written, so that a signal always finds the work unfinished.
STALL = """
import os, pathlib, time
def stall(*_):
    pathlib.Path(os.environ["STALLED"]).touch()
    time.sleep(60)
"""
STALL_SAVING = STALL + "os.fsync = stall"
STALL_READING = (
    STALL
    + SMALL_BLOCKS
    + """
from priorly.tables.files.reader import Reader
batch = Reader.batch
Reader.batch = lambda self, step, *rest: batch(self, step, *rest) if step.is_first else stall()
"""
)
MEMORY_CAP, SECONDS_TO_REFUSE = 3 << 30, 15


def command(*arguments, setup=""):
    return [sys.executable, "-c", f"{setup}\nfrom priorly.cli import start\nstart()", *map(str, arguments)]


def limit(name, size):
    return f"import resource; resource.setrlimit(resource.RLIMIT_{name}, ({size}, {size}))"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0)
    y = random.choice(["a", "b"], 3000)
    pl.DataFrame({"x": random.normal(y == "a"), "y": y}).write_csv(folder / "data.csv")
    assert run("fit", folder / "data.csv", "--target", "y", "--model", "naive", "-o", folder / "model").code == 0
    return folder


@pytest.fixture
def output(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def writing(inputs, path):
    """The arguments that write this file over an earlier one."""
    path.write_text("earlier")
    if path.suffix == ".priorly":
        return "fit", inputs / "data.csv", "--target", "y", "--model", "naive", "-o", path
    return "predict", inputs / "model", inputs / "data.csv", "-o", path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("name", "setup", "sent"),
    [
        ("scored.csv", STALL_READING, signal.SIGINT),
        ("scored.csv", STALL_SAVING, signal.SIGKILL),
        ("scored.parquet", STALL_READING, signal.SIGTERM),
        ("scored.xlsx", STALL_READING, signal.SIGINT),
        ("new.priorly", STALL_READING, signal.SIGINT),
        ("new.priorly", STALL_SAVING, signal.SIGTERM),
        ("new.priorly", STALL_SAVING, signal.SIGKILL),
    ],
    ids=lambda value: {STALL_READING: "reading", STALL_SAVING: "saving"}.get(value),
)
def test_a_signal_harms_no_earlier_output(inputs, output, tmp_path, name, setup, sent):
    stalled, scratch = tmp_path / "stalled", tmp_path / "scratch"
    scratch.mkdir()
    settings = os.environ | {"STALLED": str(stalled), "TMPDIR": str(scratch)}
    heeds_ctrl_c = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # even in the background
    arguments = command(*writing(inputs, output / name), setup=heeds_ctrl_c + setup)
    with subprocess.Popen(arguments, env=settings, stderr=subprocess.PIPE) as process:
        while not stalled.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(sent)
        err = process.communicate(timeout=30)[1]
    assert (output / name).read_text() == "earlier" and b"Traceback" not in err
    if sent == signal.SIGKILL:  # which leaves no time to tidy up
        assert process.returncode == -sent
    else:
        assert (process.returncode, list(contents(output)), contents(scratch)) == (128 + sent, [name], {})


@pytest.mark.parametrize("name", ["scored.csv", "scored.csv.gz", "scored.parquet", "scored.xlsx", "new.priorly"])
def test_a_full_disk_harms_no_earlier_output(inputs, output, name):
    arguments = command(*writing(inputs, output / name), setup=limit("FSIZE", 500))
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, f"Error: {output / name}: File too large.\n")
    assert contents(output) == {name: b"earlier"}


def test_a_full_standard_output_is_an_error(inputs):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        arguments = command("predict", inputs / "model", inputs / "data.csv")
        done = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n"), "No space left" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize("arguments", [("predict", "model", "data.csv"), ("show", "model"), ("sample", "model")])
def test_a_reader_that_leaves_early_ends_it_quietly(inputs, arguments):
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(*arguments, setup=SMALL_BLOCKS), cwd=inputs, env=settings, **pipes) as process:
        if arguments[0] == "predict":  # more than a pipe holds
            assert process.stdout.readline() == b"prediction,p_a,p_b\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_long_work_shows_progress_on_a_terminal_alone(inputs, output):
    setup = SMALL_BLOCKS + "\nfrom priorly.cli import messages; messages.SECONDS_BEFORE_PROGRESS = 0"
    arguments = command(*writing(inputs, output / "scored.csv"), setup=setup)
    screen, terminal = os.openpty()
    with subprocess.Popen(arguments, stderr=terminal, env={"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # which is how a terminal says that the process has gone
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 0 and b"Reading" in shown and b"100%" in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # the cursor is back
    assert subprocess.run(arguments, capture_output=True).stderr == b""


def rows(header, pattern, count):
    return (header + "\n" + "".join(pattern.format(at) + "\n" for at in range(count))).encode()


def packed(start, piece, count):
    return gzip.compress(start) + gzip.compress(piece) * count


PAST_LIMITS = {
    "columns": (lambda: b"y" + b",x" * 200_000 + b"\n", (), "the limit is 100,000"),
    "classes": (lambda: rows("x,y", "1,c{}", 300_000), (), "the limit is 10,000 classes"),
    "amounts": (lambda: rows("x,y", "1,{}", 5000), (), "continuous"),
    "fractions": (lambda: rows("x,y", "1,{}.5", 300_000), (), "continuous"),
    "levels": (lambda: rows("x,y", "v{},a", 1_050_000), ("--categorical", "x"), "more than 1,000,000 different"),
    "a cell": (lambda: b"x,y\n" + b"w" * 5_000_000 + b",a\n", (), "limit of 131,072 characters"),
    "a line of 10 GB": (lambda: packed(b"x,y\n", b"w" * 10**7, 1000), (), "limit of 64 MB"),
    "an open quote": (lambda: packed(b'x,y\n1,"a\n', b"1,a\n" * 10**6, 1000), (), "opens a quote"),
}


def refusal(*arguments):
    """The message of a command that must stop soon, under a cap on its memory."""
    few_threads = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"], "2")
    setup = f"{limit('AS', MEMORY_CAP)}\n{limit('CPU', SECONDS_TO_REFUSE)}"
    done = subprocess.run(
        command(*arguments, setup=setup), capture_output=True, text=True, env=os.environ | few_threads
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_a_table_past_a_limit_is_refused_under_a_memory_cap(tmp_path, case):
    content, options, message = PAST_LIMITS[case]
    (tmp_path / "data").write_bytes(content())
    assert message in refusal(
        "fit", tmp_path / "data", "--target", "y", *options, "--jobs", 2, "-o", tmp_path / "model"
    )


def test_a_model_too_large_for_memory_is_refused(tmp_path):
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(40, 6000))).with_columns(y=pl.int_range(40) % 20)
    table.write_parquet(tmp_path / "data")
    fit = "fit", tmp_path / "data", "--target", "y", "--model", "qda", "-o", tmp_path / "model"
    assert "GB of memory" in refusal(*fit)


@pytest.mark.parametrize(("size", "message"), [(20 * 10**9, "past the limit of 16 GB"), (4 * 10**9, "GB of memory")])
def test_a_model_file_that_would_unpack_too_far_is_refused(inputs, tmp_path, size, message):
    (tmp_path / "model").write_bytes((inputs / "model").read_bytes())
    with zipfile.ZipFile(tmp_path / "model", "a") as archive:
        archive.writestr("more.npy", b"")
        archive.getinfo("more.npy").file_size = size
    assert message in refusal("show", tmp_path / "model")


@pytest.mark.parametrize("name", ["predict", "evaluate", "explain"])
def test_a_header_alone_is_named(inputs, tmp_path, name):
    (tmp_path / "none.csv").write_text("x,y\n")
    code, out, err = run(name, inputs / "model", *["--row", 1, "--data"] * (name == "explain"), tmp_path / "none.csv")
    assert (code, out, err) == (2, "", f"Error: {tmp_path / 'none.csv'} has a header but no rows.\n")
