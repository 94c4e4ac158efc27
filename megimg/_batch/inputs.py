"""The files that a list of files, folders, globs and URLs stands for."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from .._arrays.tiling import Tile
from .._files.errors import ImageFileError, file_errors
from .._files.formats import AnyFormat
from .._files.streams import (
    STANDARD_INPUT,
    Place,
    Stored,
    Stream,
    is_folder,
    place_of,
    stored_at,
    text_of,
    under,
)
from .._files.urls import Url
from .._options import spelled
from .results import FileResult

Name = str | os.PathLike[str]

_WILDCARD = re.compile(r"[*?[]")
_HERE = Path()


class Input(NamedTuple):
    """One file. There may be millions, so those from one folder share their `root`."""

    root: Place
    path: str | None = None
    """From `root`, with slashes, if the file was found there. Otherwise `root` is the file."""
    copy: int = 1
    """Which of its random results this is for."""
    tile: Tile | None = None
    page: int | None = None
    width: int | None = None
    format: AnyFormat | None = None
    order: int = 0
    """The results of one input share it."""

    @property
    def place(self) -> Place:
        if self.path is None or isinstance(self.root, Stream):
            return self.root
        return under(self.root, self.path)

    @property
    def name(self) -> str:
        """The file's own name, without its folders."""
        if self.path is not None:
            return self.path.rpartition("/")[2]
        if isinstance(self.root, Url):
            name = self.root.name.partition("://")[2].partition("::")[0].rpartition("/")[2]
            if self.root.is_web:
                from urllib.parse import unquote

                return unquote(name.partition("#")[0]).replace("/", "%2F")
            return name
        return os.path.basename(self.root.name)


class Listing:
    """The files to work on, and an account of the rest."""

    def __init__(
        self,
        names: Iterable[Name],
        *,
        recursive: bool,
        is_wanted: Callable[[str], object],
        output_folder: Stored | None = None,
        exclude: Iterable[str] = (),
        listed: Iterable[str] = (),
    ) -> None:
        """The `listed` names are no patterns."""
        self.files: list[Input] = []
        self.failures: list[FileResult] = []
        """For folders that could not be listed or held no image, and globs that matched none."""
        self.passed_over = self._excluded = 0
        self.has_folders = self.has_globs = False
        self._recursive, self._is_wanted = recursive, is_wanted
        self._output = None if output_folder is None else _folder_key(output_folder)
        self._exclude = _matcher(exclude)
        for name in names:
            if name == "":  # An unset variable, perhaps. As a path it would be the working folder.
                raise ValueError("an input's name is empty; the working folder is .")
            place = place_of(name, STANDARD_INPUT)
            with self._reading(place):
                self._add(place)
        self._add_listed([*map(stored_at, listed)])

    def _add_listed(self, places: Sequence[Stored]) -> None:
        """`find` lists folders beside their files, and earlier results beside their inputs."""
        files = [place for place in places if not (isinstance(place, Path) and _is_no_file(place))]
        is_output = cache(lambda folder: _is_within(_folder_key(folder), self._output))
        others = [file for file in files if not (isinstance(file, Path) and is_output(file.parent))]
        # An output folder that is the working one, or has all of them, holds inputs too.
        files = others if others and not is_output(Path()) else files
        self.passed_over += len(places) - len(files)
        for file in files:
            if not isinstance(file, Path) or self._exclude(text_of(file), 0):
                self._add_file(file)
            elif file.is_absolute() or ".." in file.parts:
                self.files.append(Input(file.parent, file.name))
            else:
                self.files.append(Input(_HERE, file.as_posix()))

    def _add_file(self, place: Place) -> None:
        if self._exclude(text_of(place), 0):
            self.passed_over += 1
        else:
            self.files.append(Input(place))

    @contextmanager
    def _reading(self, place: Place) -> Iterator[None]:
        try:
            with file_errors("read", place):
                yield
        except ImageFileError as error:
            self.failures.append(FileResult(text_of(place), None, "failed", error=str(error)))

    def _add(self, place: Place) -> None:
        before = len(self.files), len(self.failures), self._excluded
        if not isinstance(place, Stream) and (glob := _as_glob(place)):
            self.has_globs = True
            self._add_matches(*glob)
            problem = "No such file, and no image matches it as a pattern"
        elif not isinstance(place, Stream) and is_folder(place):
            self.has_folders = True
            self._add_folder(place)
            problem = "it holds no images"
            if not self._recursive:
                problem += f" of its own; {spelled('recursive')} also looks in its folders"
        else:
            self._add_file(place)
            return
        if (len(self.files), len(self.failures), self._excluded) == before:
            raise OSError(problem)

    def _add_folder(self, folder: Stored) -> None:
        if isinstance(folder, Url):
            self._take(folder, folder.files(None if self._recursive else 1))
        else:
            self._take(folder, self._walk(folder, ""))

    def _add_matches(self, folder: Stored, pattern: str) -> None:
        if isinstance(folder, Url):
            self._take(folder, folder.matches(pattern))
            return
        import glob

        def files(match: str) -> Iterable[str]:
            path = match.replace(os.sep, "/").rstrip("/")
            if not os.path.isdir(folder / path):
                return [path] if _is_plain(folder / path) else []
            return self._walk(folder, path + "/") if self._recursive else []

        matches = sorted(glob.iglob(pattern, root_dir=folder, recursive=True))
        self._take(folder, chain.from_iterable(map(files, matches)))

    def _walk(self, root: Path, start: str) -> Iterator[str]:
        """Links to folders are followed last, and only to a folder that has not been seen."""
        seen: set[str] = set()
        folders, links = [start], deque[str]()
        while folders or links:
            path = folders.pop() if folders else links.popleft()
            if (here := os.path.realpath(root / path)) in seen:
                continue
            seen.add(here)
            files: list[str] = []
            under: list[tuple[str, bool]] = []
            with self._reading(root / path), os.scandir(here) as entries:
                for entry in entries:
                    if os.path.isdir(entry):
                        is_entered = self._recursive and not entry.name.startswith(".")
                        if is_entered and not self._is_excluded(root, path + entry.name):
                            under.append((f"{path}{entry.name}/", entry.is_symlink()))
                    elif _is_plain(entry):
                        files.append(path + entry.name)
                    else:
                        self.passed_over += 1
            yield from sorted(files)
            folders += sorted((name for name, is_link in under if not is_link), reverse=True)
            links += sorted(name for name, is_link in under if is_link)

    def _is_excluded(self, root: Stored, path: str) -> bool:
        whole = text_of(under(root, path)) if self._exclude is not _nothing else path
        is_excluded = self._exclude(whole, whole.count("/") - path.count("/"))
        self._excluded += is_excluded
        return is_excluded

    def _take(self, root: Stored, paths: Iterable[str]) -> None:
        # An output folder that is the root, or above it, holds inputs too: see `clashes`.
        output = None if _is_within(_folder_key(root), self._output) else self._output
        last_folder, is_output = None, False
        for path in paths:
            folder, _, name = path.rpartition("/")
            if folder != last_folder:
                last_folder = folder
                is_output = _is_within(_folder_key(under(root, folder)), output)
            if is_output:
                continue
            # Among hidden files are macOS's "._photo.jpg", which are no pictures.
            is_wanted = not name.startswith(".") and self._is_wanted(name)
            if is_wanted and not self._is_excluded(root, path):
                self.files.append(Input(root, path))
            else:
                self.passed_over += 1


