# From a row of a tile to its antialiased results, when a footprint is at most four taps each way.
#
# Chosen for linear on uint8 with upright footprints, as when a photo is turned and shrunk by up to
# two. It takes whole vectors of pixels for as long as they see the source and the reader's area
# holds them, and gives them the bits that ewa.pxd would, in two thirds of the time.

from libc.stdint cimport int32_t

from ..common.pixels cimport REPLICATE, U8
from ..common.taps cimport LINEAR
from ..simd cimport add_f32, i32_to_f32, mul_f32, splat_f32, store, sub_i32, vec
from .ewa_areas cimport Area, Reader, area_holds, offsets_in, pull_in
from .ewa_footprints cimport Footprints, Uniform, UniformRow, place_uniform
from .ewa_sums cimport EVERY_LANE, RUN, add_byte_run, pack_run, write_bytes
from .source cimport Source
from .tile cimport ROW_VECTORS, VEC_PIXELS
from .weights cimport weight_at


# The windows of a vector of pixels.
cdef struct Weighed:
    vec dx, dy  # to the first tap
    vec horizontal[2]
    vec vertical[RUN]
    vec total
    int32_t offsets[VEC_PIXELS]


cdef inline bint suits_bytes(const Source* src, const Uniform* uniform) noexcept nogil:
    return (src.filter == LINEAR and 0 < max(uniform.width, uniform.height) <= RUN
            and uniform.shape.level.pixels.sample == U8 and src.pixels.lanes in (1, 3, 4))


cdef inline Py_ssize_t antialias_bytes(const Reader* reader, const Uniform* uniform,
                                       const UniformRow* row, Py_ssize_t column, Py_ssize_t end,
                                       char* results) noexcept nogil:
    """The vectors from `column` on that end by `end`. Returns the column at which it stopped."""
    cdef Weighed[ROW_VECTORS] windows
    cdef Py_ssize_t count = _place(reader, uniform, row[0], column, end, windows)
    cdef Py_ssize_t lanes = reader.src.pixels.lanes
    if uniform.width == uniform.height == 3:
        _weigh(&uniform.shape, 3, 3, windows, count)
    else:
        _weigh(&uniform.shape, uniform.width, uniform.height, windows, count)
    if lanes == 3:
        _sum(reader.area, uniform.height, windows, count, 3, results + 3 * column)
    elif lanes == 1:
        _sum(reader.area, uniform.height, windows, count, 1, results + column)
    else:
        _sum(reader.area, uniform.height, windows, count, 4, results + 4 * column)
    return column + count * VEC_PIXELS


cdef inline Py_ssize_t _place(const Reader* reader, const Uniform* uniform, UniformRow row,
                              Py_ssize_t column, Py_ssize_t end, Weighed* windows) noexcept nogil:
    cdef Footprints found = uniform.shape
    cdef Area area = reader.area
    cdef Py_ssize_t count = 0
    found.mask = EVERY_LANE
    while column + VEC_PIXELS <= end:
        if ~place_uniform(reader.src, uniform, &row, column, True, &found) & EVERY_LANE:
            break
        windows[count].dx = add_f32(i32_to_f32(sub_i32(found.left, found.x)), found.dx)
        windows[count].dy = found.dy
        if not area_holds(&area, &found):
            if reader.src.border == REPLICATE:
                pull_in(&found)
            if not area_holds(&area, &found):
                break
        store(windows[count].offsets, offsets_in(&area, found.left, found.y))
        column, count = column + VEC_PIXELS, count + 1
    return count


cdef inline void _weigh(const Footprints* shape, Py_ssize_t width, Py_ssize_t height,
                        Weighed* windows, Py_ssize_t count) noexcept nogil:
    cdef vec scale = shape.xx, rounding = shape.rounding_x, d, down
    cdef vec[RUN] run
    cdef Py_ssize_t i
    cdef int k
    for i in range(count):
        for k in range(RUN):
            d = add_f32(windows[i].dx, splat_f32(k)) if k else windows[i].dx
            run[k] = weight_at(LINEAR, mul_f32(d, scale), rounding) if k < width else splat_f32(0)
        windows[i].total = pack_run(run)
        windows[i].horizontal[0], windows[i].horizontal[1] = run[0], run[1]
    scale, rounding = shape.yy, shape.rounding_y
    for i in range(count):
        d, down = windows[i].dy, splat_f32(0)
        for k in range(RUN):
            if k < height:
                windows[i].vertical[k] = weight_at(LINEAR, mul_f32(d, scale), rounding)
                down, d = add_f32(down, windows[i].vertical[k]), add_f32(d, splat_f32(1))
        windows[i].total = mul_f32(windows[i].total, down)


cdef inline void _sum(Area area, Py_ssize_t height, const Weighed* windows, Py_ssize_t count,
                      int lanes, char* results) noexcept nogil:
    cdef vec[4] sums
    cdef Py_ssize_t k
    cdef int c
    for _ in range(count):
        for c in range(lanes):
            sums[c] = splat_f32(0)
        for k in range(height):
            add_byte_run(area.corner + k * area.stride, windows.offsets, windows.horizontal,
                         windows.vertical[k], RUN, lanes, sums)
        write_bytes(windows.total, sums, lanes, results)
        windows, results = windows + 1, results + VEC_PIXELS * lanes
