"""Reading a job's source as its steps and its output need it, and noting what that changes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BufferedReader
from itertools import count
from threading import Lock
from typing import NamedTuple, cast

from .._arrays.canvas import Canvas
from .._arrays.images import Array
from .._arrays.limits import MAX_PIXELS_PER_BYTE, MAX_TILE
from .._arrays.spec import ImageSpec, Size
from .._engine.pictures import foreseen_spec
from .._engine.planning import plan_steps
from .._engine.reducing import decode_reduced, from_level
from .._engine.streaming import needs_all
from .._files import ranges
from .._files.decode import Decoder
from .._files.encode import first_only
from .._files.encoding import JpegTables
from .._files.errors import Notify, file_errors
from .._files.formats import JPEG, JXL, NPY, PNG, TIFF, WEBP, AnyFormat, Format
from .._files.labels import with_colormap
from .._files.npy import read_npy
from .._files.picture import Picture, stackable
from .._files.raw import read_raw
from .._files.streams import Place
from .._files.tags import exif
from .._ops.declaration import Step
from .._ops.registry import declared
from .._options import Compression, spelled
from .._pipeline.pipeline import Pipeline
from .._plans.plan import Effect, Plan
from .array_files import array_spec
from .indexed import steps_for_numbers
from .job import FileOptions, Job
from .opening import opened
from .turns import wait_for_core

LARGE_PICTURE = 1 << 24
"""The bytes from which an input or a result is streamed, if its format allows."""
LEAST_HELD = 1 << 16  # pixels

being_split: dict[tuple[Place, int | None, bytes], list[Picture]] = {}
_splitting = Lock()


class Streamed(NamedTuple):
    """Pixels that are yet to be read: a TIFF's pages, or one array."""

    canvases: Sequence[Canvas]


class Source(NamedTuple):
    """As much of a job's source as its output needs, and what to do with that."""

    content: list[Picture] | Array | Streamed
    steps: Sequence[Step]
    format: AnyFormat
    jpeg_tables: JpegTables | None = None
    unreduced: Plan | None = None
    """For a picture that was decoded at a reduced size, the plan of the whole one."""
    compression: Compression | None = None
    tile: Size | None = None
    """These two are the source's own, as far as a TIFF result should keep them."""


def steps_of(pipeline: Pipeline, job: Job, options: FileOptions) -> Sequence[Step]:
    first: list[Step] = [declared("crop").of(box=job.box)] if job.box else []
    if job.width and options.sizing:
        first.append(options.sizing.with_checked(shape=(None, job.width)))
    return *first, *pipeline._steps


def drawn_for(job: Job, steps: Sequence[Step], spec: Callable[[], ImageSpec]) -> Sequence[Step]:
    """All the frames of a file share a draw, and each image of an array has its own."""
    if not any(step.is_random for step in steps):
        return steps
    from .._engine.drawing import drawn  # which most commands do not need

    return drawn(steps, spec(), (b"%s/%d" % (job.key, image) for image in count()))


