# From a tile of a float64 image to its results.
#
# Chosen for every filter on float64, which also stands in for 32-bit integers. Positions, weights
# and sums are all float64, so a vector holds half as many pixels as elsewhere. A window's columns
# are summed from the top, and then from left to right.
#
# A vector's taps are gathered in pairs, a pixel to a block. Where they leave the source, a border
# that shows its pixels is folded into their offsets. What remains goes pixel by pixel, so any
# position is safe: windows across a constant border, and sums in which a zero weight may have met
# a NaN or an infinity.

from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memcpy

from ..common.pixels cimport CONSTANT, REFLECT, WRAP
from ..common.tasks cimport ceil_div
from ..simd cimport (add_f64, add_i32, any_negative_i32, at_least_f64, at_most_f64, bit_or,
                     floor_f64, gather64, gather_blocks, less_f64, mul_f64, narrow_f64_to_i32,
                     prefetch_far, splat_f64, splat_i32, store, store_blocks, sub_f64, sub_i32, vec,
                     where_equal, zip_high, zip_low)
from .classify_tile cimport Reach, first_window
from .exact_coords cimport NOWHERE, Lines, lines_of, next_positions, tame_positions
from .fill cimport copy_small
from .source cimport Plane, Source, backdrop_of, column_of, row_of
from .tile cimport FARTHEST, MAX_TAPS, TILE_WIDTH, VEC_PIXELS, Box, Tile
from .weights_float64 cimport weigh_float64

cdef enum:
    PIXELS = VEC_PIXELS // 2
    VECTORS = TILE_WIDTH // PIXELS


# Those of a vector of pixels. Each pair is for x and then y.
cdef struct Windows64:
    vec cells[2]
    vec weights[2][MAX_TAPS]
    int32_t offsets[VEC_PIXELS]
    bint inside


cdef inline void sample_float64(const Source* src, const Tile* tile, const Reach* reach, Box wanted,
                                const Plane* plane) noexcept nogil:
    """`wanted` is counted from the tile's corner, and `plan_offsets` has seen its reach."""
    cdef Py_ssize_t first = wanted.left // PIXELS, count = ceil_div(wanted.right, PIXELS) - first
    cdef Py_ssize_t row, start
    cdef Windows64[VECTORS] windows
    for row in range(wanted.top, wanted.bottom):
        start = row * plane.stride + first * PIXELS * src.pixel_bytes
        _place(src, tile, reach, row, first * PIXELS, count, windows)
        if src.taps == 2:
            _sum_row(src, reach, plane, windows, count, start, 2)
        else:
            _sum_row(src, reach, plane, windows, count, start, src.taps)


cdef inline void _place(const Source* src, const Tile* tile, const Reach* reach, Py_ssize_t row,
                        Py_ssize_t column, Py_ssize_t count, Windows64* w) noexcept nogil:
    cdef vec left = splat_f64(reach.cells.left), top = splat_f64(reach.cells.top), x, y, u, v, cells
    cdef vec first = narrow_f64_to_i32(left, top), size = splat_f64(src.pixel_bytes)
    cdef vec last = narrow_f64_to_i32(splat_f64(reach.cells.right), splat_f64(reach.cells.bottom))
    cdef vec stride = splat_f64(reach.row_stride)
    cdef bint bounded = reach.bounds.known, in_place = reach.in_place
    cdef Lines lines = lines_of(tile, row, column)
    cdef Py_ssize_t i
    cdef int axis
    for i in range(count):
        next_positions(&lines, False, &u, &v)
        if not bounded:
            tame_positions(&u, &v)
        x, y = floor_f64(u), floor_f64(v)
        w[i].cells[0], w[i].weights[0][1] = x, sub_f64(u, x)
        w[i].cells[1], w[i].weights[1][1] = y, sub_f64(v, y)
        cells = narrow_f64_to_i32(x, y)
        w[i].inside = in_place and not any_negative_i32(
            bit_or(sub_i32(cells, first), sub_i32(last, cells)))
        x = add_f64(mul_f64(sub_f64(x, left), size), mul_f64(sub_f64(y, top), stride))
        store(w[i].offsets, narrow_f64_to_i32(x, x))
    for i in range(count):
        for axis in range(2):
            weigh_float64(src.filter, w[i].weights[axis])


