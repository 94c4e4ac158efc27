"""The steps that sample an image at other positions. They differ in the operator that they call."""

from abc import abstractmethod
from dataclasses import field
from functools import partial
from typing import Any

import numpy as np

from .._arrays.images import Image, Result
from .._ops.rectify import rectified_size, rectify
from .._ops.rotate import rotate, rotated_size
from .._ops.warp import remap, warp_affine, warp_perspective
from .._options import NEAREST, Border, Direction, Sampler
from .._records import record
from .alpha import Premultiply, weighs_by_alpha
from .border_values import Bordered
from .frozen import FrozenArray
from .step import Context, Form, Size


@record(kw_only=True)
class _Sampling(Bordered):
    border: Border = "replicate"
    interpolation: Sampler = "linear"
    premultiply: Premultiply = False

    @abstractmethod
    def _sample(self, image: Image, **options: Any) -> Result:
        """Call the operator, with these options and the step's own."""

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        sample = partial(
            self._sample,
            image,
            interpolation=self.interpolation,
            border=self.border,
            border_value=self.stored_value(image, form, context),
            layout=form.layout_name,
        )
        weighs = weighs_by_alpha(self.premultiply, image, context, self.shows_value)
        result = sample(premultiply=weighs)
        if weighs and self.premultiply == "auto" and self.blends:
            # A file's clear pixels keep their colours, so that a whole-pixel move changes no value.
            np.copyto(result, sample(), where=result[..., -1:] == 0)
        return result

    @property
    def blends(self) -> bool:
        return self.interpolation not in NEAREST


@record()
class _Warp(_Sampling):
    matrix: FrozenArray
    shape: Size | None = None
    direction: Direction = "dst_to_src"
    antialias: bool = False
    image_index: tuple[int, ...] | None = None

    def output_form(self, form: Form) -> Form:
        form = form.resized(*(self.shape or form.size))
        return form if self.image_index is None else form.with_batch(len(self.image_index))

    def _sample(self, image: Image, **options: Any) -> Result:
        warp = warp_affine if self.method == "warp_affine" else warp_perspective
        return warp(
            image,
            self.matrix.array,
            self.shape,
            direction=self.direction,
            antialias=self.antialias,
            image_index=self.image_index,
            **options,
        )


class WarpAffine(_Warp):
    method = "warp_affine"


class WarpPerspective(_Warp):
    method = "warp_perspective"


@record()
class Remap(_Sampling):
    method = "remap"

    map_xy: FrozenArray

    def output_form(self, form: Form) -> Form:
        return form.resized(*self.map_xy.shape[-3:-1])

    @property
    def shows_value(self) -> bool:
        return super().shows_value or not np.isfinite(self.map_xy.array).all()

    def _sample(self, image: Image, **options: Any) -> Result:
        return remap(image, self.map_xy.array, **options)


@record()
class Rectify(_Sampling):
    method = "rectify"

    corners_xy: FrozenArray
    shape: Size | None = None
    aspect: float | None = None
    antialias: bool = False

    def output_form(self, form: Form) -> Form:
        corners = self.corners_xy.array
        return form.resized(*rectified_size(*form.size, corners, self.shape, self.aspect))

    def _sample(self, image: Image, **options: Any) -> Result:
        corners = self.corners_xy.array
        return rectify(
            image, corners, self.shape, aspect=self.aspect, antialias=self.antialias, **options
        )


@record()
class Rotate(_Sampling):
    method = "rotate"

    degrees: float
    expand: bool = True
    border: Border = field(default="constant", kw_only=True)

    @property
    def blends(self) -> bool:
        return super().blends and not self._only_turns

    @property
    def only_moves(self) -> bool:
        return self._only_turns or super().only_moves

    @property
    def _only_turns(self) -> bool:
        return self.degrees % (90 if self.expand else 180) == 0

    def output_form(self, form: Form) -> Form:
        return form.resized(*rotated_size(*form.size, self.degrees, self.expand))

    def _sample(self, image: Image, **options: Any) -> Result:
        return rotate(image, self.degrees, expand=self.expand, **options)
