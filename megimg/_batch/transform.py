"""Running a pipeline from one file to another."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from .._arrays.images import Array
from .._arrays.limits import MAX_PIXELS, MAX_VALUES_PER_PIXEL
from .._arrays.spec import ImageSpec
from .._arrays.view import View, as_view, blank
from .._engine.pictures import foreseen_spec, metadata_after, spec_of, view_of
from .._engine.planning import execute, plan_steps, settled
from .._files.encode import encode, foresee
from .._files.encoding import Encoding
from .._files.errors import Notify, file_errors
from .._files.formats import NPY, PNG, AnyFormat, Format
from .._files.metadata import Metadata
from .._files.npy import holds_npy, npy_parts, read_header
from .._files.picture import Picture
from .._files.reading import open_image
from .._files.streams import open_input
from .._ops.declaration import Step
from .._options import LayoutName, spelled
from .._pipeline.pipeline import Pipeline
from .._plans.chain import Chain
from .._plans.plan import Effect, Plan
from .array_files import array_of, array_spec, frames_of
from .indexed import steps_for_numbers
from .job import FileOptions, Job, Made
from .sources import drawn_for, plan_from_header, read_source


def transform_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """Read a job's source, apply the steps and encode the result."""
    notices: list[str] = []
    notify = notices.append
    source, steps, format, tables, unreduced = read_source(pipeline._steps, job, options, notify)
    if isinstance(source, list):
        specs = [spec_of(frame) for frame in source]
    else:
        specs = [array_spec(source.shape, source.dtype, options.layout)]
    steps = drawn_for(job, steps, lambda: specs[0])  # unless that was done from the header
    if any(step.needs_pixels for step in steps):
        steps = settled(steps, _as_seen(source, specs), is_saved=True)
    plans = [plan_steps(steps, spec, notify, is_saved=True) for spec in specs]
    first = plans[0].output
    with file_errors("write", job.target):
        _check_size([plan.output for plan in plans], format, options)

    result: list[Picture] | Array
    if isinstance(source, list):
        result = [
            made
            for frame, plan in zip(source, plans, strict=True)
            for made in _transformed(frame, plan, unreduced or plan, notify)
        ]
    else:
        result = execute(plans[0], as_view(source, specs[0].layout.name))

    if not isinstance(format, Format):
        if isinstance(result, list):
            own = None if first.layout is specs[0].layout else cast(LayoutName, first.layout.name)
            result = array_of(result, options.layout or own, notify)
        return Made(npy_parts(result), *first.size, tuple(dict.fromkeys(notices)))
    with file_errors("write", job.target):
        if not isinstance(result, list):
            result = frames_of(
                result, first, Metadata(multiband=options.multiband, nodata=first.nodata)
            )
        if options.strip:
            result = [replace(frame, metadata=frame.metadata.stripped()) for frame in result]
        encoding = replace(_encoding(job, options), jpeg_tables=tables)
        data, has_location = encode(result, format, encoding, notify)
    return Made((data,), *first.size, tuple(dict.fromkeys(notices)), has_location)


def _as_seen(source: list[Picture] | Array, specs: list[ImageSpec]) -> list[tuple[View, ImageSpec]]:
    """With the colours of a palette in place of its indices."""
    if not isinstance(source, list):
        return [(as_view(source, specs[0].layout.name), specs[0])]
    shown = (
        frame if frame.palette is None else Picture(frame.palette[frame.pixels[..., 0]], Metadata())
        for frame in source
    )
    return [(view_of(frame), spec_of(frame)) for frame in shown]


def _transformed(frame: Picture, plan: Chain, unreduced: Plan, notify: Notify) -> list[Picture]:
    metadata = metadata_after(frame.metadata, plan, unreduced, notify)
    if not plan.plans:
        return [replace(frame, metadata=metadata)]
    plan.run(view_of(frame), made := blank(plan.output))
    pixels, mask = made.array, None if made.mask is None else made.mask.array.view(bool)
    if metadata.full_scale and plan.effect is Effect.BLENDS:
        _clamp_counts(pixels, metadata.full_scale, plan.output.nodata)
    if plan.output.layout is plan.source.layout:
        return [Picture(pixels, metadata, frame.palette, mask)]
    return frames_of(
        pixels if mask is None else np.ma.MaskedArray(pixels, mask), plan.output, metadata
    )


def _clamp_counts(pixels: Array, white: int, nodata: float | None) -> None:
    """A filter's overshoot is cut at the end of their range, as it would be at a dtype's."""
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
        _check_size([plan.output], format, options)
    return Made((), *plan.output.size, tuple(dict.fromkeys(notices)))


def _planned(
    pipeline: Pipeline, job: Job, options: FileOptions, notify: Notify
) -> tuple[Plan, AnyFormat]:
    steps: Sequence[Step] = pipeline._steps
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
    steps = drawn_for(job, steps, lambda: foreseen_spec(decoder.header(0)))
    steps = steps_for_numbers(decoder, steps, format, options.max_pixels, notify)
    _, plan = plan_from_header(decoder, steps, format, options, notify)
    if isinstance(format, Format):
        header = decoder.foresee(notify)
        metadata = header.metadata.stripped() if options.strip else header.metadata
        foresee(replace(header, metadata=metadata), format, _encoding(job, options), notify)
    return plan, format


def _encoding(job: Job, options: FileOptions) -> Encoding:
    return replace(options.encoding, keep_location=options.encoding.keep_location or job.in_place)


def _check_size(specs: Sequence[ImageSpec], format: AnyFormat, options: FileOptions) -> None:
    """Refused beforehand, a mistyped size costs neither minutes nor the machine's memory."""
    (height, width), limit = specs[0].size, max(options.max_pixels, MAX_PIXELS)
    if isinstance(format, Format):
        format.check_size(height, width)
    if sum(math.prod(spec.size) for spec in specs) > limit:
        size = f"{width}x{height}" + (f" in {len(specs)} frames" if len(specs) > 1 else "")
        option = spelled("max_pixels", ...)
        raise OSError(f"{size} is more than the limit of {limit} pixels; see {option}")
    limit *= MAX_VALUES_PER_PIXEL
    if sum(math.prod(spec.shape) for spec in specs) > limit:
        raise OSError(f"shape {specs[0].shape} is more than the limit of {limit} values")
