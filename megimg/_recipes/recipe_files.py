"""Recipes in TOML. Users store these, so whatever opens now must open in every later release."""

import math
import os
import re
import reprlib
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from .._arrays.limits import MAX_RECIPE_CHARACTERS, MAX_RECIPE_DEPTH
from .._files.errors import name_of, printable
from .._ops.branches import Maybe, OneOf
from .._ops.declaration import Step
from .catalogue import COMMAND_NAMES, command_named
from .definition import Command, Option, named, spelling
from .geometry_values import CORNERS
from .recipe import Recipe
from .values import BACKGROUND, GAIN, NUMBER, PER_CHANNEL

VERSION = 1

# Steps that hold others, which only a recipe can spell.
_BRANCHING = {
    "maybe": Command("maybe", None, "", (Option("p", GAIN, "", "p"),), {}),
    "one-of": Command("one-of", None, "", (Option("weights", PER_CHANNEL, "", "weights"),), {}),
}
# The shared options that people most often expect a recipe to hold.
_ABOUT_FILES = (
    "output",
    "format",
    "quality",
    "layout",
    "range",
    "strip",
    "overwrite",
    "seed",
    "copies",
    "compression",
    "pyramid",
    *("widths", "max-bytes", "progressive", "lossless", "colors", "effort", "srgb", "flatten"),
)
_OPTION_DASHES = re.compile(r"(?<!\S)--(?=[a-z])")
# A string or a comment, or else a space that TOML does not know, as web pages and editors insert.
_TEXT_OR_ODD_SPACE = re.compile(
    r"""
    ( \"{3} (?: [^"\\] | \\[\s\S] | "(?!"") )*+ "{0,5}
    | '{3} (?: [^'] | '(?!'') )*+ '{0,5}
    | " (?: [^"\\\n] | \\. )*+ "?
    | ' [^'\n]*+ '?
    | \# .*
    )
    | [^\S\x00-\x7f] | [\u200b\u2060\ufeff]
    """,
    re.VERBOSE,
)


def read_recipe(path: str | os.PathLike[str], background: str | None = None) -> Recipe:
    """The recipe in a file. Steps without a `background` of their own paint with this one."""
    path = os.fspath(path)
    with _blamed_on(name_of(path)):
        return _recipe(_step_tables(_document(path)), os.path.dirname(path), background, 0)


def _recipe(
    tables: list[dict[str, Any]], folder: str, background: str | None, depth: int
) -> Recipe:
    recipe = Recipe()
    for number, table in enumerate(tables, 1):
        with _blamed_on(f"step {number}"):
            command = _command(table)
        with _blamed_on(f"step {number} ({command.name})"):
            if command.name in _BRANCHING:
                step = _branching(command, table, folder, background, depth + 1)
                recipe = recipe._replace(
                    steps=(*recipe.steps, step), commands=(*recipe.commands, command)
                )
                continue
            values = _values(command, table, folder)
            try:
                recipe = recipe.then(command, values, background)
            except ValueError as error:  # Here the options are keys.
                raise ValueError(_OPTION_DASHES.sub("", str(error))) from None
    return recipe


def _branching(
    command: Command, table: dict[str, Any], folder: str, background: str | None, depth: int
) -> Step:
    """Each of one-of's `steps` is a table, or an array of tables that run in turn."""
    if depth > MAX_RECIPE_DEPTH:
        raise ValueError(f"steps may lie at most {MAX_RECIPE_DEPTH} deep in others")
    [option] = command.options
    given = _by_name(table, ("op", "steps", option.name), "a key of this step")
    listed, is_maybe = given.get("steps"), command.name == "maybe"
    branches = [listed] if is_maybe else listed
    if not (isinstance(branches, list) and listed):
        branches = [None]
    held = []
    for branch in branches:
        tables = [branch] if isinstance(branch, dict) else branch
        if not (isinstance(tables, list) and all(isinstance(one, dict) for one in tables)):
            raise ValueError('give steps as an array of tables, such as [{op = "invert"}]')
        inner = _recipe(tables, folder, background, depth)
        if inner.raw:
            raise ValueError("frame-size describes the input files, so only step 1 can have it")
        held.append(inner.steps)
    if is_maybe and "p" not in given:
        raise ValueError("p is missing: give a probability, such as 0.5")
    with _blamed_on(option.name):
        value = _value(option, given[option.name], folder) if option.name in given else None
    return Maybe.with_probability(value, held[0]) if is_maybe else OneOf.checked(held, value)


