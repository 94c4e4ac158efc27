"""Matrices, corners and maps as option values, typed out or in files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .definition import Kind

if TYPE_CHECKING:
    from .._arrays.images import Array
    from .typed_tables import Rows

# The fields of a `Table`, whose parser is loaded only by the commands that take one.
_Table = tuple[int, tuple[int, ...], str]
_AFFINE = 3, (2, 3), "2 rows of 3 numbers, such as '1 0 20; 0 1 -10'"
_PERSPECTIVE = 3, (3,), "3 rows of 3 numbers, such as '1 0 0; 0 1 0; 0.001 0 1'"
_CORNERS = 2, (4,), "4 points, x first, such as '80,40 610,65 590,820 30,790'"

# No numbers at all, or a suffix.
_FILE_NAME = re.compile(r"\D+|.*[\w-]\.[A-Za-z]{2,4}")


def parse_affine(text: str, folder: str = "") -> Rows:
    """A 2x3 matrix, with or without the row 0 0 1 below."""
    text = located(text, folder)
    with blamed_on(text):
        rows = _matrix(text, _AFFINE)
        if rows[2:] not in ([], [[0, 0, 1]]):
            raise ValueError("a third row other than 0 0 1 is not affine; use warp-perspective")
    return rows[:2]


def parse_perspective(text: str, folder: str = "") -> Rows:
    """A 3x3 matrix."""
    text = located(text, folder)
    with blamed_on(text):
        return _matrix(text, _PERSPECTIVE)


def parse_corners(text: str, folder: str = "") -> Rows:
    """Four points."""
    text = located(text, folder)
    with blamed_on(text):
        return _rows(text, _CORNERS)


def load_map(name: str, folder: str = "") -> Array:
    """The (height, width, 2) array in a .npy file."""
    path = os.path.join(folder, name)
    with blamed_on(path):
        positions = load_array(path)
        if positions.shape[-1:] != (2,) or positions.shape[:-3] not in ((), (1,)):
            raise ValueError(
                f"expected an array of shape (height, width, 2), got {positions.shape}"
            )
    return positions


def located(text: str, folder: str) -> str:
    """The path of the file that `text` names, or else `text`."""
    path = os.path.join(folder, text)
    return path if text and (os.path.exists(path) or _FILE_NAME.fullmatch(text)) else text


@contextmanager
def blamed_on(text: str) -> Iterator[None]:
    """Report a failure as a bad option value, naming the file if `text` is one."""
    import csv

    from .._files.errors import printable

    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise ValueError(printable(f"cannot read {text}: {cause}")) from error
    except (ValueError, csv.Error) as error:
        source = f"{text}: " if os.path.exists(text) else ""
        raise ValueError(printable(f"{source}{error}")) from error


def _matrix(text: str, table: _Table) -> Rows:
    from ..matrices import invert

    rows = _rows(text, table)
    invert(rows)  # Whichever way it maps, a singular matrix leaves no picture.
    return rows


def _rows(text: str, wanted: _Table) -> Rows:
    from .typed_tables import Table, parse_table

    table = Table(*wanted)
    if text.lower().endswith(".npy"):
        array = load_array(text).squeeze()
        if array.ndim not in (1, 2) or array.size > table.columns * max(table.row_counts):
            raise ValueError(f"expected {table.description}, got an array of shape {array.shape}")
        text = str(array.astype(float).tolist())
        return parse_table(text, table)
    return parse_table(text_of(text), table)


def text_of(text: str) -> str:
    """What the file of this name holds, or else `text` itself."""
    if not (os.path.exists(text) or _FILE_NAME.fullmatch(text)):
        return text
    try:
        return Path(text).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as that, or as .npy") from None


def load_array(path: str, kinds: str = "iuf") -> Array:
    from .._files.npy import read_npy

    with open(path, "rb") as file:
        array = read_npy(file)
    if array.dtype.kind not in kinds:
        raise ValueError(f"expected real numbers, got dtype {array.dtype}")
    return array


def _numbers_or_file(metavar: str, parse: Callable[[str, str], Rows], example: str) -> Kind:
    in_toml = f"rows such as {example}, or a file's name"
    form = "Numbers, row by row, or a text or .npy file that holds them."
    return Kind(f"{metavar}|FILE", parse, in_toml, (1, 2), " ", names_files=True, form=form)


AFFINE = _numbers_or_file("NUMBERS", parse_affine, "[[1, 0, 20], [0, 1, 0]]")
PERSPECTIVE = _numbers_or_file("NUMBERS", parse_perspective, "[[1, 0, 20], [0, 1, 0], [0, 0, 1]]")
CORNERS = _numbers_or_file("POINTS", parse_corners, "[[80, 40], [610, 65], [590, 820], [30, 790]]")
MAP = Kind(
    "FILE",
    load_map,
    'a file\'s name, such as "lens.npy"',
    names_files=True,
    form="A .npy array of shape (height, width, 2).",
)
