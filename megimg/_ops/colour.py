"""cvt_color. `colour_codes` has its names, and `colour_plans` its numbers."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays.dtypes import sample_of
from .._arrays.images import Array, Image, Result, holds_indices
from .._arrays.layouts import LAYOUTS, Layout, Shape
from .._arrays.quantized import NIBBLE_KINDS, Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, allocate, as_view, finish, output
from .._kernels.common.pixels import Sample
from .._options import LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .colour_codes import FRAMES, Code, code_named
from .colour_plans import Plan, matrix_plan, plan_for

_FLOATS = (Sample.F16, Sample.BF16, Sample.F32, Sample.F64)
_WIDEST_SAMPLE = 8  # bytes that the kernel can move as one


@image_operator
def cvt_color(
    image: Image,
    code: str,
    *,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Convert between colour spaces, channel orders and 4:2:0 video frames.

    Parameters
    ----------
    image : array_like
        uint8, or floats from 0 to 1. Grey, YUV and XYZ also take uint16, and codes that only
        move channels take any dtype. A 4:2:0 frame is uint8, one channel of 3H/2 rows.
    code : str
        Such as "RGB2GRAY", "BGRA2RGB", "RGB2HSV", "Lab2BGR" or "BT709_YUV2RGB_NV12", in any
        letter case. docs/colour.md lists them, and the few that mean something else in OpenCV.
    layout, out
        As for every operator; see docs/conventions.md.

    Returns
    -------
    ndarray
        In the image's dtype and layout. HWC gives HW for one channel; for more, HW gives HWC and
        NHW gives NHWC.

    Examples
    --------
    >>> orange = np.array([[[255, 128, 0]]], np.uint8)
    >>> cvt_color(orange, "RGB2GRAY")
    array([[151]], dtype=uint8)
    >>> cvt_color(orange, "RGB2HSV")
    array([[[ 15, 255, 255]]], dtype=uint8)
    """
    src = as_view(image, layout)
    array = src.array
    name = code if type(code) is str else code_named(code).name
    conversion, shape, result_layout, plan = _plan(name, array.shape, src.layout, array.dtype)
    if image is not array:
        _check_origin(image, conversion)
    dst = output(src, shape, result_layout, out)
    if conversion.standard is None and not src.folded and array.itemsize <= _WIDEST_SAMPLE:
        kernels.colour.convert(src, dst, None, plan, get_num_threads())
    elif conversion.source in FRAMES:
        luma, chroma = _parts_of_frame(_frames(src), conversion.source)
        _convert(luma, dst, None if conversion.only_moves else chroma, plan)
    elif conversion.target in FRAMES:
        _encode(src, _frames(dst), conversion.target, plan)
    elif array.itemsize > _WIDEST_SAMPLE:
        _move_wide_samples(src, dst, conversion)
    else:
        _convert(as_one_image(src), as_one_image(dst), None, plan)
    return finish(src, dst)


def transform_colours(pixels: Array, matrix: Array, offsets: Array) -> Array:
    """Each pixel of a three-channel HWC image times a matrix, plus offsets."""
    src = as_view(pixels, "HWC")
    dst = output(src, pixels.shape, src.layout, None)
    _convert(src, dst, None, matrix_plan(matrix, offsets, pixels.dtype))
    return dst.array


@lru_cache(maxsize=64)
def _plan(
    name: str, shape: Shape, layout: Layout, dtype: np.dtype[Any]
) -> tuple[Code, Shape, Layout, Plan]:
    code = code_named(name)
    form = code.output_form(shape, layout)
    _check_values(sample_of(dtype), dtype, code)
    return code, *form, plan_for(code, dtype)


def _check_origin(image: object, code: Code) -> None:
    if holds_indices(image):
        raise ValueError("image holds palette indices, which are not colours: convert it to RGB")
    if isinstance(image, Quantized) and image.kind in NIBBLE_KINDS:
        _check_values(Sample.OPAQUE, image.kind, code)


def _check_values(sample: Sample, got: object, code: Code) -> None:
    if sample is Sample.U8:
        return
    if code.standard is not None:
        raise ValueError(f"code {code.name} needs uint8, as 4:2:0 frames are; got {got}")
    if code.only_moves or sample in _FLOATS:
        return
    if not (code.is_linear and sample is Sample.U16):
        raise TypeError(
            f"code {code.name} needs uint8{', uint16' * code.is_linear} or floats, got {got}"
        )


def _convert(src: View, dst: View, chroma: View | None, plan: Plan) -> None:
    kernels.colour.convert(src, dst, chroma, plan, get_num_threads())


def as_one_image(view: View) -> View:
    """A CHWN4 batch as one wide image."""
    if not view.folded:
        return view
    return View(view.array.reshape(view.height, -1, 4), LAYOUTS["HWC"], None)


def _frames(view: View) -> Array:
    """One channel as (batch, rows, columns)."""
    return view.planes()[:, 0, :, :, 0]


def _parts_of_frame(frames: Array, packing: str) -> tuple[View, View]:
    """Luma and chroma. They share the frames' memory if that is contiguous."""
    count, height, width = len(frames), frames.shape[1] // 3, frames.shape[2] // 2
    luma, rest = View(frames[:, None, : 2 * height], LAYOUTS["NCHW"], None), frames[:, 2 * height :]
    if packing.startswith("NV"):
        return luma, View(rest.reshape(count, height, width, 2), LAYOUTS["NHWC"], None)
    return luma, View(rest.reshape(count, 2, height, width), LAYOUTS["NCHW"], None)


def _encode(src: View, frames: Array, packing: str, plan: Plan) -> None:
    whole = frames if frames.flags.c_contiguous else allocate(frames.shape, frames.dtype)
    luma, chroma = _parts_of_frame(whole, packing)
    _convert(src, luma, chroma, plan)
    if whole is not frames:
        frames[...] = whole


def _move_wide_samples(src: View, dst: View, code: Code) -> None:
    """For complex128 and long doubles."""
    sources, targets = (
        [plane for group in np.moveaxis(view.planes(), (1, 4), (0, 1)) for plane in group]
        for view in (src, dst)
    )
    letters, sources = ("RGB", sources * 3) if code.source == "GRAY" else (code.source, sources)
    for letter, plane in zip(code.target, targets, strict=True):
        plane[...] = sources[letters.index(letter)] if letter in letters else 1
