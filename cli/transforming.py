"""Making a command out of its own options, the shared ones, and a way to its steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import click

from megimg._recipes.definition import Command

from . import startup
from .file_options import FILE_PARAMETERS, Files
from .params import Strict, as_click_option

if TYPE_CHECKING:
    from megimg._recipes.recipe import Recipe

_RAW_SUFFIXES = (".nv12", ".nv21", ".yu12", ".i420", ".yv12", ".yuv")


def _shared_parameters() -> list[click.Parameter]:
    holder = click.Command(None)
    for add_to in FILE_PARAMETERS:
        add_to(holder)
    return holder.params


SHARED_PARAMETERS = _shared_parameters()


def transforming_command(
    name: str, options: Sequence[click.Option], build: Callable[..., Recipe], help: str | None
) -> click.Command:
    """A command that runs steps over files. `build` takes `options` and `background`."""

    def run(**arguments: Any) -> None:
        from .failures import usage_errors
        from .runner import run_and_report

        files = Files(**{field.name: arguments.pop(field.name) for field in fields(Files)})
        with usage_errors():
            recipe = build(background=files.background, **arguments)
        if recipe.lacks_frame_size and any(n.lower().endswith(_RAW_SUFFIXES) for n in files.inputs):
            raise click.UsageError("a raw frame does not say its size: give --frame-size WxH")
        files = replace(files, background=files.background or recipe.background)
        startup.end()
        run_and_report(recipe, files)

    return Strict(name, params=[*options, *SHARED_PARAMETERS], callback=run, help=help)


def as_click_command(command: Command) -> click.Command:
    """The command that runs this one step."""

    def build(background: str | None, **values: Any) -> Recipe:
        from megimg._recipes.recipe import Recipe

        return Recipe().then(command, values, background)

    options = [as_click_option(option) for option in command.options]
    return transforming_command(command.name, options, build, command.help)
