"""Bytes in any encoding and with any line ending, as chunks of whole lines of UTF-8."""

import codecs
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader

import numpy as np

from priorly.tables.files import blocks
from priorly.tables.files.blocks import LONGEST_LINE

NOT_ASCII = bytes(range(128, 256))


class Undecodable(Exception):
    """The text goes wrong this many lines into the next chunk. Only the caller counts lines."""

    def __init__(self, lines: int, problem: str) -> None:
        self.lines, self.problem = lines, problem


def chunks(stream: BufferedIOBase, encoding: str | None, name: str, notes: list[str]) -> Iterator[bytes]:
    """Each chunk ends in a line feed. Empty lines at the end of the file are left out."""
    rest = b""
    for piece in _as_utf8(stream, encoding, name, notes):
        text, held = rest + piece, b""
        if b"\r" in text:
            text, held = (text[:-1], b"\r") if text.endswith(b"\r") else (text, b"")  # its line feed may follow
            text = _with_line_feeds(text)
        end = len(text.rstrip(b"\n")) + 1 if text.endswith(b"\n\n") else text.rfind(b"\n") + 1
        rest = text[end:] + held
        if end:
            yield text[:end]
        if len(rest) > LONGEST_LINE:
            raise Undecodable(0, f"is longer than the limit of {LONGEST_LINE >> 20} MB. Is this a table?")
    if last := rest.rstrip(b"\r\n"):
        yield last + b"\n"


def _with_line_feeds(text: bytes) -> bytes:
    data = np.frombuffer(text, np.uint8)
    if (data.take(np.flatnonzero(data == ord("\r")) + 1, mode="clip") == ord("\n")).all():
        return text.replace(b"\r", b"")  # several times as fast as looking for the pair
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _as_utf8(stream: BufferedIOBase, encoding: str | None, name: str, notes: list[str]) -> Iterator[bytes]:
    decoder = _decoder(encoding) if encoding else None
    mark = codecs.BOM_UTF8
    try:
        while piece := _read_lines(stream):
            if not decoder and not piece.isascii():  # until then, every encoding that is guessed reads alike
                encoding = _guess(piece)
                decoder = _decoder(encoding)
                if encoding.endswith("1252"):
                    notes.append(f"Read {name} as Windows-1252. If its letters look wrong, give --encoding.")
            if decoder:
                text = decoder.decode(piece)
                piece = piece if encoding == "utf-8" else text.encode()
            yield piece.removeprefix(mark)
            mark = b""
        if decoder:
            yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        before = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        problem = f"is not valid {encoding or 'text'}. Give the file's encoding with --encoding."
        raise Undecodable(before, problem) from None


def _read_lines(stream: BufferedIOBase) -> bytes:
    """A block's worth of bytes, and the rest of its last line unless that is very long."""
    if not isinstance(stream, BufferedReader):
        return stream.read(blocks.BLOCK_BYTES) + stream.readline(1 << 20)
    start = stream.tell()  # looking ahead saves a copy, where going back costs nothing
    stream.seek(start + blocks.BLOCK_BYTES)
    size = blocks.BLOCK_BYTES + len(stream.readline(1 << 20))
    stream.seek(start)
    return stream.read(size)


def _guess(piece: bytes) -> str:
    import ftfy

    whole = piece.rstrip(NOT_ASCII) if len(piece) > blocks.BLOCK_BYTES else piece  # a cut may split a letter
    # Line feeds complete a cut UTF-16 unit, and keep the line ending from deciding the encoding.
    return ftfy.guess_bytes(whole + b"\n" * (2 + len(whole) % 2))[1].removesuffix("-variants")


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as zip
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}. Give --encoding a name such as cp1251.") from None
