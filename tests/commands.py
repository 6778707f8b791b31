"""Running the `priorly` command inside the test's own process, which keeps compiled loops loaded."""

import io
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from priorly.cli import main
from priorly.runtime.kernels import Policy


class Run(NamedTuple):
    code: int
    out: str
    err: str


def run(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        patch.object(sys, "argv", ["priorly", *map(str, arguments)]),
        patch.multiple(Policy, **{name: value for name, value in vars(Policy).items() if name[0] != "_"}),
        warnings.catch_warnings(),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
    return Run(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
