"""Where bytes come from and go to: files, URLs, or what `-` stands for."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO, FileIO, RawIOBase
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from . import ranges
from .atomic import atomically, write_atomically
from .errors import file_errors
from .urls import Url, is_url, redacted


class Stream(NamedTuple):
    name: str
    descriptor: int | None = None
    """Of an output that the shell has opened, such as /dev/fd/63."""
    data: bytes | None = None
    """All that came down a pipe, if it has to be read twice."""


STANDARD_INPUT, STANDARD_OUTPUT = Stream("standard input"), Stream("standard output")

_IN_PARTS = r"(?i)\.(tiff?|btf|tf8|svs|npy)$"
_CHUNK = 1 << 22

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


def target_at(name: str | os.PathLike[str]) -> Place:
    """The same, but the names that a shell has for its open files are streams."""
    name = os.fspath(name)
    if name in ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"):
        return STANDARD_OUTPUT
    match = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", name)
    return Stream(name, int(match[1])) if match else stored_at(name)


def place_of(name: str | os.PathLike[str], stream: Stream) -> Place:
    if name == "-":
        return stream
    return target_at(name) if stream == STANDARD_OUTPUT else stored_at(name)


def held(source: Place) -> Place:
    """A place that can be read twice: the same, or for a pipe what came down it."""
    if not (isinstance(source, Path) and source.is_fifo()):
        return source
    with open_input(source) as file:
        return Stream(str(source), data=file.read())


def under(folder: Stored, path: str) -> Stored:
    if isinstance(folder, Path):
        return folder / path
    return Url(folder.root, f"{folder.below}/{path}" if folder.below else path)


def text_of(place: Place) -> str:
    """How a user would name it."""
    if place in (STANDARD_INPUT, STANDARD_OUTPUT):
        return "-"
    return redacted(str(place)) if isinstance(place, Path) else place.name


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
        if source.data is not None:
            yield _Named(BytesIO(source.data), source.name)
            return
        if sys.stdin is None or sys.stdin.isatty():
            raise OSError("nothing is piped into it")
        file = _Named(sys.stdin.buffer, source.name)
        try:
            yield file
        finally:
            file.detach()


def open_stored(source: Stored, least: int | None = None) -> BufferedReader:
    """A URL is read by ranges from `least` bytes up: by default, if it is a large TIFF or .npy."""
    if isinstance(source, Url):
        if least is None and re.search(_IN_PARTS, source.name):
            least = ranges.LARGE_FILE
        if least is not None and (size := source.size()) and size >= least:
            return _Named(ranges.AtUrl(source, size).cursor(), source.name)
        return _Named(BytesIO(source.read()), source.name)
    return source.open("rb")


def length_of(file: BufferedReader) -> int | None:
    """In bytes, or None for a pipe."""
    if not file.seekable():
        return None
    position, length = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(position)
    return length


def store(target: Place, *parts: bytes | memoryview, overwrite: bool, flush: bool = False) -> None:
    """Put a whole file in place. Without `overwrite`, another one raises `FileExistsError`."""
    if isinstance(target, Stream):
        send(target, *parts)
        return
    try:
        if isinstance(target, Url):
            target.write(b"".join(parts), overwrite=overwrite)
        else:
            write_atomically(target, *parts, overwrite=overwrite, flush=flush)
    except FileExistsError:
        # A cluster repeats the work of a lost worker, which may have got this far.
        with open_stored(target) as file:
            if any(file.read(len(part)) != part for part in parts) or file.read(1):
                raise


def send(stream: Stream, *parts: bytes | memoryview, is_text: bool = False) -> None:
    """Past Python's buffer, which after a failure would fail again as Python exits."""
    if stream.descriptor is not None:
        file: Any = FileIO(stream.descriptor, "w", closefd=False)
    elif sys.stdout is None:
        raise OSError("it is closed")
    else:
        file = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
    if file.isatty() and not is_text:
        raise OSError("it must be a pipe or a file, not a terminal")
    write_all(file, *parts)


def write_all(file: RawIOBase, *parts: bytes | memoryview) -> None:
    """An unbuffered file may take only a part at a time, and fails only once it can take none."""
    for part in parts:
        rest = memoryview(part)
        while rest:
            rest = rest[file.write(rest) :]


def write_output(target: Place, *parts: bytes | memoryview, overwrite: bool, flush: bool) -> None:
    """Put a whole file in place, making its folder if need be."""
    _make_folder(target)
    with file_errors("write", target):
        store(target, *parts, overwrite=overwrite, flush=flush)


@contextmanager
def output_file(target: Place, *, overwrite: bool, flush: bool) -> Iterator[IO[bytes]]:
    """The same, for a file that is filled in any order. Only a block that ends well leaves it."""
    from tempfile import TemporaryFile

    _make_folder(target)
    with file_errors("write", target):
        if isinstance(target, Path):
            with atomically(target, overwrite=overwrite, flush=flush) as file:
                yield file
            return
        with TemporaryFile() as spool:
            yield spool
            if isinstance(target, Url):
                target.write(chunks_of(spool), overwrite=overwrite)
            for chunk in chunks_of(spool) if isinstance(target, Stream) else ():
                send(cast(Stream, target), chunk)


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(_CHUNK), b"")


def _make_folder(target: Place) -> None:
    if isinstance(target, Path):
        with file_errors("make the folder", target.parent):
            target.parent.mkdir(parents=True, exist_ok=True)
