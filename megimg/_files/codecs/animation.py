"""What the writers of animations have in common.

They assemble frames themselves, because Pillow's merge a frame into an equal one before it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import Notify
from ..picture import Picture, Pixels


class Patch(NamedTuple):
    """The part of a frame that differs from the one before."""

    pixels: Pixels
    top: int
    left: int
    delay: int


def delays_of(frames: Sequence[Picture], unit: int, most: int, notify: Notify) -> list[int]:
    """Each frame's delay, in units of so many milliseconds. Rounding errors do not add up."""
    delays = np.array(frames[0].metadata.delays, float)
    counts = np.diff(np.rint(delays.cumsum() / unit), prepend=0).clip(0, most)
    if np.abs(counts * unit - delays).max() >= 1:
        notify(f"its delays were rounded to steps of {unit} ms, up to {most * unit} ms")
    return [int(count) for count in counts]


def patches(frames: Sequence[Picture], delays: Sequence[int]) -> Iterator[Patch]:
    """A patch for each frame, never empty. Each starts at even coordinates, as WebP needs."""
    yield Patch(frames[0].pixels, 0, 0, delays[0])
    for before, frame, delay in zip(frames, frames[1:], delays[1:], strict=False):
        changed = before.pixels != frame.pixels
        top, bottom = _span(changed.any(axis=(1, 2)))
        left, right = _span(changed.any(axis=0).any(axis=1))
        yield Patch(frame.pixels[top:bottom, left:right], top, left, delay)


def _span(changed: Pixels | np.bool_) -> tuple[int, int]:
    where = np.flatnonzero(changed)
    return (int(where[0]) & ~1, int(where[-1]) + 1) if where.size else (0, 1)
