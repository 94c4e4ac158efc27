"""What a command is: a name, options, and a function from their values to steps."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._options import OTHER_NAMES

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline


class Kind(NamedTuple):
    """A kind of value. A recipe's numbers and arrays are written out, and read as if typed."""

    metavar: str
    parse: Callable[..., Any]
    """From the text, and with `names_files` the folder that they are in. Raises `ValueError`."""
    in_toml: str
    """What a recipe may give, in words."""
    depths: tuple[int, ...] = ()
    """What it may give besides text: 0 for a number, 1 for an array of them, 2 for rows."""
    separator: str = ","
    names_files: bool = False
    choices: tuple[str, ...] = ()


class Option(NamedTuple):
    name: str
    """As on the command line, without the leading dashes."""
    kind: Kind | None
    """None for a flag."""
    help: str
    default: object = None
    required: bool = False

    @property
    def argument(self) -> str:
        return self.name.replace("-", "_")


class Command(NamedTuple):
    name: str
    options: tuple[Option, ...]
    build: Callable[..., Pipeline]
    """Takes a pipeline and the options, and returns a longer one. Its docstring is the help."""
    paints: bool
    """Whether `build` also takes `background`."""

    def append_to(
        self, steps: Pipeline, values: Mapping[str, Any], background: str | None
    ) -> Pipeline:
        """`steps` and then this command's, with the defaults for whatever `values` lacks."""
        arguments = {option.argument: option.default for option in self.options}
        arguments |= {name: values[name] for name in arguments if values.get(name) is not None}
        if self.paints:
            arguments["background"] = background
        return self.build(steps, **arguments)


def command(
    name: str, *options: Option, paints: bool = False
) -> Callable[[Callable[..., Pipeline]], Command]:
    return lambda build: Command(name, options, build, paints)


def flag(name: str, help: str) -> Option:
    return Option(name, None, help, default=False)


def spelling(text: str) -> str:
    """The form in which names are compared: letter case, and - or _, make no difference."""
    return text.strip().lower().replace("_", "-")


def named(text: str, names: Collection[str], what: str) -> str:
    """The one of `names` that `text` spells.

    >>> named("cubical", ["linear", "cubic"], "a filter")
    Traceback (most recent call last):
    ValueError: 'cubical' is not a filter; did you mean cubic? Use one of linear, cubic.
    """
    spellings = {spelling(name): name for name in names}
    if (spelled := OTHER_NAMES.get(spelling(text), spelling(text))) in spellings:
        return spellings[spelled]

    from difflib import get_close_matches

    shown = text[:40]
    close = get_close_matches(spelling(shown), spellings, 1)
    guess = f"; did you mean {spellings[close[0]]}?" if close else "."
    raise ValueError(f"{shown!r} is not {what}{guess} Use one of {', '.join(names)}.")
