"""The steps that only move pixels."""

from .._arrays import checks
from .._arrays.images import Image, Result
from .._ops.move import crop, flip, pad
from .._ops.resize import Kept
from .._records import record
from .border_values import Bordered
from .step import Context, Form, Size, Step

Padding = tuple[tuple[int, int], tuple[int, int]]


@record()
class Flip(Step):
    method = "flip"

    horizontal: bool = False
    vertical: bool = False

    @property
    def only_moves(self) -> bool:
        return True

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return flip(
            image, horizontal=self.horizontal, vertical=self.vertical, layout=form.layout_name
        )


@record()
class Crop(Step):
    method = "crop"

    box: tuple[int, int, int, int]

    @property
    def only_moves(self) -> bool:
        return True

    def output_form(self, form: Form) -> Form:
        checks.box_inside(self.box, *form.size)
        left, top, right, bottom = self.box
        return form.resized(bottom - top, right - left)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return crop(image, self.box, layout=form.layout_name)

    def kept_box(self, form: Form) -> Kept:
        checks.box_inside(self.box, *form.size)
        return self.box


@record()
class CenterCrop(Step):
    method = "center_crop"

    shape: Size

    def output_form(self, form: Form) -> Form:
        return form.resized(*self.shape)

    def kept_box(self, form: Form) -> Kept | None:
        kept, box = self._middle(form)
        return box if kept == self.shape else None

    def _middle(self, form: Form) -> tuple[Size, Kept]:
        height, width = min(form.size[0], self.shape[0]), min(form.size[1], self.shape[1])
        # Halves go to even, as in torchvision.
        top, left = round((form.size[0] - height) / 2), round((form.size[1] - width) / 2)
        return (height, width), (left, top, left + width, top + height)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        kept, box = self._middle(form)
        middle = crop(image, box, layout=form.layout_name)
        if kept == self.shape:
            return middle
        return pad(middle, even_padding(kept, self.shape), layout=form.layout_name)


@record()
class Pad(Bordered):
    method = "pad"

    padding: Padding

    def output_form(self, form: Form) -> Form:
        (height, width), (rows, columns) = form.size, self.padding
        return form.resized(height + sum(rows), width + sum(columns))

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        value = self.stored_value(image, form, context)
        return pad(
            image, self.padding, border=self.border, border_value=value, layout=form.layout_name
        )


def even_padding(size: Size, padded: Size) -> Padding:
    """The padding that centres `size` in `padded`. An odd pixel goes below or to the right."""
    rows, columns = padded[0] - size[0], padded[1] - size[1]
    return (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)
