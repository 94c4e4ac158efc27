"""composite and blend."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._arrays import checks
from .._arrays.canvas import as_planes
from .._arrays.dtypes import full_scale
from .._arrays.images import Array
from .._arrays.layouts import LAYOUTS, PLANES
from .._arrays.limits import MAX_SIDE
from .._arrays.missing import mask_of, missing_in
from .._arrays.points import as_rectangular
from .._arrays.quantized import Quantized
from .._arrays.spec import ImageSpec
from .._arrays.traces import trace_of
from .._arrays.view import View, copied
from .._kernels.common.pixels import Sample
from .._options import ANCHORS
from .._plans.mixing import BLEND, OVER, Layer, MixPlan
from .._plans.plan import Plan
from .._plans.tone import colours_of
from .arguments import number, pixel_pair
from .declaration import Argument, Kind, Op, Shell
from .functions import resize

_SMALL = 1024  # values. A plan is cached by those of such an array, so it must have its own copy.


def _check_image(name: str, value: Any) -> Array:
    if isinstance(value, Quantized):
        raise TypeError(f"{name} cannot be Quantized: use its to_float()")
    if getattr(value, "mode", None) in ("P", "PA"):
        raise ValueError(f"{name} holds palette indices, which cannot be blended: convert it first")
    array, trace = as_rectangular(name, value), trace_of(value)
    if array.dtype.kind not in "biufV" or array.ndim < 2 or not array.size:
        got = f"{array.dtype} of shape {array.shape}" if array.ndim else type(value).__name__
        raise (ValueError if array.dtype.kind in "biuf" and array.ndim else TypeError)(
            f"{name} must be an image, an array of real numbers, got {got}"
        )
    mask, nodata = mask_of(value), trace and trace.nodata
    if (mask is not None or nodata is not None) and missing_in(array, nodata, mask).any():
        raise ValueError(f"{name} has missing samples: fill them, and leave them out by weights")
    return array.copy() if array.size <= _SMALL else array


def _check_weight(name: str, value: Any) -> float | Array:
    is_image = as_rectangular(name, value).ndim
    return _check_image(name, value) if is_image else number(-1e6, 1e6).check(name, value)


def _check_position(name: str, value: Any) -> tuple[int, int] | str:
    if isinstance(value, str):
        spelled = value.lower().replace("centre", "center").replace(" ", "_")
        return checks.choice(name, spelled, [a.replace("-", "_") for a in ANCHORS]).replace(
            "_", "-"
        )
    x, y = checks.items(name, value, 2, "(x, y), or a name such as center")
    return checks.integer(name, x, -(2**62), 2**62), checks.integer(name, y, -(2**62), 2**62)


_IMAGE = Kind("PlainImage", _check_image, "It has the image's layout.", "PICTURE")


def _beside(name: str, array: Array, spec: ImageSpec, is_plane: bool = False) -> View:
    """An array in the layout of `spec`, though it may lack the batch's axis or the channels'."""
    own = spec.layout.name
    single, with_channels = (
        own.removeprefix("N"),
        "HWC" if own == "HW" else own.replace("NHW", "NHWC"),
    )
    names = [
        own,
        "HW",
        *["NHW"] * (is_plane and array.shape[:1] == (spec.batch,)),
        single,
        with_channels,
    ]
    layout = next(
        (LAYOUTS[n] for n in names if n in LAYOUTS and LAYOUTS[n].rank == array.ndim), None
    )
    if layout is None or (layout.block and array.shape[layout.axes[4]] != layout.block):
        raise ValueError(f"{name} must have the image's layout, {own}, got shape {array.shape}")
    view = as_planes(View(array.view(np.uint8) if array.dtype == bool else array, layout, None))
    if len(view.array) not in (1, spec.batch) or max(view.height, view.width) > MAX_SIDE:
        raise ValueError(
            f"{name} must be one image or one for each of {spec.batch}, got shape {array.shape}"
        )
    return view


def _weights(
    name: str, array: Array, spec: ImageSpec, size: tuple[int, int], channels: int
) -> tuple[View, float]:
    """With the factor that brings them from their full scale to 1."""
    view = _beside(name, array, spec, is_plane=True)
    if (view.height, view.width) != size or view.channels not in (1, channels):
        wanted = f"{size[1]} wide and {size[0]} high, with one channel" + f" or {channels}" * (
            channels > 1
        )
        raise ValueError(f"{name} must be {wanted}, got shape {array.shape}")
    if view.sample is Sample.OPAQUE:
        raise TypeError(
            f"{name} must hold bools, floats or integers of up to 32 bits, got {array.dtype}"
        )
    if array.dtype.kind not in "biu" and not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers")
    return view, 1 / full_scale(array.dtype)


class _Mixing(Op):
    has_gradient = keeps_quantization = False

    def _other(self, name: str, array: Array, spec: ImageSpec) -> View:
        spec.require_computable()
        colours_of(spec, False)
        view = _beside(name, array, spec)
        # Any two files can be mixed, whatever their depths.
        if array.dtype.name != spec.dtype.name and not (
            spec.meaning and view.sample < Sample.OPAQUE
        ):
            raise TypeError(
                f"{name} must have the image's dtype, {spec.dtype.name}, got {array.dtype.name}: "
                "use convert_dtype"
            )
        return view


def _has_colour(picture: Array) -> bool:
    return (
        picture.ndim == 3 and picture.shape[2] >= 3 and bool(np.ptp(picture[..., :3], axis=2).any())
    )


class Composite(_Mixing):
    """Lay an overlay over an image: source-over, with straight alpha.

    Both are grey or both RGB. In an image of two or four channels, the last is alpha.
    """

    examples = """
        >>> composite(np.uint8([[0, 0, 0, 0]]), np.uint8([[200, 200]]), (1, 0), opacity=0.5)
        array([[  0, 100, 100,   0]], dtype=uint8)
    """
    command = """Lay a picture over others, as a watermark.

        megimg composite photo.jpg -o marked.jpg --overlay logo.png --position bottom-right
    """
    image_name = "base"

    overlay = Argument(_IMAGE, "The picture to lay on top.")
    position = Argument(
        Kind("Position", _check_position, f"(x, y), or one of {', '.join(ANCHORS)}.", "POSITION"),
        "Where its top left corner goes, which may be outside, or where it is placed.",
        (0, 0),
        by_position=True,
        shell=Shell(default="top-left"),
    )
    margin = Argument(pixel_pair(low=0), "From the edges that a named position touches.", 0)
    opacity = Argument(number(0, 1)._replace(shell="GAIN"), "A factor for its alpha.", 1)
    mask = Argument(
        _IMAGE._replace(form="One channel, from 0 to its dtype's full scale.").or_none(),
        "A further alpha, of the overlay's size.",
        None,
    )
    overlay_width = Argument(
        number(0, 100)._replace(shell="FACTOR").or_none(),
        "Resize the overlay to this share of the picture's width.",
        None,
    )

    def check(self) -> None:
        if any(self.margin) and not isinstance(self.position, str):
            raise ValueError("margin is for a named position, such as bottom-right")

    def conversions(self, spec: ImageSpec) -> list[str]:
        return ["no bands", "upright", *["colour"] * _has_colour(self.overlay)]

    def in_profile(self, from_srgb: Callable[[Array], Array]) -> Self:
        return self.with_checked(overlay=from_srgb(self.overlay))

    def plan(self, spec: ImageSpec) -> Plan:
        overlay, mask, weight = self._other("overlay", self.overlay, spec), None, self.opacity
        colours = 1 if spec.channels < 3 else 3
        if spec.meaning and colours == 1 and overlay.channels > 2 and not _has_colour(self.overlay):
            overlay = View(overlay.array[..., 2:], PLANES, None)
        is_grey = overlay.channels < 3
        if max(spec.channels, overlay.channels) > 4 or (
            is_grey != (colours == 1) and not (is_grey and spec.meaning)
        ):
            raise ValueError(
                "overlay and base must both be grey or both RGB, with or without alpha, "
                f"got {overlay.channels} and {spec.channels} channels"
            )
        if self.mask is not None:
            given = self.mask * np.uint8(255) if self.mask.dtype == bool else self.mask
            mask, unit = _weights("mask", given, spec, (overlay.height, overlay.width), 1)
            weight *= unit
        if self.overlay_width is not None:
            width = max(round(self.overlay_width * spec.size[1]), 1)
            size = max(round(overlay.height * width / overlay.width), 1), width
            overlay, mask = _resized(overlay, size), mask and _resized(mask, size)
        left, top = self._corner(spec, overlay)
        return MixPlan(spec, OVER, Layer(overlay, mask, weight, left, top), colours)

    def _corner(self, spec: ImageSpec, overlay: View) -> tuple[int, int]:
        if not isinstance(name := self.position, str):
            return name

        def place(room: int, margin: int, first: str, last: str) -> int:
            return margin if first in name else room - margin if last in name else room // 2

        return (
            place(spec.size[1] - overlay.width, self.margin[1], "left", "right"),
            place(spec.size[0] - overlay.height, self.margin[0], "top", "bottom"),
        )


def _resized(view: View, size: tuple[int, int]) -> View:
    batch, _, height, width, _ = view.array.shape
    pixels = copied(np.moveaxis(view.array, 1, 3)).reshape(batch, height, width, -1)
    has_alpha = view.channels % 2 == 0
    made = resize(
        pixels,
        size,
        interpolation="catmull_rom",
        antialias=True,
        premultiply=has_alpha,
        layout="NHWC",
    )
    return View(made[:, None], PLANES, None)


class Blend(_Mixing):
    """Mix two images: ``a * (1 - weight) + b * weight``.

    They have one size, dtype and number of channels. Alpha is mixed like the other channels.
    """

    examples = """
        >>> blend(np.array([[0, 100]], np.uint8), np.array([[200, 200]], np.uint8), 0.25)
        array([[ 50, 125]], dtype=uint8)
    """
    command = """Mix a second picture of the same size into others.

        megimg blend photo.jpg -o faded.jpg --with photo.jpg --weight 0.3
    """
    image_name = "a"

    b = Argument(_IMAGE, "The second picture.", shell=Shell("with"))
    weight = Argument(
        Kind(
            "Weight",
            _check_weight,
            "A number, or an image from 0 to its dtype's full scale, with one channel or all.",
            "WEIGHT",
        ),
        "The second picture's share.",
    )

    def conversions(self, spec: ImageSpec) -> list[str]:
        has_alpha = (
            self.b.ndim == 3 and self.b.shape[2] in (2, 4) and "X" not in (spec.meaning or "")
        )
        return [
            "upright",
            *["colour"] * (self.b.ndim == 3 and self.b.shape[2] > 2),
            *["alpha"] * has_alpha,
        ]

    def in_profile(self, from_srgb: Callable[[Array], Array]) -> Self:
        return self.with_checked(b=from_srgb(self.b))

    def plan(self, spec: ImageSpec) -> Plan:
        b = self._other("b", self.b, spec)
        if spec.meaning in ("RGB", "RGBA", "LA") and b.channels < spec.channels:
            b = _in_channels(b, spec.meaning)
        if (b.height, b.width) != spec.size or b.channels != spec.channels:
            raise ValueError(f"b must have the shape of a, {spec.shape}, got {self.b.shape}")
        weights, weight = None, self.weight
        if isinstance(weight, np.ndarray):
            weights, weight = _weights("weight", weight, spec, spec.size, spec.channels)
        plan = MixPlan(spec, BLEND, Layer(b, weights, weight), spec.channels)
        plan.output = spec._replace(is_opaque=not spec.has_alpha)
        return plan


def _in_channels(picture: View, meaning: str) -> View:
    """Grey as colour, and with an opaque alpha, as far as `meaning` has them."""
    pixels = picture.array
    colours = pixels[..., : 1 if picture.channels < 3 else 3]
    alpha = pixels[..., colours.shape[4] :]
    if meaning.endswith("A") and not alpha.size:
        alpha = np.full_like(pixels[..., :1], full_scale(pixels.dtype))
    colours = colours.repeat(len(meaning.rstrip("A")) // colours.shape[4], axis=4)
    return View(np.concatenate([colours, alpha], axis=4), PLANES, None)
