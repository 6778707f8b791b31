"""The `priorly` command: arguments and messages. Commands import what they need, so `--help` loads nothing numeric."""

import gc
import os
import signal
import sys
import warnings

MISTAKE, INTERRUPTED = 2, 130


def start() -> None:
    """The whole process. Loading Numba and Polars, and exiting, would each set off searches for garbage in vain."""
    gc.set_threshold(200_000, 50, 100)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that partial files are removed
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    from priorly.cli.app import build_app
    from priorly.cli.messages import note_teller, tell, with_hint
    from priorly.runtime.notes import Note

    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.simplefilter("default", Note)
    warnings.showwarning = note_teller()
    try:
        try:
            build_app()(prog_name="priorly")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again as it closes the stream
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except MemoryError:
        tell("Error: there is not enough memory for this. Use fewer columns, or --model naive.")
        sys.exit(MISTAKE)
    except (OSError, ValueError) as error:
        named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}."
        tell(f"Error: {named or with_hint(str(error))}")
        sys.exit(MISTAKE)
