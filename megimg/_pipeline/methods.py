# Written by tools/generate.py. Do not edit.
"""The methods of `Pipeline` that add a step."""

from collections.abc import Sequence
from typing import Self

from numpy.typing import ArrayLike, DTypeLike

from .._arrays.checks import FloatPair, IntPair
from .._arrays.images import Array, PlainImage
from .._arrays.signatures import (
    BorderValue,
    BorderValueLike,
    Footprint,
    KernelSize,
    Level,
    Margins,
    PerChannel,
    Position,
    Premultiply,
    Sigma,
    Weight,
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


class StepMethods:
    def _then(self, name: str, *values: object) -> Self:
        raise NotImplementedError

    def resize(
        self,
        shape: IntPair | None = None,
        *,
        width: int | None = None,
        height: int | None = None,
        scale: FloatPair | None = None,
        box: Sequence[float] | None = None,
        align_corners: bool = False,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
        nodata: float | None = None,
    ) -> Self:
        """Resample an image to another size.

        Give exactly one of `shape`, `scale`, or `width` and/or `height`. Channels are resized
        independently.

        Parameters
        ----------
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
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        linear_light
            Blend the light that sRGB values stand for, which keeps fine detail from darkening.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then(
            "resize",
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

    def fit(
        self,
        shape: IntPair | Sequence[int | None] | None = None,
        *,
        shorter: int | None = None,
        enlarge: bool = True,
        stretch: bool = False,
        align_corners: bool = False,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
        nodata: float | None = None,
    ) -> Self:
        """Resize, keeping the aspect ratio. Give exactly one of `shape` and `shorter`.

        Parameters
        ----------
        shape
            The size to lie just inside. (height, width), of which one may be None, or one
            number for both.
        shorter
            The shorter side. The other is rounded down, as in torchvision's `Resize`.
        enlarge
            If False, an image that is small enough keeps its size.
        stretch
            Give up the aspect ratio, and fit each side by itself.
        align_corners
            Map the centres of the corner pixels onto each other, as PyTorch can.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, area,
            lanczos3, lanczos4.
        antialias
            Widen the filter where the picture shrinks, so that every pixel counts.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        linear_light
            Blend the light that sRGB values stand for, which keeps fine detail from darkening.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then(
            "fit",
            shape,
            shorter,
            enlarge,
            stretch,
            align_corners,
            interpolation,
            antialias,
            premultiply,
            linear_light,
            nodata,
        )

    def cover(
        self,
        shape: IntPair,
        *,
        focus: Sequence[float] | str | None = None,
        enlarge: bool = True,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
        nodata: float | None = None,
    ) -> Self:
        """Resize to exactly `shape`, from the largest part that has its aspect ratio.

        Parameters
        ----------
        shape
            The result's size. (height, width), or one number for both.
        focus
            What to keep in the middle: by default the centre. (x, y), as shares of the size, or
            "auto" for the subject.
        enlarge
            If False, an image that is too small is only cropped.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, area,
            lanczos3, lanczos4.
        antialias
            Widen the filter where the picture shrinks, so that every pixel counts.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        linear_light
            Blend the light that sRGB values stand for, which keeps fine detail from darkening.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then(
            "cover",
            shape,
            focus,
            enlarge,
            interpolation,
            antialias,
            premultiply,
            linear_light,
            nodata,
        )

    def letterbox(
        self,
        shape: IntPair,
        *,
        enlarge: bool = True,
        multiple: int | None = None,
        align_corners: bool = False,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
        nodata: float | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Fit inside `shape`, and pad evenly to exactly that size.

        Parameters
        ----------
        shape
            The result's size. (height, width), or one number for both.
        enlarge
            If False, an image that is small enough is only padded.
        multiple
            Pad each side only to the next multiple of this, such as 32.
        align_corners
            Map the centres of the corner pixels onto each other, as PyTorch can.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, area,
            lanczos3, lanczos4.
        antialias
            Widen the filter where the picture shrinks, so that every pixel counts.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        linear_light
            Blend the light that sRGB values stand for, which keeps fine detail from darkening.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border_value
            The padding. By default it is 0, or missing if any sample can be. A number, one for
            each channel, or a colour.
        """
        return self._then(
            "letterbox",
            shape,
            enlarge,
            multiple,
            align_corners,
            interpolation,
            antialias,
            premultiply,
            linear_light,
            nodata,
            border_value,
        )

    def warp_affine(
        self,
        matrix: ArrayLike,
        shape: IntPair | None = None,
        *,
        direction: Direction = "dst_to_src",
        antialias: bool = False,
        image_index: Sequence[int] | Array | None = None,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        nodata: float | None = None,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Move, turn, scale and shear an image.

        Output pixel (x, y) reads the source at `matrix @ (x, y, 1)`. `megimg.matrices` builds
        such matrices.

        Parameters
        ----------
        matrix
            The transform. 2x3 or an affine 3x3, or a stack with one for each result.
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
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border
            What lies outside the picture: by default replicate, or constant if a value is
            given. One of replicate, reflect, reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "warp_affine",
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

    def warp_perspective(
        self,
        matrix: ArrayLike,
        shape: IntPair | None = None,
        *,
        direction: Direction = "dst_to_src",
        antialias: bool = False,
        image_index: Sequence[int] | Array | None = None,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        nodata: float | None = None,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """See an image from another angle.

        With (U, V, W) = `matrix @ (x, y, 1)`, output pixel (x, y) reads the source at (U/W,
        V/W). Where that is not finite, the pixel is `border_value`.

        Parameters
        ----------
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
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border
            What lies outside the picture: by default replicate, or constant if a value is
            given. One of replicate, reflect, reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "warp_perspective",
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

    def rectify(
        self,
        corners_xy: ArrayLike,
        shape: IntPair | None = None,
        *,
        aspect: float | None = None,
        antialias: bool = False,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        nodata: float | None = None,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Flatten a photographed rectangle, such as a page, from its four corners.

        The corners land on the centres of the result's corner pixels. Listed clockwise, the
        first becomes the top left. In any other order, the page keeps the way up that it has in
        the picture. It is never mirrored.

        Parameters
        ----------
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
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border
            What lies outside the picture: by default replicate, or constant if a value is
            given. One of replicate, reflect, reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "rectify",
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

    def remap(
        self,
        map_xy: ArrayLike,
        *,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        nodata: float | None = None,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Read each output pixel from wherever a map says.

        Where a position is not finite, the pixel is `border_value`.

        Parameters
        ----------
        map_xy
            Source positions in pixels, x first. It has the result's size. (height, width, 2),
            or a stack with one for each image.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border
            What lies outside the picture: by default replicate, or constant if a value is
            given. One of replicate, reflect, reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then("remap", map_xy, interpolation, premultiply, nodata, border, border_value)

    def rotate(
        self,
        degrees: float,
        *,
        expand: bool = True,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        nodata: float | None = None,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Turn an image about its centre. Quarter turns only move pixels.

        Parameters
        ----------
        degrees
            Counter-clockwise; below 0, clockwise.
        expand
            Grow the result to hold the whole image.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border
            What lies outside the picture: by default constant. One of replicate, reflect,
            reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "rotate", degrees, expand, interpolation, premultiply, nodata, border, border_value
        )

    def deskew(
        self,
        *,
        max_degrees: float = 15,
        interpolation: Sampler = "catmull_rom",
        border_value: BorderValueLike = "auto",
    ) -> Self:
        """Turn a page so that its lines are level. It keeps its size.

        Each image of a batch, and each page of a file, has its own angle. One without lines
        stays.

        Parameters
        ----------
        max_degrees
            The largest angle to look for.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        border_value
            What the corners show. auto is white, or clear where there is alpha. A number, one
            for each channel, or a colour.
        """
        return self._then("deskew", max_degrees, interpolation, border_value)

    def flip(self, *, horizontal: bool = False, vertical: bool = False) -> Self:
        """Mirror an image.

        Parameters
        ----------
        horizontal
            Exchange left and right.
        vertical
            Exchange top and bottom.
        """
        return self._then("flip", horizontal, vertical)

    def crop(self, box: Sequence[int]) -> Self:
        """Copy a rectangle out of an image.

        Parameters
        ----------
        box
            The left, top, right and bottom edges, which must lie inside the picture.
        """
        return self._then("crop", box)

    def center_crop(self, shape: IntPair) -> Self:
        """Keep the middle, as torchvision's `CenterCrop` does: a short side is padded with 0.

        Parameters
        ----------
        shape
            The result's size. (height, width), or one number for both.
        """
        return self._then("center_crop", shape)

    def trim(self, *, tolerance: float = 0, background: BorderValueLike | None = None) -> Self:
        """Crop to `content_box`. A batch gets one box, and a blank image stays whole.

        Parameters
        ----------
        tolerance
            The most by which a channel of the margin may differ, in stored units.
        background
            The margin: by default the corners' colour. A number, one for each channel, or a
            colour.
        """
        return self._then("trim", tolerance, background)

    def pad(
        self,
        padding: Margins,
        *,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Extend an image by its border.

        Parameters
        ----------
        padding
            The margins, in pixels. One number, (y, x) or ((top, bottom), (left, right)).
        border
            What lies outside the picture: by default constant. One of replicate, reflect,
            reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then("pad", padding, border, border_value)

    def cvt_color(self, code: str) -> Self:
        """Convert between colour spaces, channel orders and 4:2:0 video frames.

        It takes uint8, or floats from 0 to 1. Grey, YUV, YCrCb and XYZ also take uint16, and
        codes that only move channels take any dtype. A 4:2:0 frame is uint8, one channel of
        3H/2 rows. HWC gives HW for one channel; for more, HW gives HWC and NHW gives NHWC.

        Parameters
        ----------
        code
            The conversion, in any letter case, such as RGB2GRAY, BGR2RGB or BT601_YUV2RGB_NV21.
        """
        return self._then("cvt_color", code)

    def gaussian_blur(
        self,
        sigma: Sigma | None = None,
        *,
        ksize: KernelSize | None = None,
        premultiply: Premultiply = False,
        linear_light: bool = False,
        nodata: float | None = None,
        border: BlurBorder | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Smooth an image with a Gaussian.

        Each axis needs a `sigma` or a `ksize`, and derives the other if that is None or 0. A
        sigma of 0 alone blurs nothing.

        Parameters
        ----------
        sigma
            The standard deviation, in pixels. One number, or a (y, x) pair.
        ksize
            The odd length of the window: by default about 8 sigma. One number, or a (y, x)
            pair.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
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
            one for each channel, or a colour.
        """
        return self._then(
            "gaussian_blur", sigma, ksize, premultiply, linear_light, nodata, border, border_value
        )

    def box_blur(
        self,
        ksize: IntPair,
        *,
        nodata: float | None = None,
        border: BlurBorder | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Replace each pixel by the mean of a window around it.

        A window of even size reaches one pixel further up and left than down and right, as in
        OpenCV.

        Parameters
        ----------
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
            one for each channel, or a colour.
        """
        return self._then("box_blur", ksize, nodata, border, border_value)

    def median_blur(
        self,
        ksize: IntPair,
        *,
        nodata: float | None = None,
        border: BlurBorder | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Replace each pixel by the median of a window around it, which removes specks and keeps
        edges.

        Channels are independent. NaN counts as greater than any number.

        Parameters
        ----------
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
            one for each channel, or a colour.
        """
        return self._then("median_blur", ksize, nodata, border, border_value)

    def sharpen(
        self,
        sigma: Sigma = 1.0,
        *,
        amount: float = 1.0,
        threshold: float = 0,
        premultiply: Premultiply = False,
        nodata: float | None = None,
    ) -> Self:
        """Strengthen fine detail, by an unsharp mask.

        The detail is the image less its unrounded `gaussian_blur`. The result is the image plus
        `amount` times the detail, wherever the detail's size is at least `threshold`.

        Parameters
        ----------
        sigma
            The size of the detail, in pixels. One number, or a (y, x) pair.
        amount
            How much of the detail to add.
        threshold
            Detail under this, in stored units, is left as it is. It spares noise.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then("sharpen", sigma, amount, threshold, premultiply, nodata)

    def correlate(
        self,
        kernel: ArrayLike,
        *,
        dtype: DTypeLike | None = None,
        premultiply: Premultiply = False,
        nodata: float | None = None,
        border: BlurBorder | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Replace each pixel by a weighted sum of the pixels around it.

        As in OpenCV's `filter2D` and SciPy's `correlate`, the kernel is not flipped, and is
        anchored at `size // 2`. A weight of 0 reads nothing.

        Parameters
        ----------
        kernel
            The weights. A 2-D array.
        dtype
            The result's type, for sums that the image's own would clip.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border
            What lies outside the picture: by default reflect_101, or constant if a value is
            given. One of replicate, reflect, reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then("correlate", kernel, dtype, premultiply, nodata, border, border_value)

    def erode(self, footprint: Footprint = 3, *, nodata: float | None = None) -> Self:
        """Replace each pixel by the least under a footprint, which shrinks what is bright.

        Parameters
        ----------
        footprint
            The pixels around each that count. Those outside the picture never do. A side,
            (height, width) or a 2-D bool array, which is anchored at `size // 2`.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then("erode", footprint, nodata)

    def dilate(self, footprint: Footprint = 3, *, nodata: float | None = None) -> Self:
        """Replace each pixel by the greatest under a footprint, which grows what is bright.

        Parameters
        ----------
        footprint
            The pixels around each that count. Those outside the picture never do. A side,
            (height, width) or a 2-D bool array, which is anchored at `size // 2`.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then("dilate", footprint, nodata)

    def opening(self, footprint: Footprint = 3, *, nodata: float | None = None) -> Self:
        """Remove the bright things into which a footprint does not fit.

        It erodes, and then dilates by the mirrored footprint, so nothing moves and nothing
        brightens.

        Parameters
        ----------
        footprint
            The pixels around each that count. Those outside the picture never do. A side,
            (height, width) or a 2-D bool array, which is anchored at `size // 2`.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then("opening", footprint, nodata)

    def closing(self, footprint: Footprint = 3, *, nodata: float | None = None) -> Self:
        """Fill the dark things into which a footprint does not fit.

        It dilates, and then erodes by the mirrored footprint, so nothing moves and nothing
        darkens.

        Parameters
        ----------
        footprint
            The pixels around each that count. Those outside the picture never do. A side,
            (height, width) or a 2-D bool array, which is anchored at `size // 2`.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        """
        return self._then("closing", footprint, nodata)

    def adjust(
        self,
        *,
        brightness: float = 1,
        contrast: float = 1,
        saturation: float = 1,
        hue: float = 0,
        gamma: float = 1,
        premultiply: Premultiply = False,
    ) -> Self:
        """Change brightness, contrast, saturation, hue and gamma, in that order.

        Each is torchvision's `adjust_*`. Values are clamped from 0 to full scale after each,
        and rounded once. Three channels are RGB, and four are RGBA, whose alpha stays.

        Parameters
        ----------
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
            "auto" does so for a file that has alpha.
        """
        return self._then("adjust", brightness, contrast, saturation, hue, gamma, premultiply)

    def autocontrast(
        self, *, cutoff: float = 0, per_channel: bool = False, premultiply: Premultiply = False
    ) -> Self:
        """Stretch the values so that they run from 0 to full scale.

        All colour channels share one range, so hues stay. A flat image stays as it is.

        Parameters
        ----------
        cutoff
            The percent of values to set aside at each end.
        per_channel
            Treat each colour channel by itself, which can shift hues.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("autocontrast", cutoff, per_channel, premultiply)

    def equalize(
        self,
        *,
        tiles: IntPair | None = None,
        clip_limit: float | None = None,
        per_channel: bool = False,
        premultiply: Premultiply = False,
    ) -> Self:
        """Spread the values of uint8 or uint16 evenly from 0 to full scale.

        It is OpenCV's `equalizeHist`, or with `tiles` or `clip_limit` its CLAHE. Three channels
        are RGB and four RGBA. Their luma is equalized, and each colour channel moves by as much
        as that does.

        Parameters
        ----------
        tiles
            Equalize so many tiles, each by its own histogram. One number, or (down, across).
        clip_limit
            The most that a level may count, as a multiple of an even share. It limits the
            contrast that is gained; 0 is no limit.
        per_channel
            Treat each colour channel by itself, which can shift hues.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("equalize", tiles, clip_limit, per_channel, premultiply)

    def threshold(
        self,
        value: Level = "otsu",
        *,
        window: IntPair | None = None,
        offset: float = 0,
        invert: bool = False,
        grey: bool = False,
        premultiply: Premultiply = False,
    ) -> Self:
        """Make each value full scale where it is greater than a threshold, and 0 elsewhere.

        Channels are independent, and each image of a batch has its own "otsu".

        Parameters
        ----------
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
            "auto" does so for a file that has alpha.
        """
        return self._then("threshold", value, window, offset, invert, grey, premultiply)

    def invert(self, *, premultiply: Premultiply = False) -> Self:
        """Subtract each value from the full scale. A bool image is negated.

        Parameters
        ----------
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("invert", premultiply)

    def posterize(self, bits: int, *, premultiply: Premultiply = False) -> Self:
        """Keep the highest bits of each value, as torchvision does.

        Parameters
        ----------
        bits
            How many to keep.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("posterize", bits, premultiply)

    def solarize(self, level: float, *, premultiply: Premultiply = False) -> Self:
        """Invert the values from a threshold up.

        Parameters
        ----------
        level
            The threshold, as a share of the full scale.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("solarize", level, premultiply)

    def lut(self, table: ArrayLike, *, premultiply: Premultiply = False) -> Self:
        """Look each value up in a table: `table[image]`, for uint8 and uint16.

        The result has the table's dtype.

        Parameters
        ----------
        table
            A row for each level, with one column for all channels or one for each.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("lut", table, premultiply)

    def convert_dtype(
        self,
        dtype: DTypeLike,
        *,
        value_range: Sequence[float] | None = None,
        premultiply: Premultiply = False,
    ) -> Self:
        """Change the dtype, scaling from one full scale to the other.

        Integers are rounded and clamped, and NaN becomes their least value. Floats are not
        clamped.

        Parameters
        ----------
        dtype
            The result's type.
        value_range
            The values that become 0 and full scale. (low, high).
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("convert_dtype", dtype, value_range, premultiply)

    def composite(
        self,
        overlay: PlainImage,
        position: Position = (0, 0),
        *,
        margin: IntPair = 0,
        opacity: float = 1,
        mask: PlainImage | None = None,
        overlay_width: float | None = None,
    ) -> Self:
        """Lay an overlay over an image: source-over, with straight alpha.

        Both are grey or both RGB. In an image of two or four channels, the last is alpha.

        Parameters
        ----------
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
        """
        return self._then("composite", overlay, position, margin, opacity, mask, overlay_width)

    def blend(self, b: PlainImage, weight: Weight) -> Self:
        """Mix two images: ``a * (1 - weight) + b * weight``.

        They have one size, dtype and number of channels. Alpha is mixed like the other
        channels.

        Parameters
        ----------
        b
            The second picture. It has the image's layout.
        weight
            The second picture's share. A number, or an image from 0 to its dtype's full scale,
            with one channel or all.
        """
        return self._then("blend", b, weight)

    def pool(
        self,
        window: IntPair,
        *,
        mode: PoolMode = "max",
        stride: IntPair | None = None,
        padding: IntPair = 0,
        nodata: float | None = None,
    ) -> Self:
        """Take the maximum, the minimum, the mean or the sum of each window.

        Parameters
        ----------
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
        """
        return self._then("pool", window, mode, stride, padding, nodata)

    def adaptive_pool(
        self,
        shape: IntPair,
        *,
        mode: PoolMode = "average",
        windows: WindowKind = "uniform",
        nodata: float | None = None,
    ) -> Self:
        """Pool to a given size.

        Parameters
        ----------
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
        """
        return self._then("adaptive_pool", shape, mode, windows, nodata)

    def tile(self, times: IntPair) -> Self:
        """Lay copies side by side.

        Parameters
        ----------
        times
            How many copies. One number, (y, x), or one for each axis.
        """
        return self._then("tile", times)

    def repeat(self, times: IntPair) -> Self:
        """Follow each element by its copies.

        Parameters
        ----------
        times
            How many copies. One number, (y, x), or one for each axis.
        """
        return self._then("repeat", times)

    def normalize(self, mean: PerChannel, std: PerChannel) -> Self:
        """Scale and centre values for a model: ``(value / full_scale - mean) / std``, as float32.

        The full scale is an integer dtype's greatest value, such as 255, and 1 for floats and
        for the real values of a `Quantized`. For integers, a `mean` beyond ±1 or a `std` beyond
        ±10 is taken for a mistake of units, and refused.

        Parameters
        ----------
        mean
            To subtract, as a fraction of the full scale. One number, or one for each channel.
        std
            To divide by, as a fraction of the full scale. One number, or one for each channel.
        """
        return self._then("normalize", mean, std)

    def convert_layout(self, target: LayoutName) -> Self:
        """Change to another layout, which later steps then work in.

        Parameters
        ----------
        target
            The new layout. One of HW, HWC, CHW, NHW, NHWC, NCHW, NCHW4, NCHW44, NCHW88, NCHW32,
            NCHW64, CHWN4, NHWCD4.
        """
        return self._then("convert_layout", target)

    def random_resized_crop(
        self,
        shape: IntPair,
        *,
        scale: FloatPair = (0.08, 1),
        ratio: FloatPair = (0.75, 1.3333333333333333),
        interpolation: Interpolation = "linear",
        antialias: bool = True,
        premultiply: Premultiply = False,
    ) -> Self:
        """Resize a random part to `shape`.

        If ten tries find no part that fits, it is the largest centred one whose ratio is in
        range.

        Parameters
        ----------
        shape
            The result's size. (height, width), or one number for both.
        scale
            The part's share of the area. (low, high), or one value.
        ratio
            Its width over its height, whose logarithm is uniform. (low, high), or one value.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, area,
            lanczos3, lanczos4.
        antialias
            Widen the filter where the picture shrinks, so that every pixel counts.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        """
        return self._then(
            "random_resized_crop", shape, scale, ratio, interpolation, antialias, premultiply
        )

    def random_crop(self, shape: IntPair, *, border_value: BorderValueLike | None = None) -> Self:
        """Keep a random part of exactly `shape`. A short side is padded, and lies anywhere in it.

        Parameters
        ----------
        shape
            The result's size. (height, width), or one number for both.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then("random_crop", shape, border_value)

    def random_scale(
        self,
        factors: FloatPair,
        *,
        interpolation: Interpolation = "linear",
        antialias: bool = True,
        premultiply: Premultiply = False,
    ) -> Self:
        """Resize by a random factor, keeping the aspect ratio.

        Parameters
        ----------
        factors
            The factor for the sides. (low, high), or d for (1 - d, 1 + d).
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, area,
            lanczos3, lanczos4.
        antialias
            Widen the filter where the picture shrinks, so that every pixel counts.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        """
        return self._then("random_scale", factors, interpolation, antialias, premultiply)

    def random_flip(self, horizontal: float = 0.5, vertical: float = 0) -> Self:
        """Mirror some images.

        Parameters
        ----------
        horizontal
            The probability of exchanging left and right.
        vertical
            That of exchanging top and bottom.
        """
        return self._then("random_flip", horizontal, vertical)

    def random_quarter_turn(
        self,
    ) -> Self:
        """Turn by none, one, two or three quarters, each as often."""
        return self._then(
            "random_quarter_turn",
        )

    def random_affine(
        self,
        *,
        degrees: FloatPair = 0,
        translate: FloatPair = 0,
        scale: FloatPair = (1, 1),
        shear: FloatPair = 0,
        shape: IntPair | None = None,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        border: BlurBorder = "constant",
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Scale, shear and turn about the centre, and then move, each by a random amount.

        Parameters
        ----------
        degrees
            The turn, counter-clockwise. (low, high), or d for (-d, d).
        translate
            The move along each axis, as a share of the result's side. (low, high), or d for
            (-d, d).
        scale
            The factor for the sides. (low, high), or d for (1 - d, 1 + d).
        shear
            The lean along x, in degrees. (low, high), or d for (-d, d).
        shape
            The result's size: by default the input's. (height, width), or one number for both.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        border
            What lies outside the picture. One of replicate, reflect, reflect_101, wrap,
            constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "random_affine",
            degrees,
            translate,
            scale,
            shear,
            shape,
            interpolation,
            premultiply,
            border,
            border_value,
        )

    def random_perspective(
        self,
        distortion: float = 0.5,
        *,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        border: BlurBorder = "constant",
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Pull each corner inwards by a random number of pixels.

        Parameters
        ----------
        distortion
            The most, as a share of the way to the centre.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        border
            What lies outside the picture. One of replicate, reflect, reflect_101, wrap,
            constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "random_perspective", distortion, interpolation, premultiply, border, border_value
        )

    def random_elastic(
        self,
        alpha: float = 50.0,
        sigma: float = 5.0,
        *,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        border: BlurBorder = "constant",
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Bend the picture by a smooth random field: `elastic`, with a seed for each image.

        Parameters
        ----------
        alpha
            The strength.
        sigma
            The smoothness.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        border
            What lies outside the picture. One of replicate, reflect, reflect_101, wrap,
            constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "random_elastic", alpha, sigma, interpolation, premultiply, border, border_value
        )

    def color_jitter(
        self,
        brightness: FloatPair = 0,
        contrast: FloatPair = 0,
        saturation: FloatPair = 0,
        hue: FloatPair = 0,
    ) -> Self:
        """One `adjust` by random amounts, so its order is fixed and it rounds once.

        Parameters
        ----------
        brightness
            The factor for the values. (low, high), or d for (1 - d, 1 + d).
        contrast
            The factor for contrast. (low, high), or d for (1 - d, 1 + d).
        saturation
            The factor for saturation. (low, high), or d for (1 - d, 1 + d).
        hue
            The turn of the colour wheel. (low, high), or d for (-d, d).
        """
        return self._then("color_jitter", brightness, contrast, saturation, hue)

    def random_grayscale(self, p: float = 0.1) -> Self:
        """Replace the colours of some images by their luma. The channels stay.

        Parameters
        ----------
        p
            The probability.
        """
        return self._then("random_grayscale", p)

    def random_blur(
        self, sigma: FloatPair = (0.1, 2.0), *, premultiply: Premultiply = False
    ) -> Self:
        """A Gaussian blur of random width.

        Parameters
        ----------
        sigma
            The standard deviation, in pixels. (low, high), or one value.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        """
        return self._then("random_blur", sigma, premultiply)

    def random_noise(self, std: FloatPair = 0.1, *, premultiply: Premultiply = False) -> Self:
        """Add Gaussian noise: `noise`, with a seed for each image.

        Parameters
        ----------
        std
            Its standard deviation, as a share of the full scale. (low, high), or one value.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("random_noise", std, premultiply)

    def random_erase(
        self,
        p: float = 0.5,
        *,
        scale: FloatPair = (0.02, 0.33),
        ratio: FloatPair = (0.3, 3.3),
        value: BorderValue = 0,
    ) -> Self:
        """Paint a random rectangle in some images, unless ten tries find none that fits.

        Parameters
        ----------
        p
            The probability.
        scale
            Its share of the area. (low, high), or one value.
        ratio
            Its height over its width, whose logarithm is uniform. (low, high), or one value.
        value
            The paint. A number, or one for each channel, in stored units.
        """
        return self._then("random_erase", p, scale, ratio, value)

    def lighting(self, std: float = 0.1) -> Self:
        """Add a random colour along the principal components of ImageNet's, as AlexNet did.

        Parameters
        ----------
        std
            The standard deviation of each component's share.
        """
        return self._then("lighting", std)

    def rand_augment(
        self,
        count: int = 2,
        magnitude: int = 9,
        *,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        border: BlurBorder = "constant",
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Some of fourteen operations at one magnitude, chosen at random as in torchvision.

        Parameters
        ----------
        count
            The operations for each image.
        magnitude
            Their strength, from 0 to 30.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        border
            What lies outside the picture. One of replicate, reflect, reflect_101, wrap,
            constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "rand_augment", count, magnitude, interpolation, premultiply, border, border_value
        )

    def trivial_augment(
        self,
        *,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        border: BlurBorder = "constant",
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """One of fourteen operations at any magnitude, as in `TrivialAugmentWide`.

        Parameters
        ----------
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        border
            What lies outside the picture. One of replicate, reflect, reflect_101, wrap,
            constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then("trivial_augment", interpolation, premultiply, border, border_value)

    def equalize_channels(self, *, premultiply: Premultiply = False) -> Self:
        """Equalize each colour channel, as torchvision does. Floats go by way of uint8.

        Parameters
        ----------
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("equalize_channels", premultiply)

    def elastic(
        self,
        alpha: float,
        sigma: float,
        seed: int,
        *,
        interpolation: Sampler = "linear",
        premultiply: Premultiply = False,
        nodata: float | None = None,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Bend the picture, as torchvision's `ElasticTransform` does.

        Each pixel is displaced by noise from -1 to 1, blurred by `sigma`, times half of
        `alpha`.

        Parameters
        ----------
        alpha
            The strength.
        sigma
            The smoothness, in pixels.
        seed
            It chooses the field.
        interpolation
            The filter. One of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3,
            lanczos4.
        premultiply
            Take the last channel for straight alpha, and weigh the colours by it. "auto" does
            so for a file that has alpha.
        nodata
            The value that marks missing samples, which are left out: by default a file's own.
            It may be NaN.
        border
            What lies outside the picture: by default constant. One of replicate, reflect,
            reflect_101, wrap, constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then(
            "elastic", alpha, sigma, seed, interpolation, premultiply, nodata, border, border_value
        )

    def noise(self, std: float, seed: int, *, premultiply: Premultiply = False) -> Self:
        """Add Gaussian noise to each sample, and clamp from 0 to full scale.

        After `normalize` nothing is clamped.

        Parameters
        ----------
        std
            Its standard deviation, as a share of the full scale.
        seed
            It chooses the noise.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("noise", std, seed, premultiply)

    def tint(self, offsets: Sequence[float], *, premultiply: Premultiply = False) -> Self:
        """Add a colour to each pixel, and clamp as `noise` does. Grey gets its luma.

        Parameters
        ----------
        offsets
            For red, green and blue, as shares of the full scale.
        premultiply
            Take the last channel for alpha, and leave it alone. A file's alpha always is.
            "auto" does so for a file that has alpha.
        """
        return self._then("tint", offsets, premultiply)

    def erase(self, box: Sequence[int], *, value: BorderValue = 0) -> Self:
        """Paint a rectangle. It hides what is there, so `apply` leaves masks and boxes as they
        are.

        Parameters
        ----------
        box
            The left, top, right and bottom edges, which must lie inside the picture.
        value
            The paint. A number, or one for each channel, in stored units.
        """
        return self._then("erase", box, value)

    def clip(
        self,
        corners_xy: ArrayLike,
        *,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Self:
        """Show the border outside a convex outline.

        A draw uses it for what an earlier step cut off, when it resamples only once.

        Parameters
        ----------
        corners_xy
            The outline, as (x, y) points.
        border
            What lies outside the picture: by default constant. One of constant.
        border_value
            The constant border. By default it is 0, or missing if any sample can be. A number,
            one for each channel, or a colour.
        """
        return self._then("clip", corners_xy, border, border_value)
