"""Running a pipeline from files to files. A file that fails stops no other."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from .._arrays.view import Array
from .._files import convert
from .._files.colours import Colour
from .._files.errors import ImageFileError, Notify, file_errors, name_of, printable
from .._files.formats import NPY, PNG, Format
from .._files.npy import holds_npy, read_npy, write_npy
from .._files.picture import Picture
from .._files.raw import read_raw
from .._files.reading import MAX_PIXELS, read_picture
from .._files.writing import write_picture
from .._options import LayoutName
from .array_files import array_of, form_of, picture_of
from .outputs import AnyFormat, Job
from .pipeline import Pipeline
from .step import Context, Form, form_after, run_steps

# As many as the largest picture has.
MAX_VALUES = 4 * MAX_PIXELS


@dataclass(frozen=True)
class WriteOptions:
    """How every result of a batch is written."""

    quality: int | None
    background: Colour
    overwrite: bool
    layout: LayoutName | None = None
    """Of the .npy files, read or written."""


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
    source, source_format = _read(job, notices.append)
    format = job.format or source_format
    if isinstance(source, Picture):
        form = Form.of(source.pixels.shape, "HWC")
        for step in pipeline._steps:
            form = step.picture_form(form)
    else:
        given = form_of(source, options.layout)
        form = form_after(pipeline._steps, given)
    with file_errors("write", job.target):
        _check_size(form, format)

    if isinstance(source, Picture):
        result: Picture | Array = _transform(pipeline, source, notices.append)
    else:
        result = run_steps(pipeline._steps, source, given.layout_name, Context(is_npy=True))
        if isinstance(format, Format):
            with file_errors("write", job.target):
                result = picture_of(cast(Array, result), form, source, notices.append)
    _write(job.target, result, format, options, notices.append)
    return Written(job, *form.size, tuple(notices))


def _read(job: Job, notify: Notify) -> tuple[Picture | Array, AnyFormat]:
    if job.raw is not None:
        return read_raw(job.source, job.raw), PNG
    with file_errors("read", job.source), job.source.open("rb") as file:
        if holds_npy(file):
            return read_npy(file), NPY
        return read_picture(file, notify)


def _check_size(form: Form, format: AnyFormat) -> None:
    """Refused beforehand, a mistyped size costs neither minutes nor the machine's memory."""
    height, width = form.size
    if isinstance(format, Format):
        format.check_size(height, width)
    if height * width > MAX_PIXELS:
        raise OSError(f"{width}x{height} is more than the limit of {MAX_PIXELS} pixels")
    if math.prod(form.shape) > MAX_VALUES:
        raise OSError(f"shape {form.shape} is more than the limit of {MAX_VALUES} values")


def _write(
    target: Path, result: Picture | Array, format: AnyFormat, options: WriteOptions, notify: Notify
) -> None:
    if isinstance(result, Picture) and format is NPY:
        result = array_of(result, options.layout, notify)
    with file_errors("make the folder", target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(result, Picture):
        write_picture(
            target,
            result,
            cast(Format, format),
            notify,
            quality=options.quality,
            background=options.background,
            overwrite=options.overwrite,
        )
    else:
        write_npy(target, result, overwrite=options.overwrite)


def _transform(pipeline: Pipeline, picture: Picture, notify: Notify) -> Picture:
    if any(step.paints_in_colour for step in pipeline._steps):
        picture = convert.to_colour(picture, notify)
    for step in pipeline._steps:
        picture = step.apply_to_picture(picture, notify)
    return picture
