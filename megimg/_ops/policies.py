"""RandAugment and TrivialAugment: fourteen operations, each at one of 31 magnitudes."""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from .._arrays import checks
from .._arrays.spec import ImageSpec, Size
from .._kernels.common.pixels import Sample
from .arguments import SPARES_ALPHA
from .chance import Dice, Drawn
from .correlate import Correlate
from .declaration import Argument, Kind, Op, Shorthand, Step
from .equalize import Equalize
from .random_geometry import Warping
from .random_tone import ADJUST
from .tone import Autocontrast, ConvertDtype, Posterize, Solarize

_STRONGEST = 30
_OPERATIONS = (
    "identity", "shear_x", "shear_y", "translate_x", "translate_y", "rotate", "brightness",
    "saturation", "contrast", "sharpness", "posterize", "solarize", "autocontrast", "equalize",
)  # fmt: skip
_CENTRE = np.outer([0, 1, 0], [0, 1, 0])
_SMOOTH = (1 + 4 * _CENTRE) / 13


class EqualizeChannels(Shorthand):
    """Equalize each colour channel, as torchvision does. Floats go by way of uint8."""

    premultiply = SPARES_ALPHA

    def expand(self, spec: ImageSpec) -> list[Op]:
        equalize = Equalize.of(per_channel=True, premultiply=self.premultiply)
        if spec.sample in (Sample.U8, Sample.U16):
            return [equalize]
        return [ConvertDtype.of(dtype=np.uint8), equalize, ConvertDtype.of(dtype=spec.dtype)]


class _Limits(NamedTuple):
    """What the strongest magnitude gives."""

    shear: float
    degrees: float
    factor: float
    lost_bits: int


class _Policy(Warping):
    limits: ClassVar[_Limits]

    def _longest_move(self, side: int) -> float:
        raise NotImplementedError

    def _operation(self, size: Size, magnitude: int, dice: Dice) -> list[Step]:
        name, share = _OPERATIONS[dice.below(len(_OPERATIONS))], magnitude / _STRONGEST
        signed, limits = share if dice.happens(0.5) else -share, self.limits
        factor, lean = 1 + signed * limits.factor, signed * limits.shear
        alpha = {"premultiply": self.premultiply}
        match name:
            case "shear_x":  # about the top left corner
                return [self.warp(np.array([[1, lean, lean / 2], [0, 1, 0]]), size)]
            case "shear_y":
                return [self.warp(np.array([[1, 0, 0], [lean, 1, lean / 2]]), size)]
            case "translate_x":
                return [
                    self.affine(size, size, shift_xy=(int(signed * self._longest_move(size[1])), 0))
                ]
            case "translate_y":
                return [
                    self.affine(size, size, shift_xy=(0, int(signed * self._longest_move(size[0]))))
                ]
            case "rotate":
                return [self.affine(size, size, signed * limits.degrees)]
            case "brightness" | "saturation" | "contrast":
                return [ADJUST.with_checked(**{name: factor}, **alpha)]
            case "sharpness":
                kernel = factor * _CENTRE + (1 - factor) * _SMOOTH
                return [Correlate.of(kernel=kernel, **alpha)]
            case "posterize":
                bits = 8 - round(magnitude * limits.lost_bits / _STRONGEST)
                return [Posterize.of(bits=bits, **alpha)]
            case "solarize":
                return [Solarize.of(level=1 - share, **alpha)]
            case "autocontrast":
                return [Autocontrast.of(per_channel=True, **alpha)]
            case "equalize":
                return [EqualizeChannels.of(**alpha)]
        return []


class RandAugment(_Policy):
    """Some of fourteen operations at one magnitude, chosen at random as in torchvision."""

    command = """Apply RandAugment to pictures.

        megimg rand-augment photos/ -o 'varied/{stem}_{copy}.jpg' --copies 4
    """
    limits = _Limits(0.3, 30, 0.9, 4)

    count = Argument(
        Kind("int", partial(checks.integer, low=0, high=100), shell="COUNT"),
        "The operations for each image.",
        2,
        by_position=True,
    )
    magnitude = Argument(
        Kind("int", partial(checks.integer, low=0, high=_STRONGEST), shell="COUNT"),
        "Their strength, from 0 to 30.",
        9,
        by_position=True,
    )

    def _longest_move(self, side: int) -> float:
        return 150 / 331 * side

    def draw(self, size: Size, dice: Dice) -> Drawn:
        drawn = (self._operation(size, self.magnitude, dice) for _ in range(self.count))
        return [step for steps in drawn for step in steps], size


class TrivialAugment(_Policy):
    """One of fourteen operations at any magnitude, as in `TrivialAugmentWide`."""

    command = """Apply TrivialAugment to pictures.

        megimg trivial-augment photos/ -o 'varied/{stem}_{copy}.jpg' --copies 4
    """
    limits = _Limits(0.99, 135, 0.99, 6)

    def _longest_move(self, side: int) -> float:
        return 32

    def draw(self, size: Size, dice: Dice) -> Drawn:
        return self._operation(size, dice.below(_STRONGEST + 1), dice), size