cdef inline void _sum_row(const Source* src, const Reach* reach, const Plane* plane,
                          const Windows64* w, Py_ssize_t count, Py_ssize_t start,
                          int taps) noexcept nogil:
    cdef const char* windows = first_window(src, reach, plane.src)
    cdef Py_ssize_t lanes = src.pixels.lanes, stride = reach.row_stride, i
    cdef int32_t[MAX_TAPS * MAX_TAPS][VEC_PIXELS] folded
    cdef bint done, folds = (
        reach.in_place and src.border < CONSTANT
        and (reach.cells.bottom - reach.cells.top + taps) * max(stride, -stride)
        + (reach.cells.right - reach.cells.left + taps) * 8 * lanes < INT32_MAX)
    cdef char* results = plane.results
    for _ in range(count):
        if w.inside:
            for i in range(lanes):
                prefetch_far(windows + reach.ahead + w.offsets[3 * i % PIXELS])
            done = _sum_windows(w, windows, stride, w.offsets, False, taps, lanes, results + start)
        elif folds and not any_negative_i32(less_f64(w.cells[0], splat_f64(-FARTHEST))):  # finite
            _fold_taps(src, reach, w, taps, folded)
            done = _sum_windows(w, windows, 0, folded[0], True, taps, lanes, results + start)
        else:
            done = False
        for i in range(0 if done else PIXELS):
            _sum_pixel(src, plane, w, i, taps, start + 8 * i * lanes)
        w, start = w + 1, start + 8 * PIXELS * lanes


cdef inline bint _sum_windows(const Windows64* w, const char* base, Py_ssize_t stride,
                              const int32_t* offsets, bint folded, int taps, Py_ssize_t lanes,
                              char* results) noexcept nogil:
    """Each tap has its own offsets if they are `folded`. False if a sum may be NaN."""
    cdef vec total, poison = splat_f64(0)
    cdef vec[2] pair, totals
    cdef Py_ssize_t c, j, k, next_tap = VEC_PIXELS if folded else 0
    cdef int odd
    if lanes == 1:
        total = splat_f64(0)
        for j in range(0, taps, 2):
            if folded:
                for odd in range(2):
                    pair[odd] = splat_f64(0)
                    for k in range(taps):
                        pair[odd] = add_f64(pair[odd], mul_f64(w.weights[1][k], gather64(
                            base, offsets + (k * taps + j + odd) * VEC_PIXELS, 2)))
            else:
                _sum_column(w, base + 8 * j, stride, offsets, 0, taps, totals)
                pair[0] = zip_low(totals[0], totals[1], 8)
                pair[1] = zip_high(totals[0], totals[1], 8)
            for odd in range(2):
                total = add_f64(total, mul_f64(pair[odd], w.weights[0][j + odd]))
        store(results, total)
        poison = total
    for k in range(0, lanes if lanes > 1 else 0, 2):
        c, totals[0], totals[1] = min(k, lanes - 2), splat_f64(0), splat_f64(0)
        for j in range(taps):
            _sum_column(w, base + 8 * (c if folded else j * lanes + c), stride,
                        offsets + j * next_tap, taps * next_tap, taps, pair)
            for odd in range(2):
                totals[odd] = add_f64(totals[odd], mul_f64(pair[odd], _twice(w.weights[0][j], odd)))
        for odd in range(2):
            store_blocks(results + 8 * (odd * lanes + c), 16 * lanes, totals[odd])
            poison = add_f64(poison, mul_f64(totals[odd], splat_f64(0)))
    return not any_negative_i32(
        sub_i32(splat_i32(-1), where_equal(splat_i32(-1), poison, poison, 8)))


