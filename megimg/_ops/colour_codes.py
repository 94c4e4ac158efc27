"""The colour codes: what each name converts from and to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

from .._arrays import checks
from .._arrays.layouts import LAYOUTS, Layout, Shape

ORDERS = ("RGB", "BGR", "RGBA", "BGRA")
SPACES = ("YUV", "YCrCb", "XYZ", "HSV", "HLS", "Lab")
FRAMES = {"NV12": "NV12", "NV21": "NV21", "YU12": "YU12", "I420": "YU12", "YV12": "YV12"}
STANDARDS = {"": "JPEG", "BT601_": "BT601", "BT709_": "BT709"}


@dataclass(frozen=True, eq=False)
class Code:
    """`source` and `target` are each GRAY or one of ORDERS, SPACES and FRAMES."""

    name: str
    source: str
    target: str
    standard: str | None = None  # of a 4:2:0 frame

    @cached_property
    def only_moves(self) -> bool:
        if self.source in FRAMES:
            return self.target == "GRAY"
        return self.source in ("GRAY", *ORDERS) and self.target in ORDERS

    @cached_property
    def is_linear(self) -> bool:
        """Whether each pixel's result is a matrix times that pixel, plus an offset."""
        return not {"HSV", "HLS", "Lab", *FRAMES} & {self.source, self.target}

    def output_size(self, height: int, width: int) -> tuple[int, int]:
        if self.source in FRAMES:
            if height % 3 or width % 2:
                raise ValueError(
                    f"code {self.name} needs a 4:2:0 frame, whose width is even and whose rows are "
                    f"a multiple of 3; got {height} rows of {width}"
                )
            return height // 3 * 2, width
        if self.target in FRAMES:
            return frame_rows(height, width), width
        return height, width

    def output_form(self, shape: Shape, layout: Layout) -> tuple[Shape, Layout]:
        """The shape and layout of the result for such an image."""
        given, needed, made = layout.channels(shape), channels(self.source), channels(self.target)
        if given != needed:
            what = "a 4:2:0 frame of 1 channel" if self.source in FRAMES else f"{needed} channel"
            raise ValueError(
                f"code {self.name} needs {what}{'s' * (needed > 1)}, got {given}: the image is "
                f"{layout.name} of shape {shape}{self._fitting(given)}"
            )
        size = self.output_size(shape[layout.y_axis], shape[layout.x_axis])
        if layout.name in ("HW", "HWC"):
            return (size, LAYOUTS["HW"]) if made == 1 else ((*size, made), LAYOUTS["HWC"])
        sides = list(layout.resized(shape, *size))
        if layout.name == "NHW":
            return (tuple(sides), layout) if made == 1 else ((*sides, made), LAYOUTS["NHWC"])
        if layout.block is None:
            sides[max(layout.axes[1], layout.axes[4])] = made
        elif made != layout.block:
            raise ValueError(
                f"layout {layout.name} has blocks of {layout.block} channels, and cannot hold the "
                f"{made} that code {self.name} gives: use NHWC or NCHW"
            )
        return tuple(sides), layout

    def _fitting(self, count: int) -> str:
        """Advice on the code that differs from this one in its source's alpha alone."""
        other = self.source[:3] + "A" * (count == 4)
        name = self.name.replace(f"{self.source}2", f"{other}2")
        fits = self.source in ORDERS and len(other) == count and name.upper() in CODES
        return f"; {name} would take it" if fits else ""


def channels(space: str) -> int:
    return 1 if space == "GRAY" or space in FRAMES else 3 if space in SPACES else len(space)


def frame_rows(height: int, width: int) -> int:
    """The rows of the 4:2:0 frame of a picture."""
    if height % 2 or width % 2:
        raise ValueError(
            f"4:2:0 needs an even width and height, got {width} wide and {height} high"
        )
    return height // 2 * 3


def _codes() -> Iterator[Code]:
    pairs = [*permutations(("GRAY", *ORDERS), 2)]
    pairs += [*product(ORDERS[:2], SPACES), *product(SPACES, ORDERS[:2])]
    for source, target in pairs:
        yield Code(f"{source}2{target}", source, target)
        if {"HSV", "HLS"} & {source, target}:
            yield Code(f"{source}2{target}_FULL", source, target)
    for (prefix, standard), (suffix, frame) in product(STANDARDS.items(), FRAMES.items()):
        for target in ("GRAY", *ORDERS):
            yield Code(f"{prefix}YUV2{target}_{suffix}", frame, target, standard)
        for source in ORDERS:
            yield Code(f"{prefix}{source}2YUV_{suffix}", source, frame, standard)


CODES = {code.name.upper(): code for code in _codes()}

# MegEngine's names for a frame. With three channels they mean what they do in OpenCV.
_OF_ONE_CHANNEL = {f"YCrCb2{to}": Code(f"YCrCb2{to}", "NV21", to, "JPEG") for to in ORDERS[:2]}


def code_for(name: str, channels: int) -> Code:
    """The code of this name, for an image of so many channels."""
    code = code_named(name)
    return _OF_ONE_CHANNEL.get(code.name, code) if channels == 1 else code


def code_named(name: object) -> Code:
    if not isinstance(name, str):
        raise TypeError(checks.wrong("code", "a name such as 'RGB2GRAY'", name))
    if code := CODES.get(name.upper()):
        return code

    from difflib import get_close_matches

    plain = name.upper().rpartition("COLOR_")[2].replace("GREY", "GRAY")
    nearest = [CODES[key].name for key in get_close_matches(plain, CODES, 4, 0.5)]
    advice = f"; the nearest are {', '.join(nearest)}" if nearest else ""
    raise ValueError(checks.wrong("code", "a colour code such as RGB2GRAY", name) + advice)
