"""resize, and the steps that choose its size from the image's: fit, cover and letterbox."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.canvas import Canvas
from .._arrays.limits import MAX_SIDE
from .._arrays.spec import ImageSpec, Size
from .._options import INTERPOLATIONS
from .._plans.filters import FILTERS
from .._plans.light import light_for
from .._plans.plan import Plan
from .._plans.resample import Axis, ResamplePlan
from . import arguments
from .arguments import AS_SIZE, BORDER_VALUE, FLAG, LENGTH, SHAPE, choice
from .declaration import Argument, Kind, Op, Shell, Shorthand, Step
from .move import Pad, even_padding

Bounds = tuple[int | None, int | None]


def _check_shape(name: str, shape: object) -> Size:
    if isinstance(shape, float):
        raise TypeError(checks.wrong(name, "whole numbers (a factor is scale=)", shape))
    return SHAPE.check(name, shape)


def _check_bounds(name: str, bounds: Any) -> Bounds:
    if checks.is_sequence(bounds) and len(bounds) == 2 and sum(s is None for s in bounds) == 1:
        height, width = (None if side is None else checks.integer(name, side) for side in bounds)
        return height, width
    return SHAPE.check(name, bounds)


def _check_focus(name: str, focus: Any) -> tuple[float, float] | str:
    if isinstance(focus, str):
        return checks.choice(f"{name}, unless (x, y),", focus, ["auto"])
    x, y = checks.items(name, focus, 2, '(x, y), as shares of the size, or "auto"')
    return arguments.number(0, 1).check(name, x), arguments.number(0, 1).check(name, y)


_MOST_FRAMES_SEEN = 8
_BOUNDS = Kind(
    "IntPair | Sequence[int | None]",
    _check_bounds,
    "(height, width), of which one may be None, or one number for both.",
    "BOUNDS",
)
_FOCUS = Kind(
    "Sequence[float] | str",
    _check_focus,
    '(x, y), as shares of the size, or "auto" for the subject.',
    "FOCUS",
)
_SCALE = Kind(
    "FloatPair", partial(checks.pair, check=checks.positive), "One, or a (y, x) pair.", "FACTOR"
)
_BOX = Kind(
    "Sequence[float]", lambda _, box: checks.box(box, checks.finite), "(left, top, right, bottom)."
)
_HIDDEN, _ALONE = Shell(is_hidden=True), Shell(is_alone=True)
_ALIGN_CORNERS = Argument(
    FLAG,
    "Map the centres of the corner pixels onto each other, as PyTorch can.",
    False,
    shell=_HIDDEN,
)


class _Resampling(Step):
    interpolation = Argument(
        choice("Interpolation", INTERPOLATIONS),
        "The filter.",
        "linear",
        shell=Shell(default="lanczos3"),
    )
    antialias = arguments.ANTIALIAS
    premultiply = arguments.PREMULTIPLY
    linear_light = arguments.LINEAR_LIGHT
    nodata = arguments.NODATA

    def check(self) -> None:
        box, method = getattr(self, "box", None), self.interpolation
        if getattr(self, "align_corners", False) and (
            self.antialias or box or method not in FILTERS
        ):
            other = "antialias" if self.antialias else "box" if box else f"interpolation {method}"
            raise ValueError(
                f"align_corners cannot be used with {other}; it needs one of {', '.join(FILTERS)}, "
                "without antialias or box"
            )

    def resize_to(self, shape: Size, box: object = None) -> "Resize":
        names = self.arguments.keys() & Resize.arguments.keys() - {"shape"}
        return Resize.of(shape=shape, box=box, **{name: getattr(self, name) for name in names})


class Resize(_Resampling, Op):
    """Resample an image to another size.

    Give exactly one of `shape`, `scale`, or `width` and/or `height`. Channels are resized
    independently.
    """

    examples = """
        >>> resize(np.array([[0, 100]], np.uint8), (1, 4))
        array([[  0,  25,  75, 100]], dtype=uint8)
    """
    command = """Change the size of pictures.

    They come out upright, with their colour profile. Sizes are WIDTHxHEIGHT, in pixels.

        megimg resize photo.jpg -o small.jpg --width 640
        megimg resize photos/*.jpg -o thumbs/ --fit 400x400 --format webp
    """

    width = Argument(LENGTH.or_none(), "This wide; alone, it keeps the aspect ratio.", None)
    height = Argument(LENGTH.or_none(), "This high; alone, it keeps the aspect ratio.", None)
    shape = Argument(
        SHAPE._replace(check=_check_shape).or_none(),
        "Exactly this size, stretching if need be.",
        None,
        by_position=True,
        shell=AS_SIZE,
    )
    scale = Argument(_SCALE.or_none(), "A factor for the sides.", None)
    box = Argument(
        _BOX.or_none(),
        "The part to resize, in pixel edges, which may be fractions. `scale` and the aspect ratio "
        "then refer to it.",
        None,
        shell=_HIDDEN,
    )
    align_corners = _ALIGN_CORNERS
    fit = Argument(_BOUNDS, "Inside this size, keeping the aspect ratio.", None, shell=_ALONE)
    cover = Argument(SHAPE, "Exactly this size, cropping what is left over.", None, shell=_ALONE)
    focus = Argument(_FOCUS, "What --cover keeps: by default the centre.", None, shell=_ALONE)
    pad = Argument(SHAPE, "Exactly this size, padding with --background.", None, shell=_ALONE)
    enlarge = Argument(FLAG, "Let --fit and --widths enlarge pictures.", False, shell=_ALONE)
    may_enlarge = Argument(
        FLAG, "Enlarge no picture, whatever the size.", True, shell=Shell("enlarge", is_alone=True)
    )

    def check(self) -> None:
        super().check()
        if self.scale:
            rounded_side(max(self.scale))  # Too large for even one pixel.
        if bool(self.shape) + bool(self.scale) + bool(self.width or self.height) != 1:
            given = (name for name in ("shape", "width", "height", "scale") if getattr(self, name))
            names = " and ".join(given) or "none"
            raise ValueError(
                f"give exactly one of shape, scale, or width and/or height; got {names}"
            )

    def plan(self, spec: ImageSpec) -> Plan:
        height, width = spec.size
        left, top, right, bottom = edges = self.box or (0, 0, width, height)
        checks.box_inside(edges, height, width)
        rows, columns = self.shape or self._size(bottom - top, right - left)
        how = self.interpolation, self.antialias, self.align_corners
        axes = Axis(height, rows, top, bottom, *how), Axis(width, columns, left, right, *how)
        is_idle = self.premultiply == "auto" and axes[0].keeps_pixels and axes[1].keeps_pixels
        light = None if is_idle else light_for(spec, self.premultiply, self.linear_light)
        return ResamplePlan(spec, *axes, light)

    def _size(self, height: float, width: float) -> Size:
        if self.scale:
            return rounded_side(height * self.scale[0]), rounded_side(width * self.scale[1])
        return _with_aspect(height, width, self.height, self.width)

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        fit, cover, pad, focus, enlarge, may_enlarge = (
            options.pop(name) for name in ("fit", "cover", "pad", "focus", "enlarge", "may_enlarge")
        )
        height, width, shape, scale = (options[n] for n in ("height", "width", "shape", "scale"))
        if sum(way is not None for way in (width or height, shape, scale, fit, cover, pad)) != 1:
            raise ValueError(
                "give one size: --width and/or --height, --size, --scale, --fit, --cover or --pad"
            )
        if focus and not cover:
            raise ValueError("--focus is for --cover, which crops")
        if enlarge and not may_enlarge:
            raise ValueError("give --enlarge or --no-enlarge, not both")
        shared = {name: options[name] for name in _Resampling.arguments}
        if fit:
            return Fit.of(shape=fit, enlarge=enlarge, **shared)
        if pad:
            colour = background or "auto"
            return Letterbox.of(shape=pad, border_value=colour, enlarge=may_enlarge, **shared)
        if cover:
            return Cover.of(shape=cover, focus=focus, enlarge=may_enlarge, **shared)
        if may_enlarge or scale:
            return cls.of(**options | {"scale": scale if may_enlarge else min(scale, 1)})
        shape = shape or (height, width)
        return Fit.of(shape=shape, enlarge=False, stretch=all(shape), **shared)


class Fit(_Resampling, Shorthand):
    """Resize, keeping the aspect ratio. Give exactly one of `shape` and `shorter`."""

    shape = Argument(_BOUNDS.or_none(), "The size to lie just inside.", None, by_position=True)
    shorter = Argument(
        LENGTH.or_none(),
        "The shorter side. The other is rounded down, as in torchvision's `Resize`.",
        None,
    )
    enlarge = Argument(FLAG, "If False, an image that is small enough keeps its size.", True)
    stretch = Argument(FLAG, "Give up the aspect ratio, and fit each side by itself.", False)
    align_corners = _ALIGN_CORNERS

    def check(self) -> None:
        super().check()
        if (self.shape is None) == (self.shorter is None):
            got = "neither" if self.shape is None else "both"
            raise ValueError(f"give exactly one of shape and shorter; got {got}")

    def expand(self, spec: ImageSpec) -> list[Op]:
        height, width = size = spec.size
        if self.shape and self.stretch:
            rows, columns = self.shape[0] or height, self.shape[1] or width
            size = (rows, columns) if self.enlarge else (min(rows, height), min(columns, width))
        elif self.shape:
            size = _size_inside(size, self.shape)
        elif self.shorter:
            size = height * self.shorter // min(size), width * self.shorter // min(size)
        grows = size[0] > height or size[1] > width
        return [self.resize_to(spec.size if grows and not self.enlarge else size)]


class Cover(_Resampling, Shorthand):
    """Resize to exactly `shape`, from the largest part that has its aspect ratio."""

    settles_each = True

    shape = Argument(SHAPE, "The result's size.")
    focus = Argument(_FOCUS.or_none(), "What to keep in the middle: by default the centre.", None)
    enlarge = Argument(FLAG, "If False, an image that is too small is only cropped.", True)

    def check(self) -> None:
        super().check()
        self.needs_pixels = self.focus == "auto"

    def _part(self, size: Size) -> tuple[float, float]:
        (height, width), (rows, columns) = size, self.shape
        return min(height, width * rows / columns), min(width, height * columns / rows)

    def expand(self, spec: ImageSpec) -> list[Op]:
        (height, width), (rows, columns), shape = spec.size, self._part(spec.size), self.shape
        if not self.enlarge and rows < shape[0]:
            rows, columns = shape = rounded_side(rows), rounded_side(columns)
        left, top = (width - columns) / 2, (height - rows) / 2
        box = left, top, width - left, height - top
        if isinstance(self.focus, tuple):
            left = min(max(self.focus[0] * width - columns / 2, 0), width - columns)
            top = min(max(self.focus[1] * height - rows / 2, 0), height - rows)
        if shape is not self.shape:  # whole pixels, which are then only moved
            left, top = int(left), int(top)
        if (left, top) != box[:2]:
            box = left, top, min(left + columns, width), min(top + rows, height)
        return [self.resize_to(shape, box)]

    def settled(self, images: Sequence[Canvas]) -> list[Step]:
        from .previews import preview
        from .subject import PREVIEW_SIDE, best_centre, interest

        some = images[:: -(-len(images) // _MOST_FRAMES_SEEN)]
        weights = np.sum([interest(preview(image, PREVIEW_SIDE)) for image in some], axis=0)
        shares = np.divide(self._part(images[0].spec.size), images[0].spec.size)
        focus = tuple(best_centre(weights.sum(axis=axis), shares[1 - axis]) for axis in (0, 1))
        step = self.with_checked(focus=focus)
        step.check()
        return [step]


class Letterbox(_Resampling, Shorthand):
    """Fit inside `shape`, and pad evenly to exactly that size."""

    shape = Argument(SHAPE, "The result's size.")
    border_value = Argument(
        BORDER_VALUE.or_none(),
        "The padding. By default it is 0, or missing if any sample can be.",
        None,
    )
    enlarge = Argument(FLAG, "If False, an image that is small enough is only padded.", True)
    multiple = Argument(
        LENGTH.or_none(), "Pad each side only to the next multiple of this, such as 32.", None
    )
    align_corners = _ALIGN_CORNERS

    def expand(self, spec: ImageSpec) -> list[Op]:
        size, padded = _size_inside(spec.size, self.shape), self.shape
        if not self.enlarge and (size[0] > spec.size[0] or size[1] > spec.size[1]):
            size = spec.size
        if self.multiple:
            padded = size[0] + -size[0] % self.multiple, size[1] + -size[1] % self.multiple
        margins = even_padding(size, padded)
        return [self.resize_to(size), Pad.of(padding=margins, border_value=self.border_value)]


def rounded_side(size: float) -> int:
    if size > MAX_SIDE:
        raise ValueError(f"the result's sides must be at most {MAX_SIDE} pixels, got {size:.6g}")
    return max(1, math.floor(size + 0.5))


def _with_aspect(height: float, width: float, rows: int | None, columns: int | None) -> Size:
    """A size of `rows` and `columns`. One that is None keeps the aspect ratio."""
    return (
        rows or rounded_side(height * (columns or 0) / width),
        columns or rounded_side(width * (rows or 0) / height),
    )


def _size_inside(size: Size, bounds: Bounds) -> Size:
    """The largest size of the same aspect ratio inside `bounds`."""
    if not bounds[1] or (bounds[0] and size[0] * bounds[1] >= size[1] * bounds[0]):
        return _with_aspect(*size, bounds[0], None)
    return _with_aspect(*size, None, bounds[1])
