# From a region of the output to the box that it reads, in the source and in each smaller copy.
#
# The region is walked in tiles. A tile's bounds serve where they are known and the border hides
# none of it; otherwise its pixels are taken one by one. With antialiasing, the footprints are the
# very ones that ewa.pxd sums. Each range of taps is folded by the border, and the boxes grow to
# hold it. No pixel is read.

from libc.math cimport floor, isfinite
from libc.stdint cimport int32_t

from ..common.pixels cimport CONSTANT, REFLECT, REPLICATE, WRAP, Border, border_index
from ..common.tasks cimport ceil_div
from ..simd cimport lowest_bit, store
from .classify_tile cimport MARGIN, OUTSIDE, Reach, classify_tile
from .ewa_footprints cimport (Descent, Footprints, Pyramid, next_footprints, shrinks_everywhere,
                              start_descent)
from .source cimport NEAREST, Source
from .tile cimport (AFFINE, AREA, FARTHEST, MAP_F32, TILE_HEIGHT, TILE_WIDTH, VEC_PIXELS, Box,
                    Mapping, Tile, enter_result, enter_tile, position_of)


cdef inline void grow_needs(const Source* src, const Pyramid* pyramid, const Mapping* mapping,
                            Py_ssize_t result, Box region, Box* boxes) noexcept nogil:
    """`pyramid` is NULL without antialiasing. `boxes` has one for each level."""
    cdef double[2 * AREA] spare_map
    cdef Box rest = region
    cdef Py_ssize_t row, column
    cdef Tile tile
    enter_result(mapping, result, &tile)
    for row in range(ceil_div(region.bottom - region.top, TILE_HEIGHT)):
        for column in range(ceil_div(region.right - region.left, TILE_WIDTH)):
            rest.left, rest.top = region.left + column * TILE_WIDTH, region.top + row * TILE_HEIGHT
            enter_tile(mapping, rest, TILE_HEIGHT, <char*>spare_map, &tile)
            if tile.kind < MAP_F32:
                tile.padded_width = tile.width
            if pyramid and (tile.kind != AFFINE or shrinks_everywhere(&tile)):
                _add_footprints(src, pyramid, &tile, boxes)
            if not (pyramid and shrinks_everywhere(&tile)):
                _add_windows(src, &tile, boxes)


cdef inline void _add_windows(const Source* src, const Tile* tile, Box* box) noexcept nogil:
    cdef Reach reach
    cdef Py_ssize_t row, column
    cdef double u, v, shift = 0.5 if src.format == NEAREST else 0
    classify_tile(src, tile, False, &reach)
    if reach.place == OUTSIDE:
        return
    if reach.bounds.known and not (reach.meets_border and src.border >= CONSTANT):
        _add_cells(src, reach.first_cell[0], reach.first_cell[1], reach.last_cell[0],
                   reach.last_cell[1], box)
        return
    for row in range(tile.height):
        for column in range(tile.width):
            position_of(tile, column, row, &u, &v)
            if isfinite(u) and isfinite(v):
                u = min(max(u, -FARTHEST), FARTHEST) + shift
                v = min(max(v, -FARTHEST), FARTHEST) + shift
                _add_cells(src, floor(u - MARGIN), floor(v - MARGIN), floor(u + MARGIN),
                           floor(v + MARGIN), box)


cdef inline void _add_cells(const Source* src, double left, double top, double right, double bottom,
                            Box* box) noexcept nogil:
    if src.border >= CONSTANT and (right < src.x.seen_first or left > src.x.seen_last
                                   or bottom < src.y.seen_first or top > src.y.seen_last):
        return
    cdef int before = src.before, after = src.taps - 1 - before
    _add_range(<Py_ssize_t>left - before, <Py_ssize_t>right + after, src.pixels.width, src.border,
               &box.left, &box.right)
    _add_range(<Py_ssize_t>top - before, <Py_ssize_t>bottom + after, src.pixels.height, src.border,
               &box.top, &box.bottom)


cdef inline void _add_footprints(const Source* src, const Pyramid* pyramid, const Tile* tile,
                                 Box* boxes) noexcept nogil:
    cdef Box wanted = Box(0, 0, tile.width, tile.height)
    cdef int32_t[VEC_PIXELS] left, right, top, height
    cdef Py_ssize_t row, vector, i
    cdef Footprints found
    cdef Descent descent
    cdef Box* box
    for row in range(tile.height):
        for vector in range(ceil_div(tile.width, VEC_PIXELS)):
            start_descent(tile, vector * VEC_PIXELS, row, wanted, &descent)
            while next_footprints(src, pyramid, &descent, &found):
                box = boxes + (found.level - &pyramid.levels[0])
                store(left, found.left)
                store(right, found.right)
                store(top, found.y)
                store(height, found.height)
                while found.mask:
                    i, found.mask = lowest_bit(found.mask), found.mask & found.mask - 1
                    # Rounding may leave a weight just beside a footprint's columns.
                    _add_range(left[i] - 1, right[i] + 1, found.level.pixels.width, src.border,
                               &box.left, &box.right)
                    _add_range(top[i], top[i] + height[i] - 1, found.level.pixels.height,
                               src.border, &box.top, &box.bottom)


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
