"""What commands print: results on standard output, and notes and progress on standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from priorly.runtime.notes import printable

if TYPE_CHECKING:
    from priorly.results import Result

SECONDS_BEFORE_PROGRESS = 1.0


def tell(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def note_teller() -> Callable[..., None]:
    """A `warnings.showwarning` that tells each note once, however often a command reads its table."""
    once = cache(tell)
    return lambda message, *_, **__: once(f"Note: {message}")


def with_hint(error: str) -> str:
    """`--drop a,b` names one column, since a name may hold a comma."""
    is_list = re.search(r"There is no (column|class) '[^']*,[^ ]", error)
    return f"{error} To name several, repeat the option." if is_list else error


def print_result(result: "Result", as_json: bool = False) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
        return
    from priorly.render.terminal import show

    show(result)


def prepare_for_work() -> None:
    from priorly.runtime.kernels import Policy

    # A command ends soon, so it interprets for about as long as Numba would take to load.
    Policy.interpreted_steps, Policy.steps_once_loaded, Policy.steps_per_call = 100_000, 5000, 50
    Policy.on_compile = _announce_compiling


@cache
def _announce_compiling() -> None:
    tell("Compiling the numeric loops for this machine. This takes a few seconds, and happens once.")


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """What to call with the bytes done and the bytes in all. A bar appears only for long work on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar, start = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False), time.monotonic()
    task = bar.add_task("Reading")

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if time.monotonic() - start > SECONDS_BEFORE_PROGRESS:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
