"""cvt_color. `colour_codes` has its names, and `colour_plans` its numbers."""

from __future__ import annotations

import numpy as np

from .._arrays.images import Array, Image, Result
from .._arrays.layouts import LAYOUTS
from .._arrays.quantized import NIBBLE_KINDS, Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, allocate, as_view, finish, output
from .._kernels.pixels import Sample
from .._options import LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .colour_codes import FRAMES, Code, code_named
from .colour_plans import plan_for

_U8 = Sample.U8  # an enum is slow to look in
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
        In the image's dtype and layout. HWC gives HW for one channel, and HW gives HWC for more.

    Examples
    --------
    >>> orange = np.array([[[255, 128, 0]]], np.uint8)
    >>> cvt_color(orange, "RGB2GRAY")
    array([[151]], dtype=uint8)
    >>> cvt_color(orange, "RGB2HSV")
    array([[[ 15, 255, 255]]], dtype=uint8)
    """
    src, conversion = as_view(image, layout), code_named(code)
    array = src.array
    shape, result_layout = conversion.output_form(array.shape, src.layout)
    if src.origin is not array or src.sample is not _U8:
        _check_values(src, conversion)
    dst = output(src, shape, result_layout, out)
    if conversion.source in FRAMES:
        luma, chroma = _parts_of_frame(_frames(src), conversion.source)
        _convert(luma, dst, None if conversion.only_moves else chroma, conversion)
    elif conversion.target in FRAMES:
        _encode(src, _frames(dst), conversion)
    elif array.itemsize > _WIDEST_SAMPLE:
        _move_wide_samples(src, dst, conversion)
    elif src.folded:
        _convert(unfolded(src), unfolded(dst), None, conversion)
    else:
        kernels.colour.convert(src, dst, None, plan_for(conversion, array.dtype), get_num_threads())
    return finish(src, dst)


def _check_values(src: View, code: Code) -> None:
    if src.origin is not src.array and getattr(src.origin, "mode", None) in ("P", "PA"):
        raise ValueError("image holds palette indices, which are not colours: convert it to RGB")
    has_nibbles = isinstance(src.origin, Quantized) and src.origin.kind in NIBBLE_KINDS
    if src.sample is _U8 and not has_nibbles:
        return
    got = src.origin.kind if has_nibbles else src.array.dtype
    if code.standard is not None:
        raise ValueError(f"code {code.name} needs uint8, as 4:2:0 frames are; got {got}")
    if code.only_moves or src.sample in _FLOATS:
        return
    if not (code.is_linear and src.sample is Sample.U16):
        raise TypeError(
            f"code {code.name} needs uint8{', uint16' * code.is_linear} or floats, got {got}"
        )


def _convert(src: View, dst: View, chroma: View | None, code: Code) -> None:
    kernels.colour.convert(src, dst, chroma, plan_for(code, src.array.dtype), get_num_threads())


def unfolded(view: View) -> View:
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


def _encode(src: View, frames: Array, code: Code) -> None:
    whole = frames if frames.flags.c_contiguous else allocate(frames.shape, frames.dtype)
    luma, chroma = _parts_of_frame(whole, code.target)
    _convert(src, luma, chroma, code)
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
