# From a tile to a box around all the cells that it reads, and where that box lies.
#
# Every tile that is sampled in vectors starts here. Most lie wholly inside the source, or wholly
# beyond a constant border, and then no pixel need be tested. A matrix is bounded by the tile's
# corners, and a float32 map by its least and greatest values. A tile that cannot be bounded, as
# across a horizon, counts as crossing the border, which is safe for any position.

from libc.math cimport INFINITY, fabs, floor, isfinite
from libc.stdint cimport INT32_MAX

from ..common.pixels cimport CONSTANT
from ..common.tasks cimport ceil_div
from ..simd cimport (VEC_BYTES, add_f32, at_least_f32, at_most_f32, load, prefetch_far, splat_f32,
                     store, vec)
from .source cimport NEAREST, Axis, Source, tile_height
from .tile cimport (FARTHEST, MAP_F32, PERSPECTIVE, TILE_HEIGHT, TILE_WIDTH, VEC_PIXELS, Box, Tile,
                    matrix_row_at, position_of, sum_of_terms)

cdef extern from *:
    const double MARGIN "(1.0 / 64)"  # pixels; more than any route's coordinates are out by

cdef enum Place:
    INSIDE  # every window is held
    OUTSIDE  # every window lies beyond a constant border
    CROSSING


# A box around a tile's positions. Each pair is for x and then y.
cdef struct Bounds:
    bint known
    double low[2]
    double high[2]
    double error_bound  # for perspective, the most by which float64's rounding moves a position


# What a tile reads, and how that is addressed.
cdef struct Reach:
    Bounds bounds
    Place place
    bint meets_border  # if not, a CROSSING tile only leaves the part that is held
    double first_cell[2]  # infinite unless the bounds are known
    double last_cell[2]
    # The rest is set by `plan_offsets`, or for a halo.
    Box cells  # those that are read in place, with the right and bottom ones
    bint in_place  # if not, every window is copied through the border
    bint near_end  # a wide load of one pixel might leave the plane
    Py_ssize_t origin, row_stride  # a cell's offset is y * row_stride + x * pixel_bytes - origin
    Py_ssize_t ahead  # bytes from what it reads to what the tile two below it will


cdef inline void classify_tile(const Source* src, const Tile* tile, bint is_small_affine,
                               Reach* reach) noexcept nogil:
    """`is_small_affine` promises a matrix whose positions float64 gets all but exactly."""
    cdef Bounds* bounds = &reach.bounds
    cdef double* first = reach.first_cell
    cdef double* last = reach.last_cell
    cdef double shift = 0.5 if src.format == NEAREST else 0
    cdef int axis
    bounds.known = (bound_affine(tile, bounds) if is_small_affine
                    else bound_projection(tile, bounds) if tile.kind < MAP_F32
                    else tile.kind == MAP_F32 and _bound_map(tile, bounds))
    for axis in range(2):
        first[axis] = floor(bounds.low[axis] + (shift - MARGIN)) if bounds.known else -INFINITY
        last[axis] = floor(bounds.high[axis] + (shift + MARGIN)) if bounds.known else INFINITY
    reach.meets_border = not (first[0] >= src.x.inner_first and last[0] <= src.x.inner_last
                              and first[1] >= src.y.inner_first and last[1] <= src.y.inner_last)
    if (first[0] >= src.x.first and last[0] <= src.x.last and first[1] >= src.y.first
            and last[1] <= src.y.last):
        reach.place = INSIDE
    elif src.border >= CONSTANT and (last[0] < src.x.seen_first or first[0] > src.x.seen_last
                                     or last[1] < src.y.seen_first or first[1] > src.y.seen_last):
        reach.place = OUTSIDE
    else:
        reach.place = CROSSING


