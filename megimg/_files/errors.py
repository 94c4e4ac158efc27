"""How trouble with a file is reported."""

import os
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

Notify = Callable[[str], None]
"""Takes one notice: a loss that did not stop the work, worded to follow a file's name."""

# Controls, line and paragraph separators, and the surrogates that stand for undecodable bytes.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Zl", "Zp", "Cs"})
# Embeddings, overrides and isolates, which reorder the text that follows them.
_UNSAFE_DIRECTIONS = frozenset({"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"})


class ImageFileError(OSError):
    """An image file could not be read or written. The message names the file and the cause."""


class ImageFileWarning(UserWarning):
    """An image file was read or written, but something in it was lost."""


def printable(text: str) -> str:
    r"""Escape whatever a terminal would obey instead of showing.

    >>> print(printable("café\x1b[2J\n.png"))
    café\x1b[2J\n.png
    """
    return "".join(ascii(char)[1:-1] if _is_unsafe(char) else char for char in text)


def _is_unsafe(char: str) -> bool:
    return (
        unicodedata.category(char) in _UNSAFE_CATEGORIES
        or unicodedata.bidirectional(char) in _UNSAFE_DIRECTIONS
    )


def name_of(file: object) -> str:
    """What to call a path, a file object or a block of bytes in a message."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    if isinstance(name, str | os.PathLike):
        return printable(os.fsdecode(name))
    return f"<{type(file).__name__}>"


@contextmanager
def file_errors(action: str, file: object) -> Iterator[None]:
    """Turn an `OSError`, which knows a cause, into an `ImageFileError` that also names `file`."""
    try:
        yield
    except ImageFileError:
        raise
    except OSError as error:
        cause = printable(error.strerror or str(error))
        raise ImageFileError(f"cannot {action} {name_of(file)}: {cause}") from error


def warn_of(notices: Iterable[str], file: object) -> None:
    """Raise notices as warnings, attributed to whoever called the public function."""
    for notice in notices:
        warnings.warn(f"{name_of(file)}: {notice}", ImageFileWarning, stacklevel=3)
