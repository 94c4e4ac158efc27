"""Reading a job's source as its steps and its output need it, and noting what that changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._arrays.images import Array
from .._files.codecs.base import Header
from .._files.decode import Decoder
from .._files.encode import first_only
from .._files.encoding import JpegTables
from .._files.errors import Notify
from .._files.formats import JPEG, NPY, PNG, WEBP, AnyFormat, Format
from .._files.npy import holds_npy, read_npy
from .._files.picture import Picture, stackable
from .._files.raw import read_raw
from .._files.reading import open_image
from .._files.streams import open_input
from .._files.tags import exif
from .._options import spelled
from .job import FileOptions, Job
from .reducing import decode_reduced
from .step import Form, Step


class Source(NamedTuple):
    """As much of a job's source as its output needs, and what to do with that."""

    content: list[Picture] | Array
    steps: Sequence[Step]
    format: AnyFormat
    jpeg_tables: JpegTables | None = None


def read_source(steps: Sequence[Step], job: Job, options: FileOptions, notify: Notify) -> Source:
    if job.raw is not None:
        return Source([read_raw(job.source, job.raw)], steps, job.format or PNG)
    with open_input(job.source) as file:
        if holds_npy(file):
            return Source(read_npy(file), steps, job.format or NPY)
        decoder = open_image(file)
        format, limit = job.format or decoder.format, options.max_pixels
        steps = _without_idle(steps, decoder)
        holds_all = note_header(decoder, steps, format, options, notify)
        if format == WEBP and decoder.is_lossless:
            format = replace(WEBP, quality=100)
        if _keeps_palette(decoder, steps, format, options):
            picture = decoder.decode_with_palette(notify, max_pixels=limit)
            return Source([picture], [_for_indices(step) for step in steps], format)
        if not options.full_decode and (
            reduced := decode_reduced(decoder, steps, notify, max_pixels=limit)
        ):
            return Source([reduced[0]], reduced[1], format)
        frames = decoder.decode(None if holds_all else 0, notify, max_pixels=limit)
    is_paged = len(frames) > 1 and frames[0].metadata.delays is None and stackable(frames)
    if is_paged and isinstance(format, Format) and format.frames == "animation":
        notify(f"its {len(frames)} pages became the frames of an animation")
    tables = None
    if format == JPEG and options.encoding.quality is None and all(s.only_moves for s in steps):
        turns = sum(getattr(step, "degrees", 0) % 180 == 90 for step in steps)
        turns += exif.orientation_of(decoder.header(0).metadata.exif) > 4
        tables = decoder.jpeg_tables
        tables = tables.transposed() if tables and turns % 2 else tables
    return Source(frames, steps, format, tables)


def note_header(
    decoder: Decoder, steps: Sequence[Step], format: AnyFormat, options: FileOptions, notify: Notify
) -> bool:
    """Tell of what will not be read as it is stored. Returns whether all frames are wanted."""
    if isinstance(format, Format):
        holds_all, reason = format.frames is not None, f"{format.label} holds one picture"
        if options.layout is not None:
            notify(f"{spelled('layout', ...)} is for .npy files, so it was not used")
    else:
        holds_all, reason = "N" in (options.layout or ""), f"all need {spelled('layout', 'NHWC')}"
    if decoder.unkept and not options.strip:
        notify(f"its {decoder.unkept} was left out")
    if decoder.frames > 1 and not holds_all:
        notify(first_only(decoder.frames, reason))
    if options.multiband:
        decoder.take_as_bands()
    elif decoder.may_be_stack:
        advice = f"if its planes are a stack, give {spelled('multiband')}"
        notify(f"its last plane is marked as alpha; {advice}")
    if _suits_numbers(format) and not _keeps_palette(decoder, steps, format, options):
        _note_changed_numbers(decoder.header(0), steps, notify)
    return holds_all


def _without_idle(steps: Sequence[Step], decoder: Decoder) -> Sequence[Step]:
    """Less the resizes at the start that leave a still picture its size."""
    form = Form.of(decoder.header(0).upright_shape, "HWC")
    while decoder.frames == 1 and steps and steps[0].method in ("fit", "resize", "cover"):
        if getattr(steps[0], "box", None) or steps[0].output_form(form) != form:
            break
        steps = steps[1:]
    return steps


def _keeps_palette(
    decoder: Decoder, steps: Sequence[Step], format: AnyFormat, options: FileOptions
) -> bool:
    has_palette = decoder.palette is not None and format == PNG and not options.multiband
    return has_palette and all(step.only_moves for step in steps)


def _suits_numbers(format: AnyFormat) -> bool:
    """Whether people keep masks and measurements in it."""
    if not isinstance(format, Format):
        return True
    return (format.holds_any_samples or format.holds_16_bits) and format.tones != "bilevel"


def _note_changed_numbers(header: Header, steps: Sequence[Step], notify: Notify) -> None:
    """For masks and measurements, it is not enough that they look the same."""
    bits, room = header.bits, 8 * header.dtype.itemsize
    if bits <= 8 and any(step.blends for step in steps):  # so it is no mask
        return
    if header.model == "palette":
        notify("its palette indices became colours: only moves from PNG to PNG keep them")
    elif header.dtype.kind == "u" and bits < room <= 16:
        notify(f"its {bits}-bit samples were scaled to fill {room} bits")


def _for_indices(step: Step) -> Step:
    """A step that only moves pixels, without the options that it ignores but checks as colours'."""
    plain: dict[str, Any] = {"premultiply": False, "border_value": 0}
    return replace(step, **{name: value for name, value in plain.items() if hasattr(step, name)})
