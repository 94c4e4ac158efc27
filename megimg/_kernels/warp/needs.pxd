# From a region of the output to the box that it reads, in the source and in each smaller copy.
#
# The region is walked in tiles. A tile's bounds serve where they are known and the border hides
# none of it; otherwise its pixels are taken one by one. With antialiasing, an affine tile's bounds
# are widened by a footprint, and otherwise the footprints are the very ones that ewa.pxd sums. Each
# range of taps is folded by the border, and the boxes grow to hold it. No pixel is read.

from libc.math cimport INFINITY, floor
from libc.stdint cimport int32_t

from ..common.pixels cimport CONSTANT, REFLECT, REPLICATE, WRAP, Border, border_index
from ..common.tasks cimport ceil_div
from ..simd cimport (add_i32, bit_or, lowest_bit, negative_lanes_i32, splat_i32, store, sub_i32,
                     vec)
from .classify_tile cimport MARGIN, OUTSIDE, Bounds, Reach, bound_affine, classify_tile
from .ewa_footprints cimport (Descent, Footprints, Level, Pyramid, Uniform, next_footprints,
                              plan_uniform, shrinks_everywhere, start_descent)
from .source cimport NEAREST, Source
from .tile cimport (AFFINE, AREA, FARTHEST, MAP_F32, TILE_HEIGHT, TILE_WIDTH, VEC_PIXELS, Box,
                    Mapping, Tile, enter_result, enter_tile, is_empty, position_of)


cdef inline void grow_needs(const Source* src, const Pyramid* pyramid, const Mapping* mapping,
                            Py_ssize_t result, Box region, bint roughly,
                            Box* boxes) noexcept nogil:
    """`pyramid` is NULL without antialiasing. `boxes` has one for each level.

    `roughly` spares the search among the pixels of a tile that a constant border partly hides.
    """
    cdef double[2 * AREA] spare_map
    cdef Box rest = region
    cdef Py_ssize_t row, column
    cdef Tile tile
    cdef Uniform uniform
    enter_result(mapping, result, &tile)
    if pyramid:
        plan_uniform(src, pyramid, mapping, &tile, &uniform)
    for row in range(ceil_div(region.bottom - region.top, TILE_HEIGHT)):
        for column in range(ceil_div(region.right - region.left, TILE_WIDTH)):
            rest.left, rest.top = region.left + column * TILE_WIDTH, region.top + row * TILE_HEIGHT
            enter_tile(mapping, rest, TILE_HEIGHT, <char*>spare_map, &tile)
            if tile.kind < MAP_F32:
                tile.padded_width = tile.width
            if pyramid and uniform.applies:
                _add_uniform(src, &uniform, &tile,
                             boxes + (uniform.shape.level - &pyramid.levels[0]))
                continue
            if pyramid and (tile.kind != AFFINE or shrinks_everywhere(&tile)):
                _add_footprints(src, pyramid, &tile, boxes)
            if not (pyramid and shrinks_everywhere(&tile)):
                _add_windows(src, &tile, roughly, boxes)


cdef inline void hold_a_window(const Source* src, Box* box) noexcept nogil:
    """Widen a box of the source, even an empty one, to the whole window that the sampler needs."""
    if is_empty(box[0]):
        box[0] = Box(0, 0, 1, 1)
    box.right = min(max(box.right, box.left + src.taps), src.pixels.width)
    box.bottom = min(max(box.bottom, box.top + src.taps), src.pixels.height)
    box.left = max(min(box.left, box.right - src.taps), 0)
    box.top = max(min(box.top, box.bottom - src.taps), 0)


cdef inline void _add_windows(const Source* src, const Tile* tile, bint roughly,
                              Box* box) noexcept nogil:
    cdef Reach reach
    cdef double* first = reach.first_cell
    cdef double* last = reach.last_cell
    cdef int before = src.before, after = src.taps - 1 - before
    classify_tile(src, tile, False, &reach)
    if reach.place == OUTSIDE:
        return
    if not reach.bounds.known or reach.meets_border and src.border >= CONSTANT and not roughly:
        if not _bound_seen_cells(src, tile, first, last):
            return
    _add_range(<Py_ssize_t>first[0] - before, <Py_ssize_t>last[0] + after, src.pixels.width,
               src.border, &box.left, &box.right)
    _add_range(<Py_ssize_t>first[1] - before, <Py_ssize_t>last[1] + after, src.pixels.height,
               src.border, &box.top, &box.bottom)


