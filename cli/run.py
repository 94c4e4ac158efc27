"""``megimg run``."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from megimg._recipes.catalogue import command_named
from megimg._recipes.definition import Command
from megimg._recipes.values import BACKGROUND

from .file_options import PATH, SHARED_PARAMETERS
from .params import Strict, as_click_option
from .transforming import has_widths, transforming_command

if TYPE_CHECKING:
    from megimg._recipes.recipe import Recipe


def _build(recipes: Sequence[str], steps: Sequence[str], background: str | None) -> Recipe:
    """Apply several steps, from a recipe or typed out.

    A step is a command with its own options, such as 'resize --width 640'. Each picture is read
    once and written once.

    \b
    Examples:
      megimg run photos/ -o out/ --step 'resize --width 640' --step 'blur --sigma 2'
      megimg run photos/ -o thumbs/ --recipe thumbnails.toml --format webp
      megimg run photos/ -o site/ --widths 400,800 --format jpg,avif --step sharpen --update
    """
    if (recipes and steps) or not (recipes or steps or has_widths()):
        raise ValueError("give --recipe FILE or --step STEP" + (", not both" if steps else ""))
    if len(recipes) > 1:
        raise ValueError("give one --recipe")
    return _stored(recipes[0], background) if recipes else _typed(steps, background)


def _stored(path: str, background: str | None) -> Recipe:
    from megimg._recipes.recipe_files import read_recipe

    try:
        return read_recipe(path, background)
    except OSError as error:
        raise ValueError(f"cannot read the recipe {path}: {error.strerror or error}") from error


def _typed(steps: Sequence[str], background: str | None) -> Recipe:
    from megimg._recipes.recipe import Recipe

    recipe = Recipe()
    for number, text in enumerate(steps, 1):
        place = f"step {number}"
        try:
            name, *words = _words(text) or [""]
            command = command_named(name)
            place += f" ({command.name})"
            recipe = recipe.then(command, _values(command, words), background)
        except click.UsageError as error:
            raise ValueError(f"{place}: {error.format_message()}") from error
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from error
    return recipe


def _words(text: str) -> list[str]:
    """Split as the shell does. On Windows a backslash belongs to a path."""
    return shlex.split(text.replace("\\", "/") if os.name == "nt" else text)


def _values(command: Command, words: list[str]) -> dict[str, Any]:
    options = [as_click_option(option) for option in (*command.options, BACKGROUND)]
    parser = Strict(command.name, params=[*options], add_help_option=False)
    try:
        return parser.make_context(command.name, words).params
    except click.NoSuchOption as error:
        if any(error.option_name in parameter.opts for parameter in SHARED_PARAMETERS):
            message = f"{error.option_name} is about files, not steps: give it outside the quotes"
        else:
            names = ", ".join(option.opts[0] for option in options)
            message = f"{error.format_message()} Use one of {names}."
        raise ValueError(message) from error


_OPTIONS = (
    # Multiple, or else a second would silently replace the first.
    click.Option(
        ["--recipe", "recipes"],
        type=PATH,
        multiple=True,
        metavar="FILE",
        help="A TOML file of steps.",
    ),
    click.Option(
        ["--step", "steps"],
        multiple=True,
        metavar="STEP",
        help="A command and its options, in quotes. Repeat it for each step.",
    ),
)

run = transforming_command("run", _OPTIONS, _build, _build.__doc__)
