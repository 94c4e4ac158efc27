"""Running a pipeline from files to files. A file that fails stops no other."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from .._files import convert
from .._files.colours import Colour
from .._files.errors import ImageFileError, Notify, file_errors, name_of, printable
from .._files.picture import Picture
from .._files.reading import MAX_PIXELS, read_picture
from .._files.writing import write_picture
from .outputs import Job
from .pipeline import Pipeline
from .step import Context, run_steps


@dataclass(frozen=True)
class WriteOptions:
    """How every result of a batch is written."""

    quality: int | None
    background: Colour
    overwrite: bool


@dataclass(frozen=True)
class Written:
    """A job that was done, and what was lost on the way."""

    job: Job
    height: int
    width: int
    notices: tuple[str, ...]


@dataclass(frozen=True)
class Failed:
    """A job that left no output. Its reason is one printable line that names the file."""

    job: Job
    reason: str


def run_jobs(
    pipeline: Pipeline, jobs: Iterable[Job], options: WriteOptions
) -> Iterator[Written | Failed]:
    """Do each job, yielding its outcome as soon as it has one."""
    for job in jobs:
        yield run_job(pipeline, job, options)


def run_job(pipeline: Pipeline, job: Job, options: WriteOptions) -> Written | Failed:
    """Do one job. Whatever goes wrong with it is returned, not raised."""
    source, target = name_of(job.source), name_of(job.target)
    if job.rival is not None:
        return Failed(job, f"{source} and {name_of(job.rival)} would both be written to {target}")
    try:
        # A missing input is the more useful thing to hear of, so it is looked for first.
        with file_errors("read", job.source):
            job.source.stat()
        if not options.overwrite and os.path.lexists(job.target):
            return Failed(job, f"{target} already exists; give --overwrite to replace it")
        return _transform_file(pipeline, job, options)
    except ImageFileError as error:
        return Failed(job, str(error))
    except MemoryError:
        return Failed(job, f"cannot process {source}: not enough memory")
    except Exception as error:
        return Failed(job, f"cannot process {source}: {printable(str(error) or repr(error))}")


def _transform_file(pipeline: Pipeline, job: Job, options: WriteOptions) -> Written:
    notices: list[str] = []
    picture, source_format = read_picture(job.source, notices.append)
    format = job.format or source_format

    # Refused now, a mistyped size costs neither minutes nor the machine's memory.
    height, width = pipeline.output_shape(picture.pixels.shape, "HWC")[:2]
    with file_errors("write", job.target):
        format.check_size(height, width)
        if height * width > MAX_PIXELS:
            raise OSError(f"{width}x{height} is more than the limit of {MAX_PIXELS} pixels")

    picture = _transform(pipeline, picture, notices.append)
    with file_errors("make the folder", job.target.parent):
        job.target.parent.mkdir(parents=True, exist_ok=True)
    write_picture(
        job.target,
        picture,
        format,
        notices.append,
        quality=options.quality,
        background=options.background,
        overwrite=options.overwrite,
    )
    return Written(job, height, width, tuple(notices))


def _transform(pipeline: Pipeline, picture: Picture, notify: Notify) -> Picture:
    if any(step.paints_in_colour for step in pipeline._steps):
        picture = convert.to_colour(picture, notify)
    context = Context(picture.has_alpha, picture.metadata.icc_profile)
    return replace(picture, pixels=run_steps(pipeline._steps, picture.pixels, "HWC", context))
