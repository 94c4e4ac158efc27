"""Where a command's bytes come from and go to: files, or what `-` stands for."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import cast

from .atomic import write_atomically
from .errors import file_errors


@dataclass(frozen=True)
class Stream:
    name: str


STANDARD_INPUT, STANDARD_OUTPUT = Stream("standard input"), Stream("standard output")

Place = Path | Stream


class _StandardInput(BufferedReader):
    name = STANDARD_INPUT.name


def place_of(text: str, stream: Stream) -> Place:
    return stream if text == "-" else Path(text)


@contextmanager
def open_input(source: Place) -> Iterator[BufferedReader]:
    """A file to read. Any `OSError` while it is open becomes an `ImageFileError` that names it."""
    with file_errors("read", source):
        if isinstance(source, Path):
            with source.open("rb") as file:
                yield file
            return
        if sys.stdin is None or sys.stdin.isatty():
            raise OSError("nothing is piped into it")
        file = _StandardInput(cast(RawIOBase, sys.stdin.buffer))
        try:
            yield file
        finally:
            file.detach()


def write_output(target: Place, *parts: bytes | memoryview, overwrite: bool) -> None:
    """Put a whole file in place, making its folder if need be."""
    if isinstance(target, Path):
        with file_errors("make the folder", target.parent):
            target.parent.mkdir(parents=True, exist_ok=True)
    with file_errors("write", target):
        if isinstance(target, Path):
            write_atomically(target, *parts, overwrite=overwrite)
        elif sys.stdout is None or sys.stdout.isatty():
            raise OSError("it must be a pipe or a file, not a terminal")
        else:
            # Past the buffer, which after a failure would fail again as Python exits.
            stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
            for part in parts:
                rest = memoryview(part)
                while rest:
                    rest = rest[stream.write(rest) :]
