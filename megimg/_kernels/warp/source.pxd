# The image that is sampled, with its filter and its border.
#
# A *cell* is the source pixel that holds a position, and a *window* is the square of taps around
# it. All coordinates are those of the whole image, though only the box `held` may be in memory.
# The border is applied to the whole image, and then every read is kept inside that box. So a pixel
# whose window is held gets the bits that the whole image would give it, and any other pixel gets
# some harmless value. The box must span a window on each axis on which the image does.

from libc.math cimport fabs, floor, rint
from libc.stdint cimport int32_t

from ..common.pixels cimport REFLECT, REPLICATE, U8, WRAP, Border, Pixels, border_index, describe
from ..common.taps cimport LINEAR, Filter, radius_of
from .tile cimport TILE_HEIGHT, Box

cdef extern from *:
    # A matrix such as [2/3, 0, -1/6] misses its ties by float64's rounding, which is under this
    # share of a position. Where ties go up, so does whatever is that close below one.
    const double TIE_SLACK "(1.0 / 562949953421312.0)"  # 2**-49


# How the fractions of positions are kept.
cdef enum Format:
    NEAREST  # not at all
    PACKED  # for linear on uint8: both axes' in one word, in Q15
    FLOATS


# Ranges of cells along one axis, each with both ends.
cdef struct Axis:
    int32_t first, last  # those whose windows are held
    int32_t inner_first, inner_last  # those whose windows lie inside the image
    int32_t moved_first, moved_last  # those whose windows lie inside, or may be moved there
    int32_t seen_first, seen_last  # those whose windows touch a pixel
    int32_t period, mirror  # a cell shows the same as `mirror` minus it
    float centre, per_period


cdef struct Source:
    Pixels pixels
    Box held
    Py_ssize_t pixel_bytes
    Filter filter
    int taps, before  # a window's side, and its taps before the cell
    Format format
    bint ties_up  # nearest rounds halves upwards, and not to even
    Border border
    bint moves  # a window that sticks out can be moved inside, with other weights
    Axis x, y


# One group of channels, and where a tile's results for it go. All is in the source's type.
cdef struct Plane:
    Py_ssize_t index  # among the planes of the source
    const char* src
    const char* windows  # the first tap of the window at offset 0
    const char* fill  # the constant border's pixel
    const char* under  # for the transparent border, what the destination held; or NULL
    char* results
    Py_ssize_t stride  # of `under` and `results`


cdef inline int describe_part(view, part, Pixels* pixels, Box* held) except -1:
    """`part` is None if the View holds a whole image. Otherwise it is (top, left, height, width):
    the View's corner in the whole image, and that image's size. `pixels` then describes the whole.
    """
    cdef Py_ssize_t top = 0, left = 0
    describe(view, pixels)
    held[0] = Box(0, 0, pixels.width, pixels.height)
    if part is not None:
        top, left, pixels.height, pixels.width = part
        held[0] = Box(left, top, left + held.right, top + held.bottom)
        pixels.data = <char*>(<size_t>pixels.data
                              - <size_t>(top * pixels.row_stride + left * pixels.pixel_stride))
    return 0


cdef inline int describe_source(view, part, filter, bint ties_up, Border border,
                                Source* src) except -1:
    describe_part(view, part, &src.pixels, &src.held)
    src.pixel_bytes = src.pixels.pixel_stride
    return describe_sampling(filter, ties_up, border, src)


cdef inline int describe_sampling(filter, bint ties_up, Border border, Source* src) except -1:
    """`filter` is None for nearest. `src` already has its size, its sample and its held box."""
    src.border, src.ties_up = border, ties_up
    src.filter = LINEAR if filter is None else <Filter>filter
    src.taps = 1 if filter is None else 2 * radius_of(src.filter)
    src.before = (src.taps - 1) // 2
    src.format = NEAREST if filter is None else FLOATS
    if src.taps == 2 and src.pixels.sample == U8 and not src.pixels.premultiply:
        src.format = PACKED
    # Linear sees the same past the last pixel's centre whether that is reflected or replicated.
    src.moves = (min(src.pixels.width, src.pixels.height) >= src.taps
                 and (border == REPLICATE or border == REFLECT and src.taps == 2))
    src.x = _describe_axis(src, src.pixels.width, src.held.left, src.held.right)
    src.y = _describe_axis(src, src.pixels.height, src.held.top, src.held.bottom)
    return 0


cdef inline Axis _describe_axis(const Source* src, Py_ssize_t n, Py_ssize_t start,
                                Py_ssize_t stop) noexcept:
    cdef int after = src.taps - 1 - src.before
    cdef Axis axis
    axis.first, axis.last = start + src.before, stop - 1 - after
    axis.inner_first = axis.moved_first = src.before
    axis.inner_last = axis.moved_last = n - 1 - after
    axis.seen_first, axis.seen_last = -after, n - 1 + src.before
    axis.period, axis.per_period, axis.centre = 0, 0, -0.5
    axis.mirror = -(src.border == REFLECT) - (src.taps > 1)
    if src.border == WRAP:
        axis.period, axis.centre = n, (n - 1) / 2.0
    elif src.border < WRAP and src.border != REPLICATE:
        axis.period = 2 * n if src.border == REFLECT else max(2 * n - 2, 1)
    if axis.period:
        axis.per_period = 1.0 / axis.period
    if src.moves and src.border == REFLECT:
        axis.moved_first, axis.moved_last = -1, n - 1
    return axis


cdef inline Py_ssize_t tile_height(const Source* src) noexcept nogil:
    """Wide filters get half the rows, so that their weights stay cached."""
    return TILE_HEIGHT if src.taps <= 2 else TILE_HEIGHT // 2


cdef inline Py_ssize_t held_index(Py_ssize_t p, Py_ssize_t n, Py_ssize_t start, Py_ssize_t stop,
                                  Border border) noexcept nogil:
    """As border_index, but kept to the pixels from `start` to `stop`."""
    if start <= p < stop:
        return p
    if border == REPLICATE:
        return start if p < start else stop - 1
    p = border_index(p, n, border)
    return p if p < 0 else min(max(p, start), stop - 1)


cdef inline Py_ssize_t column_of(const Source* src, Py_ssize_t x) noexcept nogil:
    return held_index(x, src.pixels.width, src.held.left, src.held.right, src.border)


cdef inline Py_ssize_t row_of(const Source* src, Py_ssize_t y) noexcept nogil:
    return held_index(y, src.pixels.height, src.held.top, src.held.bottom, src.border)


cdef inline double nearest_cell(double position, bint ties_up) noexcept nogil:
    return floor(position + 0.5 + (fabs(position) + 1) * TIE_SLACK) if ties_up else rint(position)


cdef inline const char* backdrop_of(const Plane* plane, Py_ssize_t start) noexcept nogil:
    """What the pixel at `start` sees outside the source."""
    return plane.under + start if plane.under else plane.fill
