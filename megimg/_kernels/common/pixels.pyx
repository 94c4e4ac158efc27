"""The kernels' description of an image, and access to rows that they cannot use in place.

Kernels are tuned for packed, native rows of a few types. Every other dtype, stride and byte order
goes through `read_samples` and `write_samples`, part of a row at a time.
"""

from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport copysign, copysignf
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .light cimport from_light, real, to_light

cdef extern from "<common/half.h>" nogil:
    float from_float16(uint16_t half)
    uint16_t to_float16(float value)
    float from_bfloat16(uint16_t half)
    uint16_t to_bfloat16(float value)

ctypedef fused number:
    uint8_t
    int8_t
    uint16_t
    int16_t
    uint32_t
    int32_t
    float
    double

cdef enum:
    BATCH = 256  # samples gathered at a time, on the stack


cdef void* data_of(object array) except NULL:
    """The first byte of a contiguous array, which the caller keeps alive."""
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_SIMPLE)
    cdef void* data = buffer.buf
    PyBuffer_Release(&buffer)
    return data


cdef class Described:
    pass


cdef int describe(object view, Pixels* pixels) except -1:
    """Fill `pixels` from a View, which the caller keeps alive."""
    if not isinstance(view, Described):
        raise TypeError(f"a kernel needs a View, got {type(view).__name__}")
    pixels[0] = (<Described>view).pixels
    return 0


cdef int describe_array(object array, tuple axes, bint folded, Pixels* pixels) except -1:
    """Fill in where the pixels lie. `axes` are the array's batch, group, y, x and lane, or -1."""
    cdef Py_buffer buffer
    cdef Py_ssize_t[5] extents, strides
    cdef Py_ssize_t axis, place, offsets
    PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES)  # no format: bfloat16 has none
    pixels.data = <char*>buffer.buf
    pixels.sample_bytes = buffer.itemsize
    offsets = <Py_ssize_t>buffer.buf
    for place in range(5):
        axis = axes[place]
        extents[place] = buffer.shape[axis] if axis >= 0 else 1
        strides[place] = buffer.strides[axis] if extents[place] > 1 else 0
        offsets |= strides[place]
    PyBuffer_Release(&buffer)
    if folded:  # the batch lies just outside the lanes, and counts as more of them
        extents[0], extents[4] = 1, extents[0] * extents[4]

    pixels.batch, pixels.batch_stride = extents[0], strides[0]
    pixels.groups, pixels.group_stride = extents[1], strides[1]
    pixels.height, pixels.row_stride = extents[2], strides[2]
    pixels.width, pixels.lanes = extents[3], extents[4]
    cdef Py_ssize_t pixel_bytes = pixels.lanes * pixels.sample_bytes
    pixels.pixel_stride = strides[3] if pixels.width > 1 else pixel_bytes
    pixels.lane_stride = strides[4] if pixels.lanes > 1 else pixels.sample_bytes
    pixels.packed = (pixels.lane_stride == pixels.sample_bytes
                     and pixels.pixel_stride == pixel_bytes
                     and offsets & (min(pixels.sample_bytes, 8) - 1) == 0)
    return 0


def has_packed_rows(Described view not None):
    return view.pixels.packed


def convert(src, dst):
    """Copy between two Views of one shape, one seen as light and the other packed floats."""
    cdef Pixels source, target
    describe(src, &source)
    describe(dst, &target)
    cdef Py_ssize_t plane, y, count = source.width * source.lanes
    cdef const char* a
    cdef char* b
    with nogil:
        for plane in range(source.batch * source.groups):
            for y in range(source.height):
                a = plane_at(&source, plane) + y * source.row_stride
                b = plane_at(&target, plane) + y * target.row_stride
                if as_light(&source):
                    read_samples(&source, a, 0, count, target.sample, b)
                else:
                    write_samples(&target, b, 0, count, source.sample, a)


