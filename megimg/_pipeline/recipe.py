"""A row of commands as one pipeline, whether they were typed or stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._recipes.colour import FRAME_SIZE
from .._recipes.definition import Command
from .._recipes.values import Shape
from .pipeline import Pipeline


class Recipe(NamedTuple):
    """The steps so far, and what they say about files."""

    pipeline: Pipeline = Pipeline()
    commands: tuple[Command, ...] = ()
    background: str | None = None
    """The last that a step gave."""
    frame_size: Shape | None = None
    """The inputs are raw frames of this size."""

    def then(self, command: Command, values: Mapping[str, Any], background: str | None) -> "Recipe":
        """With one more step, which paints with `background` unless `values` has its own."""
        own, frame_size = values.get("background"), values.get(FRAME_SIZE.argument)
        if frame_size and self.commands:
            raise ValueError("--frame-size describes the input files, so only step 1 can have it")
        pipeline = command.append_to(self.pipeline, values, own or background)
        if frame_size:
            pipeline._steps[0].raw_frame(frame_size)  # For its checks.
        commands = (*self.commands, command)
        return Recipe(pipeline, commands, own or self.background, frame_size or self.frame_size)

    @property
    def lacks_frame_size(self) -> bool:
        """Whether it could read raw frames, if it were told their size."""
        return self.frame_size is None and FRAME_SIZE in self.commands[0].options
