"""Making a command out of its own options, the shared ones, and a way to its steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from megimg._recipes.definition import Command

from . import startup
from .file_options import SHARED_PARAMETERS
from .params import Strict, as_click_option

if TYPE_CHECKING:
    from megimg._recipes.recipe import Recipe

_RAW_SUFFIXES = (".nv12", ".nv21", ".yu12", ".i420", ".yv12", ".yuv")


def transforming_command(
    name: str, options: Sequence[click.Option], build: Callable[..., Recipe], help: str | None
) -> click.Command:
    """A command that runs steps over files. `build` takes `options` and `background`."""
    own = {option.name for option in options}
    shared = [parameter for parameter in SHARED_PARAMETERS if parameter.name not in own]

    def run(**arguments: Any) -> None:
        from .failures import usage_errors
        from .runner import run_and_report

        given = {str(p.name): arguments[str(p.name)] for p in SHARED_PARAMETERS}
        if not given["inputs"] and given["files_from"] is None:
            raise click.MissingParameter(param=SHARED_PARAMETERS[0])
        if given["enlarge"] and not given["widths"] and "enlarge" not in own:
            raise click.UsageError("--enlarge is for --widths here; a resize step has its own")
        background = given["background"] or given["flatten"]
        with usage_errors():
            recipe = build(background=background, **{str(key): arguments[str(key)] for key in own})
        if recipe.lacks_frame_size and any(
            n.lower().endswith(_RAW_SUFFIXES) for n in given["inputs"]
        ):
            raise click.UsageError("a raw frame does not say its size: give --frame-size WxH")
        startup.end()
        run_and_report(recipe, given | {"background": background or recipe.background})

    return Strict(name, params=[*options, *shared], callback=run, help=help)


def has_widths() -> bool:
    return click.get_current_context().params["widths"] is not None


def as_click_command(command: Command) -> click.Command:
    """The command that runs this one step."""

    def build(background: str | None, **values: Any) -> Recipe:
        from megimg._recipes.recipe import Recipe

        if not (command.name == "resize" and has_widths()):
            return Recipe().then(command, values, background)
        if any(values[key] for key in ("width", "height", "size", "scale", "fit", "cover", "pad")):
            raise ValueError("--widths is a size: give no other, or use megimg run")
        return Recipe(sizing=Recipe().then(command, values | {"fit": 1}, background).steps[0])

    options = [as_click_option(option) for option in command.options]
    return transforming_command(command.name, options, build, command.help)
