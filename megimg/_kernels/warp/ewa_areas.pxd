# Where the runs of a vector of footprints are read: in a level itself, or through the border.
#
# An *area* is a box in which any run can be loaded without a test. Most footprints lie in the part
# of their level that is held. When a tile meets one that does not, it copies all that it is likely
# to read into a halo, with the border drawn in. The runs that miss both are copied one by one, so
# any footprint is safe. All three ways read the same values.

from libc.math cimport fabs, floor
from libc.stdint cimport INT32_MAX, int32_t

from ..common.pixels cimport (CONSTANT, REPLICATE, TRANSPARENT, Border, Pixels, plane_at,
                              read_samples)
from ..common.tasks cimport ceil_div, round_up
from ..simd cimport (BLOCK_BYTES, add_i32, bit_or, lowest_bit, max_i32, min_i32, mul_i32,
                     negative_lanes_i32, splat_i32, sub_i32, vec)
from .classify_tile cimport Bounds, bound_projection
from .ewa_footprints cimport Footprints, Level, largest
from .ewa_sums cimport RUN
from .fill cimport copy_small
from .source cimport Plane, Source, backdrop_of, held_index
from .tile cimport Box, Tile
from .vectors cimport clamp_i32

cdef enum:
    HALO_BYTES = 1 << 18


cdef struct Area:
    const Level* level  # NULL if there is none yet
    const char* corner
    Py_ssize_t stride
    int32_t size  # of a pixel
    int32_t left, top, right, bottom  # the first and the last cells at which a run may start


# What a plane of one tile reads.
cdef struct Reader:
    const Source* src
    const Tile* tile
    const Plane* plane
    Area area  # the one that served last
    Area halo
    char* halo_pixels
    char* copies  # a run for each pixel


cdef inline Py_ssize_t copy_pitch(const Source* src) noexcept nogil:
    return round_up(RUN * src.pixels.lanes * max(src.pixels.sample_bytes, 4), 16) + BLOCK_BYTES


cdef inline bint area_holds(const Area* area, const Footprints* found) noexcept nogil:
    """Rounding may leave a weight just beside a footprint's columns."""
    return area.level == found.level and not found.mask & negative_lanes_i32(bit_or(
        bit_or(sub_i32(found.left, splat_i32(area.left + RUN)),
               sub_i32(splat_i32(area.right - 1), found.right)),
        bit_or(sub_i32(found.y, splat_i32(area.top)),
               sub_i32(splat_i32(area.bottom + 1), add_i32(found.y, found.height)))))


cdef inline vec offsets_in(const Area* area, vec x, vec y) noexcept nogil:
    return add_i32(mul_i32(sub_i32(x, splat_i32(area.left)), splat_i32(area.size)),
                   mul_i32(sub_i32(y, splat_i32(area.top)), splat_i32(<int32_t>area.stride)))


cdef inline vec offsets_inside(const Area* area, vec x, vec y, int32_t width,
                               int32_t height) noexcept nogil:
    """Of boxes from (x, y) on. One that the area does not hold is moved into it."""
    return offsets_in(area, clamp_i32(x, area.left, area.right + 1 - width),
                      clamp_i32(y, area.top, area.bottom + 1 - height))


cdef inline bint find_area(Reader* reader, Footprints* found) noexcept nogil:
    """Set `reader.area` to one that holds the footprints. False if there is none."""
    cdef const Level* level = found.level
    cdef Py_ssize_t stride = level.pixels.row_stride, size = level.pixels.pixel_stride
    cdef Box held = level.held
    if reader.src.border == REPLICATE:
        pull_in(found)
    if area_holds(&reader.area, found):
        return True
    reader.area = _area_of(level, held, stride, plane_at(&level.pixels, reader.plane.index)
                           + (held.top * stride + held.left * size))
    if ((held.bottom - held.top) * fabs(<double>stride) + (held.right - held.left) * size
            < INT32_MAX and area_holds(&reader.area, found)):
        return True
    if reader.halo.level != level:
        _draw_halo(reader, found)
    reader.area = reader.halo
    return area_holds(&reader.area, found)


cdef inline Py_ssize_t _overrun(const Level* level) noexcept nogil:
    """The pixels after a run's first that its loads may touch."""
    cdef Py_ssize_t size = level.pixels.pixel_stride
    return RUN if size >= BLOCK_BYTES else RUN - 1 + ceil_div(BLOCK_BYTES, size)


cdef inline Area _area_of(const Level* level, Box box, Py_ssize_t stride,
                          const char* corner) noexcept nogil:
    return Area(level, corner, stride, <int32_t>level.pixels.pixel_stride, <int32_t>box.left,
                <int32_t>box.top, <int32_t>(box.right - 1 - _overrun(level)),
                <int32_t>(box.bottom - 1))


