"""NumPy's .npy files of numbers. A pickle is never loaded, and never written."""

import math
from io import BufferedReader, BytesIO
from typing import IO

import numpy as np
from numpy.lib import format as npy

from .._arrays.images import Array
from .._machine import require_memory
from .streams import length_of

_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


def holds_npy(file: BufferedReader) -> bool:
    """Whether the file starts as a .npy does. Nothing is consumed."""
    return file.peek(npy.MAGIC_LEN).startswith(npy.MAGIC_PREFIX)


def read_npy(file: BufferedReader) -> Array:
    """The array in an open file, which may be a pipe. Raises `OSError` for a bad one."""
    shape, fortran_order, dtype = read_header(file)
    # A header can claim any size, so memory is not taken for more than the file has.
    size, length = math.prod(shape) * dtype.itemsize, length_of(file)
    found = size if length is None else length - file.tell()
    if found >= size:
        require_memory(size, f"its array of {dtype} and shape {shape}")
        data = np.empty(size, np.uint8)
        found = file.readinto(data.data)
    if found < size:
        raise OSError(f"the file is cut short: it has {found} of its array's {size} bytes")
    return data.view(dtype).reshape(shape, order="F" if fortran_order else "C")


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[np.generic]]:
    try:
        shape, fortran_order, dtype = _HEADER_READERS[npy.read_magic(file)](file)
        if min(shape, default=0) < 0:
            raise ValueError(shape)
    except OSError:
        raise
    except Exception as error:  # the header is Python source, and fails in as many ways
        raise OSError(
            "it is not a .npy file of numbers: its header is missing, cut short or damaged"
        ) from error
    if dtype.kind not in "biufc":
        contents = "pickled objects" if dtype.hasobject else f"values of dtype {dtype}"
        raise OSError(f"it is not a .npy file of numbers: it holds {contents}")
    return shape, fortran_order, dtype


def npy_header(shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> bytes:
    header = BytesIO()
    fields = {"shape": shape, "fortran_order": False, "descr": npy.dtype_to_descr(dtype)}
    npy.write_array_header_1_0(header, fields)
    return header.getvalue()


def npy_parts(array: Array) -> tuple[bytes, memoryview]:
    """A file of this array of numbers, without a second copy of it in memory."""
    array = np.ascontiguousarray(array)
    return npy_header(array.shape, array.dtype), array.reshape(-1).view(np.uint8).data
