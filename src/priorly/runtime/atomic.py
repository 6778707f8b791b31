"""Writing a file so that its name only ever holds a whole one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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
