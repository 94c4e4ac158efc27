"""The file formats: how each is recognised and named, and what it can hold."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import Any, Literal

import numpy as np

from .._arrays.checks import wrong
from .._machine import require_memory
from .._records import record
from .errors import RawFileError
from .metadata import LARGEST_DPI

SIGNATURE_BYTES = 64
# Canon's three, Olympus's, Panasonic's, Fujifilm's, Minolta's, Sigma's and Phase One's. Other raw
# files start as any TIFF does.
_RAW_SIGNATURE = (
    rb"II\*\0....CR\x02|....ftypcrx |II\x1a\0\0\0HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILM|\0MRM|FOVb"
    rb"|II\*\0....IIII"
)


@record()
class Format:
    """One row of the table of formats."""

    label: str
    """The name in messages. In lower case it names the module in `codecs`."""
    suffixes: tuple[str, ...]
    """The usual one first."""
    signature: bytes
    """A pattern for the start of the file."""
    longest_side: int
    frames: Literal["animation", "pages"] | None = None
    tones: Literal["any", "plain grey", "colour", "grey", "bilevel"] = "any"
    """With "plain grey", grey is held only without alpha."""
    holds_alpha: bool = True
    holds_16_bits: bool = False
    holds_any_samples: bool = False
    """Signed, 32-bit and floating-point ones, in any number of bands."""
    holds_counts: bool = False
    """16-bit samples with a lower full scale."""
    holds_profile: bool = True
    tags: tuple[str, ...] = ("EXIF", "XMP")
    """Also "IPTC", "text" with any keyword, and "comments"."""
    largest_dpi: float = 5e7
    """By default, about what 31 bits of pixels a metre come to."""
    has_dpi_in_exif: bool = False
    quality: int = 85
    """The default. Each scores as JPEG's does in benchmarks/quality.py."""

    @property
    def is_lossy(self) -> bool:
        return self.label in ("JPEG", "WebP", "AVIF", "HEIC", "JXL", "PDF")

    @property
    def takes_colors(self) -> bool:
        """Whether a picture of few colours is smaller in it."""
        return self.label in ("PNG", "GIF", "WebP", "TIFF", "PDF")

    def codec(self) -> ModuleType:
        return _codec(self.label)

    def holds(self, dtype: np.dtype[Any]) -> bool:
        """Whether samples deeper than uint8 keep their values."""
        return self.holds_any_samples or (self.holds_16_bits and dtype == np.uint16)

    def check_memory(self, what: str, frame_bytes: Sequence[int]) -> None:
        """Raise `MemoryError` if frames of these sizes plainly cannot be decoded or encoded."""
        # Codecs other than TIFF's hold a frame of their own, and Pillow's has a fourth channel.
        own_frame = 0 if self.holds_any_samples else max(frame_bytes) * 4 // 3
        require_memory(sum(frame_bytes) + own_frame, what)

    def check_size(self, height: int, width: int) -> None:
        """Raise `OSError` unless a picture of this size can be stored."""
        if max(height, width) > self.longest_side:
            raise OSError(
                f"{self.label} holds at most {self.longest_side} pixels a side, "
                f"and the picture is {width}x{height}"
            )


@cache
def _codec(label: str) -> ModuleType:
    return import_module(f".codecs.{label.lower()}", __package__)


_ANY_SIDE = 2**31 - 1

