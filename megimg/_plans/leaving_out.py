"""A filter that leaves missing samples out. `_kernels/common/missing.pyx` has the arithmetic.

That takes two runs of the filter on floats, so it is done only where it matters. A survey of the
input shows which parts of the output read no missing sample, and which read nothing else. The rest
is made in tiles that stay in the cache. A sample to which nothing missing contributes has the bits
of a plain run, however the output was divided.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._arrays.images import Array
from .._arrays.missing import beside, missing_in, under_mask
from .._arrays.spec import ImageSpec, Region, Units
from .._arrays.view import View, blank, copied
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .missing import with_missing_of
from .overflow import mend, overflowed, run_in_range
from .plan import Effect, Plan, Wrapper

# Of a tile's input, for each thread. Smaller ones follow a coast better, but each has its own cost.
_TILE_SAMPLES = 1 << 19
_LEAST_SIDE = 16  # of a tile's output
_MISSING, _VALID = 1, 2  # as the survey finds them
_MIXED = _MISSING | _VALID


class _Tile(NamedTuple):
    region: Region
    reads: Region
    found: int


class LeavingOut(Wrapper):
    def __init__(
        self, source: ImageSpec, plain: Plan, values: Plan, weights: Plan, border: Array
    ) -> None:
        """`values` and `weights` are the filter on floats: for the image with a neutral value in
        place of what is missing, and for the image that is 1 there. `border` says for each channel
        whether a constant border is missing."""
        super().__init__(plain)
        self.source, self.output = source, with_missing_of(source, plain.output)
        self._values, self._weights = values, weights
        self._border = _MISSING * bool(border.any()) | _VALID * (not border.all())
        self._nodata = math.nan if source.nodata is None else source.nodata
        mark = self.output.nodata  # which may be another, if the dtype is
        self._mark = math.nan if mark is None else mark
        self._fill = under_mask(mark, self.output.dtype)
        self._beside = 0 if mark is None else beside(mark, self.output.dtype)
        self._rescales = plain.effect is Effect.BLENDS and plain.units is Units.KEPT
        # The floats of `values` are then the plain run's own, which saves that.
        self._is_own_type = values.source.dtype == plain.source.dtype == plain.output.dtype
        self._matrix = _affine_rows(plain.matrix)

    def needs(self, region: Region) -> Region:
        needed = self._values.needs(region)
        return needed if self._is_own_type else needed.union(self._plan.needs(region))

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        made = region or self.output.whole
        held = self.needs(region) if region else self.source.whole
        tiles = list(self._tiles(made, held, _Survey(src, held, self._nodata)))
        dense = sum(math.prod(tile.region.size) for tile in tiles if tile.found != _VALID)
        if dst.mask is not None:
            dst.mask.array[...] = 0
        # Each run has its own cost, so one for the whole is quicker unless little of it stays.
        runs_whole = dense < math.prod(made.size) * (0.3 if self._is_own_type else 0.9)
        may_overflow = runs_whole and self._run_plain(src, held, dst, region)
        for tile in tiles:
            part = dst.part(*tile.region.shifted(-made.top, -made.left).slices)
            is_plain = tile.found == _VALID or (tile.found == _MIXED and not self._is_own_type)
            if is_plain and not runs_whole:
                may_overflow = self._run_plain(src, held, part, tile.region)
            if is_plain and may_overflow:
                mend(self._plan, _part(src, held, self._plan.needs(tile.region)), part, tile.region)
            if tile.found == _MIXED:
                self._leave_out(_part(src, held, tile.reads), tile, part)
            elif tile.found == _MISSING:
                part.array[...] = self._fill
                if part.mask is not None:
                    part.mask.array[...] = 1

    def _tiles(self, region: Region, reads: Region, survey: "_Survey") -> Iterator[_Tile]:
        found, is_dense = survey.of(reads)
        if self._matrix is None:  # A position may lie anywhere, or nowhere.
            found, is_dense = _MIXED, True
        elif self.paints and self._meets_border(region, reads):
            found |= self._border
        (height, width), area = region.size, math.prod(reads.size)
        samples = max(area, height * width) * self.source.batch * self.source.channels
        most = _TILE_SAMPLES * get_num_threads() * (2 if is_dense else 1)
        if found == _MIXED and samples > most and max(height, width) > _LEAST_SIDE:
            # Long rows suit the kernels, but a turned band reads far more than its own area.
            is_upright = self._matrix is not None and not self._matrix[0][1]
            halves = _halves(region, 64 if is_dense and is_upright else 4 if is_upright else 1)
            needs = [self.needs(half) for half in halves]
            if sum(math.prod(part.size) for part in needs) < 1.5 * area:
                for half, part in zip(halves, needs, strict=True):
                    yield from self._tiles(half, part, survey)
                return
        yield _Tile(region, self.needs(region) if reads is survey.held else reads, found)

    def _meets_border(self, region: Region, reads: Region) -> bool:
        height, width = self.source.size
        if not (reads.left and reads.top and reads.right < width and reads.bottom < height):
            return True
        assert self._matrix is not None
        corners = [(x, y) for x in (region.left, region.right - 1) for y in region.rows]
        return not all(
            0 <= a * x + b * y + c <= side - 1
            for (a, b, c), side in zip(self._matrix, (width, height), strict=True)
            for x, y in corners
        )

    def _run_plain(self, src: View, held: Region, dst: View, region: Region | None) -> bool:
        """Returns whether a float may have overflowed, as a no-data value often makes it."""
        self._plan.run(_part(src, held, self._plan.needs(region)) if region else src, dst, region)
        may_overflow = overflowed()
        if not math.isnan(self._mark):
            kernels.missing.step_away(dst, self._mark, self._beside, get_num_threads())
        return may_overflow

    def _leave_out(self, src: View, tile: _Tile, dst: View) -> None:
        missing, threads, (region, reads, _) = kernels.missing, get_num_threads(), tile
        if not self._is_own_type:
            src, reads = _part(src, reads, needed := self._values.needs(region)), needed
        before = self._values.source.resized(*reads.size)
        after = self._values.output.resized(*region.size)
        values, lacks, sums, weights = blank(before), blank(before), blank(after), blank(after)
        missing.split(src, src.mask, self._nodata, self._plan.neutral, values, lacks, threads)
        run_in_range(self._values, values, sums, region)
        self._weights.run(lacks, weights, region)
        how = self._fill, self._beside, self._rescales, not self._is_own_type
        missing.merge(sums, weights, dst, dst.mask, self._mark, *how, threads)


class AsFloat64(Wrapper):
    """For bool and 64-bit integers, which the kernels cannot compare."""

    def __init__(self, source: ImageSpec, plain: Plan, on_floats: Plan) -> None:
        super().__init__(on_floats)
        self.source, self.output = source, with_missing_of(source, plain.output)

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        given = View(copied(src.array, np.float64), src.layout, None)
        given.mask, nodata = src.mask, self.output.nodata
        with np.errstate(invalid="ignore"):
            is_lost = given.array.astype(src.array.dtype) != src.array
        mask = None if src.mask is None else src.mask.array
        if (is_lost & ~missing_in(src.array, self.source.nodata, mask)).any():
            raise ValueError(
                f"an image of {src.array.dtype} with missing samples must hold values that "
                "float64 can hold exactly"
            )
        made = blank(self._plan.output.resized(dst.height, dst.width))
        made.mask = dst.mask
        self._plan.run(given, made, region)
        fill = under_mask(nodata, dst.array.dtype)
        is_missing = np.isnan(made.array) | (made.array == fill)
        dst.array[...] = np.where(is_missing, 0, made.array).round()
        if nodata is not None:
            dst.array[dst.array == nodata] = beside(nodata, dst.array.dtype)
        dst.array[is_missing] = fill


class _Survey:
    """What each cell of a coarse grid over the input holds."""

    def __init__(self, src: View, held: Region, nodata: float) -> None:
        missing = kernels.missing
        self.held, self._lanes = held, src.lanes
        self._cell = rows, samples = missing.CELL_ROWS, missing.CELL_SAMPLES
        shape = -(-src.height // rows), -(-src.width * src.lanes // samples)
        self._cells: Array = np.zeros(shape, np.uint8)
        if src.mask is not None and src.array.dtype.kind in "iu" and math.isnan(nodata):
            src, nodata = src.mask, 1  # Its values need not be read.
        missing.survey(src, src.mask, nodata, self._cells, get_num_threads())

    def of(self, region: Region) -> tuple[int, bool]:
        """What is found there, and whether nearly every cell holds both kinds."""
        left, top, right, bottom = region.shifted(-self.held.top, -self.held.left)
        (rows, samples), lanes = self._cell, self._lanes
        down = slice(top // rows, -(-bottom // rows))
        across = slice(left * lanes // samples, -(-right * lanes // samples))
        cells = self._cells[down, across]
        is_dense = np.count_nonzero(cells == _MIXED) > 0.7 * cells.size
        return int(np.bitwise_or.reduce(cells, axis=None)), bool(is_dense)


def _affine_rows(matrix: Array | None) -> list[list[float]] | None:
    if matrix is None or not np.isfinite(matrix).all() or matrix[2].tolist() != [0, 0, 1]:
        return None
    return list(matrix[:2].tolist())


def _part(view: View, held: Region, region: Region) -> View:
    return view.part(*region.shifted(-held.top, -held.left).slices)


def _halves(region: Region, aspect: int) -> tuple[Region, Region]:
    """It is cut into a left and a right half only if it is `aspect` times as wide as high."""
    height, width = region.size
    if width > aspect * height or height <= _LEAST_SIDE:
        middle = region.left + width // 2
        return region._replace(right=middle), region._replace(left=middle)
    middle = region.top + height // 2
    return region._replace(bottom=middle), region._replace(top=middle)
