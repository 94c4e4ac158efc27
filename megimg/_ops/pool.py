"""pool and adaptive_pool."""

from .._arrays.spec import ImageSpec, Size
from .._kernels.common.pixels import Sample
from .._options import POOL_MODES, WINDOW_KINDS, PoolMode
from .._plans.alpha import weighed_by_alpha
from .._plans.chain import Chain
from .._plans.move import PadPlan
from .._plans.plan import Plan
from .._plans.pooling import Axis, PoolPlan
from .arguments import AS_SIZE, NODATA, SHAPE, choice, pixel_pair
from .declaration import Argument, Op

_MODE, _MODE_HELP = choice("PoolMode", POOL_MODES), "What is taken of each window."


class Pool(Op):
    """Take the maximum, the minimum, the mean or the sum of each window."""

    examples = """
        >>> pool(np.array([[1, 2, 5, 9], [3, 4, 7, 8]], np.uint8), 2, mode="average")
        array([[3, 7]], dtype=uint8)
    """
    command = """Take the maximum, minimum, mean or sum of each window.

        megimg pool frame.png -o binned.png --window 2 --mode average
        megimg pool layer.npy -o pooled.npy --window 3 --stride 2 --padding 1 --layout NCHW
    """

    window = Argument(pixel_pair(), "The window, in pixels.")
    mode = Argument(_MODE, _MODE_HELP, "max")
    stride = Argument(
        pixel_pair().or_none(), "From one window to the next: by default its size.", None
    )
    padding = Argument(
        pixel_pair(low=0), "Added on both sides. Only the mode average counts it, as zeros.", 0
    )
    nodata = NODATA

    def check(self) -> None:
        (height, width), (y, x) = self.window, self.padding
        if self.mode != "average" and (y >= height or x >= width):
            raise ValueError(
                f"padding {self.padding} must be less than the window {self.window} for mode "
                f"{self.mode}, or a window lies outside the image"
            )

    def plan(self, spec: ImageSpec) -> Plan:
        window, stride, padding = self.window, self.stride or self.window, self.padding
        rows, columns = spec.size[0] + 2 * padding[0], spec.size[1] + 2 * padding[1]
        if window[0] > rows or window[1] > columns:
            raise ValueError(
                f"window (height {window[0]}, width {window[1]}) must fit in the image with its "
                f"padding (height {rows}, width {columns})"
            )
        size = (rows - window[0]) // stride[0] + 1, (columns - window[1]) // stride[1] + 1
        vertical, horizontal = zip(window, stride, padding, strict=True)
        return _plan(spec, size, vertical, horizontal, self.mode)

    def plan_weights(self, spec: ImageSpec) -> Plan:
        if self.mode != "average" or not any(self.padding):
            return self.with_checked(mode="average_exclude_padding").plan(spec)
        y, x = self.padding
        padded = PadPlan(spec, ((y, y), (x, x)), "constant", 1)
        return Chain(spec, [padded, self.with_checked(padding=(0, 0)).plan(padded.output)])


class AdaptivePool(Op):
    """Pool to a given size."""

    examples = """
        >>> adaptive_pool(np.array([[1, 5, 2, 0, 3]]), (1, 2), mode="max", windows="proportional")
        array([[5, 3]])
    """
    command = """Pool to a given size.

        megimg adaptive-pool mask.png -o small.png --size 64x48 --mode max --windows proportional
    """

    shape = Argument(SHAPE, "The result's size.", shell=AS_SIZE)
    mode = Argument(_MODE, _MODE_HELP, "average")
    windows = Argument(
        choice("WindowKind", WINDOW_KINDS),
        "Uniform windows are MegEngine's, all of one size, and proportional ones PyTorch's.",
        "uniform",
    )
    nodata = NODATA

    def plan(self, spec: ImageSpec) -> Plan:
        (height, width), size = spec.size, self.shape
        sides = (height, size[0]), (width, size[1])
        if self.windows == "proportional" and any(n % m for n, m in sides):
            return _plan(spec, size, None, None, self.mode)
        if any(m > n for n, m in sides):
            raise ValueError(
                f"uniform windows cannot enlarge (height {height}, width {width}) to "
                f"(height {size[0]}, width {size[1]}); proportional ones can"
            )
        vertical, horizontal = ((n - (m - 1) * (n // m), n // m, 0) for n, m in sides)
        return _plan(spec, size, vertical, horizontal, self.mode)

    def plan_weights(self, spec: ImageSpec) -> Plan:
        return self.with_checked(mode="average").plan(spec)


def _plan(spec: ImageSpec, size: Size, vertical: Axis, horizontal: Axis, mode: PoolMode) -> Plan:
    # MegEngine's average of plain int8, alone, is cut towards zero.
    truncates = mode == "average" and spec.sample is Sample.I8 and not spec.quantized
    return weighed_by_alpha(
        lambda source: PoolPlan(source, size, vertical, horizontal, mode, truncates), spec
    )