def read_source(steps: Sequence[Step], job: Job, options: FileOptions, notify: Notify) -> Source:
    if job.raw is not None:
        wait_for_core()
        return Source([read_raw(job.source, job.raw)], steps, job.format or PNG)
    with opened(job, options, notify) as (file, decoder):
        if decoder is None:
            return _array_source(file, steps, job, options)
    wait_for_core()
    format, limit = job.format or decoder.format, options.max_pixels
    given, steps = steps, drawn_for(job, steps, lambda: foreseen_spec(decoder.header(0)))
    is_drawn = steps is not given
    steps = steps_for_numbers(decoder, steps, format, limit, notify)
    holds_all, plan = plan_from_header(decoder, steps, format, options, notify)
    frames_wanted, storage = decoder.frames if holds_all else 1, _storage(decoder)
    with file_errors("read", job.source):
        steps = steps if options.full_decode else from_level(decoder, steps, frames_wanted)
        if streams(decoder, steps, frames_wanted, limit, job):
            from .streaming import PageCanvas

            pages = [PageCanvas(decoder, i, job.source, notify) for i in range(frames_wanted)]
            if len({(page.spec.shape, page.spec.dtype) for page in pages}) == 1:
                _note_animation(len(pages), format, notify)
            return Source(Streamed(pages), steps, format, None, None, *storage)
    if format in (WEBP, JXL) and decoder.is_lossless:
        assert isinstance(format, Format)
        format = replace(format, quality=100)
    if _keeps_palette(decoder, plan, format, options):
        # These were not used, but would be checked as if the indices were colours.
        steps = [
            step.with_checked(premultiply=False, linear_light=False, border_value=None)
            for step in steps
        ]
        [picture] = _shared(job, lambda: [decoder.decode_with_palette(notify, max_pixels=limit)])
        picture = with_colormap(picture) if format == TIFF else picture
        return Source([picture], steps, format, None, None, *storage)
    if not options.full_decode and (
        reduced := _reduced(decoder, steps, job, notify, limit, is_drawn)
    ):
        return Source([reduced[0]], reduced[1], format, unreduced=plan)
    frames = _shared(
        job, lambda: decoder.decode(None if holds_all else 0, notify, max_pixels=limit)
    )
    if frames[0].metadata.delays is None and stackable(frames):
        _note_animation(len(frames), format, notify)
    keeps_tables = format == JPEG and options.encoding.quality is None and _only_moves(plan)
    tables = _moved_tables(decoder, plan) if keeps_tables else None
    return Source(frames, steps, format, tables, None, *storage)


def _reduced(
    decoder: Decoder, steps: Sequence[Step], job: Job, notify: Notify, limit: int, is_drawn: bool
) -> tuple[Picture, Sequence[Step]] | None:
    """All the widths of a picture come from what the widest needs."""
    if job.width == job.widest:
        return decode_reduced(decoder, steps, notify, max_pixels=limit, is_drawn=is_drawn)
    if is_drawn or any(step.needs_pixels for step in steps):
        return None
    widest = steps[0].with_checked(shape=(None, job.widest))
    if not (found := decode_reduced(decoder, [widest], notify, max_pixels=limit)):
        return None
    size = plan_steps(steps[:1], foreseen_spec(decoder.header(0))).output.size
    return found[0], [found[1][0].with_checked(shape=size), *steps[1:]]


def _note_animation(pages: int, format: AnyFormat, notify: Notify) -> None:
    if pages > 1 and isinstance(format, Format) and format.frames == "animation":
        notify(f"its {pages} pages became the frames of an animation")


def _array_source(
    file: BufferedReader, steps: Sequence[Step], job: Job, options: FileOptions
) -> Source:
    if found := ranges.ranges_of(file, 0 if job.box else ranges.LARGE_FILE):
        from .._files.canvases import NpyCanvas, NpyFile

        array = NpyFile(found)
        spec = array_spec(array.shape, array.dtype, options.layout)
        steps = drawn_for(job, steps, lambda: spec)
        if math.prod(spec.shape) and not needs_all(plan_steps(steps, spec)):
            return Source(Streamed([NpyCanvas(array, spec, job.source)]), steps, job.format or NPY)
    return Source(read_npy(file), steps, job.format or NPY)


def streams(decoder: Decoder, steps: Sequence[Step], frames: int, limit: int, job: Job) -> bool:
    """Whether to read it a part at a time. If not, the limit is on all its pixels."""
    if decoder.format != TIFF:
        return False
    headers = [decoder.header(index) for index in range(frames)]
    pixels = sum(header.height * header.width for header in headers)
    size = pixels * headers[0].channels * headers[0].dtype.itemsize
    if not (
        job.box or size > LARGE_PICTURE or pixels > limit or decoder.file_bytes >= ranges.LARGE_FILE
    ):
        return False
    if pixels > max(limit, MAX_PIXELS_PER_BYTE * decoder.file_bytes):
        return False
    # A limit under a piece is one on the whole picture.
    if pixels > limit and limit < min(pixels, LEAST_HELD):
        return False
    if any((least := decoder.smallest_part(i)) is None or least > limit for i in range(frames)):
        return False
    return not needs_all(plan_steps(steps, foreseen_spec(headers[0]), is_saved=True))