def _is_no_file(path: Path) -> bool:
    return os.path.isdir(path) or path.name.startswith(".")


def _nothing(path: str, own: int) -> bool:
    return False


def _matcher(patterns: Iterable[str]) -> Callable[[str, int], bool]:
    """Whether a run of a path's names matches, if it ends after the input's `own` folders."""
    globs = [
        re.sub(r"^(\./|\*\*/)+|/+$", "", glob.replace(os.sep, "/")).split("/") for glob in patterns
    ]
    if not globs:
        return _nothing
    from fnmatch import fnmatchcase

    def ends_of(glob: Sequence[str], names: Sequence[str]) -> Iterable[int]:
        ends: Iterable[int] = range(len(names))
        for part in glob:
            if part == "**":
                ends = range(min(ends, default=len(names) + 1), len(names) + 1)
            else:
                own = ((end, names[end]) for end in ends if end < len(names))
                ends = [end + 1 for end, name in own if name == part or fnmatchcase(name, part)]
        return ends

    def matches(path: str, own: int) -> bool:
        names = path.replace(os.sep, "/").split("/")
        return any(end > own for glob in globs for end in ends_of(glob, names))

    return matches


def _is_plain(path: os.PathLike[str]) -> bool:
    """Not a pipe or a device, whose reading might never end. A broken link will be reported."""
    return os.path.isfile(path) or not os.path.exists(path)


def _as_glob(place: Stored) -> tuple[Stored, str] | None:
    """The folder before the first wildcard, and the rest. A name that exists is no pattern."""
    if isinstance(place, Url):
        wildcard = None if place.is_web else _WILDCARD.search(place.root)
        if wildcard is None or place.exists():
            return None
        start = place.root.rfind("/", 0, wildcard.start()) + 1
        pattern, link, container = place.root[start:].partition("::")
        return stored_at(place.root[:start] + link + container), pattern
    if not _WILDCARD.search(str(place)) or os.path.lexists(place):
        return None
    folder = next(parent for parent in place.parents if _is_literal(parent))
    return folder, str(place.relative_to(folder))


def _is_literal(folder: Path) -> bool:
    return not _WILDCARD.search(str(folder)) or os.path.isdir(folder)


def _folder_key(folder: Stored) -> str:
    name = folder.name if isinstance(folder, Url) else Path(os.path.realpath(folder)).as_posix()
    return name.rstrip("/") + "/"


def _is_within(key: str, other: str | None) -> bool:
    return other is not None and key.startswith(other)
