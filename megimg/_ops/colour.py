"""cvt_color. `colour_codes` has its names, and `colour_coefficients` its numbers."""

from typing import Any

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import LAYOUTS
from .._arrays.matrix import Matrices
from .._arrays.quantized import NIBBLE_KINDS
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, allocate, as_view, blank
from .._kernels.common.pixels import Sample
from .._options import IN_SHELL
from .._plans.adjoints import blank_gradient
from .._plans.plan import Effect, Plan
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .arguments import SHAPE
from .colour_codes import FRAMES, ORDERS, Code, channels, code_for, code_named
from .colour_coefficients import Coefficients, coefficients_for, matrix_coefficients, transposed
from .declaration import Argument, Kind, Op, Shell, Step

_FLOATS = (Sample.F16, Sample.BF16, Sample.F32, Sample.F64)
_WIDEST_SAMPLE = 8  # bytes that the kernel can move as one
_HWC = LAYOUTS["HWC"]


class CvtColor(Op):
    """Convert between colour spaces, channel orders and 4:2:0 video frames.

    It takes uint8, or floats from 0 to 1. Grey, YUV, YCrCb and XYZ also take uint16, and codes
    that only move channels take any dtype. A 4:2:0 frame is uint8, one channel of 3H/2 rows. HWC
    gives HW for one channel; for more, HW gives HWC and NHW gives NHWC.
    """

    examples = """
        >>> orange = np.array([[[255, 128, 0]]], np.uint8)
        >>> cvt_color(orange, "RGB2GRAY")
        array([[151]], dtype=uint8)
        >>> cvt_color(orange, "RGB2HSV")
        array([[[ 15, 255, 255]]], dtype=uint8)
    """
    command = """Convert colours, or decode raw camera frames.

    Picture files hold RGB. Codes lead from RGB or BGR to GRAY, YUV, YCrCb, XYZ, HSV, HLS or Lab and
    back, and add, drop or reorder channels. YUV2RGB_NV12, _NV21, _YU12 and _YV12 decode full-range
    4:2:0 frames; for video range, put BT601_ or BT709_ in front.

        megimg cvt-color photo.jpg -o grey.jpg --code RGB2GRAY
        megimg cvt-color shot.nv21 -o shot.png --code YUV2RGB_NV21 --frame-size 1920x1080
    """

    code = Argument(
        Kind("str", lambda _, code: code_named(code).name, shell="CODE"),
        "The conversion, in any letter case, such as RGB2GRAY, BGR2RGB or BT601_YUV2RGB_NV21.",
    )
    frame_size = Argument(
        SHAPE,
        "Each input is one raw 8-bit frame, of a picture of this size.",
        None,
        shell=Shell(is_alone=True),
    )

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        return cls.of(code=options["code"])  # The frame's size is for whatever reads the files.

    def conversions(self, spec: ImageSpec) -> list[str]:
        """To at least the code's channels, with a profile only if it will still hold."""
        code = code_for(self.code, spec.channels)
        is_grey = spec.channels - ("A" in (spec.meaning or "")) < 3
        if code.source in FRAMES and spec.channels > 1:
            raise ValueError(
                f"code {code.name} needs a 4:2:0 frame: a grey picture of its rows"
                + ", or a raw file with --frame-size" * IN_SHELL.get()
            )
        if code.source == "GRAY" and not is_grey:
            raise ValueError(f"code {code.name} needs a grey picture, and this one is in colour")
        if code.source not in ("GRAY", *ORDERS):  # The values are not what a profile describes.
            if is_grey and code.source not in FRAMES:
                raise ValueError(f"code {code.name} needs three channels, and this picture is grey")
            return ["no bands", "no profile"]
        names = ["no bands"] + ["upright"] * (code.target not in ("GRAY", "RGB", "BGR"))
        if spec.profile is not None and (is_grey or not code.only_moves):
            names += "8 bits", "sRGB"
        elif code.target in ("HSV", "HLS", "Lab", *FRAMES):
            names += ["8 bits"]
        return (
            names
            + ["colour"] * (code.source != "GRAY")
            + ["four channels"] * (channels(code.source) == 4)
        )

    def plan(self, spec: ImageSpec) -> Plan:
        code = code_for(self.code, spec.channels)
        if spec.meaning == "P":
            raise ValueError(
                "image holds palette indices, which are not colours: convert it to RGB"
            )
        return (
            _PicturePlan(spec, code)
            if spec.meaning and spec.layout is _HWC
            else _ColourPlan(spec, code)
        )


