"""The step that turns stored values into a model's input."""

from .._arrays.images import Array, Image, Result
from .._ops.normalize import Statistic, check_channels, normalize_to
from .._options import LayoutName
from .._records import record
from .arranging import ConvertLayout
from .step import Context, Form, Step


@record()
class Normalize(Step):
    method = "normalize"

    mean: Statistic
    std: Statistic

    def output_form(self, form: Form) -> Form:
        check_channels(self.mean, self.std, form.layout.channels(form.shape))
        return form

    def picture_form(self, form: Form) -> Form:
        return form  # an earlier step may change a file's channels

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return self.write(image, form, form.layout_name, None)

    def write(self, image: Image, form: Form, target: LayoutName, out: Array | None) -> Array:
        """The result in the layout `target`, and in `out` if there is one."""
        return normalize_to(image, self.mean, self.std, form.layout_name, target, out)

    def joined(self, following: Step, form: Form) -> Step | None:
        return _NormalizeTo(following.target, self) if type(following) is ConvertLayout else None


@record()
class _NormalizeTo(ConvertLayout):
    first: Normalize

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return self.first.write(image, form, self.target, None)