cdef inline void plan_offsets(const Source* src, const Tile* tile, Reach* reach) noexcept nogil:
    """Address the windows in the source itself, unless they are too far apart for 32 bits.

    Loads that are wider than a window's row reach towards another row, so rows must not overlap.
    """
    cdef Py_ssize_t stride = src.pixels.row_stride, gap = max(stride, -stride)
    cdef Py_ssize_t size = src.pixel_bytes
    cdef bint anywhere = reach.meets_border and src.x.period
    cdef double u, v, next_u, next_v
    cdef Box cells
    cells.left = _held_cell(&src.x, 0 if anywhere else reach.first_cell[0])
    cells.top = _held_cell(&src.y, 0 if anywhere else reach.first_cell[1])
    cells.right = _held_cell(&src.x, INFINITY if anywhere else reach.last_cell[0])
    cells.bottom = _held_cell(&src.y, INFINITY if anywhere else reach.last_cell[1])
    reach.cells, reach.row_stride = cells, stride
    reach.origin, reach.ahead = cells.top * stride + cells.left * size, 0
    reach.in_place = (
        src.x.first <= src.x.last and src.y.first <= src.y.last
        and (cells.bottom - cells.top) * gap + (cells.right - cells.left) * size <= INT32_MAX
        and (src.format == NEAREST or gap >= src.taps * size))
    cdef Py_ssize_t rows_after = (src.held.bottom - 1 - cells.bottom if stride > 0
                                  else cells.top - src.held.top)
    reach.near_end = rows_after * gap + (src.held.right - cells.right) * size < 16
    if reach.bounds.known:
        position_of(tile, 0, 0, &u, &v)
        position_of(tile, 0, tile.height - 1, &next_u, &next_v)
        reach.ahead = <Py_ssize_t>(<size_t><Py_ssize_t>(2 * (next_u - u)) * size
                                   + <size_t><Py_ssize_t>(2 * (next_v - v)) * stride)


cdef inline const char* first_window(const Source* src, const Reach* reach,
                                     const char* plane) noexcept nogil:
    """The first tap of the window at offset 0, after `plan_offsets`."""
    if not reach.in_place:
        return NULL
    return plane + reach.origin - src.before * (src.pixels.row_stride + src.pixel_bytes)


cdef inline Py_ssize_t _held_cell(const Axis* axis, double cell) noexcept nogil:
    return <Py_ssize_t>max(min(cell, <double>axis.last), <double>axis.first)


cdef inline bint bound_affine(const Tile* tile, Bounds* bounds) noexcept nogil:
    cdef double first, by_x, by_y
    cdef int axis
    for axis in range(2):
        first = matrix_row_at(tile, axis, 0, 0)
        by_x = tile.matrix[3 * axis] * (tile.padded_width - 1)
        by_y = tile.matrix[3 * axis + 1] * (tile.height - 1)
        bounds.low[axis] = first + min(by_x, 0.0) + min(by_y, 0.0)
        bounds.high[axis] = first + max(by_x, 0.0) + max(by_y, 0.0)
    return True


cdef inline bint bound_projection(const Tile* tile, Bounds* bounds) noexcept nogil:
    """While W keeps its sign, a rectangle's corners bound its image."""
    cdef double u, v, w, least_w = INFINITY, sign = matrix_row_at(tile, 2, 0, 0), far = 0
    cdef Py_ssize_t column, row
    cdef int corner
    bounds.low[0] = bounds.low[1] = INFINITY
    bounds.high[0] = bounds.high[1] = -INFINITY
    for corner in range(4):
        column, row = corner % 2 * (tile.padded_width - 1), corner // 2 * (tile.height - 1)
        position_of(tile, column, row, &u, &v)
        w = matrix_row_at(tile, 2, column, row) if tile.kind == PERSPECTIVE else 1
        if not (w * sign > 0 and fabs(u) + fabs(v) < FARTHEST / 2):
            return False
        bounds.low[0], bounds.high[0] = min(bounds.low[0], u), max(bounds.high[0], u)
        bounds.low[1], bounds.high[1] = min(bounds.low[1], v), max(bounds.high[1], v)
        least_w, far = min(least_w, fabs(w)), max(far, fabs(u) + fabs(v))
    u, v = tile.left + TILE_WIDTH, tile.top + TILE_HEIGHT
    bounds.error_bound = 1e-15 / least_w * (
        sum_of_terms(tile.matrix, u, v) + sum_of_terms(tile.matrix + 3, u, v)
        + sum_of_terms(tile.matrix + 6, u, v) * far)
    return bounds.error_bound < MARGIN / 16 and least_w > 1e-300  # 1 / W is finite


