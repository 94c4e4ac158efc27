"""content_box and trim."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from .._arrays.borders import fill_pixel
from .._arrays.canvas import Canvas, Held, as_planes, images_of
from .._arrays.colours import as_colour
from .._arrays.images import Array, Image, Result
from .._arrays.layouts import PLANES
from .._arrays.signatures import BorderValueLike, image_operator
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, as_view, copied
from .._kernels.common.pixels import Sample
from .._options import LayoutName
from .._plans.missing import missing_planes
from .._plans.tone import white_of
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .arguments import BORDER_VALUE, number
from .declaration import Argument, Op, Shell, Shorthand, Step
from .functions import crop
from .move import Crop

_BACKGROUND = (BORDER_VALUE.in_step or BORDER_VALUE)._replace(shell="FILL")


class Trim(Shorthand):
    """Crop to `content_box`. A batch gets one box, and a blank image stays whole."""

    command = """Cut plain margins off pictures.

    The margin's colour is that of the corners, or clear. The frames of an animation get one box.

        megimg trim scan.png -o trimmed.png --tolerance 8
    """
    needs_pixels = sizes_by_pixels = True

    tolerance = Argument(
        number(0), "The most by which a channel of the margin may differ, in stored units.", 0
    )
    background = Argument(
        _BACKGROUND.or_none(),
        "The margin: by default the corners' colour.",
        None,
        shell=Shell("colour"),
    )

    @classmethod
    def from_options(cls, _: str | None, /, **options: Any) -> Step:  # type: ignore[override]
        return cls.of(**options)

    def expand(self, spec: ImageSpec) -> list[Op]:
        """Until the pixels are known, it is taken to keep them all."""
        return []

    def settled(self, images: Sequence[Canvas]) -> list[Step]:
        boxes = [box for image in images if (box := self.box_of(image))]
        if not boxes or len({image.spec.size for image in images}) > 1:
            return []
        return [Crop.of(box=reduce(Region.union, boxes))]

    def box_of(self, batch: Canvas) -> Region | None:
        spec, (height, width), boxes = batch.spec, batch.spec.size, []
        if spec.dtype.kind == "c":
            raise TypeError(f"image must hold real numbers, got dtype {spec.dtype}")
        for image in images_of(batch):
            places = [Region(x, y, x + 1, y + 1) for y in (0, height - 1) for x in (0, width - 1)]
            corners = [_comparable(image.read(place), spec).array.ravel() for place in places]
            bounds, size = self._bounds(np.array(corners, np.float64), spec), 8
            if spec.sample <= Sample.I16 and not spec.has_missing:  # whole, as float32 needs them
                bounds, size = np.stack([np.ceil(bounds[:, 0]), np.floor(bounds[:, 1])], axis=1), 4
            for band, view in image.bands():
                values = _comparable(view, spec)
                [spans] = kernels.tone.content_spans(values, bounds, size, get_num_threads())
                if len(rows := np.flatnonzero(spans[:, 1]) + band.top):
                    edges = spans[:, 0].min(), rows[0], spans[:, 1].max(), rows[-1] + 1
                    boxes.append(Region(*map(int, edges)))
        return reduce(Region.union, boxes) if boxes else None

    def _bounds(self, corners: Array, spec: ImageSpec) -> Array:
        """The least and the greatest value of the margin, for each channel."""
        colour = self._colour(corners, spec)
        bounds = np.stack([colour - self.tolerance, colour + self.tolerance], axis=1)
        bounds[np.isnan(colour)] = math.inf, -math.inf  # Every number differs from NaN.
        has_alpha = spec.has_alpha if spec.meaning else spec.channels in (2, 4)
        if has_alpha and colour[-1] == 0:  # Clear pixels may hide any colour.
            bounds[:-1] = -math.inf, math.inf
        return bounds

    def _colour(self, corners: Array, spec: ImageSpec) -> Array:
        value = self.background
        if isinstance(value, str) and value != "auto":
            if spec.channels > 4:
                raise ValueError(f"a colour needs an image of 1 to 4 channels, got {spec.channels}")
            red, green, blue, alpha = as_colour("background", value)
            levels = (
                [red, green, blue]
                if spec.channels > 2
                else [0.299 * red + 0.587 * green + 0.114 * blue]
            )
            value = tuple(v * white_of(spec) / 255 for v in [*levels, alpha][: spec.channels])
        if value is not None and value != "auto":
            try:
                return fill_pixel(value, spec).astype(np.float64).ravel()
            except ValueError as error:
                raise ValueError(str(error).replace("border_value", "background")) from None
        # The one that is most like the others, since the content may reach a corner.
        shown = np.nan_to_num(corners, nan=-1e150).clip(-1e150, 1e150)
        colour: Array = corners[np.abs(shown[:, None] - shown).sum(axis=(1, 2)).argmin()]
        return colour


def _comparable(src: View, spec: ImageSpec) -> View:
    """In a type that the kernel takes, with NaN for what is missing."""
    if not (spec.has_missing or spec.sample is Sample.OPAQUE):
        return as_planes(src)
    view = View(copied(src.planes(), np.float64), PLANES, None)
    view.array[missing_planes(src, spec, False)] = np.nan
    return view


def content_box(
    image: Image,
    *,
    tolerance: float = 0,
    background: BorderValueLike | None = None,
    layout: LayoutName | None = None,
) -> tuple[int, int, int, int] | None:
    """The box around all that differs from the background, or None if nothing does.

    In an image of two or four channels the last is alpha, and if the background is clear then
    colours do not count. Missing samples and NaN are always background.

    Parameters
    ----------
    image : array_like or Quantized
        One image, or a batch, which gets one box.
    tolerance : number
        The most by which a channel of the background may differ, in stored units.
    background : number, one for each channel, or a colour, optional
        By default it is the corner that is most like the other three.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.

    Returns
    -------
    tuple or None
        (left, top, right, bottom), as `crop` takes it.

    Examples
    --------
    >>> content_box(np.pad(np.ones((2, 3)), 4))
    (4, 4, 7, 6)
    """
    src = as_view(image, layout)
    box = Trim.of(tolerance=tolerance, background=background).box_of(Held(src, src.spec))
    return None if box is None else (box.left, box.top, box.right, box.bottom)


@image_operator
def trim(
    image: Image,
    *,
    tolerance: float = 0,
    background: BorderValueLike | None = None,
    layout: LayoutName | None = None,
) -> Result:
    """A copy of the part in `content_box`, whose arguments it takes. A blank image stays whole.

    Examples
    --------
    >>> trim(np.pad(np.array([[7, 8]]), 4))
    array([[7, 8]])
    """
    box = content_box(image, tolerance=tolerance, background=background, layout=layout)
    return crop(image, box or as_view(image, layout).spec.whole, layout=layout)
