"""What a job would make, as far as its source's headers tell."""

from dataclasses import replace

import numpy as np

from .._engine.pictures import foreseen_spec, spec_of
from .._engine.planning import plan_steps
from .._files.encode import foresee
from .._files.errors import Notify, file_errors
from .._files.formats import NPY, PDF, PNG, TIFF, AnyFormat, Format
from .._files.metadata import Metadata
from .._files.npy import read_header
from .._files.picture import Picture
from .._pipeline.pipeline import Pipeline
from .._plans.plan import Plan
from .array_files import array_spec
from .indexed import steps_for_numbers
from .job import FileOptions, Job, Made
from .opening import opened
from .sources import drawn_for, plan_from_header, steps_of, streams
from .transform import Transform, check_size, encoding_for


def plan_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """What `transform_file` would report. It has no parts."""
    notices: list[str] = []
    plan, format, pages = _planned(pipeline, job, options, notices.append)
    notices += [
        f"this size is without {step.name}, which needs its pixels"
        for step in pipeline._steps
        if step.sizes_by_pixels
    ]
    with file_errors("write", job.target):
        check_size([plan], format, options, format in (TIFF, NPY, PDF))
    return Made((), *plan.output.size, notices, pages=pages)


def measure_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """The same, with the true size even if that takes the pixels."""
    if not any(step.sizes_by_pixels for step in pipeline._steps):
        return plan_file(pipeline, job, options)
    return Made((), *Transform(pipeline, job, options, lambda _: None).plans[0].output.size, [])


def _planned(
    pipeline: Pipeline, job: Job, options: FileOptions, notify: Notify
) -> tuple[Plan, AnyFormat, tuple[int, ...]]:
    steps = steps_of(pipeline, job, options)
    if job.raw is not None:
        spec = spec_of(Picture(np.broadcast_to(np.uint8(255), job.raw.shape), Metadata()))
        steps = drawn_for(job, steps, lambda: spec)
        return plan_steps(steps, spec, notify, is_saved=True), job.format or PNG, (0,)
    with opened(job, options, notify) as (file, decoder):
        if decoder is None:
            shape, _, dtype = read_header(file)
            spec = array_spec(shape, dtype, options.layout)
            steps = drawn_for(job, steps, lambda: spec)
            return plan_steps(steps, spec, notify, is_saved=True), job.format or NPY, (0,)
    format = job.format or decoder.format
    # Or a file that is to be split would be refused once for each tile.
    if not (steps or streams(decoder, steps, 1, options.max_pixels, job)):
        with file_errors("read", job.source):
            decoder.check_room(options.max_pixels)
    steps = drawn_for(job, steps, lambda: foreseen_spec(decoder.header(0)))
    steps = steps_for_numbers(decoder, steps, format, options.max_pixels, notify)
    _, plan = plan_from_header(decoder, steps, format, options, notify)
    if isinstance(format, Format):
        header = decoder.foresee(notify)
        metadata = header.metadata.stripped() if options.strip else header.metadata
        with file_errors("write", job.target):
            foresee(replace(header, metadata=metadata), format, encoding_for(job, options), notify)
    return plan, format, tuple(decoder.chosen)
