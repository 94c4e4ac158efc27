"""The public interface, as one line for each fact. Run this file to add new ones to pinned.txt.

A program written against a release must work with every later one, so lines are only ever added.
"""

import dataclasses
import inspect
from pathlib import Path
from typing import Literal, get_args, get_origin

import click
from megimg.cli.main import main

import megimg
from megimg._files.formats import FORMATS
from megimg._ops.colour_codes import CODES
from megimg._recipes.catalogue import COMMAND_NAMES, command_named

PINNED = Path(__file__).with_name("pinned.txt")


def parameters(name, function):
    """A keyword may be added anywhere, and a positional argument at the end, with a default."""
    found = [p for p in inspect.signature(function).parameters.values() if p.name[0] != "_"]
    words, keywords = [], []
    for p in found:
        text = p.name if p.default is p.empty else f"{p.name}={p.default!r}"
        (keywords if p.kind is p.KEYWORD_ONLY else words).append(text)
    yield f"{name} needs {', '.join(p.name for p in found if p.default is p.empty) or 'nothing'}"
    yield from (f"{name} argument {place}: {text}" for place, text in enumerate(words, 1))
    yield from (f"{name} keyword {text}" for text in keywords)


def members(name, value):
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from members(f"{name}.{member}", getattr(value, member))
    elif get_origin(value) is Literal:
        yield from (f"{name} may be {choice}" for choice in get_args(value))
    elif not inspect.isclass(value):
        yield from parameters(name, value)
    elif issubclass(value, Exception):
        yield f"{name} is a {value.__base__.__name__}"
    else:
        yield from parameters(name, value)
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else []
        for member in dict.fromkeys(
            [
                *(field.name for field in fields),
                *(name for base in value.__mro__[:-1] for name in vars(base)),
            ]
        ):
            if member[0] != "_" or member == "__call__":
                attribute = getattr(value, member, None)
                if callable(attribute):
                    yield from parameters(f"{name}.{member}", attribute)
                else:
                    yield f"{name}.{member} is an attribute"


def commands():
    for name, command in {"": main, **main.commands}.items():
        start = f"$ megimg {name}".strip()
        options = [p for p in command.params if isinstance(p, click.Option)]
        needed = ", ".join(p.name for p in command.params if p.required)
        yield f"{start} needs {needed or 'nothing'}"
        for option in options:
            yield f"{start} {' '.join(option.opts)}{'' if option.is_flag else ' VALUE'}"
    for name in COMMAND_NAMES:
        for option in command_named(name).options:
            if option.kind and option.default is not None:
                yield f"$ megimg {name} --{option.name} is by default {option.default!r}"


def choices():
    yield from (f"a colour code may be {code.name}" for code in CODES.values())
    for format in FORMATS:
        yield from (f"{format.label} may end in {suffix}" for suffix in format.suffixes)


def facts():
    return [*members("megimg", megimg), *commands(), *choices()]


def pinned():
    return PINNED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    lines = dict.fromkeys([*pinned(), *facts()])
    PINNED.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
