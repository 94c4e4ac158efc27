"""Telling whether a file is what it was: by its checksum, which is trusted while its status is."""

import os
import time
from collections.abc import Sequence
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple, cast

from .._files.errors import file_errors
from .._files.streams import Place, Stored, open_stored

_TICK, _COARSE_TICK = 2 * 10**7, 2 * 10**9  # nanoseconds, within which two changes look like one


class Stamp(NamedTuple):
    status: str | None
    """None if only the checksum can tell."""
    sha256: str


class Receipt(NamedTuple):
    """What a result was made from, and what it was then."""

    request: str
    input: Stamp
    output: Stamp
    width: int | None
    height: int | None
    bytes: int | None
    has_location: bool


def status_of(path: str | Path) -> str:
    """The time of its last change cannot be set, so a copy that keeps its date is seen too.

    Files that were unpacked together may share all their times, and only their numbers differ.
    """
    found = os.stat(path)
    return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {found.st_ino}"


def stamp_of(places: Sequence[Place], known: Stamp | None, is_result: bool = False) -> Stamp:
    """Of one file, or of all that are joined."""
    statuses = []
    for place in places:
        with file_errors("read", place):
            statuses.append(status_of(place) if isinstance(place, Path) else "")
    status = _as_one(statuses) if all(statuses) else None
    if known and status and status == known.status:
        return known
    if status and not is_result and any(map(_is_recent, statuses)):
        status = None
    checksums = []
    for place in places:
        with file_errors("read", place), open_stored(cast(Stored, place)) as file:
            checksums.append(file_digest(file, "sha256").hexdigest())
    return Stamp(status, _as_one(checksums))


def _is_recent(status: str) -> bool:
    changed = int(status.split()[2])
    return abs(time.time_ns() - changed) < (_TICK if changed % 10**7 else _COARSE_TICK)


def _as_one(texts: Sequence[str]) -> str:
    return texts[0] if len(texts) == 1 else sha256(" ".join(texts).encode()).hexdigest()
