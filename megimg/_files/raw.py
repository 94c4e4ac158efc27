"""Files of bare 8-bit samples, such as camera frames, whose shape the user has to give."""

import math
from typing import NamedTuple

import numpy as np

from .._arrays.layouts import Shape
from .metadata import Metadata
from .picture import Picture
from .streams import Place, length_of, open_input

_CHUNK_BYTES = 1 << 24


class RawFrame(NamedTuple):
    shape: Shape
    label: str
    """Such as "a 640x480 NV21 frame"."""


def read_raw(source: Place, frame: RawFrame) -> Picture:
    """The one frame in a file or a pipe. Any other length is refused."""
    needed, data = math.prod(frame.shape), bytearray()
    with open_input(source) as file:
        # In chunks, so that a mistyped size asks for no more memory than the file fills.
        while chunk := file.read(min(needed + 1 - len(data), _CHUNK_BYTES)):
            data += chunk
        if len(data) != needed:
            length = len(data) if len(data) < needed else length_of(file) or "more"
            raise OSError(f"{frame.label} is {needed} bytes long, but the file has {length}")
    return Picture(np.frombuffer(data, np.uint8).reshape(frame.shape), Metadata())
