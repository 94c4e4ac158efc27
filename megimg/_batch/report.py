"""The report file: a line of JSON for each result. docs/batches.md describes the format."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from .._files.atomic import write_atomically
from .._files.errors import file_errors
from .._files.streams import STANDARD_OUTPUT, Place, Stream, place_of, send, write_all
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
def recording(
    place: Path | Stream | None, settled: Callable[[str], bool] | None
) -> Iterator[Callable[[FileResult], None]]:
    """A function that adds a result to the report at once, so that a kill loses none.

    `settled` says whether an output was changed in place and will now be skipped. The line in which
    the earlier report told of that change is kept, in place of one that says "skipped".
    """
    if place is None:
        yield lambda _: None
        return
    import json

    with ExitStack() as stack:
        kept: dict[str | None, bytes] = {}
        with file_errors("write", place):
            if isinstance(place, Path):
                place.parent.mkdir(parents=True, exist_ok=True)
                if settled and place.is_file() and (kept := _written_lines(place, settled)):
                    write_atomically(place, *kept.values(), overwrite=True, flush=True)
                file = stack.enter_context(place.open("ab" if kept else "wb", buffering=0))

        def record(result: FileResult) -> None:
            if result.status == "skipped" and result.output in kept:
                return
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
                "bytes": result.bytes,
            }
            text = json.dumps(line).encode() + b"\n"
            with file_errors("write", place):
                if isinstance(place, Path):
                    write_all(file, text)
                else:
                    send(place, text, is_text=True)

        yield record


def _written_lines(report: Path, settled: Callable[[str], bool]) -> dict[str | None, bytes]:
    import json

    lines: dict[str | None, bytes] = {}
    with report.open("rb") as file:
        for text in file:
            with suppress(ValueError, LookupError, TypeError):
                line = json.loads(text)
                if line["status"] == "written" and settled(line["output"]):
                    lines[line["output"]] = text.rstrip() + b"\n"
    return lines
