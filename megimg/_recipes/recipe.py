"""A row of commands as steps, whether they were typed or stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._arrays.spec import Size
from .._arrays.tiling import Tiling
from .._files.raw import RawFrame
from .._ops.declaration import Step
from .._ops.registry import declared
from .definition import Command

_FRAME_SIZE = "frame_size"


class Recipe(NamedTuple):
    """The steps so far, and what they say about files."""

    steps: tuple[Step, ...] = ()
    commands: tuple[Command, ...] = ()
    background: str | None = None
    """The last that a step gave."""
    raw: RawFrame | None = None
    """The inputs are raw frames."""
    tiling: Tiling | None = None
    """Each input is split."""
    sizing: Step | None = None
    """How each of a batch's widths is made."""

    def then(self, command: Command, values: Mapping[str, Any], background: str | None) -> "Recipe":
        """With one more step, which paints with `background` unless `values` has its own."""
        own, steps, raw = values.get("background"), self.steps, self.raw
        if command.step:
            step = declared(command.step).from_options(
                own or background, **command.arguments(values)
            )
            steps += (step,)
        if size := values.get(_FRAME_SIZE):
            if self.commands:
                raise ValueError(
                    "--frame-size describes the input files, so only step 1 can have it"
                )
            raw = _raw_frame(values["code"], size)
        return Recipe(steps, (*self.commands, command), own or self.background, raw)

    @property
    def lacks_frame_size(self) -> bool:
        """Whether it could read raw frames, if it were told their size."""
        first = (option for command in self.commands[:1] for option in command.options)
        return not self.raw and any(option.key == _FRAME_SIZE for option in first)


def _raw_frame(code: str, size: Size) -> RawFrame:
    from .._ops.colour_codes import FRAMES, channels, code_for, frame_rows

    source = code_for(code, 1).source
    rows = frame_rows(*size) if source in FRAMES else size[0]
    return RawFrame((rows, size[1], channels(source)), f"a {size[1]}x{size[0]} {source} frame")
