"""What the output of a batch names: one file, a folder, or a template."""

import os
import re
from pathlib import Path, PurePath
from string import Formatter
from typing import NamedTuple

from .._arrays.spec import Size
from .._files.errors import ImageFileError, file_errors, name_of
from .._files.formats import USUAL_SUFFIXES, AnyFormat, promised_format
from .._files.streams import (
    STANDARD_OUTPUT,
    Place,
    Stored,
    Stream,
    is_folder,
    place_of,
    stored_at,
    under,
)
from .._files.urls import Url, without_secrets
from .clashes import identity
from .inputs import Input

_FIELDS = ("name", "stem", "suffix", "ext", "width", "height", "copy", "row", "column", "page")
_COUNTED = re.compile(r"(copy|row|column|page):0[1-9]d?")  # padded with zeros
_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_OTHER_SUFFIXES = r"(?i)\.(?:psd|ico|jp2|exr|mp4|mov|webm|avi|zip|tar|npz)$"
_SEPARATORS = ("/", os.sep)


class File(NamedTuple):
    """The output of a single input."""

    place: Place
    format: AnyFormat | None
    needs_size: bool = False

    @property
    def folder(self) -> Stored:
        if isinstance(self.place, Url):
            return Url(self.place.name.rpartition("/")[0])
        return self.place.parent if isinstance(self.place, Path) else Path()

    def target(self, file: Input, tree: str, size: Size | None) -> tuple[Place, AnyFormat | None]:
        return self.place, self.format


class Template(NamedTuple):
    """Names under a folder. A plain folder is the template "{name}"."""

    folder: Stored
    pattern: str
    """For `str.format`, with none but the known fields."""
    format: AnyFormat | None
    needs_size: bool = False
    is_folder: bool = False

    def check_format(self, format: AnyFormat | None) -> None:
        if not self.pattern.endswith(("{name}", "{suffix}", "{ext}")):
            _format_of_file(self.pattern, format)

    def target(self, file: Input, tree: str, size: Size | None) -> tuple[Place, AnyFormat | None]:
        """The result of an input that lay in the folders `tree`, and its format."""
        format, tile = file.format or self.format, file.tile
        stem, suffix = _stem_and_suffix(file.name, format)
        height, width = size or (0, 0)
        path = self.pattern.format(
            name=stem + suffix,
            stem=stem,
            suffix=suffix,
            ext=suffix[1:],
            width=width,
            height=height,
            copy=file.copy,
            row=tile.row if tile else 0,
            column=tile.column if tile else 0,
            page=(file.page or 0) + 1,
        )
        path = f"{tree}/{path}" if tree else path
        # An object's key, unlike a file's name, can be anything.
        if ".." in PurePath(path).parts or PurePath(path).anchor:
            raise ImageFileError(
                f"cannot write {name_of(path)}: it would lie outside {name_of(self.folder)}"
            )
        return under(self.folder, path), promised_format(path) or format

    @property
    def fields(self) -> set[str | None]:
        return {field for _, field, _, _ in Formatter().parse(self.pattern)}

    def may_have_made(self, path: str) -> tuple[str, dict[str, int]] | None:
        """The stem of the input whose result `path` would be, and the sides that it says it has."""
        parts, seen = [], set()
        for literal, field, _, _ in Formatter().parse(self.pattern):
            parts.append(re.escape(literal))
            if field in ("stem", "name"):
                parts.append("(?P=stem)" if "stem" in seen else "(?P<stem>[^/]+)")
                parts.append(r"\.\w+" * (field == "name"))
                seen.add("stem")
            elif field in ("width", "height"):
                parts.append(f"(?P={field})" if field in seen else rf"(?P<{field}>\d{{1,9}})")
                seen.add(field)
            elif field:
                parts.append(r"\.?\w+")
        if "stem" not in seen or not (match := re.search(f"(?:^|/){''.join(parts)}$", path)):
            return None
        sides = {name: int(match[name]) for name in seen - {"stem"}}
        return match["stem"], sides

    def would_name(self, file: Input, tree: str, size: Size, place: Place) -> bool:
        """Whether `place` is the result of an input at that size, in whatever format."""
        targets = self.target(file, tree, size)[0], place
        stems = {os.path.splitext(identity(target))[0] for target in targets}
        return len(stems) == 1


