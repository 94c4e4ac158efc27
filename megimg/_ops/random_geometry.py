"""The random steps that move pixels. Their distributions are torchvision's."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays.images import Array
from .._arrays.spec import Size
from .._options import INTERPOLATIONS, SAMPLERS
from . import arguments
from .arguments import AS_SIZE, BORDER_VALUE, FILTER_BORDER, SHAPE, choice, number
from .chance import PROBABILITY, Dice, Drawn, Random, span
from .declaration import Argument, Shell, Step
from .elastic import Elastic
from .fitting import fit
from .move import Crop, Flip, Pad
from .resize import Resize, rounded_side
from .rotate import Rotate
from .warp import WarpAffine, WarpPerspective

RATIOS = span(None, 0, 1e6, is_open=True)
_ATTEMPTS = 10
_CROP = Crop.of(box=(0, 0, 1, 1))
_FLIPS = {(x, y): Flip.of(horizontal=x, vertical=y) for x in (False, True) for y in (False, True)}


def random_box(
    size: Size, areas: tuple[float, float], ratios: tuple[float, float], dice: Dice, spare: int = 0
) -> tuple[int, int, int, int] | None:
    """With a share of the area and a width over height in these ranges, unless none is found that
    leaves `spare` pixels."""
    (height, width), low, high = size, math.log(ratios[0]), math.log(ratios[1])
    for _ in range(_ATTEMPTS):
        area, ratio = height * width * dice.uniform(*areas), math.exp(dice.uniform(low, high))
        columns, rows = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < columns <= width - spare and 0 < rows <= height - spare:
            top, left = dice.below(height - rows + 1), dice.below(width - columns + 1)
            return left, top, left + columns, top + rows
    return None


class _Resizing(Random):
    interpolation = Argument(choice("Interpolation", INTERPOLATIONS), "The filter.", "linear")
    antialias = Argument(
        arguments.FLAG, arguments.ANTIALIAS.help, True, shell=arguments.ANTIALIAS.shell
    )
    premultiply = arguments.PREMULTIPLY

    def _resize(self, shape: Size) -> Resize:
        return Resize.of(shape=shape, **{name: getattr(self, name) for name in _Resizing.arguments})


class RandomResizedCrop(_Resizing):
    """Resize a random part to `shape`.

    If ten tries find no part that fits, it is the largest centred one whose ratio is in range.
    """

    command = """Resize a random part of each picture to one size.

        megimg random-resized-crop photos/ -o 'crops/{stem}_{copy}.jpg' --size 224x224 --copies 4
    """

    shape = Argument(SHAPE, "The result's size.", shell=AS_SIZE)
    scale = Argument(RATIOS, "The part's share of the area.", (0.08, 1))
    ratio = Argument(
        RATIOS, "Its width over its height, whose logarithm is uniform.", (3 / 4, 4 / 3)
    )

    def check(self) -> None:
        self._to_shape = self._resize(self.shape)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        box = random_box(size, self.scale, self.ratio, dice)
        if box is None:
            height, width = size
            rows = max(min(round(width / self.ratio[0]), height), 1)
            columns = max(min(round(height * self.ratio[1]), width), 1)
            left, top = (width - columns) // 2, (height - rows) // 2
            box = left, top, left + columns, top + rows
        return (_CROP.with_checked(box=box), self._to_shape), self.shape


class RandomScale(_Resizing):
    """Resize by a random factor, keeping the aspect ratio."""

    command = """Resize each picture by a random factor.

        megimg random-scale photos/ -o scaled/ --factors 0.5,2
    """

    factors = Argument(span(1, 0, 1e6, is_open=True), "The factor for the sides.")

    def check(self) -> None:
        self._to_any = self._resize((1, 1))

    def draw(self, size: Size, dice: Dice) -> Drawn:
        factor = dice.uniform(*self.factors)
        shape = rounded_side(size[0] * factor), rounded_side(size[1] * factor)
        return [self._to_any.with_checked(shape=shape)], shape


class _Painting(Random):
    border_value = Argument(
        BORDER_VALUE.or_none(),
        "The constant border. By default it is 0, or missing if any sample can be.",
        None,
        shell=Shell(help="A constant border. By default it is --background, or white, or clear."),
    )

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        if options["border_value"] is None:
            options["border_value"] = background or "auto"
        return cls.of(**options)


class RandomCrop(_Painting):
    """Keep a random part of exactly `shape`. A short side is padded, and lies anywhere in it."""

    command = """Cut a random part of one size out of each picture.

        megimg random-crop photos/ -o parts/ --size 64x64
    """

    shape = Argument(SHAPE, "The result's size.", shell=AS_SIZE)

    def check(self) -> None:
        self._pad = Pad.of(padding=0, border_value=self.border_value)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        spans, margins = [], []
        for side, wanted in zip(size, self.shape, strict=True):
            place = dice.below(abs(side - wanted) + 1)
            spans.append((place, place + wanted) if side > wanted else (0, side))
            margins.append((0, 0) if side > wanted else (place, wanted - side - place))
        (top, bottom), (left, right) = spans
        steps: list[Step] = []
        if (bottom - top, right - left) != size:
            steps.append(_CROP.with_checked(box=(left, top, right, bottom)))
        if (bottom - top, right - left) != self.shape:
            steps.append(self._pad.with_checked(padding=tuple(margins)))
        return steps, self.shape


class RandomFlip(Random):
    """Mirror some images."""

    command = """Mirror some pictures.

        megimg random-flip photos/ -o flipped/ --seed 1
    """

    horizontal = Argument(
        PROBABILITY, "The probability of exchanging left and right.", 0.5, by_position=True
    )
    vertical = Argument(PROBABILITY, "That of exchanging top and bottom.", 0, by_position=True)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        ways = dice.happens(self.horizontal), dice.happens(self.vertical)
        return [_FLIPS[ways]] if any(ways) else [], size


class RandomQuarterTurn(Random):
    """Turn by none, one, two or three quarters, each as often."""

    command = """Turn each picture by a random number of quarters.

        megimg random-quarter-turn photos/ -o turned/
    """

    def draw(self, size: Size, dice: Dice) -> Drawn:
        quarters = dice.below(4)
        steps = [Rotate.of(degrees=90 * quarters)] if quarters else []
        return steps, (size[1], size[0]) if quarters % 2 else size


class Warping(_Painting):
    interpolation = Argument(choice("Sampler", SAMPLERS), "The filter.", "linear")
    border = Argument(FILTER_BORDER, "What lies outside the picture.", "constant")
    premultiply = arguments.PREMULTIPLY

    def _sampling(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Warping.arguments}

    @cached_property
    def _warp(self) -> WarpAffine:
        return WarpAffine.of(matrix=np.eye(2, 3), **self._sampling())

    def affine(
        self,
        size: Size,
        shape: Size,
        degrees: float = 0,
        scale: float = 1,
        lean: float = 0,
        shift_xy: tuple[float, float] = (0, 0),
    ) -> Step:
        """As `matrices.affine`, from the centre of `size` to that of `shape`."""
        cos, sin = math.cos(math.radians(degrees)) / scale, math.sin(math.radians(degrees)) / scale
        a, b, c, d = cos + lean * sin, lean * cos - sin, sin, cos
        x, y = (shape[1] - 1) / 2 + shift_xy[0], (shape[0] - 1) / 2 + shift_xy[1]
        rows = [a, b, (size[1] - 1) / 2 - a * x - b * y], [c, d, (size[0] - 1) / 2 - c * x - d * y]
        return self.warp(np.array(rows), shape)

    def warp(self, matrix: Array, shape: Size) -> Step:
        step = self._warp.with_checked(matrix=matrix, shape=shape)
        step.check()
        return step


class RandomAffine(Warping):
    """Scale, shear and turn about the centre, and then move, each by a random amount."""

    command = """Turn, move, scale and shear each picture by random amounts.

        megimg random-affine photos/ -o moved/ --degrees 10 --translate 0.1 --scale 0.8,1.2
    """

    degrees = Argument(span(0, -360, 360), "The turn, counter-clockwise.", 0)
    translate = Argument(
        span(0, -1, 1), "The move along each axis, as a share of the result's side.", 0
    )
    scale = Argument(span(1, 0, 1e6, is_open=True), "The factor for the sides.", (1, 1))
    shear = Argument(span(0, -89, 89), "The lean along x, in degrees.", 0)
    shape = Argument(
        SHAPE.or_none(), "The result's size: by default the input's.", None, shell=AS_SIZE
    )

    def draw(self, size: Size, dice: Dice) -> Drawn:
        shape, degrees = self.shape or size, dice.uniform(*self.degrees)
        x, y = (round(dice.uniform(*self.translate) * side) for side in shape[::-1])
        scale, lean = dice.uniform(*self.scale), math.tan(math.radians(dice.uniform(*self.shear)))
        return [self.affine(size, shape, degrees, scale, lean, (x, y))], shape


class RandomPerspective(Warping):
    """Pull each corner inwards by a random number of pixels."""

    command = """Show each picture from a random angle.

        megimg random-perspective photos/ -o slanted/ --distortion 0.3
    """

    distortion = Argument(
        number(0, 1), "The most, as a share of the way to the centre.", 0.5, by_position=True
    )

    def draw(self, size: Size, dice: Dice) -> Drawn:
        (height, width), signs = size, np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
        counts = [int(self.distortion * (side // 2)) + 1 for side in (width, height)]
        corners = (signs < 0) * [width, height] - 0.5
        for _ in range(_ATTEMPTS):
            moved = corners + signs * [[dice.below(count) for count in counts] for _ in range(4)]
            x, y = (np.roll(moved, -1, axis=0) - moved).T
            if (x * np.roll(y, -1) - y * np.roll(x, -1)).min() > 1e-3 * height * width:  # convex
                try:
                    [matrix] = fit(corners[None], moved[None], "perspective")
                except ValueError:  # The image is as thin as a line.
                    break
                matrix /= matrix[2] @ [*moved.mean(axis=0), 1]
                return [WarpPerspective.of(matrix=matrix, **self._sampling())], size
        return [], size


class RandomElastic(Warping):
    """Bend the picture by a smooth random field: `elastic`, with a seed for each image."""

    command = """Bend each picture by a smooth random field.

        megimg random-elastic photos/ -o bent/ --alpha 120 --sigma 8
    """

    alpha = Argument(Elastic.options["alpha"].kind, "The strength.", 50.0, by_position=True)
    sigma = Argument(Elastic.options["sigma"].kind, "The smoothness.", 5.0, by_position=True)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        options = {"alpha": self.alpha, "sigma": self.sigma, "seed": dice.word()}
        return [Elastic.of(**options, **self._sampling())], size
