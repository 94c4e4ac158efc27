"""`Pipeline`: each method checks its arguments and appends a step.

Methods import their own steps, so that a command loads only the operators that it runs.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, overload

from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.checks import FloatPair, IntPair
from .._arrays.images import Array, Image, PlainImage, Result
from .._arrays.layouts import Shape
from .._arrays.limits import MAX_PIXELS
from .._arrays.quantized import Quantized
from .._files.errors import warn_of
from .._files.reading import Source
from .._options import (
    BlurBorder,
    Border,
    Direction,
    Interpolation,
    LayoutName,
    PoolMode,
    ReadMode,
    Sampler,
    WindowKind,
)
from .._records import record
from . import fields
from .alpha import Premultiply
from .step import Context, Form, Step, form_after, run_steps

if TYPE_CHECKING:
    from .._files.colours import ColourLike
    from .._files.depth import ValueRangeLike
    from .._ops.blur import KernelSize, Sigma
    from .._ops.normalize import PerChannel
    from .border_values import BorderValueLike


@record()
class Pipeline:
    """Steps to apply to images, in order. Immutable and picklable: methods return a longer one.

    Examples
    --------
    >>> steps = Pipeline().fit(shorter=256, antialias=True).cover((224, 224))
    >>> steps.output_shape((480, 640, 3))
    (224, 224, 3)
    >>> steps
    Pipeline().fit(shorter=256, antialias=True).cover(shape=(224, 224))
    """

    _steps: tuple[Step, ...] = ()

    @classmethod
    def from_recipe(cls, path: str | os.PathLike[str]) -> Pipeline:
        """The steps of a TOML recipe, which have the command line's options and defaults.

        Raises `ValueError` for a faulty recipe, and `OSError` for a file that cannot be read.
        """
        from .recipe_files import read_recipe  # It builds on this module.

        return read_recipe(path).pipeline

    @overload
    def __call__(self, image: PlainImage, layout: LayoutName | None = None) -> Array: ...
    @overload
    def __call__(self, image: Quantized, layout: LayoutName | None = None) -> Quantized: ...
    def __call__(self, image: Image, layout: LayoutName | None = None) -> Result:
        """Run the steps on one image or a batch. The result never shares its memory."""
        return run_steps(self._steps, image, layout, Context())

    def __repr__(self) -> str:
        return ".".join(["Pipeline()", *(step.as_call() for step in self._steps)])

    def output_shape(self, shape: Sequence[int], layout: LayoutName | None = None) -> Shape:
        """The shape of the result for an array of this shape, without running anything."""
        if not checks.is_sequence(shape):
            raise TypeError(checks.wrong("shape", "an array's shape", shape))
        extents = tuple(checks.integer("shape", extent) for extent in shape)
        return form_after(self._steps, Form.of(extents, layout)).shape

    def load(
        self,
        paths: Iterable[Source],
        layout: LayoutName = "NCHW",
        mode: ReadMode | None = "RGB",
        *,
        jobs: int | None = None,
        full_decode: bool = False,
        frame: int = 0,
        orient: bool = True,
        background: ColourLike = "white",
        value_range: ValueRangeLike = None,
        max_pixels: int = MAX_PIXELS,
        out: Array | None = None,
    ) -> Array:
        """Read files and run the steps on each, in parallel, into one batch array.

        Parameters
        ----------
        paths : iterable of paths, URLs, bytes or binary file objects
            At least one. The steps must bring them all to one size.
        layout : str
            Of the result: any that has a batch axis.
        mode, frame, orient, background, value_range, max_pixels
            As for `megimg.read`, but `frame` is always one frame.
        jobs : int, optional
            How many files to work on at once. By default `megimg.get_num_threads()`.
        full_decode : bool
            Never decode a JPEG at a reduced size; see docs/pipelines.md.
        out : ndarray, optional
            Filled and returned. After an error it may be partly filled.

        Raises
        ------
        ImageFileError
            For the first file that cannot be read.
        ValueError
            For the first that the steps do not suit, or that ends unlike the first of all.
        """
        from .loading import Reading, load

        reading = Reading.checked(
            mode, frame, orient, background, value_range, max_pixels, full_decode
        )
        batch, notices = load(self._steps, paths, layout, reading, jobs, out)
        for source, losses in notices:
            warn_of(losses, source)
        return batch if out is None else out

    def resize(
        self,
        shape: IntPair | None = None,
        *,
        width: int | None = None,
        height: int | None = None,
        scale: FloatPair | None = None,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        box: Sequence[float] | None = None,
        align_corners: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
    ) -> Pipeline:
        """Resample to another size, as `megimg.resize` does."""
        from .._ops.resize import output_size
        from .resizing import Resize

        sampling = fields.resampling(
            interpolation, antialias, align_corners, premultiply, linear_light, box
        )
        output_size(1, 1, shape, width, height, scale)  # For its checks.
        return self._then(
            Resize(
                shape=None if shape is None else fields.size(shape),
                width=None if width is None else int(width),
                height=None if height is None else int(height),
                scale=None if scale is None else checks.pair("scale", scale, checks.positive),
                box=None if box is None else checks.box(box, checks.finite),
                **sampling,
            )
        )

    def fit(
        self,
        shape: IntPair | None = None,
        *,
        shorter: int | None = None,
        enlarge: bool = True,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        align_corners: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
    ) -> Pipeline:
        """Resize, keeping the aspect ratio: to just inside `shape`, or to this `shorter` side.

        With `shorter`, the other side is rounded down, as in torchvision's `Resize`. Without
        `enlarge`, an image that is already small enough keeps its size.
        """
        from .resizing import Fit

        if (shape is None) == (shorter is None):
            got = "neither" if shape is None else "both"
            raise ValueError(f"give exactly one of shape and shorter; got {got}")
        return self._then(
            Fit(
                shape=None if shape is None else fields.size(shape),
                shorter=None if shorter is None else checks.integer("shorter", shorter),
                enlarge=checks.flag("enlarge", enlarge),
                **fields.resampling(
                    interpolation, antialias, align_corners, premultiply, linear_light
                ),
            )
        )

    def cover(
        self,
        shape: IntPair,
        *,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
    ) -> Pipeline:
        """Resize to exactly `shape`, from the largest centred part that has its aspect ratio."""
        from .resizing import Cover

        return self._then(
            Cover(
                fields.size(shape),
                **fields.resampling(interpolation, antialias, False, premultiply, linear_light),
            )
        )

    def letterbox(
        self,
        shape: IntPair,
        *,
        border_value: BorderValueLike = 0,
        interpolation: Interpolation = "linear",
        antialias: bool = False,
        align_corners: bool = False,
        premultiply: Premultiply = False,
        linear_light: bool = False,
    ) -> Pipeline:
        """Fit inside `shape`, and pad evenly to exactly that size.

        `border_value` is a number or one per channel, in stored units, or a CSS colour.
        """
        from .border_values import check_border
        from .resizing import Letterbox

        sampling = fields.resampling(
            interpolation, antialias, align_corners, premultiply, linear_light
        )
        border = check_border(None, border_value, "constant")
        return self._then(Letterbox(fields.size(shape), **border, **sampling))

    def warp_affine(
        self,
        matrix: ArrayLike,
        shape: IntPair | None = None,
        *,
        direction: Direction = "dst_to_src",
        interpolation: Sampler = "linear",
        antialias: bool = False,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
        image_index: Sequence[int] | None = None,
        premultiply: Premultiply = False,
    ) -> Pipeline:
        """Warp by a 2x3 matrix, as `megimg.warp_affine` does."""
        from .warping import WarpAffine

        geometry = fields.warp(matrix, True, shape, direction, antialias, image_index)
        sampling = fields.sampling(interpolation, border, border_value, premultiply)
        return self._then(WarpAffine(**geometry, **sampling))

    def warp_perspective(
        self,
        matrix: ArrayLike,
        shape: IntPair | None = None,
        *,
        direction: Direction = "dst_to_src",
        interpolation: Sampler = "linear",
        antialias: bool = False,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
        image_index: Sequence[int] | None = None,
        premultiply: Premultiply = False,
    ) -> Pipeline:
        """Warp by a 3x3 matrix, as `megimg.warp_perspective` does."""
        from .warping import WarpPerspective

        geometry = fields.warp(matrix, False, shape, direction, antialias, image_index)
        sampling = fields.sampling(interpolation, border, border_value, premultiply)
        return self._then(WarpPerspective(**geometry, **sampling))

    def remap(
        self,
        map_xy: ArrayLike,
        *,
        interpolation: Sampler = "linear",
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
        premultiply: Premultiply = False,
    ) -> Pipeline:
        """Sample at the positions in a map, as `megimg.remap` does. The step keeps a copy."""
        from .._ops.warp import check_map
        from .frozen import FrozenArray
        from .warping import Remap

        positions = FrozenArray.of(check_map(map_xy))
        return self._then(
            Remap(positions, **fields.sampling(interpolation, border, border_value, premultiply))
        )

    def rectify(
        self,
        corners_xy: ArrayLike,
        shape: IntPair | None = None,
        *,
        aspect: float | None = None,
        interpolation: Sampler = "linear",
        antialias: bool = False,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
        premultiply: Premultiply = False,
    ) -> Pipeline:
        """Flatten a photographed page, as `megimg.rectify` does."""
        from .._ops.rectify import check_page
        from .frozen import FrozenArray
        from .warping import Rectify

        corners, size, aspect = check_page(corners_xy, shape, aspect)
        widen = checks.flag("antialias", antialias)
        sampling = fields.sampling(interpolation, border, border_value, premultiply)
        return self._then(Rectify(FrozenArray.of(corners), size, aspect, widen, **sampling))

    def rotate(
        self,
        degrees: float,
        *,
        expand: bool = True,
        interpolation: Sampler = "linear",
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
        premultiply: Premultiply = False,
    ) -> Pipeline:
        """Turn counter-clockwise, as `megimg.rotate` does."""
        from .warping import Rotate

        turn = checks.finite("degrees", degrees), checks.flag("expand", expand)
        sampling = fields.sampling(interpolation, border, border_value, premultiply, "constant")
        return self._then(Rotate(*turn, **sampling))

    def flip(self, *, horizontal: bool = False, vertical: bool = False) -> Pipeline:
        """Mirror, as `megimg.flip` does."""
        from .moving import Flip

        return self._then(
            Flip(checks.flag("horizontal", horizontal), checks.flag("vertical", vertical))
        )

    def crop(self, box: Sequence[int]) -> Pipeline:
        """Keep (left, top, right, bottom), as `megimg.crop` does."""
        from .._ops.move import check_crop_box
        from .moving import Crop

        return self._then(Crop(check_crop_box(box)))

    def center_crop(self, shape: IntPair) -> Pipeline:
        """Keep the middle, as torchvision's `CenterCrop` does: a short side is padded with 0."""
        from .moving import CenterCrop

        return self._then(CenterCrop(fields.size(shape)))

    def pad(
        self,
        padding: int | Sequence[IntPair],
        *,
        border: Border | None = None,
        border_value: BorderValueLike | None = None,
    ) -> Pipeline:
        """Add margins, as `megimg.pad` does."""
        from .._ops.move import check_padding
        from .border_values import check_border
        from .moving import Pad

        margins = check_padding(padding)
        return self._then(Pad(margins, **check_border(border, border_value, "constant")))

    def pool(
        self,
        window: IntPair,
        *,
        mode: PoolMode = "max",
        stride: IntPair | None = None,
        padding: IntPair = 0,
    ) -> Pipeline:
        """Take the maximum or the mean of each window, as `megimg.pool` does."""
        from .._ops.pool import check_pooling
        from .pooling import Pool

        window, mode, steps, padding = check_pooling(window, mode, stride, padding)
        return self._then(Pool(window, mode, None if stride is None else steps, padding))

    def adaptive_pool(
        self, shape: IntPair, *, mode: PoolMode = "average", windows: WindowKind = "uniform"
    ) -> Pipeline:
        """Pool to a given size, as `megimg.adaptive_pool` does."""
        from .._ops.pool import check_adaptive
        from .pooling import AdaptivePool

        return self._then(AdaptivePool(*check_adaptive(shape, mode, windows)))

    def tile(self, times: IntPair) -> Pipeline:
        """Lay copies side by side, as `megimg.tile` does.

        `times` has a count for each axis. One number or a (y, x) pair suits any layout.
        """
        from .arranging import Tile

        return self._then(Tile(fields.times(times)))

    def repeat(self, times: IntPair) -> Pipeline:
        """Follow each element by its copies, as `megimg.repeat` does. `times` is as in `tile`."""
        from .arranging import Repeat

        return self._then(Repeat(fields.times(times)))

    def convert_layout(self, target: LayoutName) -> Pipeline:
        """Change to the layout `target`, which later steps then work in."""
        from .._ops.layout import check_layout
        from .arranging import ConvertLayout

        return self._then(ConvertLayout(check_layout("target", target)))

    def cvt_color(self, code: str) -> Pipeline:
        """Convert colours, as `megimg.cvt_color` does."""
        from .._ops.colour_codes import code_named
        from .colour import CvtColor

        return self._then(CvtColor(code_named(code).name))

    def gaussian_blur(
        self,
        sigma: Sigma = None,
        *,
        ksize: KernelSize = None,
        border: BlurBorder | None = None,
        border_value: BorderValueLike | None = None,
        premultiply: Premultiply = False,
        linear_light: bool = False,
    ) -> Pipeline:
        """Smooth, as `megimg.gaussian_blur` does."""
        from .._ops.blur import check_gaussians
        from .border_values import check_border
        from .filtering import GaussianBlur

        down, across = check_gaussians(sigma, ksize)
        return self._then(
            GaussianBlur(
                None if sigma is None else (down.sigma, across.sigma),
                None if ksize is None else (down.ksize, across.ksize),
                **fields.light(premultiply, linear_light),
                **check_border(border, border_value, "reflect_101"),
            )
        )

    def normalize(self, mean: PerChannel, std: PerChannel) -> Pipeline:
        """Scale and centre the values as float32, as `megimg.normalize` does."""
        from .._ops.normalize import check_statistics
        from .normalizing import Normalize

        return self._then(Normalize(*check_statistics(mean, std)))

    def _then(self, step: Step) -> Pipeline:
        return Pipeline((*self._steps, step))
