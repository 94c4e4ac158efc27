"""What a row of the table draws its image and arguments with."""

import numpy as np
from hypothesis import strategies as st
from support import BLOCKS, DTYPES, TUNED, harsh, noise

from megimg._arrays.quantized import STORAGE
from megimg._options import BORDERS, LAYOUT_NAMES, SAMPLERS

# Either side of the 2 to 64 samples that a vector holds, and of their multiples.
AROUND_VECTORS = sorted({2**power + step for power in range(1, 9) for step in (-1, 0, 1)})
SIDES = st.sampled_from(AROUND_VECTORS) | st.integers(1, 100)
CHANNELS = st.integers(1, 4) | st.sampled_from([1, 3, 4, *AROUND_VECTORS, 511, 512, 513])
MOST_SAMPLES = 150_000  # enough for several threads

BLENDED = TUNED * 3 + DTYPES
MOVED = [*BLENDED, "bool", "int64", "complex64", "complex128"]
WILD = [
    *(np.nan, np.inf, -np.inf, 1e30, -1e30, 1e308, -1e308, 5e-324, 1e-40, 1e-300, -0.0, 0.0),
    *(2.0**15, 2.0**24 + 1, 2.0**30, 2.0**31, -(2.0**31) - 1, 2.0**32, 2.0**63, -0.5, 70001.25),
]


class Draws:
    """Hypothesis picks what may matter, and so can shrink it; a seed gives the bulk of values.

    A `wild` case may hold anything, refused arguments included, and has no exact result to meet.
    One that goes `backward` has only what a gradient takes.
    """

    def __init__(self, draw, wild, backward):
        self.draw, self.wild, self.backward = draw, wild, backward
        self.rng = np.random.default_rng(self.between(0, 2**32))
        self.quantized = None

    def pick(self, options):
        return self.draw(st.sampled_from(list(options)))

    def between(self, low, high):
        return self.draw(st.integers(low, high))

    def one_in(self, count):
        return self.pick(range(count)) == count - 1

    def size(self, multiples=(1, 1)):
        """A height and width at which the batch stays small."""
        pixels = max(MOST_SAMPLES // (self.count * self.channels), 1)
        width = min(self.draw(SIDES), pixels)
        height = min(self.draw(SIDES), pixels // width)
        return tuple(n + -n % k for n, k in zip((height, width), multiples, strict=True))

    def image(self, dtypes=BLENDED, channels=None, multiples=(1, 1), quantizable=True):
        """Draw `batch`, which is NHWC, and the `layout` to pass it in. Returns its size."""
        self.layout = self.pick(
            name
            for name in ["HWC", "HWC", "HWC", "CHW", "NHWC", *LAYOUT_NAMES]
            if not channels or (name not in BLOCKS and ("C" in name or channels == 1))
        )
        self.count = self.between(1, 3) if "N" in self.layout else 1
        self.channels = channels or (self.draw(CHANNELS) if "C" in self.layout else 1)
        self.channels += -self.channels % BLOCKS.get(self.layout, 1)
        dtype = self.pick(name for name in dtypes if "float" in name or not self.backward)
        if quantizable and not self.backward and self.one_in(8):
            kind = self.pick(STORAGE)
            dtype, low, high = STORAGE[kind]
            self.quantized = kind, 0.125, self.between(low, high)
        size = self.size(multiples)
        self.batch = self.values((self.count, *size, self.channels), dtype)
        return size

    def values(self, shape, dtype):
        dtype = np.dtype(dtype)
        if self.quantized:
            _, low, high = STORAGE[self.quantized[0]]
            return self.rng.integers(low, high, shape, dtype, endpoint=True)
        if dtype.kind == "b":
            return self.rng.random(shape) < 0.5
        if dtype.kind in "iu":
            return self.pick([noise, noise, harsh])(self.rng, shape, dtype)
        return self.spoiled(noise(self.rng, shape, dtype))

    def spoiled(self, array):
        """In a wild case, perhaps with wild numbers in some places."""
        share = self.pick([0, 0, 0.02, 0.3]) if self.wild else 0
        chosen = self.rng.random(array.shape) < share
        with np.errstate(all="ignore"):
            array[chosen] = self.rng.choice(WILD, chosen.sum()).astype(array.dtype)
        return array

    def real(self, low, high):
        return self.pick(WILD) if self.wild and self.one_in(4) else self.rng.uniform(low, high)

    def border(self, names=BORDERS):
        border = self.pick(name for name in names if name != "transparent" or not self.backward)
        value = self.values(self.pick([1, self.channels]), self.batch.dtype)
        value = value.real.astype(float).tolist()
        return {"border": border, "border_value": value if len(value) > 1 else value[0]}

    def light(self, *names):
        """The references filter stored values, so these are for wild cases alone."""
        allowed = self.wild and not (self.backward or self.quantized) and self.channels > 1
        names = [name for name in names if name != "premultiply" or self.channels != 3]
        return {name: True for name in names if allowed and self.one_in(4)}

    def sampling(self, kernels=SAMPLERS):
        return {"interpolation": self.pick(kernels), **self.border(), **self.light("premultiply")}

    def matrix(self, rows):
        """2x3 or 3x3: a whole-pixel move, a scale or a turn, each of which has its own path."""
        matrix, kind = np.eye(3), self.pick(["any", "any", "shift", "scale", "quarter turn"])
        if kind == "any":
            matrix[:2] += self.rng.normal(0, self.pick([0.02, 0.5, 3]), (2, 3)) * [1, 1, 9]
            matrix[2, :2] = self.rng.uniform(-0.02 * self.wild, 0.004, 2)  # a horizon, if wild
        else:
            matrix[:2, 2] = self.rng.integers(-40, 40, 2) / self.pick([1, 1, 4])
            if kind == "scale":
                matrix[:2, :2] *= self.rng.choice([-1, 0, 0.25, 0.5, 1, 1.5, 2, 9], 2)
            elif kind == "quarter turn":
                matrix[:2, :2] = [[0, -1], [1, 0]]
        if self.wild:
            matrix *= self.pick([1, 1, 1, 1, -1, 1e-310, 1e-30, 1e30, 1e300])
            for _ in range(self.pick([0, 0, 1, 1, 2, 5])):
                matrix[self.between(0, rows - 1), self.between(0, 2)] = self.pick(WILD)
            if self.one_in(8):
                matrix[1] = matrix[0]
        return matrix[:rows].copy()

    def one_or_each(self, make, count):
        return np.stack([make() for _ in range(count)]) if self.one_in(3) else make()
