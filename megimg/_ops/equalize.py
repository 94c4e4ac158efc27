"""equalize: by the histogram of the whole image, or of each of its tiles."""

from functools import partial

import numpy as np

from .._arrays import checks
from .._arrays.canvas import Canvas, Held, images_of
from .._arrays.images import Array
from .._arrays.layouts import LAYOUTS
from .._arrays.limits import MAX_TILES
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View, allocate, blank
from .._kernels.common.pixels import Border, Sample, fill_border_indices
from .._plans import tone
from .._plans.missing import valid_places
from .._plans.mixing import SHIFT
from .._plans.move import PadPlan, applied
from .._plans.plan import Effect, Plan, Stage
from .._plans.statistics import Statistics, level_counts
from .._plans.tone import TonePlan, white_of
from .._plans.window import packed
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .arguments import number
from .declaration import Argument, Kind
from .functions import cvt_color
from .tone import PER_CHANNEL, ToneOp

_HW = LAYOUTS["HW"]
_TILES = Kind(
    "IntPair",
    partial(checks.pair, check=partial(checks.integer, high=MAX_TILES)),
    "One number, or (down, across).",
    "COUNTS",
)


class Equalize(ToneOp):
    """Spread the values of uint8 or uint16 evenly from 0 to full scale.

    It is OpenCV's `equalizeHist`, or with `tiles` or `clip_limit` its CLAHE. Three channels are RGB
    and four RGBA. Their luma is equalized, and each colour channel moves by as much as that does.
    """

    examples = """
        >>> equalize(np.array([[100, 101, 102, 110]], np.uint8))
        array([[  0,  85, 170, 255]], dtype=uint8)
    """
    command = """Spread the tones of pictures evenly, or bring out local contrast (CLAHE).

        megimg equalize photo.jpg -o local.jpg --tiles 8 --clip-limit 2
    """

    tiles = Argument(_TILES.or_none(), "Equalize so many tiles, each by its own histogram.", None)
    clip_limit = Argument(
        number(0).or_none(),
        "The most that a level may count, as a multiple of an even share. It limits the contrast "
        "that is gained; 0 is no limit.",
        None,
    )
    per_channel = PER_CHANNEL

    def conversions(self, spec: ImageSpec) -> list[str]:
        return ["upright"] if spec.levels and (self.tiles or self.clip_limit) else []

    def plan(self, spec: ImageSpec) -> Plan:
        colours = self.colours(spec)
        if spec.sample not in (Sample.U8, Sample.U16):
            raise TypeError(
                f"equalize needs an image of uint8 or uint16, got {spec.dtype}: use convert_dtype"
            )
        tiles = self.tiles or ((1, 1) if self.clip_limit else None)
        colours = 3 if tone.is_rgb(spec) else colours
        by_luma = tone.is_rgb(spec) and not self.per_channel
        if tiles or by_luma:
            plan = _ByPlanes(spec, colours, tiles, self.clip_limit or 0)
            plan.mixes_channels = by_luma
            return plan

        def measure(image: Statistics) -> list[Stage]:
            rows = enumerate(image.counts()[:colours])
            return [(tone.TABLE, c, c + 1, _table(counts, white_of(spec))) for c, counts in rows]

        return TonePlan(spec, spec, 4, [], measure)


def _table(counts: Array, white: int) -> Array:
    """Whole float32, worked out as OpenCV does. The darkest value becomes 0."""
    totals = counts.cumsum()
    darkest = counts[(totals > 0).argmax()]
    if darkest == totals[-1]:
        return np.arange(len(counts), dtype=np.float32)
    scale = np.float32(white) / np.float32(totals[-1] - darkest)
    table: Array = np.rint(np.maximum(totals - darkest, 0).astype(np.float32) * scale)
    return table


