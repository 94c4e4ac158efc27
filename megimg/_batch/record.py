"""The record of the files that a batch has changed in place. docs/batches.md describes the format.

A changed file looks like any other, so a batch that is run again after a stop would change it
twice. Before a file is replaced, a line with its result's checksum is therefore put on the disk.
Whenever the stop comes, the file either has that checksum, and is done, or is still the original.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

from .._files.atomic import flush_folder
from .._files.errors import file_errors
from .._files.streams import Place, Stored, open_stored, text_of, write_all

VERSION = 1


def digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]


def folder_for(output: Stored) -> Path:
    """Where the records of an output folder are. A store cannot append, so a URL's are local."""
    if isinstance(output, Path):
        return output
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "megimg", digest(output.name.rstrip("/")))


class Record(NamedTuple):
    """One batch's file. Workers in other processes add to it too."""

    path: Path
    request: str
    """A digest of the steps and of the options that affect a result."""

    @classmethod
    def of(cls, folder: Stored, request: str, inputs: Iterable[str]) -> "Record":
        name = f".megimg-{request}-{digest(*inputs)}.jsonl"
        return cls(Path(os.path.realpath(folder_for(folder)), name), request)

    def name_of(self, place: Place) -> str:
        """Paths are from the record's folder, so that it can be moved or mounted elsewhere."""
        if not isinstance(place, Path):
            return text_of(place)
        return Path(os.path.relpath(os.path.realpath(place), self.path.parent)).as_posix()

    def add(self, source: Place, target: Place, parts: Iterable[bytes | memoryview]) -> None:
        """Say that `target` is about to become these bytes."""
        checksum, length = sha256(), 0
        for part in parts:
            checksum.update(part)
            length += len(part)
        with file_errors("read", source):
            status = source.stat() if isinstance(source, Path) else None
        self._append(
            {
                "version": VERSION,
                "request": self.request,
                "input": self.name_of(source),
                "input_bytes": status and status.st_size,
                "input_mtime_ns": status and status.st_mtime_ns,
                "output": self.name_of(target),
                "output_bytes": length,
                "output_sha256": checksum.hexdigest(),
            }
        )

    def _append(self, line: dict[str, Any]) -> None:
        with file_errors("write", self.path):
            if is_new := not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                # The break comes first, so that a line which a stop has cut spoils no other.
                write_all(file, b"\n" + json.dumps(line).encode())
                os.fsync(file.fileno())
            if is_new:
                flush_folder(self.path.parent)


class Progress:
    """What earlier runs of a request have done, whichever inputs they were given."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._checksums: dict[str, set[str]] = {}
        self._names: dict[Path, set[str]] = {}
        for path in record.path.parent.glob(f".megimg-{record.request}-*.jsonl"):
            for line in _lines(path):
                self._checksums.setdefault(line["output"], set()).add(line["output_sha256"])
                self._names.setdefault(path, set()).add(line["output"])

    def __bool__(self) -> bool:
        return bool(self._checksums)

    def is_done(self, target: Place) -> bool:
        checksums = self._checksums and self._checksums.get(self.record.name_of(target))
        if not checksums or not isinstance(target, Stored):
            return False
        with file_errors("read", target), open_stored(target) as file:
            return file_digest(file, "sha256").hexdigest() in checksums

    def finish(self, targets: Iterable[Place]) -> None:
        """Remove the batch's record, and those of stopped runs whose files were all among its."""
        names, folders = set(), set()
        for target in targets:
            names.add(self.record.name_of(target))
            if isinstance(target, Path):
                folders.add(os.path.dirname(os.path.realpath(target)))
        for folder in folders:
            flush_folder(Path(folder))
        finished = [path for path, own in self._names.items() if own <= names]
        for path in (*finished, self.record.path):
            with file_errors("remove", path):
                path.unlink(missing_ok=True)


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    """A line that a stop has cut is passed over: its file was not yet replaced."""
    with file_errors("read", path), suppress(FileNotFoundError), path.open("rb") as file:
        for text in file:
            try:
                line = json.loads(text)
                version, names = line["version"], (line["output"], line["output_sha256"])
            except (ValueError, LookupError, TypeError):
                continue
            if version != VERSION:
                raise OSError(f"it is a version {version} record: upgrade megimg to finish its run")
            if all(isinstance(name, str) for name in names):
                yield line
