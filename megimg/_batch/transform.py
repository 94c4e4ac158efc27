"""Running a pipeline from one file to another."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from .._arrays.canvas import Canvas, Held
from .._arrays.images import Array
from .._arrays.limits import MAX_GROWTH, MAX_PIXELS, MAX_VALUES_PER_PIXEL
from .._arrays.spec import ImageSpec
from .._arrays.view import View, as_view, blank
from .._engine.pictures import metadata_after, spec_of, view_of
from .._engine.planning import plan_steps, settled, settled_pages
from .._engine.streaming import needs_all, streamed
from .._files import convert
from .._files.encode import encode
from .._files.encoding import Encoding
from .._files.errors import Notify, file_errors
from .._files.formats import NPY, PDF, TIFF, AnyFormat, Format
from .._files.metadata import Metadata
from .._files.npy import npy_parts
from .._files.picture import Picture
from .._ops.declaration import Step
from .._options import LayoutName, spelled
from .._pipeline.pipeline import Pipeline
from .._plans.chain import Chain
from .._plans.plan import Effect, Plan
from . import sources
from .array_files import array_of, array_spec, frames_of
from .job import FileOptions, Job, Made
from .sources import Source, Streamed, drawn_for, read_source, steps_of
from .turns import watch_this_job


class Transform:
    """A job whose source has been read, or opened, and whose steps have been planned."""

    def __init__(self, pipeline: Pipeline, job: Job, options: FileOptions, notify: Notify) -> None:
        source = read_source(steps_of(pipeline, job, options), job, options, notify)
        self._content, self._options, self._notify = source.content, options, notify
        self.format, self.encoding = source.format, encoding_for(job, options, source)
        self._canvases = canvases = _canvases(source.content, options.layout)
        if isinstance(source.content, Streamed):
            watch_this_job()
        steps = drawn_for(job, source.steps, lambda: canvases[0].spec)  # unless that has been done
        self.plans = [
            plan_steps(own, canvas.spec, notify, is_saved=True)
            for own, canvas in zip(self._settled(steps), canvases, strict=True)
        ]
        self.tags = _metadata(source, canvases, self.plans, notify)
        """Those of each result, unless the source is a bare array."""

    def _settled(self, steps: Sequence[Step]) -> Sequence[Sequence[Step]]:
        """Those of each frame."""
        content, canvases = self._content, self._canvases
        each: Sequence[Sequence[Step]] = [steps] * len(canvases)
        if any(step.needs_pixels for step in steps):
            _learn(canvases, each)
            seen = _as_seen(content, canvases)
            if len(seen) == 1 or (isinstance(content, list) and content[0].metadata.delays):
                each = [settled(steps, seen, is_saved=True)] * len(canvases)
            else:
                each = settled_pages(steps, seen)
        _learn(canvases, each)
        return each

    def _views(self) -> Iterator[View]:
        is_held = not isinstance(self._content, Streamed)
        return map(partial(_whole, is_held=is_held), self._canvases, self.plans)

    def array(self) -> Array:
        if self.tags is not None:
            pictures = [convert.finished(p, self.encoding, self._notify) for p in self.pictures()]
            return array_of(pictures, _array_layout(self.plans[0], self._options), self._notify)
        view = next(self._views())
        mask = view.mask
        return view.array if mask is None else np.ma.MaskedArray(view.array, mask.array != 0)

    def pictures(self) -> Iterator[Picture]:
        """Each is made as it is asked for."""
        content, first, options = self._content, self.plans[0].output, self._options
        if self.tags is None:
            made: Iterable[Picture] = frames_of(
                self.array(), first, _array_metadata(first, options)
            )
        else:
            palette = content[0].palette if isinstance(content, list) else None
            each = zip(self._views(), self.plans, self.tags, strict=True)
            made = (picture for one in each for picture in _pictures(*one, palette))
        for picture in made:
            yield (
                replace(picture, metadata=picture.metadata.stripped()) if options.strip else picture
            )

    def streams_out(self) -> bool:
        """Whether the result is written as it is made."""
        content, encoding, outputs = self._content, self.encoding, [p.output for p in self.plans]
        size = sum(math.prod(spec.shape) * spec.dtype.itemsize for spec in outputs)
        if self.format not in (TIFF, NPY) or not hasattr(os, "pwrite"):
            return False
        is_better_held = size <= sources.LARGE_PICTURE or encoding.seeks_tiff_quality
        if is_better_held and _pixels(outputs) <= self._options.max_pixels:
            return False
        if not isinstance(content, Streamed) and any(map(needs_all, self.plans)):
            return False
        if self.format == TIFF:
            is_picture = outputs[0].layout.name in ("HW", "HWC") and outputs[0].dtype.kind in "iuf"
            is_animated = isinstance(content, list) and content[0].metadata.delays
            return is_picture and not (is_animated or encoding.colors)
        is_alike = len({(spec.shape, spec.dtype) for spec in outputs}) == 1
        is_plain = outputs[0].layout.name == "HWC" and not (encoding.srgb or encoding.flatten)
        return self.tags is None or (is_alike and is_plain)

    def streamed(self, notices: list[str]) -> Made:
        from .streaming import Result, npy_writer, tiff_writer

        plans, options, notify, first = (
            self.plans,
            self._options,
            self._notify,
            self.plans[0].output,
        )
        tags = self.tags or [_array_metadata(first, options)]
        results = [
            Result(
                plan.output,
                _true_of(own.stripped() if options.strip else own, canvas, plan),
                partial(streamed, canvas, plan),
                partial(_clamp_counts, plan=plan, metadata=own),
            )
            for canvas, plan, own in zip(self._canvases, plans, tags, strict=True)
        ]
        if self.format == TIFF:
            write, has_location = tiff_writer(results, self.encoding, notify)
            return Made((), *first.size, notices, has_location, write)
        if self.tags is None:
            write = npy_writer(results, first, lambda view: view.array)
            return Made((), *first.size, notices, write=write)
        layout = _array_layout(plans[0], options)

        def arranged(view: View) -> Array:
            return array_of([Picture(view.array, Metadata())], layout, notify)

        pixel = array_of([results[0].model()], layout, notify)
        spec = array_spec(pixel.shape, pixel.dtype, layout or ("HW" if pixel.ndim == 2 else "HWC"))
        spec = spec.resized(*first.size).with_batch(len(results))
        return Made((), *first.size, notices, write=npy_writer(results, spec, arranged))


def transform_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """Read a job's source, apply the steps and encode the result."""
    notices: list[str] = []
    work = Transform(pipeline, job, options, notices.append)
    format, encoding, size = work.format, work.encoding, work.plans[0].output.size
    with file_errors("write", job.target):
        is_streamed = work.streams_out()
        check_size(work.plans, format, options, is_streamed or format == PDF)
        if is_streamed:
            watch_this_job()
            return work.streamed(notices)
        if not isinstance(format, Format):
            return Made(npy_parts(work.array()), *size, notices)
        if format == PDF:
            from .binding import Binder

            binder = Binder(format, encoding)
            return binder.made(binder.kept(work.pictures(), notices.append), size, notices)
        frames = list(work.pictures())
        del work  # The input is not held while the result is encoded.
        data, has_location = encode(frames, format, encoding, notices.append)
    return Made((data,), *size, notices, has_location)


