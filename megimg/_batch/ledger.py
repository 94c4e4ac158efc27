"""The record of the results that `update` has made. docs/sites.md describes the format.

A result is replaced only if it is still what this says, so no file of the user's ever is. The lines
of one input also say how many results it has, so an input that has not changed needs only a look
at the status of each file.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from .._files.atomic import write_atomically
from .._files.errors import file_errors
from .._files.streams import Place, Stored, text_of
from .record import folder_for
from .results import UP_TO_DATE, FileResult
from .stamps import Receipt, Stamp, status_of

VERSION = 1
NAME = ".megimg-update.jsonl"
_ENDS, _FACTS = ("input", "output"), ("width", "height", "bytes", "has_location")
_TYPES: dict[str, Any] = {
    **dict.fromkeys([*_ENDS, "pattern", "batch", "request", "input_sha256", "output_sha256"], str),
    **dict.fromkeys([*_FACTS, "of"], int),
    **dict.fromkeys(["input_status", "output_status"], (str, type(None))),
}
_VALUES = itemgetter(*_TYPES)


class Ledger:
    def __init__(self, folder: Stored, pattern: str, batch: str) -> None:
        """`pattern` names the results, and `batch` is a digest of all that is asked for."""
        self._folder, self._pattern, self._batch = folder, pattern, batch
        self._home = os.path.realpath(folder_for(folder))
        self._path = Path(self._home, NAME)
        self._file: IO[bytes] | None = None
        self._folders: dict[str, str] = {}
        self._lines: dict[str, dict[str, Any]] = {}
        self._count = 0
        for line in self._read():
            self._lines[line["output"]], self._count = line, self._count + 1
        self._by_input = defaultdict(list)
        for line in self._lines.values():
            self._by_input[line["input"], line["batch"]].append(line)

    def _read(self) -> Iterator[dict[str, Any]]:
        """A line that a stop has cut is passed over."""
        with file_errors("read", self._path), suppress(FileNotFoundError):
            for text in self._path.read_text("ascii", "replace").splitlines():
                with suppress(ValueError, LookupError, TypeError, OverflowError):
                    if (version := (line := json.loads(text))["version"]) != VERSION:
                        raise OSError(f"it is a version {int(version)} record: upgrade megimg")
                    if all(map(isinstance, _VALUES(line), _TYPES.values())):
                        yield line

    def name_of(self, place: Place) -> str:
        """Paths are from the record's folder, so that both can be moved or mounted elsewhere."""
        if not isinstance(place, Path):
            return text_of(place)
        folder, name = os.path.split(place)
        if folder not in self._folders:
            start = Path(os.path.relpath(os.path.realpath(folder), self._home)).as_posix()
            self._folders[folder] = "" if start == "." else start + "/"
        return self._folders[folder] + name

    def results_among(self, names: Collection[str]) -> set[str]:
        """Those that a run with the same pattern made from another of them, or from a lost file."""
        lines = (self._lines[name] for name in names if name in self._lines)
        return {
            line["output"]
            for line in lines
            if line["pattern"] == self._pattern
            and (line["input"] in names or not os.path.exists(f"{self._home}/{line['input']}"))
        }

    def fresh_results(self, source: Place, tree: str) -> list[FileResult] | None:
        """All of an input's, if nothing has changed."""
        lines = self._by_input.get((self.name_of(source), f"{self._batch}/{tree}"))
        if not (lines and isinstance(source, Path) and isinstance(self._folder, Path)):
            return None
        try:
            status = status_of(source)
            lines = [line for line in lines if line["input_status"] == status]
            if not lines or any(
                line["of"] != len(lines)
                or line["output_status"] != status_of(f"{self._home}/{line['output']}")
                for line in lines
            ):
                return None
        except (OSError, ValueError):
            return None
        name, start = text_of(source), os.path.join(text_of(self._folder), "").removeprefix("./")
        return [
            FileResult(
                *(name, start + line["output"], "skipped", line["width"], line["height"]),
                *((UP_TO_DATE,), line["has_location"], None, line["bytes"]),
            )
            for line in lines
        ]

    def receipt_for(self, target: Place) -> Receipt | None:
        if (line := self._lines.get(self.name_of(target))) is None:
            return None
        source, result = (Stamp(line[f"{end}_status"], line[f"{end}_sha256"]) for end in _ENDS)
        return Receipt(line["request"], source, result, *(line[key] for key in _FACTS))

    def add(self, source: Place, target: Place, tree: str, count: int, receipt: Receipt) -> None:
        line = {
            "version": VERSION,
            "output": self.name_of(target),
            "input": self.name_of(source),
            "pattern": self._pattern,
            "batch": f"{self._batch}/{tree}",
            "of": count,
            **{key: getattr(receipt, key) for key in ("request", *_FACTS)},
        }
        for end, stamp in ("input", receipt.input), ("output", receipt.output):
            line |= {f"{end}_status": stamp.status, f"{end}_sha256": stamp.sha256}
        name = self.name_of(target)
        if line != self._lines.get(name):
            self._lines[name], self._count = line, self._count + 1
            with file_errors("write", self._path):
                self._append(_as_text(line))

    def _append(self, text: bytes) -> None:
        if self._file is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("ab")
        self._file.write(text)
        self._file.flush()

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """At the end, it is rewritten if most of its lines have been overtaken."""
        try:
            yield
        finally:
            with file_errors("write", self._path):
                if self._file is not None:
                    self._file.close()
                    if self._count > 1.5 * len(self._lines):
                        parts = map(_as_text, self._lines.values())
                        write_atomically(self._path, *parts, overwrite=True, flush=True)


def _as_text(line: dict[str, Any]) -> bytes:
    """The break comes first, so that a line which a stop has cut spoils no other."""
    return b"\n" + json.dumps(line).encode()
