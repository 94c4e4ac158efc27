"""A step's border, and its `border_value`: numbers in stored units, or a colour for any picture."""

from collections.abc import Sequence
from typing import Any

from .._arrays.borders import check_border_value, choose_border, stored_range
from .._arrays.dtypes import full_scale
from .._arrays.images import Image, as_array
from .._arrays.quantized import Quantized
from .._files.colours import CLEAR, Colour, as_colour
from .._options import BORDERS, Border
from .._records import record
from .step import Context, Form, Step

BorderValueLike = float | Sequence[float] | str
StoredValue = float | tuple[float, ...]
BorderValue = StoredValue | str


@record(kw_only=True)
class Bordered(Step):
    """A step that can show what lies outside the image."""

    border: Border = "constant"
    border_value: BorderValue = 0

    @property
    def only_moves(self) -> bool:
        return not (self.blends or self.shows_value)

    @property
    def shows_value(self) -> bool:
        """Whether `border_value` is meant to appear in its result."""
        return self.border == "constant"

    @property
    def paints_in_colour(self) -> bool:
        paint = self._paint
        return paint is not None and not paint.is_grey

    @property
    def paints_clear(self) -> bool:
        paint = self._paint
        return paint is not None and paint.alpha < 255 and self.border_value != "auto"

    @property
    def _paint(self) -> Colour | None:
        value = self.border_value
        return _colour(value) if isinstance(value, str) and self.shows_value else None

    def stored_value(self, image: Image, form: Form, context: Context) -> StoredValue:
        """`border_value` as an operator takes it for this image."""
        if not isinstance(self.border_value, str):
            return self.border_value
        colour, dtype = _colour(self.border_value), as_array(image).dtype
        if context.is_data and (colour.alpha == 0 or not self.shows_value):
            return 0
        channels = form.layout.channels(form.shape)
        white = stored_range(image, dtype)[1] if isinstance(image, Quantized) else full_scale(dtype)
        values = colour.stored(channels, white, context.icc_profile)
        return tuple(min(value, white) for value in values)

    def _is_implied(self, name: str) -> bool:
        if name == "border" and self.border_value != 0:  # a value alone means a constant border
            return self.border == "constant"
        return super()._is_implied(name)


def _colour(value: str) -> Colour:
    """The value "auto" is clear, but gives no picture an alpha channel."""
    return CLEAR if value == "auto" else as_colour("border_value", value)


def check_border(border: object, value: Any, default: Border) -> dict[str, Any]:
    """The fields of `Bordered`, after the checks that need no image."""
    name = choose_border(border, value, default, BORDERS)
    if name == "transparent":
        raise ValueError(
            "border transparent paints over an out array, which a step does not have: "
            f"use one of {', '.join(other for other in BORDERS if other != name)}"
        )
    if isinstance(value, str):
        value = "auto" if value.lower() == "auto" else value
        _colour(value)
    else:
        numbers = check_border_value(value)
        value = numbers[0] if len(numbers) == 1 else numbers
    return {"border": name, "border_value": value}