cdef inline bint _bound_seen_cells(const Source* src, const Tile* tile, double* first,
                                   double* last) noexcept nogil:
    """The cells of those pixels that may see the source. False if there are none."""
    cdef double shift = 0.5 if src.format == NEAREST else 0, u, v
    cdef double left = -INFINITY, top = -INFINITY, right = INFINITY, bottom = INFINITY
    cdef double[2] low = [INFINITY, INFINITY], high = [-INFINITY, -INFINITY]
    cdef Py_ssize_t row, column, axis
    if src.border >= CONSTANT:
        left, right = src.x.seen_first - shift - MARGIN, src.x.seen_last + 1 - shift + MARGIN
        top, bottom = src.y.seen_first - shift - MARGIN, src.y.seen_last + 1 - shift + MARGIN
    for row in range(tile.height):
        for column in range(tile.width):
            position_of(tile, column, row, &u, &v)
            if left < u < right and top < v < bottom:  # so both are finite
                low[0], high[0] = min(low[0], u), max(high[0], u)
                low[1], high[1] = min(low[1], v), max(high[1], v)
    for axis in range(2):
        first[axis] = floor(min(max(low[axis], -FARTHEST), FARTHEST) + (shift - MARGIN))
        last[axis] = floor(min(max(high[axis], -FARTHEST), FARTHEST) + (shift + MARGIN))
    return low[0] <= high[0]


cdef inline void _add_uniform(const Source* src, const Uniform* uniform, const Tile* tile,
                              Box* box) noexcept nogil:
    cdef const Level* level = uniform.shape.level
    cdef Py_ssize_t[2] first, last, n = [level.pixels.width, level.pixels.height]
    cdef Bounds bounds
    cdef int axis
    bound_affine(tile, &bounds)
    for axis in range(2):
        first[axis] = <Py_ssize_t>floor(bounds.low[axis] * level.scale[axis] + level.shift[axis]
                                        - uniform.reach[axis])
        last[axis] = <Py_ssize_t>floor(bounds.high[axis] * level.scale[axis] + level.shift[axis]
                                       + uniform.reach[axis]) + 1
        if src.border >= CONSTANT and (last[axis] < -1 or first[axis] > n[axis]):
            return
    _add_range(first[0], last[0], n[0], src.border, &box.left, &box.right)
    _add_range(first[1], last[1], n[1], src.border, &box.top, &box.bottom)


cdef inline void _add_footprints(const Source* src, const Pyramid* pyramid, const Tile* tile,
                                 Box* boxes) noexcept nogil:
    cdef Box wanted = Box(0, 0, tile.width, tile.height)
    cdef Py_ssize_t row, vector
    cdef Footprints found
    cdef Descent descent
    cdef Box* box
    for row in range(tile.height):
        for vector in range(ceil_div(tile.width, VEC_PIXELS)):
            start_descent(tile, vector * VEC_PIXELS, row, wanted, &descent)
            while next_footprints(src, pyramid, &descent, &found):
                box = boxes + (found.level - &pyramid.levels[0])
                # Rounding may leave a weight just beside a footprint's columns.
                _add_lanes(sub_i32(found.left, splat_i32(1)), add_i32(found.right, splat_i32(2)),
                           found.mask, found.level.pixels.width, src.border, &box.left, &box.right)
                _add_lanes(found.y, add_i32(found.y, found.height), found.mask,
                           found.level.pixels.height, src.border, &box.top, &box.bottom)


cdef inline void _add_lanes(vec firsts, vec ends, unsigned mask, Py_ssize_t n, Border border,
                            Py_ssize_t* start, Py_ssize_t* stop) noexcept nogil:
    """As _add_range, for the taps from `firsts` up to `ends` in each lane of the mask."""
    cdef int32_t[VEC_PIXELS] first, end
    cdef int i
    mask &= negative_lanes_i32(bit_or(sub_i32(firsts, splat_i32(start[0])),
                                      sub_i32(splat_i32(stop[0]), ends)))
    store(first, firsts)
    store(end, ends)
    while mask:
        i, mask = lowest_bit(mask), mask & mask - 1
        _add_range(first[i], end[i] - 1, n, border, start, stop)


cdef inline void _add_range(Py_ssize_t first, Py_ssize_t last, Py_ssize_t n, Border border,
                            Py_ssize_t* start, Py_ssize_t* stop) noexcept nogil:
    """Widen `start` and `stop` to the pixels that the taps from `first` to `last` read."""
    cdef Py_ssize_t low = max(min(first, n - 1), 0), high = max(min(last, n - 1), 0), period
    if (first < 0 or last >= n) and n > 1 and border != REPLICATE and border < CONSTANT:
        period = n if border == WRAP else 2 * n if border == REFLECT else 2 * n - 2
        low, high = border_index(first, n, border), border_index(last, n, border)
        low, high = min(low, high), max(low, high)
        if _passes(first, last, 0, period):
            low = 0
        if _passes(first, last, n - 1, period):
            high = n - 1
    start[0], stop[0] = min(start[0], low), max(stop[0], high + 1)


cdef inline bint _passes(Py_ssize_t first, Py_ssize_t last, Py_ssize_t pixel,
                         Py_ssize_t period) noexcept nogil:
    """Whether one of the taps is a whole number of periods from `pixel`."""
    return first + ((pixel - first) % period + period) % period <= last
