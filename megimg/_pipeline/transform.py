"""Running a pipeline from one file to another."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import Shape
from .._arrays.limits import MAX_PIXELS, MAX_VALUES_PER_PIXEL
from .._files import convert
from .._files.encode import encode, foresee
from .._files.errors import Notify, file_errors
from .._files.formats import NPY, PNG, AnyFormat, Format
from .._files.metadata import Metadata, moved
from .._files.npy import holds_npy, npy_parts, read_header
from .._files.picture import Picture
from .._files.reading import open_image
from .._files.streams import open_input
from .._options import spelled
from .array_files import array_of, form_of, frames_of
from .job import FileOptions, Job, Made
from .pipeline import Pipeline
from .sources import note_header, read_source
from .step import Context, Form, Step, first_pass, form_after, run_steps

_IN_FRAME = "resize", "fit", "gaussian_blur", "cvt_color", "normalize", "repeat", "adaptive_pool"


def transform_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """Read a job's source, apply the steps and encode the result."""
    notices: list[str] = []
    source, steps, format, tables = read_source(pipeline._steps, job, options, notices.append)
    if isinstance(source, list):
        forms = [_picture_form(steps, frame.pixels.shape) for frame in source]
    else:
        given = form_of(source.shape, options.layout)
        forms = [form_after(steps, given)]
    with file_errors("write", job.target):
        _check_size(forms, format, options)

    result: list[Picture] | Array
    if isinstance(source, list):
        result = [_transform(steps, frame, notices.append) for frame in source]
        stays = all(s.method in _IN_FRAME and not getattr(s, "box", None) for s in pipeline._steps)
        for index, frame in enumerate(result):
            shares, size = np.eye(3) if stays else None, forms[index].size
            result[index] = replace(
                frame, metadata=moved(frame.metadata, shares, size, notices.append)
            )
    else:
        if any(step.paints_clear for step in steps):
            notices.append(convert.NO_ALPHA)
        context = Context(is_data=True)
        result = cast(Array, run_steps(steps, source, given.layout_name, context))

    if not isinstance(format, Format):
        if isinstance(result, list):
            result = array_of(result, options.layout, notices.append)
        return Made(npy_parts(result), *forms[0].size, tuple(dict.fromkeys(notices)))
    with file_errors("write", job.target):
        frames = (
            result if isinstance(result, list) else frames_of(result, forms[0], options.multiband)
        )
        if options.strip:
            frames = [replace(frame, metadata=frame.metadata.stripped()) for frame in frames]
        keep_location = options.encoding.keep_location or job.in_place
        encoding = replace(options.encoding, keep_location=keep_location, jpeg_tables=tables)
        data, has_location = encode(frames, format, encoding, notices.append)
    return Made((data,), *forms[0].size, tuple(dict.fromkeys(notices)), has_location)


def plan_file(pipeline: Pipeline, job: Job, options: FileOptions) -> Made:
    """What `transform_file` would report, as far as the source's headers tell. It has no parts."""
    notices: list[str] = []
    form, format = _planned(pipeline._steps, job, options, notices.append)
    with file_errors("write", job.target):
        _check_size([form], format, options)
    return Made((), *form.size, tuple(dict.fromkeys(notices)))


def _planned(
    steps: Sequence[Step], job: Job, options: FileOptions, notify: Notify
) -> tuple[Form, AnyFormat]:
    if job.raw is not None:
        return _picture_form(steps, job.raw.shape), job.format or PNG
    with open_input(job.source) as file:
        if holds_npy(file):
            shape = read_header(file)[0]
            return form_after(steps, form_of(shape, options.layout)), job.format or NPY
        decoder = open_image(file)
        format = job.format or decoder.format
        note_header(decoder, steps, format, options, notify)
        header = decoder.foresee(notify)
    if isinstance(format, Format):
        metadata = header.metadata.stripped() if options.strip else header.metadata
        keep_location = options.encoding.keep_location or job.in_place
        encoding = replace(options.encoding, keep_location=keep_location)
        foresee(replace(header, metadata=metadata), format, encoding, notify)
    return _picture_form(steps, header.upright_shape), format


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
        option = spelled("max_pixels", ...)
        raise OSError(f"{size} is more than the limit of {limit} pixels; see {option}")
    limit *= MAX_VALUES_PER_PIXEL
    if sum(math.prod(form.shape) for form in forms) > limit:
        raise OSError(f"shape {forms[0].shape} is more than the limit of {limit} values")


def _transform(steps: Sequence[Step], picture: Picture, notify: Notify) -> Picture:
    if 0 < (end := picture.channels.find("A") + 1) < len(picture.channels):
        return _transform_in_parts(steps, picture, end, notify)
    if any(step.paints_in_colour for step in steps):
        picture = convert.to_colour(picture, notify)
    while steps:
        step, steps = first_pass(steps, Form.of(picture.pixels.shape, "HWC"))
        if step.paints_clear:
            picture = convert.with_alpha(picture, notify)
        picture = step.apply_to_picture(picture, notify)
    return picture


def _transform_in_parts(
    steps: Sequence[Step], picture: Picture, end: int, notify: Notify
) -> Picture:
    """Alpha weighs the channels before it. Those from `end` on, such as spot inks, are data."""
    if any(step.method == "cvt_color" for step in steps):
        return _transform(steps, convert.without_bands(picture, notify), notify)
    names, (seen, data) = picture.channels, np.split(picture.pixels, [end], axis=2)
    first = _transform(
        steps, Picture(seen, replace(picture.metadata, _channels=names[:end])), notify
    )
    rest = _transform(steps, Picture(data, Metadata(_channels=names[end:])), notify)
    metadata = replace(first.metadata, _channels=first.channels + names[end:])
    return Picture(np.dstack([first.pixels, rest.pixels]), metadata)
