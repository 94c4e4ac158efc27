"""Finding the highest quality whose file fits a number of bytes."""

import math
from collections.abc import Callable

_USUAL_SLOPE = 0.03  # of the logarithm of a file's size, for each step of quality


def fitted(coded: Callable[[int], bytes], ceiling: int, most: int) -> tuple[int, bytes]:
    """A quality that fits where the next does not, or the ceiling, or else 1, with its file.

    Encoders are slow, and the logarithm of a size is nearly linear, so guesses interpolate it.
    """
    low, high, quality, best = 0, ceiling + 1, ceiling, b""
    excess: dict[int, float] = {}
    while True:
        data = coded(quality)
        excess[quality] = math.log(len(data) / most)
        low, high, best = (quality, high, data) if len(data) <= most else (low, quality, best)
        if high - low == 1:
            return (low, best) if low else (1, data)
        slope = (excess[high] - excess[low]) / (high - low) if low else _USUAL_SLOPE
        guess = high - excess[high] / slope if len(excess) < 6 else (low + high) / 2
        quality = min(max(math.floor(guess), low + 1), high - 1)
