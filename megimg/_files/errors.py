"""How trouble with a file is reported."""

import os
import threading
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from .urls import Url, is_url, redacted

Notify = Callable[[str], None]
"""Takes one notice: a loss that did not stop the work, worded to follow a file's name."""

# Controls, line and paragraph separators, and the surrogates that stand for undecodable bytes.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Zl", "Zp", "Cs"})
# Embeddings, overrides and isolates, which reorder the text that follows them.
_UNSAFE_DIRECTIONS = frozenset({"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"})


def ignore(notice: str) -> None:
    """For a caller who wants no notices."""


class ImageFileError(OSError):
    """An image file could not be read or written. The message names the file and the cause."""


class ImageFileWarning(UserWarning):
    """An image file was read or written, but something in it was lost."""


class RefusedError(OSError):
    """A cause that is already in the user's terms, unlike what codec libraries raise."""


class UnusableProfileError(Exception):
    """A profile is damaged, or has no tables for the direction asked for."""


class CutShortError(RefusedError):
    def __init__(self, cause: str = "the file is cut short") -> None:
        super().__init__(cause)


class RawFileError(RefusedError):
    def __init__(
        self, cause: str = "it is a camera's raw file: develop it to a TIFF first"
    ) -> None:
        super().__init__(cause)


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
    file = Url(file) if isinstance(file, str) and is_url(file) else file
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    if isinstance(name, str | os.PathLike):
        return printable(redacted(os.fsdecode(name)))
    return f"<{type(file).__name__}>"


class file_errors:
    """Turn an `OSError`, which knows a cause, into an `ImageFileError` that also names `file`."""

    def __init__(self, action: str, file: object) -> None:
        self._action, self._file = action, file

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, OSError) and not isinstance(error, ImageFileError):
            cause = printable(error.strerror or str(error))
            raise ImageFileError(f"cannot {self._action} {name_of(self._file)}: {cause}") from error


class codec_errors:
    """Turn whatever a codec raises into an `OSError`. Bad data fails in any number of ways."""

    def __init__(self, failure: str) -> None:
        self._failure = failure

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, RefusedError | MemoryError):
            cause = str(error).strip() or type(error).__name__
            raise RefusedError(f"{self._failure} ({cause})") from error


@contextmanager
def captured_log(name: str) -> Iterator[list[str]]:
    """Collect what a library logs in this thread, which would otherwise reach the terminal."""
    import logging

    messages: list[str] = []
    logger, thread = logging.getLogger(name), threading.get_ident()

    def capture(record: logging.LogRecord) -> bool:
        if threading.get_ident() != thread:
            return True
        messages.append(record.getMessage())
        return False

    logger.addFilter(capture)
    try:
        yield messages
    finally:
        logger.removeFilter(capture)


def warn_of(notices: Iterable[str], file: object) -> None:
    """Raise notices as warnings, attributed to whoever called the public function."""
    for notice in dict.fromkeys(notices):  # Each frame may have given the same.
        warnings.warn(f"{name_of(file)}: {notice}", ImageFileWarning, stacklevel=3)
