"""rotate: quarter turns move pixels, and other angles are affine warps."""

import math

import numpy as np

from .._arrays import checks
from .._arrays.borders import fill_pixel
from .._arrays.spec import ImageSpec, Size
from .._plans.move import FlipPlan, QuarterTurnPlan
from .._plans.plan import Plan
from .._plans.warp import Geometry
from .arguments import FLAG, border_argument
from .declaration import Argument, Kind, Shell
from .warp import Sampling


class Rotate(Sampling):
    """Turn an image about its centre. Quarter turns only move pixels."""

    examples = """
        >>> rotate(np.array([[1, 2, 3]], np.uint8), 90)
        array([[3],
               [2],
               [1]], dtype=uint8)
    """
    command = """Turn pictures about their centre.

    The result grows to hold the whole picture. Quarter turns only move pixels.

        megimg rotate scan.png -o upright.png --degrees -90
        megimg rotate photo.jpg -o level.jpg --degrees 2.5 --no-expand --border reflect
    """

    degrees = Argument(
        Kind("float", checks.finite, shell="ANGLE"), "Counter-clockwise; below 0, clockwise."
    )
    expand = Argument(
        FLAG,
        "Grow the result to hold the whole image.",
        True,
        shell=Shell(help="Keep the size, and lose the corners."),
    )
    border = border_argument("constant")

    def plan(self, spec: ImageSpec) -> Plan:
        (height, width), degrees = spec.size, self.degrees
        cos, sin = _cos_sin(degrees)
        expanded = _expanded(spec.size, cos, sin)
        size = expanded if self.expand else spec.size
        if degrees % 90 == 0 and size == expanded:
            fill_pixel(self.border_value, spec)  # unused, but checked as at any other angle
            quarters = int(degrees % 360) // 90
            plan = QuarterTurnPlan(spec, quarters) if sin else FlipPlan(spec, cos < 0, cos < 0)
            plan.draws_over = self.border == "transparent"
            return plan
        x, y = (size[1] - 1) / 2, (size[0] - 1) / 2
        matrix = [
            [cos, -sin, (width - 1) / 2 - cos * x + sin * y],
            [sin, cos, (height - 1) / 2 - sin * x - cos * y],
            [0, 0, 1],
        ]
        geometry = Geometry(np.array([matrix], np.float64), size)
        if degrees % 90 == 0 and (height - width) % 2 == 0:  # centres fall on centres
            return self.sampling_plan(spec, geometry, interpolation="nearest")
        return self.sampling_plan(spec, geometry)


def _cos_sin(degrees: float) -> tuple[float, float]:
    """Exact at multiples of 90."""
    if degrees % 90 == 0:
        return ((1, 0), (0, 1), (-1, 0), (0, -1))[int(degrees % 360) // 90]
    angle = math.radians(math.fmod(degrees, 360))
    return math.cos(angle), math.sin(angle)


def _expanded(size: Size, cos: float, sin: float) -> Size:
    (height, width), cos, sin = size, abs(cos), abs(sin)
    return math.ceil(height * cos + width * sin - 1e-6), math.ceil(
        width * cos + height * sin - 1e-6
    )
