"""rectify: from four corners to the size of a page and the perspective warp that flattens it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.limits import MAX_SIDE
from .._arrays.matrix import Matrices
from .._arrays.points import Floats, as_points, homogeneous
from .._arrays.spec import ImageSpec, Size
from .._plans.plan import Plan
from .._plans.warp import Geometry
from . import arguments
from .arguments import AS_SIZE, SHAPE
from .declaration import Argument, Kind, Shell, Step
from .fitting import FLAT
from .resize import rounded_side
from .warp import Sampling

# Focal lengths are in diagonals of the picture. A phone's main camera, 28 mm in 35 mm terms:
_USUAL_FOCAL_LENGTH = 0.65
# The lenses tried, as natural logarithms of their ratio to that: 10 mm to 340 mm.
_LENSES = np.linspace(-1, 2.5, 1401)
# -2 log of how likely each is: most are within a tenth of the usual one, and few are extreme.
_LENS_RARITY = np.log1p((_LENSES / 0.1) ** 2) + 2 * _LENSES**2
# How far out a marked corner is expected to be, in diagonals: 4 pixels in a 1920x1080 picture.
_CORNER_ERROR = 0.002


def _check_corners(name: str, corners_xy: Any) -> Floats:
    """They come back clockwise from the top left."""
    corners = as_points(name, corners_xy)
    if corners.shape not in ((4, 2), (4, 1, 2)):  # the second is how OpenCV holds a contour
        raise ValueError(f"{name} must be four (x, y) points, got shape {corners.shape}")
    if np.abs(corners).max() > MAX_SIDE:
        raise ValueError(checks.wrong(name, f"within ±{MAX_SIDE} pixels", corners_xy))
    return _clockwise(corners.reshape(4, 2))


class Rectify(Sampling):
    """Flatten a photographed rectangle, such as a page, from its four corners.

    The corners land on the centres of the result's corner pixels. Listed clockwise, the first
    becomes the top left. In any other order, the page keeps the way up that it has in the picture.
    It is never mirrored.
    """

    examples = """
        >>> image = np.arange(20, dtype=np.uint8).reshape(4, 5)
        >>> rectify(image, [(1, 1), (3, 1), (3, 2), (1, 2)])
        array([[ 6,  7,  8],
               [11, 12, 13]], dtype=uint8)
    """
    command = """Flatten a photographed page, from its four corners.

    Listed clockwise, the first corner becomes the top left. In any other order, the page keeps
    the way up that it has in the picture.

        megimg rectify photo.jpg -o page.png --corners '80,40 610,65 590,820 30,790'
    """
    has_gradient = False

    corners_xy = Argument(
        Kind("ArrayLike", _check_corners, "Four (x, y) points.", "CORNERS"),
        "The page's corners, in pixels.",
        shell=Shell("corners"),
    )
    shape = Argument(
        SHAPE.or_none(),
        "The result's size: by default the least that shrinks none of the page's sides.",
        None,
        by_position=True,
        shell=AS_SIZE,
    )
    aspect = Argument(
        Kind("float", checks.positive, "Such as 210 / 297.", "ASPECT").or_none(),
        "The page's width over its height, in place of a size. By default it is estimated from the "
        "perspective.",
        None,
    )
    antialias = arguments.ANTIALIAS

    def check(self) -> None:
        super().check()
        if self.shape and self.aspect:
            raise ValueError("give shape or aspect, not both: a shape has its own aspect")

    def plan(self, spec: ImageSpec) -> Plan:
        size = _page_size(*spec.size, self.corners_xy, self.shape, self.aspect)
        geometry = Geometry(np.array([_page_matrix(self.corners_xy, size)]), size)
        return self.sampling_plan(spec, geometry, self.antialias)

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        if options["shape"] and options["aspect"]:
            raise ValueError("give --size or --aspect, not both")
        return super().from_options(background, **options)


def _page_size(
    height: int, width: int, corners: Floats, size: Size | None, aspect: float | None
) -> Size:
    """The result's (height, width), for a picture of this size."""
    if (corners.max(axis=0) < 0).any() or (corners.min(axis=0) >= (width, height)).any():
        raise ValueError(
            f"the corners lie outside the picture, which is {width} wide and {height} high"
        )
    if size is not None:
        return size
    top, right, bottom, left = np.hypot(*_sides(corners).T).tolist()
    across, down = max(top, bottom), max(left, right)
    # Corners are pixel centres, so a side has one more pixel than its length.
    if aspect is None:
        ratio = _estimated_aspect(corners, height, width)
        across, down = max(across, down * ratio) + 1, max(down, across / ratio) + 1
    else:
        across, down = max(across + 1, (down + 1) * aspect), max(down + 1, (across + 1) / aspect)
    return rounded_side(down), rounded_side(across)


