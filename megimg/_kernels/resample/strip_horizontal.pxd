"""The second pass of a strip: columns in, rows of the result out.

Each column holds one sample of every row, so a horizontal tap is a whole vector times one weight,
for any scale, filter and channel count. The sums are then rounded and transposed back into rows.
The columns must run from the first output's window to the end of the last one's.
"""

from ..common.taps cimport TapTable, Window, weights_at
from ..common.tasks cimport ceil_div
from ..common.transpose cimport riffle
from ..simd cimport BLOCK_BYTES, VEC_BLOCKS, load, prefetch, store, store_blocks, vec
from .precision cimport (DOUBLE, FLOAT, FLOAT_U16, LONG_U8, SHORT_U8, Precision, sample_bytes,
                         sum_bytes)
from .weighted_sum cimport narrowed, plus_times, times


# The output pixels from `left` to `right`.
cdef struct Tile:
    const TapTable* taps
    Py_ssize_t left, right, lanes
    const vec* columns
    vec* sums  # a column for each output sample


ctypedef void (*TileFilter)(const Tile* tile) noexcept nogil


cdef inline TileFilter tile_filter(Precision precision) noexcept nogil:
    return _int16 if precision == SHORT_U8 else _float64 if precision == DOUBLE else _float32


cdef inline void _int16(const Tile* tile) noexcept nogil:
    _by_lanes(tile[0], 2)


cdef inline void _float32(const Tile* tile) noexcept nogil:
    _by_lanes(tile[0], 4)


cdef inline void _float64(const Tile* tile) noexcept nogil:
    _by_span(tile[0], tile.lanes, 8)


cdef inline void _by_lanes(Tile tile, int size) noexcept nogil:
    if tile.lanes == 1:
        _by_span(tile, 1, size)
    elif tile.lanes == 3:
        _by_span(tile, 3, size)
    elif tile.lanes == 4:
        _by_span(tile, 4, size)
    else:
        _by_span(tile, tile.lanes, size)


cdef inline void _by_span(Tile tile, Py_ssize_t lanes, int size) noexcept nogil:
    if tile.taps.span == 2:
        _filter_pixels(tile, 2, lanes, size)
    elif tile.taps.span == 4 and size < 8:
        _filter_pixels(tile, 4, lanes, size)
    else:
        _filter_pixels(tile, 0, lanes, size)


cdef inline void _filter_pixels(Tile tile, int unrolled, Py_ssize_t lanes, int size) noexcept nogil:
    """`unrolled` is the span if the caller knows it as a constant, and otherwise 0."""
    cdef Py_ssize_t span = unrolled if unrolled else tile.taps.span, cell = max(size, 4)
    cdef const Window* window = tile.taps.windows + tile.left
    cdef const char* weights = <const char*>weights_at(tile.taps, tile.left * tile.taps.pitch, size)
    cdef Py_ssize_t origin = window.first
    cdef const vec* src
    for _ in range(tile.right - tile.left):
        src = tile.columns + (window.first - origin) * lanes
        if size == 2 or (unrolled and window.count == span):
            _filter_pixel(src, weights, span, lanes, tile.sums, size)
        else:  # a zero weight must not touch a NaN or an infinity
            _filter_pixel(src + window.skip * lanes, weights + window.skip * cell, window.count,
                          lanes, tile.sums, size)
        window += 1
        weights += (span + 1) * cell
        tile.sums += lanes


cdef inline void _filter_pixel(const vec* src, const void* weights, Py_ssize_t count,
                               Py_ssize_t lanes, vec* dst, int size) noexcept nogil:
    cdef Py_ssize_t lane = 0
    while lane + 4 <= lanes:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 4, size)
        lane += 4
    if lanes % 4 == 3:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 3, size)
    elif lanes % 4 == 2:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 2, size)
    elif lanes % 4 == 1:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 1, size)


cdef inline void _filter_lanes(const vec* src, const void* weights, Py_ssize_t count,
                               Py_ssize_t lanes, vec* dst, int together, int size) noexcept nogil:
    """A few lanes of one pixel, which share each weight's load."""
    cdef vec[4] sums
    cdef Py_ssize_t k = 1
    cdef int i
    for i in range(together):
        sums[i] = times(load(src + i), weights, 0, size)
    while together == 1 and k + 4 <= count:  # one lane's tap is too little work for a loop
        for i in range(4):
            sums[0] = plus_times(sums[0], load(src + (k + i) * lanes), weights, k + i, size)
        k += 4
    while k < count:
        for i in range(together):
            sums[i] = plus_times(sums[i], load(src + k * lanes + i), weights, k, size)
        k += 1
    for i in range(together):
        store(dst + i, sums[i])


cdef inline void store_rows(const vec* sums, Py_ssize_t count, char* rows, Py_ssize_t pitch,
                            int signs, Precision precision) noexcept nogil:
    """Round `count` columns, at least a block's worth, and transpose them into a whole strip."""
    if precision == SHORT_U8:
        _store_rows_as(sums, count, rows, pitch, signs, SHORT_U8)
    elif precision == LONG_U8:
        _store_rows_as(sums, count, rows, pitch, signs, LONG_U8)
    elif precision == FLOAT_U16:
        _store_rows_as(sums, count, rows, pitch, signs, FLOAT_U16)
    elif precision == FLOAT:
        _store_rows_as(sums, count, rows, pitch, signs, FLOAT)
    else:
        _store_rows_as(sums, count, rows, pitch, signs, DOUBLE)


cdef inline void _store_rows_as(const vec* sums, Py_ssize_t count, char* rows, Py_ssize_t pitch,
                                int signs, Precision precision) noexcept nogil:
    cdef vec[8] v
    cdef int i, side = BLOCK_BYTES // sum_bytes(precision), size = sample_bytes(precision)
    cdef int samples = BLOCK_BYTES // size
    cdef Py_ssize_t block, x
    for block in range(ceil_div(count, samples)):
        x = min(block * samples, count - samples)
        for i in range(side):
            v[i] = narrowed(sums + x + i * (samples // side), signs, precision)
        # Lanes are numbered (sample, row), and must become (row, sample).
        riffle(v, side, size, 4 if size == 1 else 3 if size == 2 else 2 if size == 4 else 1)
        for i in range(side):
            store_blocks(rows + i * pitch + x * size, side * pitch, v[i])
        # Four blocks fill a line of every row; each prefetches a quarter of the next tile's lines.
        for i in range(side * VEC_BLOCKS // 4):
            prefetch(rows + (block % 4 + 4 * i) * pitch + (x + count) * size)
