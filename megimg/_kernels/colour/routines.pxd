"""Chooses the loop that converts one run, by method and sample type.

Each routine is a conversion from another module, with the constants that specialise it. 4:2:0 takes
three runs, and is not among them.
"""

from ..common.pixels cimport F32, F64, U16, U8, Sample
from .channels cimport Run, is_triples, known_as
from .conversion cimport MOVE, RGB_TO_YUV, TO_HSV, Integers, Method, Reals
from .fixed_point cimport GreyOrders, bytes_to_colour, bytes_to_hsv, pixels_to_grey, planes_to_grey
from .hue_and_lab cimport convert_bytes, convert_reals
from .linear_maps cimport apply_column, apply_matrix
from .srgb_transfer cimport GROUPS
from .swizzle cimport Rows, Swizzle, swizzle


cdef struct Conversion:
    Method method
    Integers integers
    Reals reals
    const Swizzle* shuffles  # for MOVE into interleaved pixels
    const GreyOrders* grey_orders
    Py_ssize_t size  # of a working sample, in bytes
    bint reversed  # the source is BGR or BGRA
    bint streams  # the result's stores pass the caches by


ctypedef void (*Routine)(const Conversion* plan, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil


cdef inline Routine choose_routine(Method method, Sample sample, int src_channels,
                                   int turn) noexcept:
    if method == MOVE:
        return _swizzle_run
    if src_channels == 1:
        return _from_grey_f64 if sample == F64 else _from_grey_f32
    if method == TO_HSV and sample == U8 and turn == 180:
        return _hsv_u8
    if method >= TO_HSV and sample == U8:
        return _nonlinear_u8
    if method >= TO_HSV:
        return _nonlinear_f32 if sample == F32 else _nonlinear_f64
    if sample == U8 or sample == F32:
        return _linear_u8 if sample == U8 else _linear_f32
    return _linear_u16 if sample == U16 else _linear_f64


cdef inline void _swizzle_run(const Conversion* plan, const Run* src, const Run* dst,
                              Py_ssize_t length) noexcept nogil:
    swizzle(plan.shuffles, src, dst, length, plan.size, Rows(1, 0, 0))


cdef inline void _from_grey_f32(const Conversion* plan, const Run* src, const Run* dst,
                                Py_ssize_t length) noexcept nogil:
    apply_column(&plan.reals, src[0], dst[0], length, False)


cdef inline void _from_grey_f64(const Conversion* plan, const Run* src, const Run* dst,
                                Py_ssize_t length) noexcept nogil:
    apply_column(&plan.reals, src[0], dst[0], length, True)


cdef inline void _hsv_u8(const Conversion* plan, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil:
    if is_triples(src):
        bytes_to_hsv(known_as(src[0], 3, False), known_as(dst[0], 3, False), length)
    else:
        bytes_to_hsv(known_as(src[0], 3, True), known_as(dst[0], 3, True), length)


cdef inline void _nonlinear_u8(const Conversion* plan, const Run* src, const Run* dst,
                               Py_ssize_t length) noexcept nogil:
    convert_bytes(&plan.reals, plan.method, src[0], dst[0], length)


cdef inline void _nonlinear_f32(const Conversion* plan, const Run* src, const Run* dst,
                                Py_ssize_t length) noexcept nogil:
    cdef Reals numbers
    if plan.method == TO_HSV and is_triples(src):
        numbers = plan.reals  # a copy, which can stay in registers
        convert_reals(&numbers, TO_HSV, known_as(src[0], 3, False), known_as(dst[0], 3, False),
                      length, 1, False)
    else:
        convert_reals(&plan.reals, plan.method, src[0], dst[0], length, GROUPS, False)


cdef inline void _nonlinear_f64(const Conversion* plan, const Run* src, const Run* dst,
                                Py_ssize_t length) noexcept nogil:
    convert_reals(&plan.reals, plan.method, src[0], dst[0], length, GROUPS, True)


cdef inline void _linear_u8(const Conversion* plan, const Run* src, const Run* dst,
                            Py_ssize_t length) noexcept nogil:
    _linear_by_layout(plan, src[0], dst[0], length, U8)


cdef inline void _linear_f32(const Conversion* plan, const Run* src, const Run* dst,
                             Py_ssize_t length) noexcept nogil:
    _linear_by_layout(plan, src[0], dst[0], length, F32)


cdef inline void _linear_u16(const Conversion* plan, const Run* src, const Run* dst,
                             Py_ssize_t length) noexcept nogil:
    _linear_by_layout(plan, src[0], dst[0], length, U16)


cdef inline void _linear_f64(const Conversion* plan, const Run* src, const Run* dst,
                             Py_ssize_t length) noexcept nogil:
    apply_matrix(&plan.reals, src[0], dst[0], length, F64, plan.streams)


cdef inline void _linear_by_layout(const Conversion* plan, Run src, Run dst, Py_ssize_t length,
                                   Sample sample) noexcept nogil:
    """With loops of their own for interleaved channels, the usual case."""
    if src.planar:
        _linear(plan, known_as(src, 3, True), known_as(dst, dst.channels, True), length, sample)
    elif src.channels == 4:
        _linear(plan, known_as(src, 4, False), known_as(dst, 1, True), length, sample)
    elif dst.channels == 1:
        _linear(plan, known_as(src, 3, False), known_as(dst, 1, True), length, sample)
    else:
        _linear(plan, known_as(src, 3, False), known_as(dst, 3, False), length, sample)


cdef inline void _linear(const Conversion* plan, Run src, Run dst, Py_ssize_t length,
                         Sample sample) noexcept nogil:
    if sample != U8:
        apply_matrix(&plan.reals, src, dst, length, sample, plan.streams)
    elif dst.channels == 1 and src.planar:
        planes_to_grey(plan.integers, src, dst, length)
    elif dst.channels == 1:
        pixels_to_grey(plan.integers.rows[0], plan.grey_orders, plan.reversed, src.planes[0],
                       src.channels, dst.planes[0], length)
    elif plan.method == RGB_TO_YUV:
        bytes_to_colour(plan.integers, True, src, dst, length)
    else:
        bytes_to_colour(plan.integers, False, src, dst, length)
