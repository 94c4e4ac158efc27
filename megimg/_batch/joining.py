"""Making one file of several inputs: pages of a PDF or a TIFF, or frames of an animation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays.spec import Size
from .._files import convert, numbers
from .._files.encode import DEFAULT_DELAY, encode
from .._files.errors import ImageFileError, Notify, file_errors, name_of, printable
from .._files.formats import Format
from .._files.picture import Picture
from .._files.streams import Place
from .._options import spelled
from .._pipeline.pipeline import Pipeline
from .._runtime.pieces import in_order
from .binding import Binder
from .foreseeing import plan_file
from .job import FileOptions, Job, Made
from .transform import Transform, check_size
from .turns import wait_for_core, watch_this_job


def join_files(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """Its notices name their inputs."""
    format = job.format
    assert isinstance(format, Format)
    binder = Binder(format, options.encoding) if format.frames == "pages" else None

    def take(one: Job) -> tuple[list[Any], Size, list[str]]:
        notices: list[str] = []
        try:
            work = Transform(pipeline, one, options, notices.append)
            with file_errors("write", job.target):
                check_size(work.plans, format, options, bool(binder))
                pictures = work.pictures()
                kept = binder.kept(pictures, notices.append) if binder else [*pictures]
        except (ValueError, TypeError) as error:
            cause = printable(str(error))
            raise ImageFileError(f"cannot process {name_of(one.source)}: {cause}") from error
        return kept, work.plans[0].output.size, _named(one.source, notices)

    wait_for_core()
    watch_this_job()
    each, notices, pixels = [], [], 0
    with file_errors("write", job.target):
        for kept, size, own in in_order(take, _parts(job)):
            each.append((kept, size))
            notices += own
            pixels += 0 if binder else len(kept) * size[0] * size[1]
            if pixels > options.max_pixels:
                raise OSError(
                    f"its frames have more than {spelled('max_pixels', options.max_pixels)}"
                )
        if binder:
            return binder.made([page for kept, _ in each for page in kept], each[0][1], notices)
        _check_alike(job.joined, [[frame.pixels.shape[:2] for frame in kept] for kept, _ in each])
        frames = _animated([kept for kept, _ in each], options.delay, notices.append)
        data, has_location = encode(frames, format, options.encoding, notices.append)
    return Made((data,), *each[0][1], notices, has_location)


def plan_joined(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """What `join_files` would report."""
    plans = [plan_file(pipeline, one, options) for one in _parts(job)]
    is_animation = isinstance(job.format, Format) and job.format.frames == "animation"
    if is_animation and not any(step.sizes_by_pixels for step in pipeline._steps):
        with file_errors("write", job.target):
            _check_alike(job.joined, [[(made.height, made.width)] for made in plans])
    pairs = zip(job.joined, plans, strict=True)
    return replace(plans[0], notices=[n for at, made in pairs for n in _named(at, made.notices)])


def _parts(job: Job) -> list[Job]:
    return [
        replace(job, source=source, joined=(), key=b"%s/%d" % (job.key, number))
        for number, source in enumerate(job.joined)
    ]


def _named(source: Place, notices: Sequence[str]) -> list[str]:
    return [f"{name_of(source)}: {notice}" for notice in notices]


def _check_alike(sources: Sequence[Place], sizes: Sequence[Sequence[tuple[int, ...]]]) -> None:
    height, width = first = sizes[0][0]
    for source, own in zip(sources, sizes, strict=True):
        if other := next((size for size in own if size != first), None):
            raise OSError(
                f"an animation's frames have one size, but {name_of(sources[0])} gives "
                f"{width}x{height} and {name_of(source)} {other[1]}x{other[0]}: "
                "resize them with --pad or --cover"
            )


def _animated(each: Sequence[list[Picture]], delay: int | None, notify: Notify) -> list[Picture]:
    """In the channels, depth and colour space that they can share, with the first one's tags."""
    delays = [
        own
        for kept in each
        for own in (not delay and kept[0].metadata.delays) or [delay or DEFAULT_DELAY] * len(kept)
    ]
    frames = [convert.without_bands(convert.expanded(f), notify) for kept in each for f in kept]
    frames = [numbers.upright(frame, notify) for frame in frames]
    if len({frame.pixels.dtype for frame in frames}) > 1:
        notify("its inputs differ in depth, so all became 8-bit")
        frames = [convert.to_8_bits(frame) for frame in frames]
    if frames[0].pixels.dtype in (np.uint8, np.uint16):
        frames = [numbers.with_mask_as_alpha(frame) for frame in frames]
        if len({frame.metadata.icc_profile for frame in frames}) > 1:
            frames = [convert.to_srgb(frame, notify) for frame in frames]
    if not all(frame.is_grey for frame in frames):
        frames = [convert.to_colour(frame, notify) for frame in frames]
    if any(frame.has_alpha for frame in frames):
        frames = [convert.with_alpha(frame, notify) for frame in frames]
    if len({frame.pixels.shape for frame in frames}) > 1:
        raise OSError("its inputs differ in their channels")
    loop = each[0][0].metadata.loop if len(each) == 1 else 0
    metadata = replace(frames[0].metadata, delays=tuple(delays), loop=loop)
    return [replace(frame, metadata=metadata) for frame in frames]
