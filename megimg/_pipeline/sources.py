"""Reading a job's source as its steps and its output need it, and noting what that changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._arrays.images import Array
from .._files.codecs.base import Header
from .._files.encode import first_only
from .._files.errors import Notify
from .._files.formats import NPY, PNG, WEBP, AnyFormat, Format
from .._files.npy import holds_npy, read_npy
from .._files.picture import Picture, stackable
from .._files.raw import read_raw
from .._files.reading import open_image
from .._files.streams import open_input
from .job import FileOptions, Job
from .reducing import decode_reduced
from .step import Step


def read_source(
    steps: Sequence[Step], job: Job, options: FileOptions, notify: Notify
) -> tuple[list[Picture] | Array, Sequence[Step], AnyFormat]:
    """As much of a job's source as its output needs, the steps for that, and the format."""
    if job.raw is not None:
        return [read_raw(job.source, job.raw)], steps, job.format or PNG
    with open_input(job.source) as file:
        if holds_npy(file):
            return read_npy(file), steps, job.format or NPY
        decoder = open_image(file)
        format = job.format or decoder.format
        if isinstance(format, Format):
            holds_all, reason = format.frames is not None, f"{format.label} holds one picture"
        else:
            holds_all, reason = "N" in (options.layout or ""), "all need a --layout such as NHWC"
        if decoder.unkept and not options.strip:
            notify(f"its {decoder.unkept} was left out")
        if decoder.frames > 1 and not holds_all:
            notify(first_only(decoder.frames, reason))
        if options.multiband:
            decoder.take_as_bands()
        elif decoder.may_be_stack:
            notify("its last plane is marked as alpha; if its planes are a stack, give --multiband")
        if format == WEBP and decoder.is_lossless:
            format = replace(WEBP, quality=100)
        limit = options.max_pixels
        keeps_palette = decoder.palette is not None and format == PNG and not options.multiband
        if keeps_palette and all(step.only_moves for step in steps):
            picture = decoder.decode_with_palette(notify, max_pixels=limit)
            return [picture], [_for_indices(step) for step in steps], format
        if _suits_numbers(format):
            _note_changed_numbers(decoder.header(0), steps, notify)
        if not options.full_decode and (
            reduced := decode_reduced(decoder, steps, notify, max_pixels=limit)
        ):
            return [reduced[0]], reduced[1], format
        frames = decoder.decode(None if holds_all else 0, notify, max_pixels=limit)
    is_paged = len(frames) > 1 and frames[0].metadata.delays is None and stackable(frames)
    if is_paged and isinstance(format, Format) and format.frames == "animation":
        notify(f"its {len(frames)} pages became the frames of an animation")
    return frames, steps, format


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
    if header.is_indexed:
        notify("its palette indices became colours: only moves from PNG to PNG keep them")
    elif header.dtype.kind == "u" and bits < room <= 16:
        notify(f"its {bits}-bit samples were scaled to fill {room} bits")


def _for_indices(step: Step) -> Step:
    """A step that only moves pixels, without the options that it ignores but checks as colours'."""
    plain: dict[str, Any] = {"premultiply": False, "border_value": 0}
    return replace(step, **{name: value for name, value in plain.items() if hasattr(step, name)})
