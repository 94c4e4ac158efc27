"""box_blur: a border, and then the pooling kernel's sliding sums."""

from .._arrays.spec import ImageSpec
from .._plans.alpha import weighed_by_alpha
from .._plans.chain import Chain
from .._plans.move import PadPlan
from .._plans.plan import Plan
from .._plans.pooling import PoolPlan
from .arguments import FILTER_BORDER, NODATA, Bordered, border_argument, pixel_pair
from .declaration import Argument


class BoxBlur(Bordered):
    """Replace each pixel by the mean of a window around it.

    A window of even size reaches one pixel further up and left than down and right, as in OpenCV.
    """

    examples = """
        >>> box_blur(np.array([[0, 0, 90, 0, 0]], np.uint8), (1, 3))
        array([[ 0, 30, 30, 30,  0]], dtype=uint8)
    """
    command = """Replace each pixel by the mean of a window around it.

        megimg box-blur scan.png -o soft.png --ksize 5
    """

    ksize = Argument(pixel_pair(), "The window, in pixels.")
    border = border_argument("reflect_101", FILTER_BORDER)
    nodata = NODATA

    def plan(self, spec: ImageSpec) -> Plan:
        spec.require_computable()
        height, width = self.ksize
        margins = (height // 2, (height - 1) // 2), (width // 2, (width - 1) // 2)
        padded = PadPlan(spec, margins, self.border, self.border_value)

        def means(source: ImageSpec) -> Plan:
            return PoolPlan(source, spec.size, (height, 1, 0), (width, 1, 0), "average")

        return Chain(spec, [padded, weighed_by_alpha(means, padded.output)])
