"""Running a pipeline from one file to another."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from .._arrays.canvas import Canvas, Held
from .._arrays.images import Array
from .._arrays.limits import MAX_GROWTH, MAX_PIXELS, MAX_VALUES_PER_PIXEL
from .._arrays.spec import ImageSpec
from .._arrays.view import View, as_view, blank
from .._engine.pictures import foreseen_spec, metadata_after, spec_of, view_of
from .._engine.planning import plan_steps, settled
from .._engine.streaming import needs_all, streamed
from .._files.encode import encode, foresee
from .._files.encoding import Encoding
from .._files.errors import Notify, file_errors
from .._files.formats import NPY, PNG, TIFF, AnyFormat, Format
from .._files.metadata import Metadata
from .._files.npy import holds_npy, npy_parts, read_header
from .._files.picture import Picture
from .._files.reading import open_image
from .._files.streams import open_input
from .._ops.declaration import Step
from .._ops.registry import declared
from .._options import LayoutName, spelled
from .._pipeline.pipeline import Pipeline
from .._plans.chain import Chain
from .._plans.plan import Effect, Plan
from . import sources
from .array_files import array_of, array_spec, frames_of
from .indexed import steps_for_numbers
from .job import FileOptions, Job, Made
from .sources import Source, Streamed, drawn_for, plan_from_header, read_source
from .turns import watch_this_job


def transform_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """Read a job's source, apply the steps and encode the result."""
    notices: list[str] = []
    notify = notices.append
    source = read_source(_steps_of(pipeline, job), job, options, notify)
    content, steps, format = source[:3]
    canvases = _canvases(content, options.layout)
    if isinstance(content, Streamed):
        watch_this_job()
    spec = canvases[0].spec
    steps = drawn_for(job, steps, lambda: spec)  # unless that was done from the header
    if any(step.needs_pixels for step in steps):
        _learn(canvases, steps)
        steps = settled(steps, _as_seen(content, canvases), is_saved=True)
    _learn(canvases, steps)
    plans = [plan_steps(steps, canvas.spec, notify, is_saved=True) for canvas in canvases]
    first, tags = plans[0].output, _metadata(source, canvases, plans, notify)
    encoding = _encoding(job, options, source)
    is_streamed = _streams_out(content, plans, format, tags, options)
    with file_errors("write", job.target):
        _check_size(plans, format, options, is_streamed)
        if is_streamed:
            watch_this_job()
            return _streamed(canvases, plans, tags, format, encoding, options, notices)

    is_held = not isinstance(content, Streamed)
    views = (_whole(canvas, plan, is_held) for canvas, plan in zip(canvases, plans, strict=True))
    result: list[Picture] | Array
    if tags is None:
        view = next(views)
        result = (
            view.array if view.mask is None else np.ma.MaskedArray(view.array, view.mask.array != 0)
        )
    else:
        palette = content[0].palette if isinstance(content, list) else None
        result = [
            p for made in zip(views, plans, tags, strict=True) for p in _pictures(*made, palette)
        ]
    del source, content, canvases, views  # The input is not held while the result is encoded.

    if not isinstance(format, Format):
        if isinstance(result, list):
            result = array_of(result, _array_layout(plans[0], options), notify)
        return Made(npy_parts(result), *first.size, notices)
    with file_errors("write", job.target):
        if not isinstance(result, list):
            result = frames_of(result, first, _array_metadata(first, options))
        if options.strip:
            result = [replace(frame, metadata=frame.metadata.stripped()) for frame in result]
        data, has_location = encode(result, format, encoding, notify)
    return Made((data,), *first.size, notices, has_location)


def _steps_of(pipeline: Pipeline, job: Job) -> Sequence[Step]:
    return (declared("crop").of(box=job.box), *pipeline._steps) if job.box else pipeline._steps


def _canvases(
    content: list[Picture] | Array | Streamed, layout: LayoutName | None
) -> Sequence[Canvas]:
    if isinstance(content, Streamed):
        return content.canvases
    if isinstance(content, list):
        return [Held(view_of(frame), spec_of(frame)) for frame in content]
    spec = array_spec(content.shape, content.dtype, layout)
    return [Held(as_view(content, spec.layout.name), spec)]


def _learn(canvases: Sequence[Canvas], steps: Sequence[Step]) -> None:
    for canvas in canvases:
        if learn := getattr(canvas, "learn", None):
            learn(plan_steps(steps, canvas.spec, is_saved=True))