cdef inline void _sum_column(const Windows64* w, const char* base, Py_ssize_t stride,
                             const int32_t* offsets, Py_ssize_t next_row, int taps,
                             vec* sums) noexcept nogil:
    """Of two neighbouring samples: for the even pixels, and for the odd ones."""
    cdef Py_ssize_t k
    cdef int odd
    for odd in range(2):
        sums[odd] = mul_f64(gather_blocks(base, offsets + odd, 2), _twice(w.weights[1][0], odd))
    for k in range(1, taps):
        base, offsets = base + stride, offsets + next_row
        for odd in range(2):
            sums[odd] = add_f64(sums[odd], mul_f64(gather_blocks(base, offsets + odd, 2),
                                                   _twice(w.weights[1][k], odd)))


cdef inline vec _twice(vec v, bint odd) noexcept nogil:
    return zip_high(v, v, 8) if odd else zip_low(v, v, 8)


cdef inline void _fold_taps(const Source* src, const Reach* reach, const Windows64* w, int taps,
                            int32_t (*offsets)[VEC_PIXELS]) noexcept nogil:
    cdef vec[MAX_TAPS] columns
    cdef vec row
    cdef int k, j
    for j in range(taps):
        columns[j] = _folded(src, w.cells[0], j, src.x.period, reach.cells.left, reach.cells.right,
                             src.pixel_bytes)
    for k in range(taps):
        row = _folded(src, w.cells[1], k, src.y.period, reach.cells.top, reach.cells.bottom,
                      reach.row_stride)
        for j in range(taps):
            store(offsets[k * taps + j], add_i32(row, columns[j]))


cdef inline vec _folded(const Source* src, vec cells, int tap, double period, Py_ssize_t first,
                        Py_ssize_t last, double stride) noexcept nogil:
    """A tap's offsets along an axis, kept to the windows of the cells from `first` to `last`."""
    cells = add_f64(cells, splat_f64(tap - src.before))
    if period:
        cells = sub_f64(cells, mul_f64(splat_f64(period), floor_f64(
            mul_f64(add_f64(cells, splat_f64(0.5)), splat_f64(1 / period)))))
        if src.border != WRAP:
            cells = at_most_f64(cells, sub_f64(splat_f64(period - (src.border == REFLECT)), cells))
    cells = at_least_f64(sub_f64(cells, splat_f64(first - src.before)), splat_f64(0))
    cells = mul_f64(at_most_f64(cells, splat_f64(last - first + src.taps - 1)), splat_f64(stride))
    return narrow_f64_to_i32(cells, cells)


cdef inline void _sum_pixel(const Source* src, const Plane* plane, const Windows64* w, Py_ssize_t i,
                            int taps, Py_ssize_t start) noexcept nogil:
    cdef double[2][PIXELS] cells
    memcpy(cells, w.cells, sizeof(cells))
    cdef Py_ssize_t x = <Py_ssize_t>cells[0][i], y = <Py_ssize_t>cells[1][i], k, j, c
    cdef const char* backdrop = backdrop_of(plane, start)
    if x == <Py_ssize_t>NOWHERE or src.border >= CONSTANT and not (
            src.x.seen_first <= x <= src.x.seen_last and src.y.seen_first <= y <= src.y.seen_last):
        copy_small(plane.results + start, backdrop, src.pixel_bytes)
        return
    cdef Py_ssize_t[MAX_TAPS] columns, rows
    cdef double[MAX_TAPS] horizontal, vertical
    cdef const char* pixel
    cdef double total, column
    for k in range(taps):
        columns[k] = column_of(src, x - src.before + k) * src.pixel_bytes
        rows[k] = row_of(src, y - src.before + k)
        memcpy(horizontal + k, <const char*>&w.weights[0][k] + 8 * i, 8)
        memcpy(vertical + k, <const char*>&w.weights[1][k] + 8 * i, 8)
    for c in range(src.pixels.lanes):
        total = 0
        for j in range(taps):
            column = 0
            for k in range(taps):
                pixel = (backdrop if rows[k] | columns[j] < 0
                         else plane.src + rows[k] * src.pixels.row_stride + columns[j])
                if vertical[k] != 0:
                    column += (<const double*>pixel)[c] * vertical[k]
            if horizontal[j] != 0:
                total += column * horizontal[j]
        (<double*>(plane.results + start))[c] = total