def _canvases(
    content: list[Picture] | Array | Streamed, layout: LayoutName | None
) -> Sequence[Canvas]:
    if isinstance(content, Streamed):
        return content.canvases
    if isinstance(content, list):
        return [Held(view_of(frame), spec_of(frame)) for frame in content]
    spec = array_spec(content.shape, content.dtype, layout)
    return [Held(as_view(content, spec.layout.name), spec)]


def _learn(canvases: Sequence[Canvas], each: Sequence[Sequence[Step]]) -> None:
    for canvas, steps in zip(canvases, each, strict=True):
        if learn := getattr(canvas, "learn", None):
            learn(plan_steps(steps, canvas.spec, is_saved=True))


def _metadata(
    source: Source, canvases: Sequence[Canvas], plans: Sequence[Chain], notify: Notify
) -> list[Metadata] | None:
    frames: Sequence[Any] = source.content if isinstance(source.content, list) else canvases
    if not hasattr(frames[0], "metadata"):
        return None
    pairs = zip(frames, plans, strict=True)
    return [metadata_after(f.metadata, plan, source.unreduced or plan, notify) for f, plan in pairs]


def _true_of(metadata: Metadata, canvas: Canvas, plan: Chain) -> Metadata:
    """A bilevel page stays so only if a pass over its result finds no grey."""
    if metadata._storage != "bilevel" or (plan.effect <= Effect.SELECTS and not plan.paints):
        return metadata
    bands = (Picture(view.planes()[0, 0], metadata) for _, view in streamed(canvas, plan).bands())
    stays = all(band.is_black_and_white for band in bands)
    return metadata if stays else replace(metadata, _storage=None)


def _array_layout(plan: Plan, options: FileOptions) -> LayoutName | None:
    layout = plan.output.layout
    return options.layout or (
        None if layout is plan.source.layout else cast(LayoutName, layout.name)
    )


def _array_metadata(spec: ImageSpec, options: FileOptions) -> Metadata:
    return Metadata(multiband=options.multiband, nodata=spec.nodata)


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


def encoding_for(job: Job, options: FileOptions, source: Source | None = None) -> Encoding:
    encoding = options.encoding
    encoding = replace(encoding, keep_location=encoding.keep_location or job.in_place)
    if source is None:
        return encoding
    return replace(
        encoding,
        jpeg_tables=source.jpeg_tables,
        compression=encoding.compression or source.compression,
        tile=source.tile if encoding.tile is None else encoding.tile,
    )


def _pixels(specs: Iterable[ImageSpec]) -> int:
    return sum(math.prod(spec.size) for spec in specs)


def check_size(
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
