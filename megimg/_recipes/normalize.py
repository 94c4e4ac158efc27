"""``megimg normalize``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .definition import Option, command
from .values import PER_CHANNEL

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline


@command(
    "normalize",
    Option("mean", PER_CHANNEL, "To subtract: one number, or one for each channel.", required=True),
    Option("std", PER_CHANNEL, "To divide by: one number, or one for each channel.", required=True),
)
def normalize(steps: Pipeline, *, mean: list[float], std: list[float]) -> Pipeline:
    """Scale and centre values, as a model's input.

    The result is (value / full scale - mean) / std as float32, which .npy and TIFF files can hold.
    The full scale of 8-bit samples is 255.

    \b
    Example:
      megimg normalize photo.jpg -o input.npy --mean 0.5 --std 0.25 --layout CHW
    """
    return steps.normalize(mean, std)
