"""The arithmetic of a resampling: the type of its rows, weights and sums.

It follows from the dtype and from bounds on the whole table of taps, never from the CPU or from the
part of the output that is asked for. Each precision is the cheapest whose worst error on any image
stays under half a level.
"""

from ..common.pixels cimport F32, F64, I16, I32, U8, U16, U32, Pixels, Sample, as_light, bytes_of
from ..common.taps cimport TapTable


cdef enum Precision:
    SHORT_U8  # uint8 less 128, times Q14 weights, into Q7 int16
    LONG_U8  # uint8 times int16 weights, summed exactly, into float32
    FLOAT_U16  # uint16, or int16 plus 32768, into float32
    FLOAT  # float32
    DOUBLE  # float64


cdef inline Sample row_sample(Precision precision) noexcept nogil:
    """The type of the rows that it reads and writes."""
    if precision <= LONG_U8:
        return U8
    return U16 if precision == FLOAT_U16 else F32 if precision == FLOAT else F64


cdef inline int sample_bytes(Precision precision) noexcept nogil:
    return <int>bytes_of(row_sample(precision))


cdef inline int sum_bytes(Precision precision) noexcept nogil:
    return 2 if precision == SHORT_U8 else 8 if precision == DOUBLE else 4


cdef inline Precision choose_precision(const Pixels* src, const TapTable* first,
                                       const TapTable* second) noexcept nogil:
    """For a result of the source's type, with the two passes in this order."""
    # Each float32 addition may lose 1/500 of a 16-bit level, and in flat areas all lose alike.
    cdef Py_ssize_t float_taps = 192 if src.sample in (U16, I16) else 4096
    if src.sample in (U32, I32, F64) or first.span + second.span > float_taps:
        return DOUBLE
    if as_light(src):
        return FLOAT
    if src.sample == U8:
        return SHORT_U8 if _short_sums_suffice(first, second) else LONG_U8
    return FLOAT_U16 if src.sample in (U16, I16) else FLOAT


cdef inline bint _short_sums_suffice(const TapTable* first, const TapTable* second) noexcept nogil:
    """Whether 16-bit sums cannot overflow, and stay under half a level from exact on any image."""
    if not first.twice or not second.twice or first.gain > 1.95 or second.gain > 1.95:
        return False
    # Samples lie within 128 of their middle. Each product is rounded: to Q7, and then to Q6.
    cdef double first_error = 128 * first.q14_error + first.span / 256.0
    cdef double second_error = 128 * first.gain * second.q14_error + second.span / 128.0
    return first_error * second.gain + second_error < 0.49
