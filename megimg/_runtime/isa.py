"""Picks the instruction set, and loads its build of each kernel module."""

from __future__ import annotations

import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

from .._kernels.common import cpu

# From the slowest to the fastest.
AVAILABLE_ISAS = tuple(
    isa for isa in cpu.instruction_sets() if find_spec(f"megimg._kernels.resample.resample_{isa}")
)

_FAMILIES = {
    **dict.fromkeys(["blur", "png_rows", "rank", "window"], "filter"),
    "missing": "common",
    **dict.fromkeys(["matrix_profile", "normalize"], "colour"),
    **dict.fromkeys(["expand", "interleave", "take", "transpose"], "move"),
}
"""The folder of each module that is not named after its own."""


class Kernels:
    """The vector kernel modules of one instruction set, as attributes loaded on first use."""

    isa: str

    def select(self, isa: str) -> None:
        if isa not in AVAILABLE_ISAS:
            raise ValueError(
                f"MEGIMG_ISA must be one that this CPU and build have "
                f"({', '.join(AVAILABLE_ISAS)}), got {isa!r}"
            )
        vars(self).clear()
        self.isa = isa

    if TYPE_CHECKING:
        from .._kernels.colour import colour, matrix_profile, normalize
        from .._kernels.common import missing
        from .._kernels.filter import blur, png_rows, rank, window
        from .._kernels.move import expand, interleave, take, transpose
        from .._kernels.pool import pool
        from .._kernels.resample import resample
        from .._kernels.tone import tone
        from .._kernels.warp import warp
    else:

        def __getattr__(self, name: str) -> ModuleType:
            if name.startswith("_"):
                raise AttributeError(name)
            family = _FAMILIES.get(name, name)
            vars(self)[name] = import_module(f"megimg._kernels.{family}.{name}_{self.isa}")
            return vars(self)[name]


kernels = Kernels()
kernels.select(os.environ.get("MEGIMG_ISA", "").strip().lower() or AVAILABLE_ISAS[-1])
