# Written by tools/generate.py. Do not edit.
"""The operators' functions."""

from collections.abc import Sequence

from numpy.typing import ArrayLike, DTypeLike

from .._arrays.checks import FloatPair, IntPair
from .._arrays.images import Array, Image, PlainImage, Result
from .._arrays.quantized import Quantized
from .._arrays.signatures import (
    BorderValue,
    Footprint,
    KernelSize,
    Level,
    Margins,
    PerChannel,
    Position,
    Sigma,
    Weight,
    image_operator,
)
from .._options import (
    BlurBorder,
    Border,
    Direction,
    Interpolation,
    LayoutName,
    PoolMode,
    Sampler,
    WindowKind,
)
from .calls import call


@image_operator
def adaptive_pool(
    image: Image,
    shape: IntPair,
    *,
    mode: PoolMode = "average",
    windows: WindowKind = "uniform",
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Pool to a given size.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    shape
        The result's size. (height, width), or one number for both.
    mode
        What is taken of each window. One of max, average, average_exclude_padding, min,
        sum.
    windows
        Uniform windows are MegEngine's, all of one size, and proportional ones PyTorch's.
        One of uniform, proportional.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> adaptive_pool(np.array([[1, 5, 2, 0, 3]]), (1, 2), mode="max", windows="proportional")
    array([[5, 3]])
    """
    return call("adaptive_pool", image, layout, out, shape, mode, windows, nodata)


def adjust(
    image: Image,
    *,
    brightness: float = 1,
    contrast: float = 1,
    saturation: float = 1,
    hue: float = 0,
    gamma: float = 1,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Change brightness, contrast, saturation, hue and gamma, in that order.

    Each is torchvision's `adjust_*`. Values are clamped from 0 to full scale after each,
    and rounded once. Three channels are RGB, and four are RGBA, whose alpha stays.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    brightness
        A factor for the values.
    contrast
        A factor for their distance from the picture's mean luma.
    saturation
        A factor for their distance from the pixel's luma.
    hue
        A turn of the colour wheel, from -0.5 to 0.5.
    gamma
        A power for the values. Under 1 it lightens shadows.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> adjust(np.array([[[200, 100, 50]]], np.uint8), brightness=1.1, saturation=0.5)
    array([[[178, 123,  96]]], dtype=uint8)
    """
    result: Array = call(
        "adjust", image, layout, out, brightness, contrast, saturation, hue, gamma, premultiply
    )
    return result


def autocontrast(
    image: Image,
    *,
    cutoff: float = 0,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Stretch the values so that they run from 0 to full scale.

    All colour channels share one range, so hues stay. A flat image stays as it is.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    cutoff
        The percent of values to set aside at each end.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> autocontrast(np.array([[100, 120, 150]], np.uint8))
    array([[  0, 102, 255]], dtype=uint8)
    """
    result: Array = call("autocontrast", image, layout, out, cutoff, premultiply)
    return result


def blend(
    a: Image,
    b: PlainImage,
    weight: Weight,
    *,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Mix two images: ``a * (1 - weight) + b * weight``.

    They have one size, dtype and number of channels. Alpha is mixed like the other
    channels.

    Parameters
    ----------
    a : array_like
        One image or a batch.
    b
        The second picture. It has the image's layout.
    weight
        The second picture's share. A number, or an image from 0 to its dtype's full scale,
        with one channel or all.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> blend(np.array([[0, 100]], np.uint8), np.array([[200, 200]], np.uint8), 0.25)
    array([[ 50, 125]], dtype=uint8)
    """
    result: Array = call("blend", a, layout, out, b, weight)
    return result


@image_operator
def box_blur(
    image: Image,
    ksize: IntPair,
    *,
    nodata: float | None = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Replace each pixel by the mean of a window around it.

    A window of even size reaches one pixel further up and left than down and right, as in
    OpenCV.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    ksize
        The window, in pixels. One number, or a (y, x) pair.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default reflect_101, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> box_blur(np.array([[0, 0, 90, 0, 0]], np.uint8), (1, 3))
    array([[ 0, 30, 30, 30,  0]], dtype=uint8)
    """
    return call("box_blur", image, layout, out, ksize, nodata, border, border_value)


@image_operator
def closing(
    image: Image,
    footprint: Footprint = 3,
    *,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Fill the dark things into which a footprint does not fit.

    It dilates, and then erodes by the mirrored footprint, so nothing moves and nothing
    darkens.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    footprint
        The pixels around each that count. Those outside the picture never do. A side,
        (height, width) or a 2-D bool array, which is anchored at `size // 2`.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> closing(np.array([[9, 0, 9, 0, 0, 0, 9]], np.uint8), (1, 3))
    array([[9, 9, 9, 0, 0, 0, 9]], dtype=uint8)
    """
    return call("closing", image, layout, out, footprint, nodata)


def composite(
    base: Image,
    overlay: PlainImage,
    position: Position = (0, 0),
    *,
    margin: IntPair = 0,
    opacity: float = 1,
    mask: PlainImage | None = None,
    overlay_width: float | None = None,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Lay an overlay over an image: source-over, with straight alpha.

    Both are grey or both RGB. In an image of two or four channels, the last is alpha.

    Parameters
    ----------
    base : array_like
        One image or a batch.
    overlay
        The picture to lay on top. It has the image's layout.
    position
        Where its top left corner goes, which may be outside, or where it is placed. (x, y),
        or one of top-left, top, top-right, left, center, right, bottom-left, bottom,
        bottom-right.
    margin
        From the edges that a named position touches. One number, or a (y, x) pair.
    opacity
        A factor for its alpha.
    mask
        A further alpha, of the overlay's size. One channel, from 0 to its dtype's full
        scale.
    overlay_width
        Resize the overlay to this share of the picture's width.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> composite(np.uint8([[0, 0, 0, 0]]), np.uint8([[200, 200]]), (1, 0), opacity=0.5)
    array([[  0, 100, 100,   0]], dtype=uint8)
    """
    result: Array = call(
        "composite", base, layout, out, overlay, position, margin, opacity, mask, overlay_width
    )
    return result


def convert_dtype(
    image: Image,
    dtype: DTypeLike,
    *,
    value_range: Sequence[float] | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Change the dtype, scaling from one full scale to the other.

    Integers are rounded and clamped, and NaN becomes their least value. Floats are not
    clamped.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    dtype
        The result's type.
    value_range
        The values that become 0 and full scale. (low, high).
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> convert_dtype(np.array([[0, 51, 255]], np.uint8), np.float64)
    array([[0. , 0.2, 1. ]])
    >>> convert_dtype(np.array([[0, 1000, 4095]], np.uint16), "uint8", value_range=(0, 4095))
    array([[  0,  62, 255]], dtype=uint8)
    """
    result: Array = call("convert_dtype", image, layout, out, dtype, value_range, premultiply)
    return result


@image_operator
def correlate(
    image: Image,
    kernel: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    premultiply: bool = False,
    nodata: float | None = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Replace each pixel by a weighted sum of the pixels around it.

    As in OpenCV's `filter2D` and SciPy's `correlate`, the kernel is not flipped, and is
    anchored at `size // 2`. A weight of 0 reads nothing.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    kernel
        The weights. A 2-D array.
    dtype
        The result's type, for sums that the image's own would clip.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default reflect_101, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> correlate(np.array([[0, 10, 40, 10]], np.uint8), [[-1, 0, 1]], dtype=np.int16)
    array([[ 0, 40,  0,  0]], dtype=int16)
    """
    return call(
        "correlate", image, layout, out, kernel, dtype, premultiply, nodata, border, border_value
    )


@image_operator
def crop(
    image: Image,
    box: Sequence[int],
    *,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Copy a rectangle out of an image.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    box
        The left, top, right and bottom edges, which must lie inside the picture.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> crop(np.array([[1, 2, 3], [4, 5, 6]]), (1, 0, 3, 1))
    array([[2, 3]])
    """
    return call("crop", image, layout, out, box)


@image_operator
def cvt_color(
    image: Image,
    code: str,
    *,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Convert between colour spaces, channel orders and 4:2:0 video frames.

    It takes uint8, or floats from 0 to 1. Grey, YUV, YCrCb and XYZ also take uint16, and
    codes that only move channels take any dtype. A 4:2:0 frame is uint8, one channel of
    3H/2 rows. HWC gives HW for one channel; for more, HW gives HWC and NHW gives NHWC.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    code
        The conversion, in any letter case, such as RGB2GRAY, BGR2RGB or BT601_YUV2RGB_NV21.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> orange = np.array([[[255, 128, 0]]], np.uint8)
    >>> cvt_color(orange, "RGB2GRAY")
    array([[151]], dtype=uint8)
    >>> cvt_color(orange, "RGB2HSV")
    array([[[ 15, 255, 255]]], dtype=uint8)
    """
    return call("cvt_color", image, layout, out, code)


@image_operator
def dilate(
    image: Image,
    footprint: Footprint = 3,
    *,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Replace each pixel by the greatest under a footprint, which grows what is bright.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    footprint
        The pixels around each that count. Those outside the picture never do. A side,
        (height, width) or a 2-D bool array, which is anchored at `size // 2`.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> dilate(np.array([[False, False, True, False, False]]), (1, 3))
    array([[False,  True,  True,  True, False]])
    """
    return call("dilate", image, layout, out, footprint, nodata)


def equalize(
    image: Image,
    *,
    tiles: IntPair | None = None,
    clip_limit: float | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Spread the values of uint8 or uint16 evenly from 0 to full scale.

    It is OpenCV's `equalizeHist`, or with `tiles` or `clip_limit` its CLAHE. Three channels
    are RGB and four RGBA. Their luma is equalized, and each colour channel moves by as much
    as that does.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    tiles
        Equalize so many tiles, each by its own histogram. One number, or (down, across).
    clip_limit
        The most that a level may count, as a multiple of an even share. It limits the
        contrast that is gained; 0 is no limit.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> equalize(np.array([[100, 101, 102, 110]], np.uint8))
    array([[  0,  85, 170, 255]], dtype=uint8)
    """
    result: Array = call("equalize", image, layout, out, tiles, clip_limit, premultiply)
    return result


@image_operator
def erode(
    image: Image,
    footprint: Footprint = 3,
    *,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Replace each pixel by the least under a footprint, which shrinks what is bright.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    footprint
        The pixels around each that count. Those outside the picture never do. A side,
        (height, width) or a 2-D bool array, which is anchored at `size // 2`.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> erode(np.array([[0, 9, 9, 9, 0]], np.uint8), (1, 3))
    array([[0, 0, 9, 0, 0]], dtype=uint8)
    """
    return call("erode", image, layout, out, footprint, nodata)


@image_operator
def flip(
    image: Image,
    *,
    horizontal: bool = False,
    vertical: bool = False,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Mirror an image.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    horizontal
        Exchange left and right.
    vertical
        Exchange top and bottom.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> flip(np.array([[1, 2, 3]]), horizontal=True)
    array([[3, 2, 1]])
    """
    return call("flip", image, layout, out, horizontal, vertical)


@image_operator
def gaussian_blur(
    image: Image,
    sigma: Sigma | None = None,
    *,
    ksize: KernelSize | None = None,
    premultiply: bool = False,
    linear_light: bool = False,
    nodata: float | None = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Smooth an image with a Gaussian.

    Each axis needs a `sigma` or a `ksize`, and derives the other if that is None or 0. A
    sigma of 0 alone blurs nothing.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    sigma
        The standard deviation, in pixels. One number, or a (y, x) pair.
    ksize
        The odd length of the window: by default about 8 sigma. One number, or a (y, x)
        pair.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    linear_light
        Blend the light that sRGB values stand for, which keeps fine detail from darkening.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default reflect_101, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> gaussian_blur(np.array([[0, 0, 160, 0, 0]], np.uint8), ksize=3)
    array([[ 0, 40, 80, 40,  0]], dtype=uint8)
    """
    return call(
        "gaussian_blur",
        image,
        layout,
        out,
        sigma,
        ksize,
        premultiply,
        linear_light,
        nodata,
        border,
        border_value,
    )


def invert(
    image: Image,
    *,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Subtract each value from the full scale. A bool image is negated.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> invert(np.array([[0, 55, 255]], np.uint8))
    array([[255, 200,   0]], dtype=uint8)
    """
    result: Array = call("invert", image, layout, out, premultiply)
    return result


def lut(
    image: Image,
    table: ArrayLike,
    *,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Look each value up in a table: `table[image]`, for uint8 and uint16.

    The result has the table's dtype.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    table
        A row for each level, with one column for all channels or one for each.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> lut(np.array([[0, 3, 16]], np.uint8), np.arange(256, dtype=np.uint16) ** 2)
    array([[  0,   9, 256]], dtype=uint16)
    """
    result: Array = call("lut", image, layout, out, table, premultiply)
    return result


@image_operator
def median_blur(
    image: Image,
    ksize: IntPair,
    *,
    nodata: float | None = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Replace each pixel by the median of a window around it, which removes specks and keeps
    edges.

    Channels are independent. NaN counts as greater than any number.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    ksize
        The odd window, in pixels. One number, or a (y, x) pair.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default replicate, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> median_blur(np.array([[10, 10, 255, 10, 90, 90]], np.uint8), (1, 3))
    array([[10, 10, 10, 90, 90, 90]], dtype=uint8)
    """
    return call("median_blur", image, layout, out, ksize, nodata, border, border_value)


def normalize(
    image: Image,
    mean: PerChannel,
    std: PerChannel,
    *,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Scale and centre values for a model: ``(value / full_scale - mean) / std``, as float32.

    The full scale is an integer dtype's greatest value, such as 255, and 1 for floats and
    for the real values of a `Quantized`. For integers, a `mean` beyond ±1 or a `std` beyond
    ±10 is taken for a mistake of units, and refused.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    mean
        To subtract, as a fraction of the full scale. One number, or one for each channel.
    std
        To divide by, as a fraction of the full scale. One number, or one for each channel.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> normalize(np.array([[0, 51, 255]], np.uint8), 0.5, 0.5)
    array([[-1. , -0.6,  1. ]], dtype=float32)
    """
    result: Array = call("normalize", image, layout, out, mean, std)
    return result


@image_operator
def opening(
    image: Image,
    footprint: Footprint = 3,
    *,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Remove the bright things into which a footprint does not fit.

    It erodes, and then dilates by the mirrored footprint, so nothing moves and nothing
    brightens.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    footprint
        The pixels around each that count. Those outside the picture never do. A side,
        (height, width) or a 2-D bool array, which is anchored at `size // 2`.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> opening(np.array([[0, 9, 0, 9, 9, 9, 0]], np.uint8), (1, 3))
    array([[0, 0, 0, 9, 9, 9, 0]], dtype=uint8)
    """
    return call("opening", image, layout, out, footprint, nodata)


@image_operator
def pad(
    image: Image,
    padding: Margins,
    *,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Extend an image by its border.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    padding
        The margins, in pixels. One number, (y, x) or ((top, bottom), (left, right)).
    border
        What lies outside the picture: by default constant. One of replicate, reflect,
        reflect_101, wrap, constant, transparent.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> pad(np.array([[1, 2, 3]]), (0, 2), border="reflect")
    array([[2, 1, 1, 2, 3, 3, 2]])
    """
    return call("pad", image, layout, out, padding, border, border_value)


@image_operator
def pool(
    image: Image,
    window: IntPair,
    *,
    mode: PoolMode = "max",
    stride: IntPair | None = None,
    padding: IntPair = 0,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Take the maximum, the minimum, the mean or the sum of each window.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    window
        The window, in pixels. One number, or a (y, x) pair.
    mode
        What is taken of each window. One of max, average, average_exclude_padding, min,
        sum.
    stride
        From one window to the next: by default its size. One number, or a (y, x) pair.
    padding
        Added on both sides. Only the mode average counts it, as zeros. One number, or a (y,
        x) pair.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> pool(np.array([[1, 2, 5, 9], [3, 4, 7, 8]], np.uint8), 2, mode="average")
    array([[3, 7]], dtype=uint8)
    """
    return call("pool", image, layout, out, window, mode, stride, padding, nodata)


def posterize(
    image: Image,
    bits: int,
    *,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Keep the highest bits of each value, as torchvision does.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    bits
        How many to keep.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> posterize(np.array([[0, 100, 255]], np.uint8), 2)
    array([[  0,  64, 192]], dtype=uint8)
    """
    result: Array = call("posterize", image, layout, out, bits, premultiply)
    return result


@image_operator
def rectify(
    image: Image,
    corners_xy: ArrayLike,
    shape: IntPair | None = None,
    *,
    aspect: float | None = None,
    antialias: bool = False,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Flatten a photographed rectangle, such as a page, from its four corners.

    The corners land on the centres of the result's corner pixels. Listed clockwise, the
    first becomes the top left. In any other order, the page keeps the way up that it has in
    the picture. It is never mirrored.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    corners_xy
        The page's corners, in pixels. Four (x, y) points.
    shape
        The result's size: by default the least that shrinks none of the page's sides.
        (height, width), or one number for both.
    aspect
        The page's width over its height, in place of a size. By default it is estimated
        from the perspective. Such as 210 / 297.
    antialias
        Widen the filter where the picture shrinks, so that every pixel counts.
    interpolation
        The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
        lanczos4.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default replicate, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant, transparent.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> image = np.arange(20, dtype=np.uint8).reshape(4, 5)
    >>> rectify(image, [(1, 1), (3, 1), (3, 2), (1, 2)])
    array([[ 6,  7,  8],
           [11, 12, 13]], dtype=uint8)
    """
    return call(
        "rectify",
        image,
        layout,
        out,
        corners_xy,
        shape,
        aspect,
        antialias,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )


@image_operator
def remap(
    image: Image,
    map_xy: ArrayLike,
    *,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Read each output pixel from wherever a map says.

    Where a position is not finite, the pixel is `border_value`.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    map_xy
        Source positions in pixels, x first. It has the result's size. (height, width, 2),
        or a stack with one for each image.
    interpolation
        The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
        lanczos4.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default replicate, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant, transparent.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> remap(np.array([[0, 100]], np.uint8), [[[1, 0], [0.25, 0]]])
    array([[100,  25]], dtype=uint8)
    """
    return call(
        "remap",
        image,
        layout,
        out,
        map_xy,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )


@image_operator
def resize(
    image: Image,
    shape: IntPair | None = None,
    *,
    width: int | None = None,
    height: int | None = None,
    scale: FloatPair | None = None,
    box: Sequence[float] | None = None,
    align_corners: bool = False,
    interpolation: Interpolation = "linear",
    antialias: bool = False,
    premultiply: bool = False,
    linear_light: bool = False,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Resample an image to another size.

    Give exactly one of `shape`, `scale`, or `width` and/or `height`. Channels are resized
    independently.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    shape
        Exactly this size, stretching if need be. (height, width), or one number for both.
    width
        This wide; alone, it keeps the aspect ratio.
    height
        This high; alone, it keeps the aspect ratio.
    scale
        A factor for the sides. One, or a (y, x) pair.
    box
        The part to resize, in pixel edges, which may be fractions. `scale` and the aspect
        ratio then refer to it. (left, top, right, bottom).
    align_corners
        Map the centres of the corner pixels onto each other, as PyTorch can.
    interpolation
        The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, area,
        lanczos3, lanczos4.
    antialias
        Widen the filter where the picture shrinks, so that every pixel counts.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    linear_light
        Blend the light that sRGB values stand for, which keeps fine detail from darkening.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> resize(np.array([[0, 100]], np.uint8), (1, 4))
    array([[  0,  25,  75, 100]], dtype=uint8)
    """
    return call(
        "resize",
        image,
        layout,
        out,
        shape,
        width,
        height,
        scale,
        box,
        align_corners,
        interpolation,
        antialias,
        premultiply,
        linear_light,
        nodata,
    )


@image_operator
def rotate(
    image: Image,
    degrees: float,
    *,
    expand: bool = True,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Turn an image about its centre. Quarter turns only move pixels.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    degrees
        Counter-clockwise; below 0, clockwise.
    expand
        Grow the result to hold the whole image.
    interpolation
        The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
        lanczos4.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default constant. One of replicate, reflect,
        reflect_101, wrap, constant, transparent.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> rotate(np.array([[1, 2, 3]], np.uint8), 90)
    array([[3],
           [2],
           [1]], dtype=uint8)
    """
    return call(
        "rotate",
        image,
        layout,
        out,
        degrees,
        expand,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )


@image_operator
def sharpen(
    image: Image,
    sigma: Sigma = 1.0,
    *,
    amount: float = 1.0,
    threshold: float = 0,
    premultiply: bool = False,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Strengthen fine detail, by an unsharp mask.

    The detail is the image less its unrounded `gaussian_blur`. The result is the image plus
    `amount` times the detail, wherever the detail's size is at least `threshold`.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    sigma
        The size of the detail, in pixels. One number, or a (y, x) pair.
    amount
        How much of the detail to add.
    threshold
        Detail under this, in stored units, is left as it is. It spares noise.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> sharpen(np.array([[50, 50, 50, 150, 150, 150]], np.uint8))
    array([[ 49,  44,  20, 180, 156, 151]], dtype=uint8)
    """
    return call("sharpen", image, layout, out, sigma, amount, threshold, premultiply, nodata)


def solarize(
    image: Image,
    level: float,
    *,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Invert the values from a threshold up.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    level
        The threshold, as a share of the full scale.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> solarize(np.array([[0, 100, 200]], np.uint8), 0.5)
    array([[  0, 100,  55]], dtype=uint8)
    """
    result: Array = call("solarize", image, layout, out, level, premultiply)
    return result


def threshold(
    image: Image,
    value: Level = "otsu",
    *,
    window: IntPair | None = None,
    offset: float = 0,
    invert: bool = False,
    grey: bool = False,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Make each value full scale where it is greater than a threshold, and 0 elsewhere.

    Channels are independent, and each image of a batch has its own "otsu".

    Parameters
    ----------
    image : array_like
        One image or a batch.
    value
        A number in stored units; otsu, for the one that best splits the histogram; or mean,
        for the mean of a window around each pixel.
    window
        For mean: its size, in pixels. One number, or a (y, x) pair.
    offset
        Taken from the threshold.
    invert
        Exchange black and white.
    grey
        Convert a picture from a file to grey first.
    premultiply
        Take the last channel for alpha, and leave it alone. A file's alpha always is.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> threshold(np.array([[20, 30, 180, 200]], np.uint8))
    array([[  0,   0, 255, 255]], dtype=uint8)
    """
    result: Array = call(
        "threshold", image, layout, out, value, window, offset, invert, grey, premultiply
    )
    return result


@image_operator
def warp_affine(
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    antialias: bool = False,
    image_index: Sequence[int] | Array | None = None,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Move, turn, scale and shear an image.

    Output pixel (x, y) reads the source at `matrix @ (x, y, 1)`. `megimg.matrices` builds
    such matrices.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    matrix
        The transform. 2x3, or a stack with one for each result.
    shape
        The result's size: by default the input's. (height, width), or one number for both.
    direction
        Which way the matrix maps. OpenCV's builders give src_to_dst. One of dst_to_src,
        src_to_dst.
    antialias
        Widen the filter where the picture shrinks, so that every pixel counts.
    image_index
        The image of the batch that each result shows. With none, the result is an empty
        batch.
    interpolation
        The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
        lanczos4.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default replicate, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant, transparent.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.

    Examples
    --------
    >>> import numpy as np
    >>> warp_affine(np.array([[1, 2, 3]], np.uint8), [[1, 0, 1], [0, 1, 0]], border="constant")
    array([[2, 3, 0]], dtype=uint8)
    """
    return call(
        "warp_affine",
        image,
        layout,
        out,
        matrix,
        shape,
        direction,
        antialias,
        image_index,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )


@image_operator
def warp_perspective(
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    antialias: bool = False,
    image_index: Sequence[int] | Array | None = None,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """See an image from another angle.

    With (U, V, W) = `matrix @ (x, y, 1)`, output pixel (x, y) reads the source at (U/W,
    V/W). Where that is not finite, the pixel is `border_value`.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch.
    matrix
        The transform. 3x3, or a stack with one for each result.
    shape
        The result's size: by default the input's. (height, width), or one number for both.
    direction
        Which way the matrix maps. OpenCV's builders give src_to_dst. One of dst_to_src,
        src_to_dst.
    antialias
        Widen the filter where the picture shrinks, so that every pixel counts.
    image_index
        The image of the batch that each result shows. With none, the result is an empty
        batch.
    interpolation
        The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
        lanczos4.
    premultiply
        Take the last channel for straight alpha, and weigh the colours by it.
    nodata
        The value that marks missing samples, which are left out: by default a file's own.
        It may be NaN.
    border
        What lies outside the picture: by default replicate, or constant if a value is
        given. One of replicate, reflect, reflect_101, wrap, constant, transparent.
    border_value
        The constant border. By default it is 0, or missing if any sample can be. A number,
        or one for each channel, in stored units.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.
    out : ndarray, optional
        An array to fill and return.
    """
    return call(
        "warp_perspective",
        image,
        layout,
        out,
        matrix,
        shape,
        direction,
        antialias,
        image_index,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )
