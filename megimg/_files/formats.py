"""The file formats: how each is recognised and named, and what it can hold."""

import os
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from PIL.ImageFile import ImageFile

from .._arrays.checks import wrong

SIGNATURE_BYTES = 12


@dataclass(frozen=True)
class Format:
    """One row of the table of formats."""

    label: str
    """The name in messages, which Pillow also knows it by."""
    pillow_plugin: str
    """As in ``PIL.JpegImagePlugin.JpegImageFile``."""
    suffixes: tuple[str, ...]
    """The usual one first."""
    signature: bytes
    """A pattern for the start of the file."""
    longest_side: int
    holds_alpha: bool
    holds_grey: bool
    holds_16_bit_grey: bool = False

    def load_plugin(self) -> type[ImageFile]:
        """Import Pillow's reader and writer for this format alone, and return the reader."""
        module = import_module(f"PIL.{self.pillow_plugin}ImagePlugin")
        reader: type[ImageFile] = getattr(module, f"{self.pillow_plugin}ImageFile")
        return reader

    def check_size(self, height: int, width: int) -> None:
        """Raise `OSError` unless a picture of this size can be stored."""
        if max(height, width) > self.longest_side:
            raise OSError(
                f"{self.label} holds at most {self.longest_side} pixels a side, "
                f"and the picture is {width}x{height}"
            )


JPEG = Format(
    "JPEG",
    "Jpeg",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    rb"\xff\xd8\xff",
    longest_side=65500,
    holds_alpha=False,
    holds_grey=True,
)
PNG = Format(
    "PNG",
    "Png",
    (".png",),
    rb"\x89PNG\r\n\x1a\n",
    longest_side=2**31 - 1,
    holds_alpha=True,
    holds_grey=True,
    holds_16_bit_grey=True,
)
WEBP = Format(
    "WebP",
    "WebP",
    (".webp",),
    rb"RIFF....WEBP",
    longest_side=16383,
    holds_alpha=True,
    holds_grey=False,
)
FORMATS = (JPEG, PNG, WEBP)


@dataclass(frozen=True)
class ArrayFormat:
    """A format that holds bare values, which only commands read and write."""

    label: str
    suffixes: tuple[str, ...]


NPY = ArrayFormat("NPY", (".npy",))

_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}

FORMAT_NAMES = ", ".join(format.label.lower() for format in FORMATS)
USUAL_SUFFIXES = ", ".join(format.suffixes[0] for format in FORMATS)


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


def format_of_content(start: bytes) -> Format:
    """The format of a file, from its first `SIGNATURE_BYTES`. Raises `OSError` if it has none."""
    if not start:
        raise OSError("the file is empty")
    for format in FORMATS:
        if re.match(format.signature, start, re.DOTALL):
            return format
    *others, last = (format.label for format in FORMATS)
    raise OSError(f"not a {', '.join(others)} or {last} image")