def _sides(corners: Floats) -> Floats:
    return np.roll(corners, -1, axis=0) - corners


def _clockwise(corners: Floats) -> Floats:
    offsets = corners - corners.mean(axis=0)
    order = np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))  # clockwise, since y points down
    ring = corners[order]

    reach = np.abs(offsets).max()
    sides = _sides(ring) / (reach or 1)
    following = np.roll(sides, -1, axis=0)
    turns = sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0]
    if not sides.any(axis=1).all():
        raise ValueError("two of the corners are the same point")
    if (np.abs(turns) <= FLAT).any():
        raise ValueError("three of the corners lie on one line, so they outline no page")
    if (turns < 0).any():
        x, y = ring[(turns.argmin() + 1) % 4]
        raise ValueError(
            f"the corner ({x:g}, {y:g}) lies inside the triangle of the others, "
            "which no view of a rectangle shows"
        )

    if (order == (order[0] + np.arange(4)) % 4).all():
        return corners
    # The top is the side that runs most nearly rightwards, with its opposite running back.
    headings = sides[:, 0] / np.hypot(*sides.T)
    return np.roll(ring, -int((headings - np.roll(headings, 2)).argmax()), axis=0)


def _estimated_aspect(corners: Floats, height: int, width: int) -> float:
    """The true width over height of a rectangle seen by a camera aimed at the picture's centre.

    Each focal length puts the page's two axes somewhere in space, and the true one makes them
    perpendicular. When a pair of sides is nearly parallel in the picture every focal length does,
    and in a cropped picture none may. So the likeliest is taken, weighing the right angle against
    how unusual the lens is: the evidence wins where there is some, with no cliff where it fades.
    """
    seen = (corners - ((width - 1) / 2, (height - 1) / 2)) / math.hypot(height, width)
    # The corners as marked, and then with each of their coordinates nudged in turn.
    nudge = 1e-6 * np.ptp(seen, axis=0).min()
    views = seen + nudge * np.eye(9, 8, -1).reshape(9, 4, 2)
    matrices = _from_unit_square(views)
    lenses = np.ones((len(_LENSES), 1, 3))
    lenses[:, 0, 2] = _USUAL_FOCAL_LENGTH * np.exp(_LENSES)
    across, down = lenses * matrices[..., 0], lenses * matrices[..., 1]  # by lens and view
    widths, heights = np.linalg.norm(across, axis=2), np.linalg.norm(down, axis=2)

    # How far the corners would have to move for each lens to show a right angle.
    cosines = (across * down).sum(axis=2) / (widths * heights)
    slopes = np.linalg.norm(cosines[:, 1:] - cosines[:, :1], axis=1) / nudge
    misses = cosines[:, 0] / slopes / _CORNER_ERROR
    # A heavy tail, so that an angle that no lens makes right cannot drag the choice to an extreme.
    best = (2 * np.log1p(misses**2) + _LENS_RARITY).argmin()
    return float(widths[best, 0] / heights[best, 0])


def _page_matrix(corners: Floats, size: Size) -> Matrices:
    """From the result's pixels to the picture. A side of one pixel samples the page's middle."""
    matrix = _from_unit_square(corners)
    for axis, pixels in enumerate(reversed(size)):
        if pixels > 1:
            matrix[:, axis] /= pixels - 1
        else:
            matrix[:, 2] += matrix[:, axis] / 2
    return matrix


def _from_unit_square(corners: Floats) -> Matrices:
    """For (..., 4, 2) convex corners. In closed form, as LAPACK's last bits vary by CPU."""

    def cross(a: Floats, b: Floats) -> Floats:
        return a[..., :1] * b[..., 1:2] - a[..., 1:2] * b[..., :1]

    first, second, third, fourth = np.moveaxis(homogeneous(corners), -2, 0)
    skew, right, bottom = first - second + third - fourth, second - third, fourth - third
    area = cross(right, bottom)
    across = second - first + second * cross(skew, bottom) / area
    down = fourth - first + fourth * cross(right, skew) / area
    return np.stack([across, down, first], axis=-1)
