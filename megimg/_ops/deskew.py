"""The step deskew, and skew_angle.

Lines of text put their energy on one ray of the page's spectrum, which turns with them. That ray's
sum is the sharpness of the page's profile along the lines, so one transform scores every angle.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays.canvas import Canvas, Held, images_of
from .._arrays.images import Array, Image
from .._arrays.spec import ImageSpec
from .._arrays.view import as_view
from .._options import SAMPLERS, LayoutName
from .arguments import BORDER_VALUE, choice, number
from .declaration import Argument, Op, Shell, Shorthand, Step
from .functions import box_blur, closing
from .previews import preview
from .rotate import Rotate

_PREVIEW_SIDE, _LEAST_SIDE = 1400, 32
_WIDEST_MARK = 49
_STRIP = 4  # columns, which are summed
_PARTS, _LEAST_SPAN = 7, 64  # strips
_STEP, _LEAST_ANGLE = 0.01, 0.05  # degrees
_SURVEYED = 15  # degrees to each side, at least, to learn what no lines look like
_FOOT, _WIDEST_FAN = 0.6, 2  # of a peak: as a share of its height, and in degrees
_CONVINCING = 2.5  # times the usual score


class Deskew(Shorthand):
    """Turn a page so that its lines are level. It keeps its size.

    Each image of a batch, and each page of a file, has its own angle. One without lines stays.
    """

    command = """Straighten scanned pages.

    Each page is turned by its own angle and keeps its size. One that shows no lines stays as it is.

        megimg deskew scan.png -o straight.png
    """
    needs_pixels = settles_each = True

    max_degrees = Argument(
        number(0.1, 45)._replace(shell="ANGLE"), "The largest angle to look for.", 15
    )
    interpolation = Argument(choice("Sampler", SAMPLERS), "The filter.", "catmull_rom")
    border_value = Argument(
        (BORDER_VALUE.in_step or BORDER_VALUE)._replace(shell="FILL"),
        "What the corners show. auto is white, or clear where there is alpha.",
        "auto",
        shell=Shell(is_hidden=True),
    )

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        return cls.of(**options | {"border_value": background or "auto"})

    def expand(self, spec: ImageSpec) -> list[Op]:
        return []

    def settled(self, images: Sequence[Canvas]) -> list[Step]:
        if not (angle := self.angle_of(images[0])):
            return []
        how = {"interpolation": self.interpolation, "border_value": self.border_value}
        return [Rotate.of(degrees=-angle, expand=False, premultiply="auto", **how)]

    def angle_of(self, image: Canvas) -> float:
        [image] = images_of(image)
        grey = preview(image, _PREVIEW_SIDE)[..., :3].mean(axis=2)
        if min(grey.shape) < _LEAST_SIDE:
            return 0.0
        # Marks on the paper, without the light's unevenness or the page's edges.
        ink = closing(grey, _WIDEST_MARK) - grey
        ink = (ink - box_blur(ink, 25)) * np.outer(*map(_taper, ink.shape))
        count = round(max(self.max_degrees, _SURVEYED) / _STEP)
        angles = np.arange(-count, count + 1) * _STEP
        # A page may lie on its side.
        scores = max(_scores(ink, angles), _scores(ink.T, -angles), key=np.ptp)
        best, usual = int(scores.argmax()), np.median(scores)
        is_found = scores[best] > _CONVINCING * usual and 0 < best < len(angles) - 1
        # The lines of a photographed or bent page fan out, so the peak's middle is taken.
        weights = (scores - usual - _FOOT * (scores[best] - usual)).clip(1e-30)
        is_near = abs(angles - angles[best]) < _WIDEST_FAN
        angle = round(float(np.average(angles[is_near], weights=weights[is_near])), 2)
        return angle if is_found and _LEAST_ANGLE <= abs(angle) <= self.max_degrees else 0.0


def _taper(length: int) -> Array:
    """It hides the scanner's own edges, which are level however the page lay."""
    inside = np.minimum(np.arange(length), np.arange(length)[::-1]) / length
    return np.asarray(np.sin(((inside - 0.02) / 0.08).clip(0, 1) * np.pi / 2) ** 2, np.float32)


def _scores(ink: Array, degrees: Array) -> Array:
    """For lines at each angle, the energy on their ray."""
    height, strips = len(ink), ink.shape[1] // _STRIP
    columns = ink[:, : strips * _STRIP].reshape(height, strips, _STRIP).sum(axis=2)
    waves = np.arange(height // 64 + 1, height // 4)  # periods from 64 pixels down to four
    spectra = np.fft.rfft(columns, axis=0)[waves]
    # The lines of two columns need not meet, so narrower parts of the page are scored apart.
    span = min(max(strips // 3, _LEAST_SPAN), strips)
    starts, length = (
        np.linspace(0, strips - span, _PARTS).astype(int),
        1 << (12 * span).bit_length(),
    )
    window = np.sin(np.pi * (np.arange(span) + 0.5) / span).astype(np.float32)
    parts = (np.fft.fft(spectra[:, at : at + span] * window, length, axis=1) for at in starts)
    power = np.sum([np.abs(part) ** 2 for part in parts], axis=0)
    places = np.outer(waves / height * _STRIP * length, np.tan(np.radians(degrees)))
    first = np.floor(places).astype(np.intp)
    near, far = (np.take_along_axis(power, (first + i) % length, axis=1) for i in (0, 1))
    rays = near + (far - near) * (places - first)
    # By its root, each frequency's mean counts less, or the lines' spacing would have all the say.
    return np.asarray((rays / np.sqrt(rays.mean(axis=1, keepdims=True) + 1e-12)).sum(axis=0))


def skew_angle(image: Image, *, max_degrees: float = 15, layout: LayoutName | None = None) -> float:
    """The degrees by which a page's lines are turned counter-clockwise, or 0 if it shows none.

    Parameters
    ----------
    image : array_like or Quantized
        One image.
    max_degrees : number
        The largest angle to look for.
    layout : str, optional
        The meaning of the axes, such as "CHW". It is needed unless they are HW or HWC.

    Examples
    --------
    >>> y, x = np.mgrid[:400, :400]
    >>> round(skew_angle(np.float32((y + x * 0.07) % 20 < 4)), 1)
    4.0
    """
    src = as_view(image, layout)
    if src.spec.batch > 1:
        raise ValueError(f"image must be one page, got a batch of {src.spec.batch}")
    return Deskew.of(max_degrees=max_degrees).angle_of(Held(src, src.spec))