def _storage(decoder: Decoder) -> tuple[Compression | None, Size | None]:
    name, tile = decoder.compression, decoder.tile
    is_kept = name in ("none", "zstd", "lzw") and decoder.header(0).metadata._storage != "bilevel"
    is_usual = tile and not (tile[0] % 16 or tile[1] % 16) and max(tile) <= MAX_TILE
    return cast(Compression, name) if is_kept else None, tile if is_usual else None


def _shared(job: Job, decode: Callable[[], list[Picture]]) -> list[Picture]:
    """The tiles of one picture are neighbouring jobs, and it is decoded once for them all."""
    if job.box is None:
        return decode()
    with _splitting:
        if (key := (job.source, job.page, job.key)) not in being_split:
            # The last tiles of the picture before may still be to come.
            for old in list(being_split)[:-1]:
                del being_split[old]
            being_split[key] = decode()
        return being_split[key]


def plan_from_header(
    decoder: Decoder, steps: Sequence[Step], format: AnyFormat, options: FileOptions, notify: Notify
) -> tuple[bool, Plan]:
    """Whether all frames are wanted, and the first one's plan. Notes what reading changes."""
    if isinstance(format, Format):
        holds_all, reason = format.frames is not None, f"{format.label} holds one picture"
        if options.layout is not None:
            notify(f"{spelled('layout', ...)} is for .npy files, so it was not used")
    else:
        holds_all, reason = "N" in (options.layout or ""), f"all need {spelled('layout', 'NHWC')}"
    if format != TIFF:
        for name in options.encoding.tiff_options:
            notify(f"{spelled(name, ...)} is for TIFF, so it was not used")
    if decoder.unkept and not options.strip:
        notify(f"its {decoder.unkept} was left out")
    if decoder.frames > 1 and not holds_all:
        notify(first_only(decoder.frames, reason))
    if options.multiband:
        decoder.take_as_bands()
    elif decoder.may_be_stack:
        advice = f"if its planes are a stack, give {spelled('multiband')}"
        notify(f"its last plane is marked as alpha; {advice}")

    header = decoder.foresee(notify)
    plan = plan_steps(steps, foreseen_spec(header), notify, is_saved=True)
    # For masks and measurements, it is not enough that they look the same.
    bits, room = header.bits, 8 * header.dtype.itemsize
    may_be_numbers = _suits_numbers(format) and (
        bits > 8 or plan.effect < Effect.BLENDS or decoder.holds_numbers
    )
    if may_be_numbers and not _keeps_palette(decoder, plan, format, options):
        if header.model == "palette":
            if not header.metadata._colormap:
                notify("its palette indices became colours")
        elif header.metadata._storage == "bilevel" and format in (TIFF, PNG):
            pass  # It stays so, unless the steps make greys.
        elif header.dtype.kind == "u" and bits < room <= 16 and not header.metadata.full_scale:
            notify(f"its {bits}-bit samples were scaled to fill {room} bits")
    return holds_all, plan


def _only_moves(plan: Plan) -> bool:
    return (
        plan.effect is Effect.MOVES and not plan.paints and plan.output.layout is plan.source.layout
    )


def _keeps_palette(decoder: Decoder, plan: Plan, format: AnyFormat, options: FileOptions) -> bool:
    if (
        decoder.palette is None
        or options.encoding.colors
        or options.multiband
        or not _only_moves(plan)
    ):
        return False
    return format == PNG or (format == TIFF and decoder.palette.shape[1] == 3)


def _moved_tables(decoder: Decoder, plan: Plan) -> JpegTables | None:
    """They are transposed if rows become columns, by the orientation or else by the plan."""
    tables, matrix = decoder.jpeg_tables, plan.matrix
    is_turned = exif.orientation_of(decoder.header(0).metadata.exif) > 4
    is_turned ^= matrix is not None and not matrix[0, 0]
    return tables.transposed() if tables and is_turned else tables


def _suits_numbers(format: AnyFormat) -> bool:
    """Whether people keep masks and measurements in it."""
    if not isinstance(format, Format):
        return True
    return (format.holds_any_samples or format.holds_16_bits) and format.tones != "bilevel"
