from libc.stdint cimport int16_t, int32_t


cpdef enum Filter:
    LINEAR
    CUBIC
    CATMULL_ROM
    LANCZOS3
    LANCZOS4


cdef inline int radius_of(Filter filter) noexcept nogil:
    return 1 if filter == LINEAR else 3 if filter == LANCZOS3 else 4 if filter == LANCZOS4 else 2


cdef inline double keys_a(Filter filter) noexcept nogil:
    """The free parameter of Keys' cubic."""
    return -0.75 if filter == CUBIC else -0.5


cdef inline double polynomial_weight(Filter filter, double d) noexcept nogil:
    """The weight at distance `d` of any filter but Lanczos."""
    if filter == LINEAR:
        return max(1 - d, 0.0)
    if d < 1:
        return ((keys_a(filter) + 2) * d - (keys_a(filter) + 3)) * d * d + 1
    return keys_a(filter) * (((d - 5) * d + 8) * d - 4) if d < 2 else 0


# The weights that bear on one output.
cdef struct Window:
    int32_t first  # its `span` taps start at this source pixel; never falls from one to the next
    int32_t skip  # taps of weight zero before the first that counts
    int32_t count  # taps from there to the last that counts


# How one axis is filtered. Weights are `pitch` apart from one output to the next, and zero
# beyond `span`, which reaches no pixel outside the source.
cdef struct TapTable:
    Py_ssize_t outputs, span, pitch
    Window* windows
    Window* abutting  # the same, for a source from which they have been gathered and set end to end
    double* f64
    float* f32
    int16_t* fixed  # times 2**shift
    int32_t* twice  # Q14, in both halves, which broadcasts without a shuffle; or NULL if long
    # The rest describes the whole axis, also in a table that is only a part of it. Kernels choose
    # their route and precision from these and the span.
    Py_ssize_t inputs
    Py_ssize_t advance  # the longest move from one window to the next
    double mean_advance
    bint halves  # each output is the mean of two pixels, and the next output's follow them
    int shift
    double gain  # the largest sum of |weights| in a window
    double q14_error  # the largest sum of |rounding errors| in a window of `twice`


cdef inline const void* weights_at(const TapTable* taps, Py_ssize_t cell, int size) noexcept nogil:
    """The weights from `cell` on, for sums of `size` bytes."""
    if size == 2:
        return taps.twice + cell
    return <void*>(taps.f32 + cell) if size == 4 else <void*>(taps.f64 + cell)


cdef class Taps:
    cdef TapTable table
