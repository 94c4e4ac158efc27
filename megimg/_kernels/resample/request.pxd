"""What the caller asks of any route: two images, the taps of each axis, and the arithmetic.

Routes compute on packed rows of their precision's type. `read_row` and `write_row` convert any
other dtype, stride or byte order, and values that are filtered as light.
"""

from libc.stdint cimport int32_t

from ..common.floats cimport read_floats, write_floats
from ..common.pixels cimport Pixels, Sample, holds, read_samples, write_samples
from ..common.taps cimport TapTable
from .precision cimport FLOAT, Precision, row_sample


cdef struct Request:
    Pixels src, dst
    TapTable vertical, horizontal
    Precision precision
    int32_t signs  # the bits that FLOAT_U16 flips in two samples, to take int16 for uint16


cdef inline Py_ssize_t plane_count(const Pixels* image) noexcept nogil:
    return image.batch * image.groups


cdef inline Py_ssize_t row_length(const Pixels* image) noexcept nogil:
    """In samples."""
    return image.width * image.lanes


cdef inline void read_row(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                          char* values, Precision precision) noexcept nogil:
    if precision == FLOAT:
        read_floats(src, row, first, count, <float*>values)
    else:
        read_samples(src, row, first, count, row_sample(precision), values)


cdef inline void write_row(const Pixels* dst, char* row, Py_ssize_t first, Py_ssize_t count,
                           const char* values, Precision precision) noexcept nogil:
    if precision == FLOAT:
        write_floats(dst, row, first, count, <const float*>values)
    else:
        write_samples(dst, row, first, count, row_sample(precision), values)


cdef inline bint needs_no_conversion(const Request* request) noexcept nogil:
    cdef Sample sample = row_sample(request.precision)
    return holds(&request.src, sample) and holds(&request.dst, sample)
