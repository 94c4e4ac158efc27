"""Where bytes come from and go to: files, URLs, or what `-` stands for."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO, RawIOBase
from pathlib import Path
from typing import NamedTuple, cast

from .atomic import write_atomically
from .errors import file_errors
from .urls import Url, is_url


class Stream(NamedTuple):
    name: str


STANDARD_INPUT, STANDARD_OUTPUT = Stream("standard input"), Stream("standard output")

Stored = Path | Url
Place = Path | Url | Stream


class _Named(BufferedReader):
    """Bytes from elsewhere than a file, under the name that messages should give them."""

    name = ""

    def __init__(self, source: object, name: str) -> None:
        super().__init__(cast(RawIOBase, source))
        self.name = name


def stored_at(name: str | os.PathLike[str]) -> Stored:
    """The place that a path or a URL names."""
    if not isinstance(name, str) or not is_url(name):
        return Path(name)
    # As in fsspec, the rest of a file:// URL is a plain path.
    return Path(name[len("file://") :]) if name.lower().startswith("file://") else Url(name)


def place_of(name: str | os.PathLike[str], stream: Stream) -> Place:
    return stream if name == "-" else stored_at(name)


def under(folder: Stored, path: str) -> Stored:
    if isinstance(folder, Path):
        return folder / path
    return Url(folder.root, f"{folder.below}/{path}" if folder.below else path)


def text_of(place: Place) -> str:
    """How a user would name it."""
    if isinstance(place, Stream):
        return "-"
    return place.name if isinstance(place, Url) else str(place)


def exists(place: Place) -> bool:
    """Whether the name is taken, be it by a broken link."""
    return (
        place.exists()
        if isinstance(place, Url)
        else (isinstance(place, Path) and os.path.lexists(place))
    )


def is_folder(place: Place) -> bool:
    return (
        place.is_folder()
        if isinstance(place, Url)
        else (isinstance(place, Path) and os.path.isdir(place))
    )


@contextmanager
def open_input(source: Place) -> Iterator[BufferedReader]:
    """A file to read. Any `OSError` while it is open becomes an `ImageFileError` that names it."""
    with file_errors("read", source):
        if not isinstance(source, Stream):
            with open_stored(source) as file:
                yield file
            return
        if sys.stdin is None or sys.stdin.isatty():
            raise OSError("nothing is piped into it")
        file = _Named(sys.stdin.buffer, source.name)
        try:
            yield file
        finally:
            file.detach()


def open_stored(source: Stored) -> BufferedReader:
    if isinstance(source, Url):
        return _Named(BytesIO(source.read()), source.name)
    return source.open("rb")


def length_of(file: BufferedReader) -> int | None:
    """In bytes, or None for a pipe."""
    if not file.seekable():
        return None
    position, length = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(position)
    return length


def store(target: Stored, *parts: bytes | memoryview, overwrite: bool) -> None:
    """Put a whole file in place. Without `overwrite`, another one raises `FileExistsError`."""
    try:
        if isinstance(target, Url):
            target.write(b"".join(parts), overwrite=overwrite)
        else:
            write_atomically(target, *parts, overwrite=overwrite)
    except FileExistsError:
        # A cluster repeats the work of a lost worker, which may have got this far.
        with open_stored(target) as file:
            if any(file.read(len(part)) != part for part in parts) or file.read(1):
                raise


def write_output(target: Place, *parts: bytes | memoryview, overwrite: bool) -> None:
    """Put a whole file in place, making its folder if need be."""
    if isinstance(target, Path):
        with file_errors("make the folder", target.parent):
            target.parent.mkdir(parents=True, exist_ok=True)
    with file_errors("write", target):
        if not isinstance(target, Stream):
            store(target, *parts, overwrite=overwrite)
        elif sys.stdout is None or sys.stdout.isatty():
            raise OSError("it must be a pipe or a file, not a terminal")
        else:
            # Past the buffer, which after a failure would fail again as Python exits.
            stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
            for part in parts:
                rest = memoryview(part)
                while rest:
                    rest = rest[stream.write(rest) :]
