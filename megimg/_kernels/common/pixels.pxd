from libc.float cimport FLT_MIN


cpdef enum Sample:
    U8
    I8
    U16
    I16
    F16
    BF16
    F32
    U32
    I32
    F64
    OPAQUE  # can be moved, not weighed


cpdef enum Border:
    REPLICATE
    REFLECT
    REFLECT_101
    WRAP
    CONSTANT
    TRANSPARENT


cdef enum:
    LIGHT_BATCH = 768  # samples: whole RGBA pixels, and whole batches of a curve's vectors


# Turns `count` stored values, whose full scale is `full`, into linear intensities from 0 to 1; or
# `encodes` those back. Both runs are F32 or both F64, and they may be the same run.
ctypedef void (*Curve)(const void* src, void* dst, Py_ssize_t count, Sample sample, double full,
                       bint encodes) noexcept nogil


# Any layout, as (batch, groups, height, width, lanes). Strides are in bytes. A plane is one
# group of one image, and a row is a run of width * lanes samples.
cdef struct Pixels:
    char* data
    Py_ssize_t batch, groups, height, width, lanes
    Py_ssize_t batch_stride, group_stride, row_stride, pixel_stride, lane_stride
    Py_ssize_t sample_bytes
    Sample sample
    bint swapped  # not in this machine's byte order
    bint packed  # a row's samples are aligned and follow each other; true of every destination
    # read_samples and write_samples convert between stored values and light; see light.pxd.
    bint premultiply
    Curve curve  # NULL unless light is linear


# The part of a View that kernels read.
cdef class Described:
    cdef Pixels pixels


cdef void* data_of(object array) except NULL
cdef int describe_array(object array, tuple axes, bint folded, Pixels* pixels) except -1
cdef int describe(object view, Pixels* pixels) except -1

cdef void read_samples(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                       Sample wanted, void* values) noexcept nogil
cdef void write_samples(const Pixels* dst, char* row, Py_ssize_t first, Py_ssize_t count,
                        Sample given, const void* values) noexcept nogil


cdef inline char* plane_at(const Pixels* pixels, Py_ssize_t plane) noexcept nogil:
    return (pixels.data + plane // pixels.groups * pixels.batch_stride
            + plane % pixels.groups * pixels.group_stride)


cdef inline bint holds(const Pixels* pixels, Sample sample) noexcept nogil:
    """Whether its rows can be used in place, as C arrays of `sample`."""
    return (pixels.sample == sample and pixels.packed
            and not (pixels.swapped or as_light(pixels)))


cdef inline bint as_light(const Pixels* pixels) noexcept nogil:
    return pixels.premultiply or pixels.curve != NULL


cdef inline Py_ssize_t bytes_of(Sample sample) noexcept nogil:
    return 1 if sample <= I8 else 2 if sample <= BF16 else 4 if sample <= I32 else 8


cdef inline double full_scale(Sample sample) noexcept nogil:
    if sample <= I16:
        return 255 if sample == U8 else 127 if sample == I8 else 65535 if sample == U16 else 32767
    return 4294967295.0 if sample == U32 else 2147483647.0 if sample == I32 else 1


cdef inline double least_alpha(double full) noexcept nogil:
    """Under this a pixel has no colour: alpha is stored as zero, or too small to divide by."""
    return 0.5 / full if full > 1 else FLT_MIN


cdef inline Py_ssize_t border_index(Py_ssize_t p, Py_ssize_t n, Border border) noexcept nogil:
    """The pixel of `n` that a tap at `p` reads, or -1 for the constant."""
    if 0 <= p < n:
        return p
    if border >= CONSTANT:
        return -1
    if border == REPLICATE or n == 1:
        return 0 if p < 0 else n - 1
    cdef Py_ssize_t period = n if border == WRAP else 2 * n if border == REFLECT else 2 * n - 2
    if not -period <= p < period:  # dividing is slow
        p %= period
    if p < 0:
        p += period
    return p if p < n else period - p - (border == REFLECT)
