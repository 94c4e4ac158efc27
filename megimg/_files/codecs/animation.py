"""What animations have in common: frames that are drawn over one another.

Frames are assembled here. Pillow would merge a frame into an equal one before it, and apply its
own limit on pixels.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import convert
from ..errors import Notify
from ..picture import Picture, Pixels
from .base import Header

Disposal = Literal["keep", "clear", "restore"]


@dataclass
class Layer:
    """Where a frame is drawn, and what becomes of that area once it has been shown."""

    top: int
    left: int
    height: int
    width: int
    disposal: Disposal = "keep"
    blends: bool = False


class Canvas:
    """Draws layers in order, going on from the last that was asked for if it can."""

    def __init__(
        self, header: Header, layers: Sequence[Layer], decode: Callable[[Any], Pixels], blank: Any
    ) -> None:
        self._header, self._layers, self._decode, self._blank = header, layers, decode, blank
        self._pixels: Pixels | None = None
        self._next = 0

    def shown(self, index: int) -> Pixels:
        header, first = self._header, self._layers[0]
        shape = header.height, header.width, header.channels
        if len(self._layers) == 1 and (first.height, first.width) == shape[:2]:
            return self._decode(first)
        if self._pixels is None or index < self._next:
            self._pixels, self._next = np.full(shape, self._blank, header.dtype), 0
        for layer in self._layers[self._next : index + 1]:
            shown, top, left = self._pixels.copy(), layer.top, layer.left
            area = np.s_[top : top + layer.height, left : left + layer.width]
            patch = self._decode(layer)
            blends = layer.blends and header.channels in (2, 4)
            shown[area] = convert.over(patch, shown[area]) if blends else patch
            if layer.disposal != "restore":
                self._pixels[area] = self._blank if layer.disposal == "clear" else shown[area]
        self._next = index + 1
        return shown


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
