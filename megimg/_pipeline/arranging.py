"""The steps that multiply an array's elements, or reorder its axes."""

from .._arrays.images import Image, Result
from .._arrays.layouts import LAYOUTS
from .._ops.expand import check_times, repeat, tile
from .._ops.layout import convert_layout, converted_shape
from .._options import LayoutName
from .._records import record
from .step import Context, Form, Step


@record()
class _Expanding(Step):
    times: tuple[int, ...]
    """(y, x), or a count for each axis."""

    @property
    def only_moves(self) -> bool:
        return len(self.times) == 2

    def counts(self, form: Form) -> tuple[int, ...]:
        if len(self.times) == 2:
            return form.layout.resized((1,) * form.layout.rank, *self.times)
        return check_times(self.times, form.layout.rank)

    def output_form(self, form: Form) -> Form:
        shape = tuple(n * t for n, t in zip(form.shape, self.counts(form), strict=True))
        return Form.of(shape, form.layout_name)


@record()
class Tile(_Expanding):
    method = "tile"

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return tile(image, self.counts(form))


@record()
class Repeat(_Expanding):
    method = "repeat"

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return repeat(image, self.counts(form))


@record()
class ConvertLayout(Step):
    method = "convert_layout"

    target: LayoutName

    def output_form(self, form: Form) -> Form:
        layout = LAYOUTS[self.target]
        return Form(converted_shape(form.shape, form.layout, layout), layout)

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return convert_layout(image, form.layout_name, self.target)