cdef inline void pull_in(Footprints* found) noexcept nogil:
    """A footprint far beyond a replicated edge sees what it would see just beyond it."""
    cdef const Pixels* image = &found.level.pixels
    cdef vec zero = splat_i32(0), end = add_i32(found.y, found.height)
    cdef vec shift = add_i32(max_i32(sub_i32(splat_i32(-1), found.right), zero),
                             min_i32(sub_i32(splat_i32(<int32_t>image.width), found.left), zero))
    found.x, found.left = add_i32(found.x, shift), add_i32(found.left, shift)
    found.right = add_i32(found.right, shift)
    found.y = min_i32(add_i32(found.y, max_i32(sub_i32(zero, end), zero)),
                      splat_i32(<int32_t>image.height))


cdef inline void _draw_halo(Reader* reader, const Footprints* found) noexcept nogil:
    """For footprints about as large as these. It stays empty if it would be too large."""
    cdef const Level* level = found.level
    cdef const Source* src = reader.src
    cdef Py_ssize_t row, size = level.pixels.pixel_stride
    cdef Bounds bounds
    cdef Box box
    reader.halo = _area_of(level, Box(0, 0, 0, 0), 0, NULL)
    if src.border == TRANSPARENT or not bound_projection(reader.tile, &bounds):
        return
    _span(&bounds, level, 0, largest(sub_i32(found.right, found.left), found.mask), src.border,
          &box.left, &box.right)
    _span(&bounds, level, 1, largest(found.height, found.mask), src.border, &box.top, &box.bottom)
    box.left, box.right = box.left - RUN, box.right + _overrun(level)
    cdef Py_ssize_t width = box.right - box.left, height = box.bottom - box.top
    if <double>width * height * size > HALO_BYTES:
        return
    cdef const char* pixels = plane_at(&level.pixels, reader.plane.index)
    for row in range(height):
        _copy_row(src, level, pixels, box.left, box.top + row, width, reader.plane.fill,
                  reader.halo_pixels + row * width * size)
    reader.halo = _area_of(level, box, width * size, reader.halo_pixels)


cdef inline void _span(const Bounds* bounds, const Level* level, int axis, Py_ssize_t extent,
                       Border border, Py_ssize_t* start, Py_ssize_t* stop) noexcept nogil:
    cdef double low = bounds.low[axis] * level.scale[axis] + level.shift[axis]
    cdef double high = bounds.high[axis] * level.scale[axis] + level.shift[axis]
    cdef double margin = extent // 2 + 3, n = level.pixels.height if axis else level.pixels.width
    if border == REPLICATE or border == CONSTANT:
        low, high = min(max(low, -margin), n + margin), min(max(high, -margin), n + margin)
    start[0], stop[0] = <Py_ssize_t>floor(low - margin), <Py_ssize_t>floor(high + margin) + 1


cdef inline void copy_runs(const Reader* reader, const Footprints* found, Py_ssize_t start,
                           const int32_t* x, const int32_t* y, Py_ssize_t taps) noexcept nogil:
    """Into `reader.copies`. The first lane's result is at `start`."""
    cdef const Source* src = reader.src
    cdef const char* pixels = plane_at(&found.level.pixels, reader.plane.index)
    cdef Py_ssize_t i, pitch = copy_pitch(src)
    cdef unsigned mask = found.mask
    while mask:
        i, mask = lowest_bit(mask), mask & mask - 1
        _copy_row(src, found.level, pixels, x[i], y[i], taps,
                  backdrop_of(reader.plane, start + i * src.pixel_bytes), reader.copies + i * pitch)


cdef inline void _copy_row(const Source* src, const Level* level, const char* pixels, Py_ssize_t x,
                           Py_ssize_t y, Py_ssize_t count, const char* backdrop,
                           char* copy) noexcept nogil:
    cdef const Pixels* image = &level.pixels
    cdef Box held = level.held
    cdef Border border = src.border
    cdef Py_ssize_t size = image.pixel_stride, width = image.width, end = x + count, column = -1
    cdef bint converts = image.sample != src.pixels.sample
    y = held_index(y, image.height, held.top, held.bottom, border)
    pixels += max(y, 0) * image.row_stride
    while x < end:
        count = 1
        if y >= 0 and held.left <= x < held.right:
            column, count = x, min(end, held.right) - x
        elif y >= 0:
            column = held_index(x, width, held.left, held.right, border)
        if column < 0 and converts:  # once, as the level holds its samples
            read_samples(&src.pixels, backdrop, 0, image.lanes, image.sample, copy)
            backdrop, converts = copy, False
        else:
            copy_small(copy, pixels + column * size if column >= 0 else backdrop, count * size)
        x, copy = x + count, copy + count * size
