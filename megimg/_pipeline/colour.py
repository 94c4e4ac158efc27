"""The colour step, and what it means for a file, whose channels and profile it must keep honest."""

from dataclasses import replace

import numpy as np

from .._arrays.images import Image, Result
from .._files import convert, depth
from .._files.errors import Notify
from .._files.picture import Picture
from .._files.raw import RawFrame
from .._ops.colour import cvt_color
from .._ops.colour_codes import FRAMES, ORDERS, Code, channels, code_named, frame_rows
from .._options import IN_SHELL
from .._records import record
from .step import Context, Form, Size, Step


@record()
class CvtColor(Step):
    method = "cvt_color"

    code: str

    def output_form(self, form: Form) -> Form:
        return Form(*code_named(self.code).output_form(form.shape, form.layout))

    def apply(self, image: Image, form: Form, context: Context) -> Result:
        return cvt_color(image, self.code, layout=form.layout_name)

    def picture_form(self, form: Form) -> Form:
        code = code_named(self.code)
        if code.source in FRAMES and form.shape[2] > 1:
            raise ValueError(
                f"code {code.name} needs a 4:2:0 frame: a grey picture of its rows"
                + ", or a raw file with --frame-size" * IN_SHELL.get()
            )
        return form.resized(*code.output_size(*form.size))

    def apply_to_picture(self, picture: Picture, notify: Notify) -> Picture:
        code = code_named(self.code)
        picture = _as_source(picture, code, notify)
        colours, alpha = np.split(picture.pixels, [channels(code.source)], axis=2)
        pixels = np.atleast_3d(cvt_color(colours, code.name))

        # Alpha that the code does not speak of stays with the picture.
        if alpha.size and code.target not in FRAMES:
            pixels = np.dstack([pixels[..., :3], alpha])
        elif pixels.shape[2] != 4 and not picture.is_opaque:
            notify("its alpha was dropped, so colours that were transparent now show")
        if code.source.startswith("BGR") and not code.only_moves:
            notify("its channels were taken as blue, green, red; picture files hold red first")
        if code.target not in ("GRAY", "RGB", "RGBA"):
            notify(f"the result holds {code.target} values, not red, green and blue")
        return replace(picture, pixels=pixels)

    def raw_frame(self, size: Size) -> RawFrame:
        source = code_named(self.code).source
        rows = frame_rows(*size) if source in FRAMES else size[0]
        return RawFrame((rows, size[1], channels(source)), f"a {size[1]}x{size[0]} {source} frame")


def _as_source(picture: Picture, code: Code, notify: Notify) -> Picture:
    """The picture with at least the code's channels, and a profile only if it will still hold."""
    picture = convert.without_bands(picture, notify)
    if code.source == "GRAY" and not picture.is_grey:
        raise ValueError(f"code {code.name} needs a grey picture, and this one is in colour")
    if code.source not in ("GRAY", *ORDERS):  # The values are not what a profile describes.
        if picture.is_grey and code.source not in FRAMES:
            raise ValueError(f"code {code.name} needs three channels, and this picture is grey")
        return replace(picture, metadata=replace(picture.metadata, icc_profile=None))

    keeps_profile = code.only_moves and not picture.is_grey
    needs_8_bits = code.target in ("HSV", "HLS", "Lab", *FRAMES)
    if picture.metadata.icc_profile is not None and not keeps_profile:
        picture = convert.to_srgb(_in_8_bits(picture, notify), notify)
    elif needs_8_bits:
        picture = _in_8_bits(picture, notify)
    if code.source != "GRAY":
        picture = convert.to_colour(picture, notify)
    if picture.pixels.shape[2] < channels(code.source):
        picture = replace(picture, pixels=cvt_color(picture.pixels, "RGB2RGBA"))
    return picture


def _in_8_bits(picture: Picture, notify: Notify) -> Picture:
    if picture.pixels.dtype != np.uint8:
        notify(f"its {depth.name_of(picture.pixels.dtype)} samples were converted as 8-bit")
    return convert.to_8_bits(picture)
