"""JPEGs rewritten for libjpeg, to decode some of their frequencies or some of their blocks.

A step of zero in a quantization table removes a frequency, whatever the coded data says of it.
"""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import imagecodecs
import numpy as np

from ..._ops.functions import cvt_color
from ..picture import Pixels
from . import jpeg_segments
from .jpeg_segments import ADOBE, END_OF_IMAGE, QUANTIZATION, ZIGZAG, Frame, Segment

_RESTART_INTERVAL = 0xDD
# Huffman tables, and the marker that says if the components are RGB.
_CODING = 0xC4, ADOBE
_MARKER = re.compile(rb"\xff[^\0]")
# Minimum coded units in a run, and those at its start in which the decoder finds its step.
_RUN, _SETTLING = 14, 8
_RUNS = 20
_LONGEST_BLOCK = 100  # bytes


class Scan(NamedTuple):
    """A Huffman-coded JPEG that has all its data in one scan."""

    data: bytes
    segments: Sequence[Segment]
    start: int
    frame: Frame
    tables: Sequence[Sequence[int]]
    """Each component's."""

    def reduced(self, factor: int) -> Pixels:
        """The picture so many times smaller. Pillow decodes it into our memory, padded to RGBX."""
        from PIL import Image

        size = -(-self.frame.width // factor), -(-self.frame.height // factor)
        mode = "L" if len(self.tables) == 1 else "RGBX"
        pixels = np.empty((*size[::-1], len(mode)), np.uint8)
        image = Image.frombuffer(mode, size, pixels, "raw", mode, 0, 1)
        image.frombytes(self._low_passed(factor), "jpeg", mode, "", factor, 0)
        if not image.readonly:  # Pillow has made the image its own, and left our memory alone.
            pixels = np.asarray(image).reshape(pixels.shape).copy()
        return pixels if mode == "L" else cvt_color(pixels, "RGBA2RGB", layout="HWC")

    def _low_passed(self, factor: int) -> bytes:
        """The file without the frequencies that a picture so many times smaller cannot hold.

        libjpeg would fold them into lower ones, where fine stripes come back as broad bands.
        """
        components, tables = self.frame.components, []
        most = max(c.across for c in components), max(c.down for c in components)
        for component, table in zip(components, self.tables, strict=True):
            side = 8 // factor  # Subsampled components are reduced less, if both axes allow it.
            while side < 8 and not any(
                densest * 8 // factor % (2 * side * own)
                for densest, own in zip(most, (component.across, component.down), strict=True)
            ):
                side *= 2
            tables.append([s * (max(at) < side) for s, at in zip(table, ZIGZAG, strict=True)])
        return self._header(self.frame, tables, self._interval) + self.data[self.start :]

    def dropped_energies(self, factors: Sequence[int]) -> dict[int, float]:
        """For each factor, an estimate of the mean square of what `reduced` takes from the luma.

        Huffman codes fall into step by themselves, so a run of blocks can be decoded from any byte
        on, though neither its place nor its brightness is known. Runs are drawn evenly from the
        bytes, which favours the detailed parts of a picture and so errs on the high side.
        """
        luma, *chroma = self.frame.components
        height, width = (8 * luma.down, 8 * luma.across) if chroma else (8, 8)
        # Between close restart markers there is no room to find the step, and no need to.
        from_restarts = 0 < self._interval < 4 * _RUN
        units, skipped = (self._interval, 0) if from_restarts else (_RUN, _SETTLING)
        first = self.start + 2 + int.from_bytes(self.data[self.start + 2 : self.start + 4])
        blocks = units * sum(c.across * c.down for c in self.frame.components)
        runs = self._runs(first, blocks * _LONGEST_BLOCK, from_restarts)
        coded = b"".join(run + bytes([0xFF, 0xD0 + i % 8]) for i, run in enumerate(runs))
        scan = self.data[self.start : first] + coded[:-2] + END_OF_IMAGE
        frame = self.frame._replace(height=_RUNS * height, width=units * width)

        def energy(side: int) -> float:
            table = [s * (max(at) >= side) for s, at in zip(self.tables[0], ZIGZAG, strict=True)]
            sample = self._header(frame, [table] * len(self.tables), units) + scan
            ripple = imagecodecs.jpeg8_decode(sample, outcolorspace="GRAYSCALE")
            ripple = ripple[:, skipped * width :] - np.int16(128)
            return float((ripple * ripple).view(np.uint16).sum(dtype=np.uint64) / ripple.size)

        return {factor: energy(8 // factor) for factor in factors}

    def _runs(self, first: int, longest: int, from_restarts: bool) -> Iterator[bytes]:
        length = len(self.data) - first
        if not self.data.endswith(END_OF_IMAGE):
            length = jpeg_segments.scans_of(self.data, self.start)[1] - first
        for index in range(_RUNS):
            # Steps of the golden ratio keep time with no pattern.
            at = first + int(index * (math.sqrt(5) - 1) / 2 % 1 * length)
            if from_restarts:
                at = found.end() if (found := _MARKER.search(self.data, at)) else first
            end = found.start() if (found := _MARKER.search(self.data, at, at + longest)) else None
            yield self.data[at : end or at + longest].rstrip(b"\xff")

    @property
    def _interval(self) -> int:
        return int.from_bytes(dict(self.segments).get(_RESTART_INTERVAL, b""))

    def _header(self, frame: Frame, tables: Sequence[Sequence[int]], interval: int) -> bytes:
        steps = b"".join(struct.pack(">B64H", 0x10 | n, *table) for n, table in enumerate(tables))
        numbered = tuple(c._replace(table=n) for n, c in enumerate(frame.components))
        return jpeg_segments.joined(
            [
                *(segment for segment in self.segments if segment[0] in _CODING),
                (QUANTIZATION, steps),
                (_RESTART_INTERVAL, interval.to_bytes(2)),
                frame._replace(components=numbered).as_segment(),
            ]
        )