cdef inline bint _bound_map(const Tile* tile, Bounds* bounds) noexcept nogil:
    cdef vec low = splat_f32(INFINITY), high = splat_f32(-INFINITY), total = splat_f32(0), a, b
    cdef float[3][VEC_PIXELS] found
    cdef const char* points = tile.map
    cdef Py_ssize_t i, part, vectors = tile.padded_width // VEC_PIXELS
    cdef Py_ssize_t ahead = tile.height * tile.map_stride
    cdef int axis
    for _ in range(tile.height):
        for i in range(vectors):
            a, b = load(points + 2 * i * VEC_BYTES), load(points + (2 * i + 1) * VEC_BYTES)
            for part in range(ceil_div(2 * VEC_BYTES, 64)):
                prefetch_far(points + 2 * i * VEC_BYTES + 64 * part + ahead)
            low = at_most_f32(at_most_f32(a, b), low)
            high = at_least_f32(at_least_f32(a, b), high)
            total = add_f32(total, add_f32(a, b))  # to notice a NaN
        points += tile.map_stride
    store(found[0], low)
    store(found[1], high)
    store(found[2], total)
    for axis in range(2):
        for i in range(1, VEC_PIXELS // 2):
            found[0][axis] = min(found[0][axis], found[0][2 * i + axis])
            found[1][axis] = max(found[1][axis], found[1][2 * i + axis])
            found[2][axis] += found[2][2 * i + axis]
        bounds.low[axis], bounds.high[axis] = found[0][axis], found[1][axis]
        if not (isfinite(found[2][axis]) and max(-bounds.low[axis], bounds.high[axis]) < FARTHEST):
            return False
    return True


cdef inline void narrow_to_seen(const Source* src, const Tile* tile, Py_ssize_t top,
                                Py_ssize_t* left, Py_ssize_t* right) noexcept nogil:
    """Narrow a strip's columns to those that may see the source, if a matrix says so at once.

    Seeing it is four inequalities, each linear in x and y. One that fails on both the strip's first
    row and its last fails on all.
    """
    if tile.kind >= MAP_F32:
        return
    cdef const double* m = tile.matrix
    cdef double first = left[0], last = right[0], bottom = top + tile_height(src)
    cdef double w = m[6] * first + m[7] * top + m[8], sign = 1 if w > 0 else -1
    cdef double bound, side, slope, by_y, most, terms
    cdef int limit
    if not (sign * w > (1 + 1e-6) * (fabs(m[6]) * (last - first) + fabs(m[7]) * TILE_HEIGHT)):
        return
    for limit in range(4):  # side * (U - bound * W) >= 0, and likewise for V
        m, side = tile.matrix + limit // 2 * 3, sign if limit % 2 == 0 else -sign
        bound = src.taps + (src.pixels.height if limit // 2 else src.pixels.width)
        bound = bound if limit % 2 else -src.taps
        slope = side * (m[0] - bound * tile.matrix[6])
        by_y = side * (m[1] - bound * tile.matrix[7])
        terms = sum_of_terms(m, last, bottom)
        terms += fabs(bound) * sum_of_terms(tile.matrix + 6, last, bottom)
        most = side * (m[2] - bound * tile.matrix[8]) + max(by_y * top, by_y * bottom)
        most += 1e-14 * terms
        if not isfinite(most):
            return
        if slope * first + most < 0 and slope * last + most < 0:
            right[0] = left[0]
            return
        if slope * first + most < 0:
            first = -most / slope
        elif slope * last + most < 0:
            last = -most / slope
    left[0], right[0] = max(<Py_ssize_t>first, left[0]), min(<Py_ssize_t>last + 1, right[0])