@contextmanager
def _blamed_on(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(printable(f"{place}: {error}")) from None


def _document(path: str) -> dict[str, Any]:
    not_text = "it is not UTF-8 text; save it as UTF-8, not as UTF-16 (Unicode) or ANSI"
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_RECIPE_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise ValueError(not_text) from None
    if "\0" in text:
        raise ValueError(not_text)
    if len(text) > MAX_RECIPE_CHARACTERS:
        raise ValueError(f"it is longer than a recipe may be: {MAX_RECIPE_CHARACTERS:,} characters")
    text = _TEXT_OR_ODD_SPACE.sub(lambda found: found[1] or " ", text)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not valid TOML: {error}{_faulty_line(text, error)}") from None


def _faulty_line(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line that `error` points to, and the usual cure."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1].strip()
    if not line:
        return ""
    if "\\" in line:
        cure = "; write paths with /"
    elif re.fullmatch(r"\[\s*step\s*\]", line):
        cure = "; start each step with [[step]]"
    elif "overwrite a value" in str(error):
        cure = "; a key may be given once in each [[step]]"
    else:
        cure = '; write key = value, as in op = "resize", fit = "400x400" or enlarge = true'
    return f": `{line[:60]}`{cure}"


def _step_tables(document: dict[str, Any]) -> list[dict[str, Any]]:
    # The version comes first: a later one may have keys that this one does not know.
    versions = [value for key, value in document.items() if spelling(key) == "version"]
    if not versions:
        raise ValueError(f"it has no version: put version = {VERSION} above the first [[step]]")
    whole = re.fullmatch(r"([1-9][0-9]{0,8})(\.0)?", str(versions[0]).strip())
    if whole is None:
        raise ValueError(f"version cannot be {_shown(versions[0])}: write version = {VERSION}")
    if (version := int(whole[1])) > VERSION:
        raise ValueError(
            f"it is a version {version} recipe, and this megimg reads version {VERSION}: "
            "upgrade megimg"
        )

    tables = _by_name(document, ("version", "step"), "a key above the steps").get("step", [])
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise ValueError("each step must be a table that starts with [[step]], in double brackets")
    if not tables:
        raise ValueError('it has no steps: add [[step]], and below it an op such as op = "resize"')
    return tables


def _command(table: dict[str, Any]) -> Command:
    op = next((value for key, value in table.items() if spelling(key) == "op"), None)
    if not isinstance(op, str):
        fault = "it has no op" if op is None else f"op cannot be {_shown(op)}"
        raise ValueError(f'{fault}: write op = "NAME", with one of {", ".join(COMMAND_NAMES)}')
    name = named(op, (*COMMAND_NAMES, *_BRANCHING), "a step")
    return _BRANCHING.get(name) or command_named(name)


def _values(command: Command, table: dict[str, Any], folder: str) -> dict[str, Any]:
    options = {option.name: option for option in (*command.options, BACKGROUND)}
    given = _by_name(table, ("op", *options), "a key of this step")
    values = {}
    for name, option in options.items():
        if name in given:
            with _blamed_on(name):
                values[option.key] = _value(option, given[name], folder)
        elif option.required and option.kind:
            raise ValueError(f"{name} is missing: give {option.kind.in_toml}")
    return values


def _by_name(table: dict[str, Any], names: Collection[str], what: str) -> dict[str, Any]:
    """`table`, with each key as `names` spells it."""
    keys: dict[str, str] = {}
    for key in table:
        if (name := spelling(key)) in _ABOUT_FILES:
            raise ValueError(f"{name} is about files, not steps: give --{name} to megimg run")
        name = named(key, names, what)
        if keys.setdefault(name, key) != key:
            raise ValueError(f"{name} is given twice, as {keys[name]!r} and {key!r}: keep one")
    return {name: table[key] for name, key in keys.items()}


def _value(option: Option, value: object, folder: str) -> object:
    kind = option.kind
    if kind is None:
        if not isinstance(value, bool):
            raise ValueError(f"expected true or false, got {_shown(value)}")
        return value
    if kind is CORNERS and isinstance(value, list) and all(type(item) is dict for item in value):
        value = str(value)  # Points as {x = 80, y = 40}.
    if kind is NUMBER and type(value) is float:  # which may be nan or inf
        value = repr(value)
    if not isinstance(value, str):
        if not any(_holds_numbers(value, depth) for depth in kind.depths):
            raise ValueError(f"expected {kind.in_toml}, got {_shown(value)}")
        value = _as_typed(value, kind.separator)
    return kind.parse(value, folder) if kind.names_files else kind.parse(value)


def _holds_numbers(value: object, depth: int) -> bool:
    """Whether `value` is a number, inside so many levels of arrays that are not empty."""
    if depth == 0:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    if not (isinstance(value, list) and value):
        return False
    return all(_holds_numbers(item, depth - 1) for item in value)


def _as_typed(value: object, separator: str) -> str:
    """Rows keep their brackets, so that those of the wrong length are seen."""
    return separator.join(map(str, value)) if isinstance(value, list) else str(value)


def _shown(value: object) -> str:
    """A value, more or less as TOML writes it."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, str | list):
        return reprlib.repr(value)
    return str(value).lower()
