"""What a command is: a name, and options that give the arguments of a step."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from .._options import OTHER_NAMES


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
    form: str = ""
    """A sentence of help on how it is typed."""


class Option(NamedTuple):
    name: str
    """As on the command line, without the leading dashes."""
    kind: Kind | None
    """None for a flag."""
    help: str
    argument: str
    """The step's. A flag gives it the opposite of its default."""
    default: object = None
    required: bool = False

    @property
    def key(self) -> str:
        return self.name.replace("-", "_")


class Command(NamedTuple):
    name: str
    step: str | None
    help: str
    options: tuple[Option, ...]
    fixed: Mapping[str, object]
    """The step's arguments that have no option."""

    def arguments(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The step's, from the options' values by their keys, and defaults for the others."""
        arguments = dict(self.fixed)
        for option in self.options:
            value = values.get(option.key)
            if option.kind is None:
                value = bool(value) != option.default
            arguments[option.argument] = option.default if value is None else value
        return arguments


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
