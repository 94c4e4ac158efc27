"""The weights of a symmetric kernel, and the arithmetic that is precise enough for them.

An arithmetic is named by its `size`, the bytes of a sample: 1 for uint8 that is summed as Q7 int16,
4 for float32 and 8 for float64. The narrowest one is taken that keeps every integer result under a
level from exact. The choice reads the dtype and the weights alone, so it is the same on every CPU
and for every region of an image. The weights must be 0 or more, and add up to one.
"""

from libc.stdint cimport int32_t, uint16_t

from ..common.pixels cimport F64, I16, I32, U8, U16, U32, Pixels, as_light


cdef struct Kernel:
    Py_ssize_t radius
    const void* weights  # from the centre outwards


cdef inline int precise_size(const Pixels* src, Kernel vertical, Kernel horizontal) noexcept nogil:
    """For kernels of float64 weights."""
    cdef Py_ssize_t pairs = vertical.radius + horizontal.radius
    # Each float32 addition may lose 1/500 of a 16-bit level, and in flat areas all lose alike.
    cdef Py_ssize_t float_pairs = 160 if src.sample in (U16, I16) else 16384
    if src.sample in (U32, I32, F64) or pairs > float_pairs:
        return 8
    # Each pass's averages may lose half a unit more, and the final rounding adds half a level.
    if (src.sample == U8 and not as_light(src)
            and _q7_error(vertical) + _q7_error(horizontal) + 1 < 63):
        return 1
    return 4


cdef inline Kernel converted(Kernel kernel, int size, void* memory) noexcept nogil:
    """A float64 kernel in the arithmetic of `size`. `memory` has four bytes for each weight."""
    cdef Py_ssize_t k
    if size == 8:
        return kernel
    for k in range(kernel.radius + 1):
        if size == 1:
            (<int32_t*>memory)[k] = _q15_weight(kernel, k) * 0x10001
        else:
            (<float*>memory)[k] = (<const double*>kernel.weights)[k]
    return Kernel(kernel.radius, memory)


cdef inline double _exact_q15(Kernel kernel, Py_ssize_t k) noexcept nogil:
    """The weight of the mean of tap k and its mirror image."""
    return (<const double*>kernel.weights)[k] * (65536 if k else 32768)


cdef inline uint16_t _q15_weight(Kernel kernel, Py_ssize_t k) noexcept nogil:
    return <uint16_t>min(_exact_q15(kernel, k) + 0.5, 32767.0)


cdef inline double _q7_error(Kernel kernel) noexcept nogil:
    """The most that a pass in int16 can lose on any image: in its weights and in its products."""
    cdef double over = 0, under = 0, error
    cdef Py_ssize_t k
    for k in range(kernel.radius + 1):
        error = _q15_weight(kernel, k) - _exact_q15(kernel, k)
        over, under = over + max(error, 0.0), under - min(error, 0.0)
    return max(over, under) + 0.5 * (kernel.radius + 1)