Output = File | Template


def is_stream(output: str) -> bool:
    return isinstance(place_of(output, STANDARD_OUTPUT), Stream)


def names_a_file(output: str) -> bool:
    """Whether it is no folder's name: a picture's, or that of a document, a film or an archive."""
    return bool(promised_format(output) or re.search(_OTHER_SUFFIXES, output))


def _shown(output: str) -> str:
    return repr(without_secrets(output))


def template_of(output: str, format: AnyFormat | None) -> Template | None:
    """The folder or template that `output` is on its face, if it is one."""
    if not output:
        raise ValueError("output must name a file or a folder, got ''")
    if is_stream(output):
        return None
    braces = [] if os.path.isdir(output) else list(_BRACES.finditer(output))
    if not any(match[1] is not None for match in braces):
        place = stored_at(output)
        with file_errors("write", place):
            is_one = output.endswith(_SEPARATORS) or is_folder(place)
        return in_folder(output, format) if is_one else None

    # The fixed folder may have braces in its own name, if it exists or they are doubled.
    first = next(match.start() for match in braces if match[1] is not None)
    ends = [end + 1 for end, char in enumerate(output) if char in _SEPARATORS]
    start = max((end for end in ends if end <= first or os.path.isdir(output[:end])), default=0)
    folder, pattern = output[:start], output[start:]
    if not os.path.isdir(folder):
        folder = folder.replace("{{", "{").replace("}}", "}")
    if not _BRACES.search(pattern) and not pattern.endswith(_SEPARATORS):
        return None
    return _template(stored_at(folder), pattern, format, output)


def _template(folder: Stored, pattern: str, format: AnyFormat | None, output: str) -> Template:
    fields = {match[1].lower() for match in _BRACES.finditer(pattern) if match[1] is not None}
    fields = {found[1] if (found := _COUNTED.fullmatch(field)) else field for field in fields}
    if fields.difference(_FIELDS) or re.search("[{}]", _BRACES.sub("", pattern)):
        known = ", ".join(f"{{{field}}}" for field in _FIELDS)
        raise ValueError(
            f"the output {_shown(output)} is no template: the fields are {known}, "
            "and {{ and }} stand for braces"
        )
    if ".." in PurePath(pattern).parts:
        raise ValueError(f"the output {_shown(output)} must not have .. after a field")
    pattern = _BRACES.sub(lambda match: match[0].lower(), pattern)
    if pattern.endswith(_SEPARATORS):
        pattern += "{name}"
    if not pattern.endswith(("{name}", "{suffix}", "{ext}")):
        _format_of_file(output, format)
    return Template(folder, pattern, format, bool(fields & {"width", "height"}))


def in_folder(output: str, format: AnyFormat | None, pattern: str = "{name}") -> Template:
    return Template(stored_at(output), pattern, format, "{width}" in pattern, True)


def one_file(output: str, format: AnyFormat | None = None) -> File:
    if is_stream(output):
        return File(place_of(output, STANDARD_OUTPUT), format)
    return File(stored_at(output), _format_of_file(output, format))


def _format_of_file(output: str, requested: AnyFormat | None) -> AnyFormat:
    promised = promised_format(output)
    if requested and promised and requested.label != promised.label:
        raise ValueError(
            f"the format is {requested.label}, but {_shown(output)} is named as another"
        )
    format = promised or requested
    if format is None:
        raise ValueError(
            f"cannot tell a format from the output {_shown(output)}: end it in one of "
            f"{USUAL_SUFFIXES}, .npy, or in / for a folder, or give a format"
        )
    return format


def stem_of(name: str) -> str:
    return _stem_and_suffix(name, None)[0]


def _stem_and_suffix(name: str, format: AnyFormat | None) -> tuple[str, str]:
    promised = promised_format(name)
    # In "scan.001" the suffix is part of the name.
    stem, suffix = os.path.splitext(name) if promised else (name, "")
    return stem, suffix if format is None or format is promised else format.suffixes[0]
