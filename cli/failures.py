"""How a command reports what the library refuses, and what other libraries remark on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from megimg._files.errors import printable

EXIT_SOME_FAILED = 1


@contextmanager
def usage_errors() -> Iterator[None]:
    """Report the library's refusal of an argument as bad usage."""
    try:
        yield
    except ValueError as error:
        raise click.UsageError(printable(str(error)), click.get_current_context()) from error


@contextmanager
def without_library_warnings() -> Iterator[None]:
    """Pillow and NumPy remark on odd headers without naming the file; a loss comes as a notice."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        warnings.filterwarnings("ignore", message=".*required additional header parsing")
        yield
