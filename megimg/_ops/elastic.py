"""elastic: a remap by a smooth field that a seed gives."""

import numpy as np

from .._arrays.images import Array
from .._arrays.spec import ImageSpec, Size
from .._arrays.view import allocate
from .._plans.plan import Plan
from .._plans.warp import Geometry
from .arguments import border_argument, number
from .chance import SEED
from .declaration import Argument
from .functions import gaussian_blur, remap
from .noise import random_words
from .warp import Sampling

_NEWTON_STEPS = 8


class Elastic(Sampling):
    """Bend the picture, as torchvision's `ElasticTransform` does.

    Each pixel is displaced by noise from -1 to 1, blurred by `sigma`, times half of `alpha`.
    """

    is_step_only, has_gradient = True, False

    alpha = Argument(number(0, 1e6), "The strength.")
    sigma = Argument(number(0, 1e4), "The smoothness, in pixels.")
    seed = Argument(SEED, "It chooses the field.")
    border = border_argument("constant")

    def positions(self, size: Size) -> Array:
        """The map, as `remap` takes it."""
        field = allocate((*size, 2), np.dtype(np.float32))
        field[...] = random_words(self.seed, field.shape)
        field -= 32767.5
        field = gaussian_blur(field, self.sigma) * np.float32(self.alpha / 65535)
        field[..., 0] += np.arange(size[1], dtype=np.float32)
        field[..., 1] += np.arange(size[0], dtype=np.float32)[:, None]
        return field

    def plan(self, spec: ImageSpec) -> Plan:
        return self.sampling_plan(spec, Geometry(self.positions(spec.size)[None], spec.size))

    def landing(self, size: Size, points: Array) -> Array:
        """Where (n, 2) points of the source show, by Newton's method on the map."""
        grid = np.indices(size)[::-1].transpose(1, 2, 0)
        shifts, places = self.positions(size) - grid, points.copy()
        nudges = np.array([(0, 0), (0.25, 0), (0, 0.25)])[:, None]
        best, least = places, np.full(len(points), np.inf)
        for _ in range(_NEWTON_STEPS if len(points) else 0):
            here, across, down = places + nudges + remap(shifts, places + nudges)
            miss, ((a, c), (b, d)) = here - points, (4 * (across - here).T, 4 * (down - here).T)
            is_better = (error := np.abs(miss).sum(axis=1)) < least
            best, least = np.where(is_better[:, None], places, best), np.fmin(error, least)
            step = np.stack(
                [d * miss[:, 0] - b * miss[:, 1], a * miss[:, 1] - c * miss[:, 0]], axis=1
            )
            places = places - step / np.maximum(a * d - b * c, 0.2)[:, None]
        return best