def _metadata(
    source: Source, canvases: Sequence[Canvas], plans: Sequence[Chain], notify: Notify
) -> list[Metadata] | None:
    """That of each result, unless the source is a bare array."""
    frames: Sequence[Any] = source.content if isinstance(source.content, list) else canvases
    if not hasattr(frames[0], "metadata"):
        return None
    pairs = zip(frames, plans, strict=True)
    return [metadata_after(f.metadata, plan, source.unreduced or plan, notify) for f, plan in pairs]


def _array_layout(plan: Plan, options: FileOptions) -> LayoutName | None:
    layout = plan.output.layout
    return options.layout or (
        None if layout is plan.source.layout else cast(LayoutName, layout.name)
    )


def _array_metadata(spec: ImageSpec, options: FileOptions) -> Metadata:
    return Metadata(multiband=options.multiband, nodata=spec.nodata)


def _streams_out(
    content: object, plans: Sequence[Chain], format: AnyFormat, tags: object, options: FileOptions
) -> bool:
    """Whether the result is written as it is made."""
    outputs = [plan.output for plan in plans]
    size = sum(math.prod(spec.shape) * spec.dtype.itemsize for spec in outputs)
    if format not in (TIFF, NPY) or not hasattr(os, "pwrite"):
        return False
    if size <= sources.LARGE_PICTURE and _pixels(outputs) <= options.max_pixels:
        return False
    if not isinstance(content, Streamed) and any(map(needs_all, plans)):
        return False
    if format == TIFF:
        is_picture = outputs[0].layout.name in ("HW", "HWC") and outputs[0].dtype.kind in "iuf"
        return is_picture and not (isinstance(content, list) and content[0].metadata.delays)
    is_alike = len({(spec.shape, spec.dtype) for spec in outputs}) == 1
    return tags is None or (is_alike and outputs[0].layout.name == "HWC")


def _streamed(
    canvases: Sequence[Canvas],
    plans: Sequence[Chain],
    tags: list[Metadata] | None,
    format: AnyFormat,
    encoding: Encoding,
    options: FileOptions,
    notices: list[str],
) -> Made:
    from .streaming import Result, npy_writer, tiff_writer

    first, notify = plans[0].output, notices.append
    results = [
        Result(
            plan.output,
            own.stripped() if options.strip and format == TIFF else own,
            partial(streamed, canvas, plan),
            partial(_clamp_counts, plan=plan, metadata=own),
        )
        for canvas, plan, own in zip(
            canvases, plans, tags or [_array_metadata(first, options)], strict=True
        )
    ]
    if format == TIFF:
        write, has_location = tiff_writer(results, encoding, notify)
        return Made((), *first.size, notices, has_location, write)
    if tags is None:
        return Made(
            (), *first.size, notices, write=npy_writer(results, first, lambda view: view.array)
        )
    layout = _array_layout(plans[0], options)

    def arranged(view: View) -> Array:
        return array_of([Picture(view.array, Metadata())], layout, notify)

    pixel = array_of([results[0].model()], layout, notify)
    spec = array_spec(pixel.shape, pixel.dtype, layout or ("HW" if pixel.ndim == 2 else "HWC"))
    spec = spec.resized(*first.size).with_batch(len(results))
    return Made((), *first.size, notices, write=npy_writer(results, spec, arranged))


def _whole(canvas: Canvas, plan: Chain, is_held: bool) -> View:
    if not plan.plans:
        return canvas.read(canvas.spec.whole)
    made = blank(plan.output)
    if is_held:
        plan.run(canvas.read(canvas.spec.whole), made)
        return made
    from .streaming import gather

    gather(streamed(canvas, plan), made, math.prod(canvas.spec.shape) * canvas.spec.dtype.itemsize)
    return made


def _as_seen(content: object, canvases: Sequence[Canvas]) -> Sequence[Canvas]:
    """With the colours of a palette in place of its indices."""
    if not isinstance(content, list) or content[0].palette is None:
        return canvases
    shown = Picture(content[0].palette[content[0].pixels[..., 0]], Metadata())
    return [Held(view_of(shown), spec_of(shown))]