JPEG = Format(
    "JPEG",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    b"\xff\xd8\xff",
    65500,
    holds_alpha=False,
    tags=("EXIF", "XMP", "IPTC", "comments"),
    largest_dpi=65535,
)
PNG = Format(
    "PNG",
    (".png", ".apng"),
    b"\x89PNG\r\n\x1a\n",
    _ANY_SIDE,
    "animation",
    holds_16_bits=True,
    tags=("EXIF", "XMP", "text"),
)
WEBP = Format(
    "WebP",
    (".webp",),
    rb"RIFF....WEBP",
    16383,
    "animation",
    "colour",
    has_dpi_in_exif=True,
    quality=86,
)
TIFF = Format(
    "TIFF",
    (".tif", ".tiff"),
    rb"II[*+]\0|MM\0[*+]",
    _ANY_SIDE,
    "pages",
    holds_any_samples=True,
    holds_counts=True,
    tags=("EXIF", "XMP", "IPTC"),
    largest_dpi=LARGEST_DPI,
)
# A .npy file, when `read` is asked for a part of one.
NPY_PICTURE = Format("NPY", (".npy",), b"", _ANY_SIDE, holds_any_samples=True)
GIF = Format(
    "GIF",
    (".gif",),
    rb"GIF8[79]a",
    65535,
    "animation",
    "colour",
    holds_profile=False,
    tags=("XMP", "comments"),
    largest_dpi=0,
)
BMP = Format(
    "BMP",
    (".bmp",),
    rb"BM.{12}[\x0c-\x7c]\0\0\0",
    _ANY_SIDE,
    holds_alpha=False,
    holds_profile=False,
    tags=(),
)
PNM = replace(
    BMP,
    label="PNM",
    suffixes=(".pnm",),
    signature=rb"P[1-6][\s#]",
    holds_16_bits=True,
    holds_counts=True,
    tags=("comments",),
    largest_dpi=0,
)
AVIF = Format(
    "AVIF",
    (".avif",),
    rb"....ftyp(....)*avi[fs]",
    32768,
    "animation",
    "plain grey",
    has_dpi_in_exif=True,
    quality=72,
)
HEIC = Format(
    "HEIC",
    (".heic", ".heif", ".hif"),
    rb"....ftyp(....)*he[iv][cxms]",
    16384,
    tones="colour",
    has_dpi_in_exif=True,
    quality=52,
)
JXL = Format(
    "JXL",
    (".jxl",),
    rb"\xff\n|\0\0\0\x0cJXL \r\n\x87\n",
    2**30,
    holds_profile=False,
    has_dpi_in_exif=True,
    quality=84,
)
FORMATS = (JPEG, PNG, WEBP, TIFF, GIF, BMP, PNM, AVIF, HEIC, JXL)
PDF = Format("PDF", (".pdf",), b"%PDF-", 65500, "pages", holds_alpha=False, tags=("XMP",))
"""It is only written."""
_WRITTEN = (*FORMATS, PDF)
# Their suffixes promise one kind of PNM.
_PNM_KINDS = (
    replace(PNM, suffixes=(".ppm",), tones="colour"),
    replace(PNM, suffixes=(".pgm",), tones="grey"),
    replace(PNM, suffixes=(".pbm",), tones="bilevel"),
)


@record()
class ArrayFormat:
    """A format that holds bare values, which only commands read and write."""

    label: str
    suffixes: tuple[str, ...]


NPY = ArrayFormat("NPY", (".npy",))

AnyFormat = Format | ArrayFormat

_BY_SUFFIX = {suffix: format for format in (*_WRITTEN, *_PNM_KINDS) for suffix in format.suffixes}

FORMAT_NAMES = ", ".join(format.label.lower() for format in _WRITTEN)
USUAL_SUFFIXES = ", ".join(format.suffixes[0] for format in _WRITTEN)


def format_named(name: object) -> Format:
    """The format that a user means by "jpeg", "JPG" or ".png"."""
    if not isinstance(name, str):
        raise TypeError(wrong("format", f"one of {FORMAT_NAMES}", name))
    format = _BY_SUFFIX.get("." + name.lower().removeprefix("."))
    if format is None:
        raise ValueError(wrong("format", f"one of {FORMAT_NAMES}", name))
    return format


def format_of_path(path: str | os.PathLike[str]) -> Format | None:
    """The format that a path's suffix promises, if any."""
    return _BY_SUFFIX.get(PurePath(path).suffix.lower())


def output_format_named(name: object) -> AnyFormat:
    """As `format_named`, for a batch, which can also write "npy"."""
    if isinstance(name, str) and "." + name.lower().removeprefix(".") in NPY.suffixes:
        return NPY
    try:
        return format_named(name)
    except ValueError:
        raise ValueError(wrong("format", f"one of {FORMAT_NAMES}, npy", name)) from None


def promised_format(path: str) -> AnyFormat | None:
    """As `format_of_path`, for a batch, which can also read and write .npy files."""
    return NPY if PurePath(path).suffix.lower() in NPY.suffixes else format_of_path(path)


def is_readable(path: str) -> bool:
    """Whether a file that is found in a folder is taken for an input."""
    return promised_format(path) not in (None, PDF)


def format_of_content(start: bytes) -> Format:
    """The format of a file, from its first `SIGNATURE_BYTES`. Raises `OSError` if it has none."""
    if not start:
        raise OSError("the file is empty")
    for format in JPEG, PNG:  # Theirs are plain bytes, so most files need no pattern compiled.
        if start.startswith(format.signature):
            return format
    if re.match(_RAW_SIGNATURE, start, re.DOTALL):
        raise RawFileError
    for format in FORMATS:
        if re.match(format.signature, start, re.DOTALL):
            return format
    if start.startswith(PDF.signature):
        raise OSError("PDF is written but not read: export its pages as pictures first")
    *others, last = (format.label for format in FORMATS)
    raise OSError(f"not a {', '.join(others)} or {last} image")
