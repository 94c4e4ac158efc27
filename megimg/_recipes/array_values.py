"""Kernels, footprints, tables and pictures as option values, typed out or in files."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from .._options import ANCHORS
from .definition import Kind, named
from .geometry_values import blamed_on, load_array, located, text_of
from .typed_numbers import parse_numbers
from .values import parse_pixel_pair

if TYPE_CHECKING:
    from .._arrays.images import Array

_LARGEST_DISC = 1023


def parse_grid(text: str, folder: str = "") -> Array:
    """Rows of numbers, all of one length."""
    import numpy as np

    from .typed_tables import parse_rows

    text = located(text, folder)
    with blamed_on(text):
        is_npy = text.lower().endswith(".npy")
        return load_array(text, "biuf") if is_npy else np.array(parse_rows(text_of(text)))


def parse_footprint(text: str, folder: str = "") -> tuple[int, int] | Array:
    """N, WxH, disc:N, or rows of 0 and 1."""
    if disc := re.fullmatch(r"dis[ck][ :=-]*([0-9]{1,9})", text.strip().lower()):
        import numpy as np

        if not 1 <= (side := int(disc[1])) <= _LARGEST_DISC:
            raise ValueError(f"a disc must be from 1 to {_LARGEST_DISC} pixels wide, got {side}.")
        squares = (np.arange(side) - (side - 1) / 2) ** 2
        return np.asarray(squares[:, None] + squares <= (side / 2 - 0.1) ** 2)
    is_size = re.fullmatch(r"\s*[-+.\d]+\s*([xX, ]\s*[-+.\d]+\s*)?", text)
    return parse_pixel_pair(text) if is_size else parse_grid(text, folder)


def parse_table(text: str, folder: str = "") -> Array:
    """Typed whole numbers become the narrowest unsigned type, and others float32.

    So does int64, which NumPy makes unless it is told otherwise, and no picture holds.
    """
    table = parse_grid(text, folder)
    if not table.size or (text.lower().endswith(".npy") and table.dtype.name != "int64"):
        return table
    table = table.T if table.shape[:1] == (1,) else table
    is_whole = (table % 1 == 0).all() and table.min() >= 0 and table.max() < 65536
    return table.astype("float32" if not is_whole else "uint8" if table.max() < 256 else "uint16")


def load_picture(name: str, folder: str = "") -> Array:
    """Upright and in sRGB, as `read` gives it."""
    import numpy as np

    from .._files.errors import ImageFileError
    from .._files.reading import read

    path = os.path.join(folder, name)
    if path.lower().endswith(".npy"):
        with blamed_on(path):
            return load_array(path, "biuf")
    try:
        return np.asanyarray(read(path))
    except ImageFileError as error:
        raise ValueError(str(error)) from error


def parse_weight(text: str, folder: str = "") -> float | Array:
    numbers = parse_numbers(text.removesuffix("%"))
    if numbers and len(numbers) == 1:
        return numbers[0] / 100 if text.endswith("%") else numbers[0]
    if numbers:
        raise ValueError(f"{text[:60]!r} is not one number, such as 0.3, or a picture's name.")
    return load_picture(text, folder)


def parse_position(text: str) -> str | tuple[int, int]:
    numbers = parse_numbers(text)
    if not numbers:
        return named(
            re.sub(r"\s+", "-", text.strip().lower()).replace("centre", "center"),
            ANCHORS,
            "a position",
        )
    if len(numbers) != 2 or not all(number.is_integer() for number in numbers):
        raise ValueError(f"{text[:60]!r} is not X,Y in whole pixels, such as 20,-10.")
    return int(numbers[0]), int(numbers[1])


_IN_A_FILE = "or a text or .npy file that holds them."
GRID = Kind(
    "NUMBERS|FILE",
    parse_grid,
    "rows such as [[0, -1, 0], [-1, 5, -1], [0, -1, 0]], or a file's name",
    (1, 2),
    " ",
    names_files=True,
    form=f"Rows of numbers with ; between them, {_IN_A_FILE}",
)
FOOTPRINT = Kind(
    "SHAPE",
    parse_footprint,
    'a side, [x, y], "disc:15", rows of 0 and 1, or a file\'s name',
    (0, 1, 2),
    " ",
    names_files=True,
    form=f"N, WxH, disc:N, rows of 0 and 1 with ; between them, {_IN_A_FILE}",
)
TABLE = Kind(
    "FILE",
    parse_table,
    "a file's name, or its numbers",
    (1, 2),
    " ",
    names_files=True,
    form="A text or .npy file.",
)
PICTURE = Kind("FILE", load_picture, 'a file\'s name, such as "logo.png"', names_files=True)
WEIGHT = Kind(
    "NUMBER|FILE",
    parse_weight,
    "a number, such as 0.3, or a file's name",
    (0,),
    names_files=True,
    form="A number, or a picture of weights.",
)
POSITION = Kind(
    "PLACE",
    parse_position,
    '[x, y], or a name such as "bottom-right"',
    (1,),
    form=f"X,Y, or one of {', '.join(ANCHORS)}.",
)
