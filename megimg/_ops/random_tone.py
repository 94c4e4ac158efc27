"""The random steps that change values and move nothing. Their distributions are torchvision's."""

from .._arrays.limits import MAX_SIGMA
from .._arrays.spec import Size
from . import arguments
from .arguments import number
from .blur import GaussianBlur
from .chance import PROBABILITY, Dice, Drawn, Random, span
from .declaration import Argument
from .noise import Noise, Tint
from .painting import VALUE, Erase
from .random_geometry import RATIOS, random_box
from .tone import Adjust

ADJUST = Adjust.of()
_GREY = Adjust.of(saturation=0)
_FACTORS = span(1, 0, 1e6)
# The principal components of ImageNet's colours, as Krizhevsky's lighting noise uses them.
_STRENGTHS = 0.2175, 0.0188, 0.0045
_COMPONENTS = (-0.5675, 0.7192, 0.4009), (-0.5808, -0.0045, -0.8140), (-0.5836, -0.6948, 0.4203)


class ColorJitter(Random):
    """One `adjust` by random amounts, so its order is fixed and it rounds once."""

    command = """Change the colours of each picture by random amounts.

        megimg color-jitter photos/ -o varied/ --brightness 0.4 --contrast 0.4 --hue 0.1
    """

    brightness = Argument(_FACTORS, "The factor for the values.", 0, by_position=True)
    contrast = Argument(_FACTORS, "The factor for contrast.", 0, by_position=True)
    saturation = Argument(_FACTORS, "The factor for saturation.", 0, by_position=True)
    hue = Argument(span(0, -0.5, 0.5), "The turn of the colour wheel.", 0, by_position=True)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        step = ADJUST.with_checked(
            brightness=dice.uniform(*self.brightness),
            contrast=dice.uniform(*self.contrast),
            saturation=dice.uniform(*self.saturation),
            hue=dice.uniform(*self.hue),
        )
        return [step], size


class RandomGrayscale(Random):
    """Replace the colours of some images by their luma. The channels stay."""

    command = """Make some pictures grey.

        megimg random-grayscale photos/ -o some-grey/ --p 0.2
    """

    p = Argument(PROBABILITY, "The probability.", 0.1, by_position=True)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        return [_GREY] if dice.happens(self.p) else [], size


class RandomBlur(Random):
    """A Gaussian blur of random width."""

    command = """Blur each picture by a random amount.

        megimg random-blur photos/ -o soft/ --sigma 0.1,2
    """

    sigma = Argument(
        span(None, 0, MAX_SIGMA), "The standard deviation, in pixels.", (0.1, 2.0), by_position=True
    )
    premultiply = arguments.PREMULTIPLY

    def check(self) -> None:
        self._blur = GaussianBlur.of(sigma=1, premultiply=self.premultiply)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        step = self._blur.with_checked(sigma=(dice.uniform(*self.sigma),) * 2)
        step.check()
        return [step], size


class RandomNoise(Random):
    """Add Gaussian noise: `noise`, with a seed for each image."""

    command = """Add noise to pictures.

        megimg random-noise photos/ -o noisy/ --std 0.05
    """

    std = Argument(
        span(None, 0, 1e6),
        "Its standard deviation, as a share of the full scale.",
        0.1,
        by_position=True,
    )
    premultiply = arguments.SPARES_ALPHA

    def draw(self, size: Size, dice: Dice) -> Drawn:
        std, seed = dice.uniform(*self.std), dice.word()
        return [Noise.of(std=std, seed=seed, premultiply=self.premultiply)], size


class RandomErase(Random):
    """Paint a random rectangle in some images, unless ten tries find none that fits."""

    command = """Paint a random rectangle in some pictures.

        megimg random-erase photos/ -o hidden/ --p 0.25
    """

    p = Argument(PROBABILITY, "The probability.", 0.5, by_position=True)
    scale = Argument(RATIOS, "Its share of the area.", (0.02, 0.33))
    ratio = Argument(RATIOS, "Its height over its width, whose logarithm is uniform.", (0.3, 3.3))
    value = Argument(VALUE, "The paint.", 0)

    def draw(self, size: Size, dice: Dice) -> Drawn:
        ratios = 1 / self.ratio[1], 1 / self.ratio[0]
        box = random_box(size, self.scale, ratios, dice, 1) if dice.happens(self.p) else None
        return [Erase.of(box=box, value=self.value)] if box else [], size


class Lighting(Random):
    """Add a random colour along the principal components of ImageNet's, as AlexNet did."""

    command = """Give each picture a slight random tint.

        megimg lighting photos/ -o tinted/ --std 0.1
    """

    std = Argument(
        number(0, 100), "The standard deviation of each component's share.", 0.1, by_position=True
    )

    def draw(self, size: Size, dice: Dice) -> Drawn:
        shares = [dice.normal() * self.std * strength for strength in _STRENGTHS]
        offsets = [
            sum(k * share for k, share in zip(row, shares, strict=True)) for row in _COMPONENTS
        ]
        return [Tint.of(offsets=offsets)], size
