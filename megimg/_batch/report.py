"""The report file: a line of JSON for each input. docs/batches.md describes the format."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .._files.errors import file_errors
from .._files.streams import STANDARD_OUTPUT, Place, Stream, place_of
from .._files.urls import Url
from .inputs import Name
from .results import FileResult

_VERSION = 1
# How the first line of every version starts.
_START = re.compile(rb'\{"version": \d+, "input": ')


def check_report(name: Name, dry_run: bool) -> Path | Stream:
    """Where the report goes. It replaces an earlier report, and no other file."""
    place: Place = place_of(name, STANDARD_OUTPUT)
    if isinstance(place, Url):
        raise ValueError(f"the report is written as it goes, so it must be local: {place.name!r}")
    if isinstance(place, Path):
        with file_errors("write", place):
            if place.is_file():
                with place.open("rb") as file:
                    _check_replaceable(file, str(place), dry_run)
    return place


def _check_replaceable(file: IO[bytes], name: str, dry_run: bool) -> None:
    start = file.read(64)
    if start and not _START.match(start):
        raise ValueError(f"{name!r} exists and is not a report; name another")
    file.seek(0)
    if dry_run and any(b'"status": "written"' in line for line in file):
        raise ValueError(
            f"{name!r} is the report of a real run, which a dry run keeps; name another"
        )


@contextmanager
def recording(place: Path | Stream | None) -> Iterator[Callable[[FileResult], None]]:
    """A function that adds a result to the report at once, so that a kill loses none."""
    if place is None:
        yield lambda _: None
        return
    import json

    with file_errors("write", place):
        if isinstance(place, Path):
            place.parent.mkdir(parents=True, exist_ok=True)
        file = place.open("wb", buffering=0) if isinstance(place, Path) else sys.stdout.buffer

    def record(result: FileResult) -> None:
        line = {
            "version": _VERSION,
            "input": result.input,
            "output": result.output,
            "status": result.status,
            "width": result.width,
            "height": result.height,
            "notices": result.notices,
            "has_location": result.has_location,
            "error": result.error,
        }
        with file_errors("write", place):
            file.write(json.dumps(line).encode() + b"\n")
            file.flush()

    try:
        yield record
    finally:
        if isinstance(place, Path):
            file.close()
