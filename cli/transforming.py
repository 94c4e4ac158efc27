"""Making a command out of a function from options to a pipeline."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from .file_options import FILE_PARAMETERS, Files

if TYPE_CHECKING:
    from megimg import Pipeline


def file_options(build: Callable[..., "Pipeline"]) -> Callable[..., None]:
    """Make a function from options to a pipeline into one that runs it over files.

    Of the shared parameters, `build` is given only `background`, which may be what it paints with.
    A command's own `frame_size`, if it has one, makes the inputs raw frames.
    """

    @functools.wraps(build)
    def run(**arguments: Any) -> None:
        from .runner import run_and_report, usage_errors

        files = Files(**{field.name: arguments.pop(field.name) for field in fields(Files)})
        with usage_errors():
            pipeline = build(background=files.background, **arguments)
        run_and_report(pipeline, files, arguments.get("frame_size"))

    for parameter in reversed(FILE_PARAMETERS):
        parameter(run)
    return run