class _ByPlanes(Plan):
    """A plane at a time: each channel, or the luma of colour. Its findings are, for each image and
    plane, the tables of (down, across, levels)."""

    effect, is_linear, surveys = Effect.MAPS, False, True

    def __init__(self, source: ImageSpec, colours: int, tiles: Size | None, limit: float) -> None:
        self.source = self.output = source
        self._colours, self._tiles, self._levels = colours, tiles, 256**source.dtype.itemsize
        (height, width), (down, across) = source.size, tiles or (1, 1)
        # As in OpenCV, if one side must grow to whole tiles then both do.
        grows = bool(height % down or width % across)
        self._tile = height // down + grows, width // across + grows
        self._area, self._grows = self._tile[0] * self._tile[1], grows
        self._limit = (
            max(int(min(limit * self._area / self._levels, self._area)), 1) if limit else 0
        )

    def _planes(self, image: View) -> list[Array]:
        """Those to equalize, with packed rows."""
        planes, lanes, native = image.planes()[0], image.lanes, self.source.dtype.newbyteorder("=")
        if not self.mixes_channels:
            found = [planes[c // lanes, :, :, c % lanes] for c in range(self._colours)]
        elif lanes > 1:
            found = [cvt_color(planes[0], "RGBA2GRAY" if lanes == 4 else "RGB2GRAY")]
        else:
            found = [cvt_color(planes[:3, :, :, 0], "RGB2GRAY", layout="CHW")[0]]
        return [packed(View(plane, _HW, None), native).array for plane in found]

    def survey(self, source: Canvas) -> list[list[Array]]:
        return [[*map(self._tables_of, self._counts(image))] for image in images_of(source)]

    def _counts(self, image: Canvas) -> Array:
        """Of the valid samples, as (planes, down, across, levels)."""
        (down, across), (height, width) = self._tiles or (1, 1), self._tile
        shape = 1 if self.mixes_channels else self._colours, down, across, self._levels
        counts: Array = allocate(shape, np.dtype(np.int64), zeroed=True)
        rows, columns = np.empty(down * height, np.intp), np.empty(across * width, np.intp)
        for shown, side in zip((rows, columns), self.source.size, strict=True):
            fill_border_indices(shown, 0, side, Border.REFLECT_101)
        for band, view in image.bands():
            planes, valid = self._planes(view), None
            if self.source.has_missing:
                valid = valid_places(view, self.source, self.mixes_channels)
            for y, own in enumerate(rows.reshape(down, height)):
                if not len(taken := own[(own >= band.top) & (own < band.bottom)] - band.top):
                    continue
                for x, kept in enumerate(columns.reshape(across, width)):
                    for index, plane in enumerate(planes):
                        values = _part(plane, taken, kept)
                        values = (
                            values if valid is None else values[_part(valid, taken, kept)][None]
                        )
                        if values.size:
                            counts[index, y, x] += level_counts(View(values, _HW, None))[0]
        return counts

    def _tables_of(self, counts: Array) -> Array:
        if self._tiles is None:
            return _table(counts[0, 0], white_of(self.source))[None, None].astype(
                f"u{self.source.dtype.itemsize}"
            )
        tables, everywhere = np.empty(counts.shape, np.uint16), counts.sum(axis=(0, 1))
        for place in np.ndindex(self._tiles):
            # Missing samples are taken to be spread as the valid ones are.
            totals = (counts[place] if counts[place].any() else everywhere).cumsum()
            totals = np.rint(totals * (self._area / max(totals[-1], 1))).astype(np.int64)
            kernels.tone.clahe_table(
                np.diff(totals, prepend=0), tables[place], self._area, self._limit
            )
        return tables

    def _own_tables(self, plane: Array) -> Array:
        """The same for a whole plane with nothing missing, by the kernels alone."""
        view = View(plane, _HW, None)
        if self._tiles is None:
            return self._tables_of(level_counts(view)[None])
        if self._grows:
            sides = zip(self._tiles, self._tile, plane.shape, strict=True)
            below, right = (count * side - length for count, side, length in sides)
            padding = PadPlan(view.spec, ((0, below), (0, right)), "reflect_101", None)
            view = View(applied(padding, view), _HW, None)
        tables: Array = allocate((*self._tiles, self._levels), np.dtype(np.uint16))
        kernels.tone.clahe_tables(view, tables, self._tile, self._limit, get_num_threads())
        return tables

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        found, origin = self.findings, (region.top, region.left) if region else (0, 0)
        if self.surveys and (region or self.source.has_missing):
            found = self.survey(Held(src, self.source))
            src = src.part(*region.slices) if region else src
        for index, (source, target) in enumerate(tone.by_image(src, dst, True)):
            planes, made, lanes = self._planes(source), target.planes()[0], source.lanes
            is_direct = lanes == 1 and made.dtype.isnative and not self.mixes_channels
            for c, plane in enumerate(planes):
                before = View(plane, _HW, None)
                after = View(made[c, :, :, 0], _HW, None) if is_direct else blank(before.spec)
                tables = found[index][c] if found else self._own_tables(plane)
                if self._tiles:
                    kernels.tone.clahe(before, after, tables, self._tile, origin, get_num_threads())
                else:
                    tone.look_up(before, after, tables[0])
                if self.mixes_channels:
                    kernels.tone.mix(
                        SHIFT, source, after, before, target, 1, 3, (1, 1), 4, get_num_threads()
                    )
                elif not is_direct:
                    made[c // lanes, :, :, c % lanes] = after.array
            for c in range(self._colours, 0 if self.mixes_channels else source.channels):
                made[c // lanes, :, :, c % lanes] = source.planes()[0, c // lanes, :, :, c % lanes]
        if self.mixes_channels and self.source.levels:
            dst.array.clip(0, white_of(self.source), out=dst.array)


def _part(plane: Array, rows: Array, columns: Array) -> Array:
    """Without a copy, unless it reaches into the mirrored margins."""
    plane = plane[rows[0] : rows[-1] + 1] if (np.diff(rows) == 1).all() else plane[rows]
    return (
        plane[:, columns[0] : columns[-1] + 1]
        if (np.diff(columns) == 1).all()
        else plane[:, columns]
    )
