"""Writing a file so that its name only ever holds a whole one."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def check_destination(output: str | os.PathLike[str], inputs: Iterable[str | Path], naming: str = "") -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    path, name = Path(output), os.fspath(output)
    if path.is_dir():
        raise ValueError(f"{name} is a folder. Name a file in it.")
    if not path.parent.is_dir():
        raise ValueError(f"There is no folder {os.fspath(path.parent)!r} to write {path.name} in.")
    if path.is_file() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise ValueError(f"{name} is also an input, and would be overwritten. Choose another name{naming}.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream that takes the place of `path` once it is complete and on disk."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
        with Path(path).open("wb") as stream:
            yield stream
        return
    final = Path(path).resolve()
    draft = final.with_name(f".priorly-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as stream:
            if final.exists():
                draft.chmod(final.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(final)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
