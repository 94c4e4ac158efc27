"""The types of options, for annotating code that passes them on."""

from ._options import (
    BlurBorder,
    Border,
    BoxFormat,
    Compression,
    Direction,
    Interpolation,
    LayoutName,
    PoolMode,
    QuantizedKind,
    ReadMode,
    Sampler,
    WindowKind,
)

__all__ = [
    "BlurBorder",
    "Border",
    "BoxFormat",
    "Compression",
    "Direction",
    "Interpolation",
    "LayoutName",
    "PoolMode",
    "QuantizedKind",
    "ReadMode",
    "Sampler",
    "WindowKind",
]