def fill_border_indices(indices, Py_ssize_t first, Py_ssize_t n, Border border):
    """Write what the positions from `first` on read into `indices`, a contiguous intp array."""
    cdef Py_ssize_t* values = <Py_ssize_t*>data_of(indices)
    cdef Py_ssize_t i
    for i in range(len(indices)):
        values[i] = border_index(first + i, n, border)


cdef void read_samples(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                       Sample wanted, void* values) noexcept nogil:
    """Copy `count` samples of a row to `values`, as F32, F64 or the source's own type."""
    cdef double last_alpha = 0
    _read_stored(src, row, first, count, wanted, values)
    if src.premultiply and (first + count) % src.lanes:
        _read_stored(src, row, ((first + count) // src.lanes + 1) * src.lanes - 1, 1, F64,
                     &last_alpha)
    if as_light(src) and wanted == F32:
        to_light(src, first, count, <float*>values, last_alpha)
    elif as_light(src):
        to_light(src, first, count, <double*>values, last_alpha)


cdef void _read_stored(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                       Sample wanted, void* values) noexcept nogil:
    cdef uint64_t[BATCH] gathered
    cdef Py_ssize_t done = 0, part
    if wanted == src.sample:
        _gather(src, row, first, count, <char*>values)
    elif src.packed and not src.swapped:
        _convert(row + first * src.sample_bytes, src.sample, count, values, wanted)
    else:
        while done < count:
            part = min(count - done, <Py_ssize_t>BATCH)
            _gather(src, row, first + done, part, <char*>gathered)
            _convert(gathered, src.sample, part, <char*>values + done * bytes_of(wanted), wanted)
            done += part


cdef void write_samples(const Pixels* dst, char* row, Py_ssize_t first, Py_ssize_t count,
                        Sample given, const void* values) noexcept nogil:
    """Store `values` (F32, F64 or the destination's own type) in a row, rounded and clamped."""
    cdef char* samples = row + first * dst.sample_bytes
    if as_light(dst) and given == F32:
        _write_light(dst, samples, count, <const float*>values)
    elif as_light(dst):
        _write_light(dst, samples, count, <const double*>values)
    elif given == dst.sample:
        memcpy(samples, values, count * dst.sample_bytes)
    elif given == F32:
        _narrow(<const float*>values, count, samples, dst.sample)
    else:
        _narrow(<const double*>values, count, samples, dst.sample)
    if dst.swapped:
        _swap_bytes(samples, count, dst.sample_bytes)


cdef void _write_light(const Pixels* dst, char* samples, Py_ssize_t count,
                       const real* values) noexcept nogil:
    cdef real[LIGHT_BATCH] stored
    cdef Py_ssize_t done = 0, part
    while done < count:
        part = min(count - done, <Py_ssize_t>LIGHT_BATCH)
        from_light(dst, values, done, part, &stored[0])
        _narrow(&stored[0], part, samples + done * dst.sample_bytes, dst.sample)
        done += part


cdef void _gather(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                  char* dst) noexcept nogil:
    cdef Py_ssize_t size = src.sample_bytes
    if src.packed:
        memcpy(dst, row + first * size, count * size)
    elif size == 1:
        _gather_strided(src, row, first, count, dst, 1)
    elif size == 2:
        _gather_strided(src, row, first, count, dst, 2)
    elif size == 4:
        _gather_strided(src, row, first, count, dst, 4)
    else:
        _gather_strided(src, row, first, count, dst, 8)
    if src.swapped:
        _swap_bytes(dst, count, size)


cdef inline void _gather_strided(const Pixels* src, const char* row, Py_ssize_t first,
                                 Py_ssize_t count, char* dst, Py_ssize_t size) noexcept nogil:
    # Lane by lane, so that the inner loop has one stride.
    cdef Py_ssize_t lanes = src.lanes, pixel_stride = src.pixel_stride
    cdef Py_ssize_t x = first // lanes, lane = first % lanes, start, i, offset
    for start in range(min(lanes, count)):
        offset = x * pixel_stride + lane * src.lane_stride
        i = start
        while i < count:
            memcpy(dst + i * size, row + offset, size)
            offset += pixel_stride
            i += lanes
        lane += 1
        if lane == lanes:
            x, lane = x + 1, 0


cdef void _swap_bytes(char* samples, Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    # Swap the bytes of each 16-bit part, then reverse the parts.
    cdef uint16_t* parts = <uint16_t*>samples
    cdef Py_ssize_t i, j, each = size // 2
    for i in range(count * each):
        parts[i] = <uint16_t>(parts[i] << 8 | parts[i] >> 8)
    for j in range(each // 2):
        for i in range(count):
            parts[i * each + j], parts[i * each + each - 1 - j] = (
                parts[i * each + each - 1 - j], parts[i * each + j])


cdef void _convert(const void* src, Sample given, Py_ssize_t count, void* dst,
                   Sample wanted) noexcept nogil:
    if wanted == F32:
        _widen(src, given, count, <float*>dst)
    else:
        _widen(src, given, count, <double*>dst)


cdef void _widen(const void* src, Sample sample, Py_ssize_t count, real* dst) noexcept nogil:
    cdef Py_ssize_t i
    if sample == U8:
        _cast(<const uint8_t*>src, count, dst)
    elif sample == I8:
        _cast(<const int8_t*>src, count, dst)
    elif sample == U16:
        _cast(<const uint16_t*>src, count, dst)
    elif sample == I16:
        _cast(<const int16_t*>src, count, dst)
    elif sample == U32:
        _cast(<const uint32_t*>src, count, dst)
    elif sample == I32:
        _cast(<const int32_t*>src, count, dst)
    elif sample == F32:
        _cast(<const float*>src, count, dst)
    elif sample == F64:
        _cast(<const double*>src, count, dst)
    elif sample == F16:
        for i in range(count):
            dst[i] = from_float16((<const uint16_t*>src)[i])
    else:
        for i in range(count):
            dst[i] = from_bfloat16((<const uint16_t*>src)[i])


cdef inline void _cast(const number* src, Py_ssize_t count, real* dst) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        dst[i] = <real>src[i]


cdef void _narrow(const real* src, Py_ssize_t count, void* dst, Sample sample) noexcept nogil:
    cdef Py_ssize_t i
    if sample == U8:
        _round(src, count, <uint8_t*>dst, 0, 255)
    elif sample == I8:
        _round(src, count, <int8_t*>dst, -128, 127)
    elif sample == U16:
        _round(src, count, <uint16_t*>dst, 0, 65535)
    elif sample == I16:
        _round(src, count, <int16_t*>dst, -32768, 32767)
    elif sample == U32:  # from floats only if they are small, as a sum of bytes is
        _round(src, count, <uint32_t*>dst, 0, 4294967295.0)
    elif sample == I32:
        _round(src, count, <int32_t*>dst, -2147483648.0, 2147483647.0)
    elif sample == F32:
        _cast(src, count, <float*>dst)
    elif sample == F64:
        _cast(src, count, <double*>dst)
    elif sample == F16:
        for i in range(count):
            (<uint16_t*>dst)[i] = to_float16(<float>src[i])
    else:
        for i in range(count):
            (<uint16_t*>dst)[i] = to_bfloat16(<float>src[i])


cdef inline void _round(const real* src, Py_ssize_t count, number* dst, double low,
                        double high) noexcept nogil:
    """Halves away from zero, then clamped."""
    cdef Py_ssize_t i
    cdef real value, least = <real>low, most = <real>high
    for i in range(count):
        if real is float:
            value = src[i] + copysignf(0.5, src[i])
        else:
            value = src[i] + copysign(0.5, src[i])
        value = value if value > least else least
        dst[i] = <number>(value if value < most else most)
