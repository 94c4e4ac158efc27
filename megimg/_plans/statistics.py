"""What tone steps need to know of a whole image, from passes over its bands.

Missing pixels are left out, unless there are no others. No figure depends on where the bands end,
so a streamed run has the bits of a whole one.
"""

import math
from collections.abc import Iterator

import numpy as np

from .._arrays.canvas import Canvas
from .._arrays.images import Array
from .._arrays.layouts import PLANES
from .._arrays.view import View, copied
from .._kernels.common.pixels import Sample
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .missing import valid_places
from .window import packed

_DIGIT = 16  # bits of a value that one pass settles


def level_counts(image: View) -> Array:
    """(channels, levels), for one image of uint8 or uint16."""
    source = packed(image, image.array.dtype.newbyteorder("="))
    counts: Array = kernels.tone.histograms(source, None, get_num_threads())[0]
    return counts


class Statistics:
    def __init__(self, image: Canvas, is_colour: bool) -> None:
        """One image. If it `is_colour`, a pixel is missing or not as a whole."""
        self._image, self._is_colour = image, is_colour
        self.has_levels = image.spec.sample in (Sample.U8, Sample.U16)

    def _valid(self, band: View) -> Array:
        return valid_places(band, self._image.spec, self._is_colour)

    def _rows(self) -> Iterator[View]:
        """Views of the pixels that count, in no particular arrangement."""
        for _, band in self._image.bands():
            if not self._image.spec.has_missing or (valid := self._valid(band)).all():
                yield band
            elif valid.any():
                yield View(copied(band.planes()[:, :, valid][:, :, None]), PLANES, None)

    def counts(self) -> Array:
        """(channels, levels), if it `has_levels`."""
        spec = self._image.spec
        counts = np.zeros((spec.channels, 256**spec.dtype.itemsize), np.int64)
        for rows in self._rows():
            counts += level_counts(rows)
        return counts

    def means(self, cap: float) -> list[float]:
        """Of each channel, without NaN. If `cap` is finite, values are clamped from 0 to that."""
        spec, threads = self._image.spec, get_num_threads()
        if spec.sample is Sample.U8 and spec.channels <= 4 and not spec.has_missing:
            cap, sums = min(cap, 255), [0.0] * (2 * spec.channels)
            for _, band in self._image.bands():
                found = kernels.tone.capped_sums(packed(band, spec.dtype), cap, threads)
                found = found.sum(axis=1) if found.shape[1] > 1 else found
                sums = [*map(float.__add__, sums, found.ravel().tolist())]
            count = math.prod(spec.size)
            return [(sums[i] + sums[i + 1] * (cap % 1)) / count for i in range(0, len(sums), 2)]
        if self.has_levels:
            counts = self.counts()
            totals = (counts * np.minimum(np.arange(counts.shape[1]), cap)).sum(axis=1)
            return [*map(float, totals / max(counts[0].sum(), 1))]
        rows = []
        for _, band in self._image.bands():
            values = band
            if spec.has_missing:
                values = View(copied(band.planes(), np.float64), PLANES, None)
                values.array[:, :, ~self._valid(band)] = np.nan
            pairs = kernels.tone.capped_sums(values, cap, threads)
            rows.append(pairs.transpose(0, 2, 3, 1).reshape(spec.channels, 2, -1))
        with np.errstate(all="ignore"):
            totals, left_out = np.concatenate(rows, axis=2).cumsum(axis=2)[..., -1].T
        return [*map(float, totals / np.maximum(math.prod(spec.size) - left_out, 1))]

    def values(self, first: int, end: int) -> Iterator[Array]:
        """The finite ones of these channels, as runs of float64."""
        for rows in self._rows():
            planes, lanes = rows.planes()[0], rows.lanes
            for channel in range(first, end):
                values = planes[channel // lanes, :, :, channel % lanes].astype(np.float64)
                if (values := values[np.isfinite(values)]).size:
                    yield values

    def extremes(self, first: int, end: int) -> tuple[float, float, int]:
        """The least and the greatest of those, and how many there are."""
        runs = [(run.min(), run.max(), run.size) for run in self.values(first, end)]
        lows, highs, counts = zip(*runs or [(0, 0, 0)], strict=True)
        return float(min(lows)) + 0.0, float(max(highs)) + 0.0, sum(counts)

    def at_ranks(self, first: int, end: int, ranks: list[int]) -> list[float]:
        """Those of them that would stand at these places if they were sorted."""
        prefixes, ranks, sign = [0] * len(ranks), list(ranks), np.uint64(2**63)
        for shift in range(64 - _DIGIT, -1, -_DIGIT):
            counts = np.zeros((len(ranks), 2**_DIGIT), np.int64)
            for run in self.values(first, end):
                bits = (run + 0.0).view(np.uint64)
                keys = np.where(bits < sign, bits | sign, ~bits) >> np.uint64(shift)
                for row, prefix in zip(counts, prefixes, strict=True):
                    digits = keys[keys >> np.uint64(_DIGIT) == prefix].astype(np.uint16)
                    row += np.bincount(digits, minlength=len(row))
            for i, totals in enumerate(counts.cumsum(axis=1)):
                digit = int(totals.searchsorted(ranks[i], "right"))
                prefixes[i] = prefixes[i] << _DIGIT | digit
                ranks[i] -= int(totals[digit] - counts[i, digit])
        keys = np.array(prefixes, np.uint64)
        return [*map(float, np.where(keys < sign, ~keys, keys ^ sign).view(np.float64))]
