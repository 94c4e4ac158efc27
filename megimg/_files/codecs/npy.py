"""A .npy file's array of HW or HWC as a picture, of which a part is read."""

import numpy as np

from ..._arrays.layouts import LAYOUTS
from ..._arrays.spec import ImageSpec, Region
from ..canvases import NpyFile
from ..errors import Notify, RefusedError
from ..metadata import Metadata
from ..picture import Pixels
from ..ranges import InMemory, Ranges
from . import base


class Reader(base.Reader):
    def __init__(self, data: bytes | Ranges) -> None:
        try:
            self._file = NpyFile(InMemory(data) if isinstance(data, bytes) else data)
        except OSError as error:
            raise RefusedError(str(error)) from error
        shape, dtype = self._file.shape, self._file.dtype
        if len(shape) not in (2, 3):
            raise RefusedError(f"its array must be HW or HWC, got shape {shape}")
        self._spec = ImageSpec(shape, LAYOUTS["HWC"[: len(shape)]], dtype)
        bits = 8 * dtype.itemsize
        self.first = base.Header(
            *self._spec.size, self._spec.channels, Metadata(), bits, dtype.name
        )

    def smallest_part(self, index: int) -> int:
        return 1

    def part(self, index: int, region: Region, indices: bool, notify: Notify) -> base.Part:
        values = np.atleast_3d(self._file.read(self._spec, region))
        return np.ascontiguousarray(values, values.dtype.name), None

    def pixels(self, index: int, notify: Notify) -> Pixels:
        return self.part(index, self._spec.whole, False, notify)[0]