class _ColourPlan(Plan):
    effect = Effect.MAPS

    def __init__(self, source: ImageSpec, code: Code) -> None:
        shape, layout = code.output_form(source.shape, source.layout)
        _check_values(source.sample, source.dtype, code)
        if source.quantized and source.quantized[0] in NIBBLE_KINDS:
            _check_values(Sample.OPAQUE, source.quantized[0], code)
        self.source = source
        self.output = source._replace(shape=shape, layout=layout, meaning=None)
        self._code, self._coefficients = code, coefficients_for(code, source.dtype)
        self.only_copies, self.mixes_channels = code.only_moves and not code.standard, True
        self._is_wide = source.dtype.itemsize > _WIDEST_SAMPLE

    @property
    def matrix(self) -> Matrices | None:
        return None if self._code.target in FRAMES else super().matrix

    def needs(self, region: Region) -> Region:
        return self.source.whole if self._code.standard else region

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        code, coefficients = self._code, self._coefficients
        if code.standard is None and not (src.folded or self._is_wide):
            kernels.colour.convert(src, dst, None, coefficients, get_num_threads())
        elif code.standard and region:
            self.run_and_crop(src, dst, region)
        elif code.source in FRAMES:
            luma, chroma = _parts_of_frame(_frames(src), code.source)
            _convert(luma, dst, None if code.only_moves else chroma, coefficients)
        elif code.target in FRAMES:
            _encode(src, _frames(dst), code.target, coefficients)
        elif self._is_wide:
            _move_wide_samples(src, dst, code)
        else:
            _convert(_as_one_image(src), _as_one_image(dst), None, coefficients)

    def adjoint(self, dy: View, src: View) -> Array:
        if not self._code.is_linear:
            raise ValueError(
                f"code {self._code.name} has no gradient; those among grey, channel orders and "
                "three-channel YUV and XYZ have"
            )
        dx, coefficients = blank_gradient(dy, src), transposed(self._code, dy.array.dtype)
        _convert(_as_one_image(dy), _as_one_image(dx), None, coefficients)
        return dx.array


class _PicturePlan(_ColourPlan):
    """For a file. It stays HWC, and alpha that the code does not speak of stays with it."""

    def __init__(self, source: ImageSpec, code: Code) -> None:
        self._taken = channels(code.source)
        super().__init__(source._replace(shape=(*source.size, self._taken)), code)
        self._made = self.output.channels
        self._carries_alpha = source.channels > self._taken and code.target not in FRAMES
        meaning = "L" if self._made == 1 else "RGB"
        meaning += "A" * (self._carries_alpha or self._made == 4)
        shape = *self.output.size, len(meaning)
        self.source, self.output = source, source._replace(shape=shape, meaning=meaning)
        if not (self.output.has_alpha or source.is_opaque):
            self.notices += ("its alpha was dropped, so colours that were transparent now show",)
        if code.source.startswith("BGR") and not code.only_moves:
            self.notices += (
                "its channels were taken as blue, green, red; picture files hold red first",
            )
        if code.target not in ("GRAY", "RGB", "RGBA"):
            self.notices += (f"the result holds {code.target} values, not red, green and blue",)

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        colours = View(src.array[..., : self._taken], _HWC, None)
        if not self._carries_alpha:
            super().run(colours, dst, region)
            return
        made = blank(dst.spec._replace(shape=(dst.height, dst.width, self._made)))
        super().run(colours, made, region)
        dst.array[..., : self._made] = made.array
        dst.array[..., -1] = src.array[..., -1]


def transform_colours(pixels: Array, matrix: Array, offsets: Array) -> Array:
    """Each pixel of a three-channel HWC image times a matrix, plus offsets."""
    src = as_view(pixels, "HWC")
    _convert(src, dst := blank(src.spec), None, matrix_coefficients(matrix, offsets, pixels.dtype))
    return dst.array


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


def _convert(src: View, dst: View, chroma: View | None, coefficients: Coefficients) -> None:
    kernels.colour.convert(src, dst, chroma, coefficients, get_num_threads())


def _as_one_image(view: View) -> View:
    """A CHWN4 batch as one wide image."""
    if not view.folded:
        return view
    return View(view.array.reshape(view.height, -1, 4), _HWC, None)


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


def _encode(src: View, frames: Array, packing: str, coefficients: Coefficients) -> None:
    whole = frames if frames.flags.c_contiguous else allocate(frames.shape, frames.dtype)
    luma, chroma = _parts_of_frame(whole, packing)
    _convert(src, luma, chroma, coefficients)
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
