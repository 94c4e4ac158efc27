"""Running a pipeline from one file to another."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from .._arrays.images import Array
from .._arrays.layouts import Shape
from .._arrays.limits import MAX_PIXELS, MAX_VALUES_PER_PIXEL
from .._files import convert, depth
from .._files.encode import Encoding, encode
from .._files.errors import Notify, file_errors
from .._files.formats import NPY, PNG, AnyFormat, Format
from .._files.npy import holds_npy, read_header, write_npy
from .._files.picture import Picture
from .._files.reading import open_image
from .._files.streams import open_input, write_output
from .array_files import array_of, form_of, frames_of
from .job import FileOptions, Job, Written
from .pipeline import Pipeline
from .sources import read_source
from .step import Context, Form, Size, Step, first_pass, form_after, run_steps

# How far past black and white a filter can ring.
_OVERSHOOT = 0.5


def transform_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Written:
    """Read a job's source, apply the steps and write its target."""
    notices: list[str] = []
    source, steps, format = read_source(pipeline._steps, job, options, notices.append)
    if isinstance(source, list):
        forms = [_picture_form(steps, frame.pixels.shape) for frame in source]
        originals = [frame.colours for frame in source]
    else:
        given = form_of(source.shape, options.layout)
        forms, originals = [form_after(steps, given)], [source]
    with file_errors("write", job.target):
        _check_size(forms, format, options)

    result: list[Picture] | Array
    if isinstance(source, list):
        result = [_transform(steps, frame, notices.append) for frame in source]
    else:
        if any(step.paints_clear for step in steps):
            notices.append(convert.NO_ALPHA)
        context = Context(is_data=True)
        result = cast(Array, run_steps(steps, source, given.layout_name, context))

    has_location = False
    if isinstance(format, Format):
        with file_errors("write", job.target):
            if isinstance(result, list):
                frames = result
            else:
                frames = frames_of(result, forms[0], options.multiband)
            if options.strip:
                frames = [replace(frame, metadata=frame.metadata.stripped()) for frame in frames]
            encoding = _encoding_for(frames, originals, format, options.encoding, notices.append)
            data = encode(frames, format, encoding, notices.append)
        write_output(job.target, data, overwrite=options.overwrite)
        has_location = format.holds_tags and any(frame.metadata.has_location for frame in frames)
    else:
        if isinstance(result, list):
            result = array_of(result, options.layout, notices.append)
        write_npy(job.target, result, overwrite=options.overwrite)
    return Written(job, *forms[0].size, tuple(dict.fromkeys(notices)), has_location)


def result_size(pipeline: Pipeline, job: Job, options: FileOptions) -> Size:
    """The (height, width) that `transform_file` would report, from the source's headers alone."""
    form, format = _planned(pipeline._steps, job, options)
    with file_errors("write", job.target):
        _check_size([form], job.format or format, options)
    return form.size


def _planned(steps: Sequence[Step], job: Job, options: FileOptions) -> tuple[Form, AnyFormat]:
    if job.raw is not None:
        return _picture_form(steps, job.raw.shape), PNG
    with open_input(job.source) as file:
        if holds_npy(file):
            return form_after(steps, form_of(read_header(file)[0], options.layout)), NPY
        decoder = open_image(file)
        shape = decoder.header(0).upright_shape
    return _picture_form(steps, shape), decoder.format


def _picture_form(steps: Sequence[Step], shape: Shape) -> Form:
    form = Form.of(shape, "HWC")
    for step in steps:
        form = step.picture_form(form)
    return form


def _check_size(forms: Sequence[Form], format: AnyFormat, options: FileOptions) -> None:
    """Refused beforehand, a mistyped size costs neither minutes nor the machine's memory."""
    (height, width), limit = forms[0].size, max(options.max_pixels, MAX_PIXELS)
    if isinstance(format, Format):
        format.check_size(height, width)
    if sum(math.prod(form.size) for form in forms) > limit:
        size = f"{width}x{height}" + (f" in {len(forms)} frames" if len(forms) > 1 else "")
        raise OSError(f"{size} is more than the limit of {limit} pixels; see --max-pixels")
    limit *= MAX_VALUES_PER_PIXEL
    if sum(math.prod(form.shape) for form in forms) > limit:
        raise OSError(f"shape {forms[0].shape} is more than the limit of {limit} values")


def _encoding_for(
    frames: Sequence[Picture],
    originals: Sequence[Array],
    format: Format,
    encoding: Encoding,
    notify: Notify,
) -> Encoding:
    """Keep 0 and 1 as black and white for floats that only a filter's overshoot took past them."""
    dtype = frames[0].pixels.dtype
    if dtype.kind != "f" or format.holds(dtype) or encoding.value_range is not None:
        return encoding
    least, greatest = depth.extremes(originals)
    low, high = depth.extremes([frame.colours for frame in frames])
    if least >= 0 and greatest <= 1 and 0 < max(-low, high - 1) <= _OVERSHOOT:
        notify(f"values from {low:g} to {high:g} were clipped to 0 to 1")
        return replace(encoding, value_range=depth.UNIT)
    return encoding


def _transform(steps: Sequence[Step], picture: Picture, notify: Notify) -> Picture:
    if any(step.paints_in_colour for step in steps):
        picture = convert.to_colour(picture, notify)
    while steps:
        step, steps = first_pass(steps, Form.of(picture.pixels.shape, "HWC"))
        if step.paints_clear:
            picture = convert.with_alpha(picture, notify)
        picture = step.apply_to_picture(picture, notify)
    return picture