def _pictures(made: View, plan: Chain, metadata: Metadata, palette: Array | None) -> list[Picture]:
    pixels, mask = made.array, None if made.mask is None else made.mask.array.view(bool)
    _clamp_counts(pixels, plan, metadata)
    if plan.output.layout is plan.source.layout:
        return [Picture(pixels, metadata, palette, mask)]
    return frames_of(
        pixels if mask is None else np.ma.MaskedArray(pixels, mask), plan.output, metadata
    )


def _clamp_counts(pixels: Array, plan: Plan, metadata: Metadata) -> None:
    """A filter's overshoot is cut at the end of their range, as it would be at a dtype's."""
    if (white := metadata.full_scale) and plan.effect is Effect.BLENDS:
        nodata = plan.output.nodata
        is_over = pixels > white if nodata is None else (pixels > white) & (pixels != nodata)
        pixels[is_over] = white - (nodata == white)


def plan_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """What `transform_file` would report, as far as the source's headers tell. It has no parts."""
    notices: list[str] = []
    plan, format = _planned(pipeline, job, options, notices.append)
    notices += [
        f"this size is without {s.name}, which needs its pixels"
        for s in pipeline._steps
        if s.needs_pixels
    ]
    with file_errors("write", job.target):
        _check_size([plan], format, options, format in (TIFF, NPY))
    return Made((), *plan.output.size, notices)


def _planned(
    pipeline: Pipeline, job: Job, options: FileOptions, notify: Notify
) -> tuple[Plan, AnyFormat]:
    steps = _steps_of(pipeline, job)
    if job.raw is not None:
        spec = spec_of(Picture(np.broadcast_to(np.uint8(255), job.raw.shape), Metadata()))
        steps = drawn_for(job, steps, lambda: spec)
        return plan_steps(steps, spec, notify, is_saved=True), job.format or PNG
    with open_input(job.source) as file:
        if holds_npy(file):
            shape, _, dtype = read_header(file)
            spec = array_spec(shape, dtype, options.layout)
            steps = drawn_for(job, steps, lambda: spec)
            return plan_steps(steps, spec, notify, is_saved=True), job.format or NPY
        decoder = open_image(file)
    format = job.format or decoder.format
    # Or a file that is to be split would be refused once for each tile.
    if not (steps or sources.streams(decoder, steps, 1, options.max_pixels, job)):
        with file_errors("read", job.source):
            decoder.check_room(options.max_pixels)
    steps = drawn_for(job, steps, lambda: foreseen_spec(decoder.header(0)))
    steps = steps_for_numbers(decoder, steps, format, options.max_pixels, notify)
    _, plan = plan_from_header(decoder, steps, format, options, notify)
    if isinstance(format, Format):
        header = decoder.foresee(notify)
        metadata = header.metadata.stripped() if options.strip else header.metadata
        foresee(replace(header, metadata=metadata), format, _encoding(job, options), notify)
    return plan, format


def _encoding(job: Job, options: FileOptions, source: Source | None = None) -> Encoding:
    encoding = options.encoding
    encoding = replace(encoding, keep_location=encoding.keep_location or job.in_place)
    if source is None:
        return encoding
    own = None if encoding.pyramid and source.compression == "group4" else source.compression
    return replace(
        encoding,
        jpeg_tables=source.jpeg_tables,
        compression=encoding.compression or own,
        tile=source.tile if encoding.tile is None else encoding.tile,
    )


def _pixels(specs: Iterable[ImageSpec]) -> int:
    return sum(math.prod(spec.size) for spec in specs)


def _check_size(
    plans: Sequence[Plan], format: AnyFormat, options: FileOptions, is_streamed: bool
) -> None:
    """Refused beforehand, a mistyped size costs neither minutes nor the memory or the disk."""
    specs = [plan.output for plan in plans]
    (height, width), limit = specs[0].size, max(options.max_pixels, MAX_PIXELS)
    if is_streamed:
        limit = max(limit, MAX_GROWTH * sum(p.source.batch * _pixels([p.source]) for p in plans))
    if isinstance(format, Format):
        format.check_size(height, width)
    if _pixels(specs) > limit:
        size = f"{width}x{height}" + (f" in {len(specs)} frames" if len(specs) > 1 else "")
        option = spelled("max_pixels", ...)
        raise OSError(f"{size} is more than the limit of {limit} pixels; see {option}")
    limit *= max(MAX_VALUES_PER_PIXEL, is_streamed * plans[0].source.channels)
    if sum(math.prod(spec.shape) for spec in specs) > limit:
        raise OSError(f"shape {specs[0].shape} is more than the limit of {limit} values")
