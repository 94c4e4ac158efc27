"""flip, crop, center_crop and pad, which only move pixels and so take any dtype."""

from typing import Any

from .._arrays import checks
from .._arrays.spec import ImageSpec, Region, Size
from .._plans.move import CropPlan, FlipPlan, Padding, PadPlan
from .._plans.plan import Plan
from .arguments import FLAG, SHAPE, Bordered, border_argument, pixel_pair
from .declaration import Argument, Kind, Op, Shorthand, Step


def _check_box(name: str, box: object) -> tuple[int, int, int, int]:
    return checks.box(box, lambda name, edge: checks.integer(name, edge, -(2**62), 2**62))


def _check_padding(name: str, padding: object) -> Padding:
    if checks.is_sequence(padding):
        checks.items(name, padding, 2, "a number, (y, x) or ((top, bottom), (left, right))")
    return checks.pair(name, padding, _MARGINS.check)


_MARGINS = pixel_pair(low=0)
_BOX = Kind("Sequence[int]", _check_box, shell="BOX")
_PADDING = Kind(
    "Margins", _check_padding, "One number, (y, x) or ((top, bottom), (left, right)).", "PADDING"
)


class Flip(Op):
    """Mirror an image."""

    examples = """
        >>> flip(np.array([[1, 2, 3]]), horizontal=True)
        array([[3, 2, 1]])
    """
    command = """Mirror pictures.

        megimg flip selfie.jpg -o mirrored.jpg --horizontal
    """

    horizontal = Argument(FLAG, "Exchange left and right.", False)
    vertical = Argument(FLAG, "Exchange top and bottom.", False)

    def plan(self, spec: ImageSpec) -> Plan:
        return FlipPlan(spec, self.horizontal, self.vertical)

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        if not any(options.values()):
            raise ValueError("give --horizontal, --vertical or both")
        return cls.of(**options)


class Crop(Op):
    """Copy a rectangle out of an image."""

    examples = """
        >>> crop(np.array([[1, 2, 3], [4, 5, 6]]), (1, 0, 3, 1))
        array([[2, 3]])
    """
    command = """Cut a rectangle out of pictures. This one is 640 wide and 480 high:

        megimg crop photo.jpg -o detail.jpg --box 100,50,740,530
    """

    box = Argument(
        _BOX, "The left, top, right and bottom edges, which must lie inside the picture."
    )

    def plan(self, spec: ImageSpec) -> Plan:
        checks.box_inside(self.box, *spec.size)
        return CropPlan(spec, Region(*self.box))


class CenterCrop(Shorthand):
    """Keep the middle, as torchvision's `CenterCrop` does: a short side is padded with 0."""

    shape = Argument(SHAPE, "The result's size.")

    def expand(self, spec: ImageSpec) -> list[Op]:
        kept = height, width = min(spec.size[0], self.shape[0]), min(spec.size[1], self.shape[1])
        # Halves go to even, as in torchvision.
        top, left = round((spec.size[0] - height) / 2), round((spec.size[1] - width) / 2)
        crop = Crop.of(box=(left, top, left + width, top + height))
        return (
            [crop] if kept == self.shape else [crop, Pad.of(padding=even_padding(kept, self.shape))]
        )


class Pad(Bordered):
    """Extend an image by its border."""

    examples = """
        >>> pad(np.array([[1, 2, 3]]), (0, 2), border="reflect")
        array([[2, 1, 1, 2, 3, 3, 2]])
    """
    command = """Add margins to pictures.

    To pad to a given size, see resize --pad.

        megimg pad photo.jpg -o framed.jpg --padding 20 --background black
        megimg pad tile.png -o wide.png --padding 64,0 --border reflect
    """

    padding = Argument(_PADDING, "The margins, in pixels.")
    border = border_argument("constant")

    def plan(self, spec: ImageSpec) -> Plan:
        return PadPlan(spec, self.padding, self.border, self.border_value)


def even_padding(size: Size, padded: Size) -> Padding:
    """The padding that centres `size` in `padded`. An odd pixel goes below or to the right."""
    rows, columns = padded[0] - size[0], padded[1] - size[1]
    return (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)
