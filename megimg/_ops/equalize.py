"""equalize: by the histogram of the whole image, or of each of its tiles."""

from functools import partial

import numpy as np

from .._arrays import checks
from .._arrays.images import Array
from .._arrays.layouts import LAYOUTS
from .._arrays.limits import MAX_TILES
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View, allocate, blank, copied
from .._kernels.common.pixels import Sample
from .._plans import tone
from .._plans.missing import missing_planes
from .._plans.mixing import SHIFT
from .._plans.move import PadPlan, applied
from .._plans.plan import Effect, Plan, Stage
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

        def measure(image: View) -> list[Stage]:
            rows = enumerate(tone.level_counts(image)[:colours])
            return [(tone.TABLE, c, c + 1, _table(counts, white_of(spec))) for c, counts in rows]

        return TonePlan(spec, spec, 4, [], measure)


def _table(counts: Array, white: int) -> Array:
    """Whole float32, worked out as OpenCV does. The darkest value becomes 0."""
    totals = counts.cumsum()
    darkest = counts[totals.searchsorted(1)]
    if darkest == totals[-1]:
        return np.arange(len(counts), dtype=np.float32)
    scale = np.float32(white) / np.float32(totals[-1] - darkest)
    table: Array = np.rint(np.maximum(totals - darkest, 0).astype(np.float32) * scale)
    return table


class _ByPlanes(Plan):
    """A plane at a time: each channel, or the luma of colour."""

    effect, is_linear = Effect.MAPS, False

    def __init__(self, source: ImageSpec, colours: int, tiles: Size | None, limit: float) -> None:
        self.source = self.output = source
        self._colours, self._tiles, self._limit = colours, tiles, limit

    def needs(self, region: Region) -> Region:
        return self.source.whole

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        if region:
            self.run_and_crop(src, dst, region)
            return
        for source, target in tone.by_image(src, dst, True):
            missing = None
            if self.source.has_missing:
                missing = missing_planes(source, self.source, self.mixes_channels)[0]
            if self.mixes_channels:
                self._by_luma(source, target, None if missing is None else missing[0, :, :, 0])
                continue
            given, made = source.planes()[0], target.planes()[0]
            for channel in range(source.channels):
                at = np.s_[channel // source.lanes, :, :, channel % source.lanes]
                if channel >= self._colours:
                    made[at] = given[at]
                elif source.lanes == 1 and made.dtype.isnative:
                    self._equalized(given[at], None if missing is None else missing[at], made[at])
                else:
                    made[at] = self._equalized(given[at], None if missing is None else missing[at])

    def _by_luma(self, src: View, dst: View, missing: Array | None) -> None:
        planes, code = src.planes()[0], "RGBA2GRAY" if src.channels == 4 else "RGB2GRAY"
        luma = (
            cvt_color(planes[0], code)
            if src.lanes > 1
            else cvt_color(planes[..., 0], code, layout="CHW")[0]
        )
        before, after = (View(plane, _HW, None) for plane in (luma, self._equalized(luma, missing)))
        kernels.tone.mix(SHIFT, src, after, before, dst, 1, 3, (1, 1), 4, get_num_threads())
        if self.source.levels:
            dst.array.clip(0, white_of(self.source), out=dst.array)

    def _equalized(self, plane: Array, missing: Array | None, out: Array | None = None) -> Array:
        src = packed(View(plane, _HW, None), plane.dtype.newbyteorder("="))
        dst = blank(src.spec) if out is None else View(out, _HW, None)
        if self._tiles is None:
            valid = (
                src if missing is None or missing.all() else View(plane[~missing][None], _HW, None)
            )
            table = _table(tone.level_counts(valid)[0], white_of(self.source))
            tone.look_up(src, dst, table.astype(src.array.dtype)[None])
            return dst.array
        (down, across), levels = self._tiles, 256**plane.itemsize
        padded = View(self._in_whole_tiles(src.array), _HW, None)
        if missing is not None:
            padded = View(
                _filled(padded.array, self._in_whole_tiles(missing), down, across), _HW, None
            )
        area = padded.array.size // (down * across)
        limit = max(int(min(self._limit * area / levels, area)), 1) if self._limit else 0
        tables = allocate((down, across, levels), np.dtype(np.uint16))
        kernels.tone.clahe(src, padded, dst, tables, limit, get_num_threads())
        return dst.array

    def _in_whole_tiles(self, plane: Array) -> Array:
        """As in OpenCV, if one side must grow then both do."""
        assert self._tiles
        rests = [side % count for side, count in zip(plane.shape, self._tiles, strict=True)]
        if not any(rests):
            return plane
        view = View(plane, _HW, None)
        margins = (0, self._tiles[0] - rests[0]), (0, self._tiles[1] - rests[1])
        return applied(PadPlan(view.spec, margins, "reflect_101", None), view)


def _filled(plane: Array, missing: Array, down: int, across: int) -> Array:
    """With a tile's missing samples replaced by values that are spread as its valid ones are."""
    plane, (height, width) = copied(plane), (len(plane) // down, plane.shape[1] // across)
    if missing.all():
        return plane
    everywhere = np.sort(plane[~missing], kind="stable")
    for y, x in np.ndindex(down, across):
        at = np.s_[y * height : (y + 1) * height, x * width : (x + 1) * width]
        if count := np.count_nonzero(holes := missing[at]):
            valid = everywhere if holes.all() else np.sort(plane[at][~holes], kind="stable")
            plane[at][holes] = valid[(2 * np.arange(count) + 1) * len(valid) // (2 * count)]
    return plane
