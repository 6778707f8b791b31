"""From the names that a user gave to local files that can be read more than once."""

import errno
import glob
import os
import sys
import weakref
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

STANDARD_INPUT = "-"


def expand(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Each file's name. A name that exists is never a pattern."""
    names = [name for path in paths for name in _matches(os.fspath(path))]
    if not names:
        raise ValueError("Name at least one file to read.")
    return names


def _matches(name: str) -> list[str]:
    if name == STANDARD_INPUT or Path(name).exists():
        return [name]
    if "://" in name:
        raise ValueError(f"{name} is an address, and only local files are read. Download it first.")
    found = sorted(glob.glob(str(Path(name).expanduser()), recursive=True))  # noqa: PTH207  (Path.glob needs a root)
    if not found:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return found


class Spool:
    """Copies on disk of standard input and pipes, which give their bytes only once."""

    def __init__(self) -> None:
        self._copies: dict[str, Path] = {}

    def local(self, name: str) -> Path:
        """A regular file with this name's bytes."""
        if name != STANDARD_INPUT and Path(name).is_file():
            return Path(name).absolute()
        if name not in self._copies:
            import shutil
            import tempfile

            with nullcontext(sys.stdin.buffer) if name == STANDARD_INPUT else Path(name).open("rb") as stream:
                descriptor, copy = tempfile.mkstemp(prefix="priorly-")
                weakref.finalize(self, Path(copy).unlink, missing_ok=True)
                with os.fdopen(descriptor, "wb") as target:
                    shutil.copyfileobj(stream, target)
            self._copies[name] = Path(copy)
        return self._copies[name]
