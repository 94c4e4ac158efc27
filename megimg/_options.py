"""The names that options take. The command line reads them too, so nothing here needs NumPy."""

import re
from contextvars import ContextVar
from typing import Literal, get_args

Interpolation = Literal[
    "nearest", "nearest_exact", "linear", "cubic", "catmull_rom", "area", "lanczos3", "lanczos4"
]
INTERPOLATIONS: tuple[Interpolation, ...] = get_args(Interpolation)
NEAREST = "nearest", "nearest_exact"
OTHER_NAMES = {"bilinear": "linear", "bicubic": "cubic"}

LayoutName = Literal[
    "HW", "HWC", "CHW", "NHW", "NHWC", "NCHW",
    "NCHW4", "NCHW44", "NCHW88", "NCHW32", "NCHW64", "CHWN4", "NHWCD4",
]  # fmt: skip
LAYOUT_NAMES: tuple[LayoutName, ...] = get_args(LayoutName)

QuantizedKind = Literal["qint8", "quint8", "qint4", "quint4", "qint32"]
QUANTIZED_KINDS: tuple[QuantizedKind, ...] = get_args(QuantizedKind)

Sampler = Literal[
    "nearest", "nearest_exact", "linear", "cubic", "catmull_rom", "lanczos3", "lanczos4"
]
SAMPLERS: tuple[Sampler, ...] = get_args(Sampler)

Border = Literal["replicate", "reflect", "reflect_101", "wrap", "constant", "transparent"]
BORDERS: tuple[Border, ...] = get_args(Border)

Direction = Literal["dst_to_src", "src_to_dst"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)

BlurBorder = Literal["replicate", "reflect", "reflect_101", "wrap", "constant"]
BLUR_BORDERS: tuple[BlurBorder, ...] = get_args(BlurBorder)

PoolMode = Literal["max", "average", "average_exclude_padding", "min", "sum"]
POOL_MODES: tuple[PoolMode, ...] = get_args(PoolMode)

WindowKind = Literal["uniform", "proportional"]
WINDOW_KINDS: tuple[WindowKind, ...] = get_args(WindowKind)

BoxFormat = Literal["xyxy", "coco", "yolo"]
BOX_FORMATS: tuple[BoxFormat, ...] = get_args(BoxFormat)

Compression = Literal["none", "deflate", "zstd", "lzw", "jpeg", "group4"]
COMPRESSIONS: tuple[Compression, ...] = get_args(Compression)

ReadMode = Literal["stored", "L", "RGB", "RGBA", "index"]
READ_MODES: tuple[ReadMode, ...] = get_args(ReadMode)

ANCHORS = (
    "top-left", "top", "top-right", "left", "center", "right",
    "bottom-left", "bottom", "bottom-right",
)  # fmt: skip

IN_SHELL: ContextVar[bool] = ContextVar("megimg_in_shell", default=False)
"""Whether messages are for the user of a command, and not of a Python function."""


def as_bytes(size: object) -> object:
    """The number that a text such as "150k" means. Anything else is left as it is.

    >>> as_bytes("150k"), as_bytes("1.5 MB"), as_bytes("2KiB")
    (150000, 1500000, 2048)
    """
    if not isinstance(size, str):
        return size
    match = re.fullmatch(
        r"([0-9]{1,15}(?:\.[0-9]{1,9})?) *(?:([kmg])(i)?)?b?", size.strip().lower()
    )
    unit = match and (1024 if match[3] else 1000) ** " kmg".index(match[2] or " ")
    if not (match and unit and (count := round(float(match[1]) * unit))):
        raise ValueError(f"{size[:60]!r} is not a number of bytes, such as 150k or 1.5M.")
    return count


def spelled(name: str, value: object = True) -> str:
    """An option as this user would give it.

    >>> spelled("overwrite"), spelled("layout", "NHWC"), spelled("max_pixels", ...)
    ('overwrite=True', 'layout="NHWC"', 'max_pixels')
    """
    if IN_SHELL.get():
        flag = "--" + {"value_range": "range"}.get(name, name).replace("_", "-")
        return flag if value is True or value is ... else f"{flag} {value}"
    if value is ...:
        return name
    return f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}"
