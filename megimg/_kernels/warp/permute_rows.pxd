# From the windows of linear sampling to its results, by byte permutes instead of gathers.
#
# Chosen on AVX-512 for pixels of up to four bytes, when the tile's rows run nearly horizontally
# through the source, as those of lens corrections and mild perspectives do. If a vector's cells lie
# in two rows, its windows lie in three short ones. Those are loaded as a *table*, and permutes pick
# the taps out of it. The sums are those of blend_bytes.pxd and blend_floats.pxd.
#
# The caller must check `rows_are_held`, and then `plan_rows`. That writes each pixel's place in its
# table over `coords.x`, and each vector's table over `coords.y`.

from libc.stdint cimport int32_t

from ..common.pixels cimport F32, U16, Sample
from ..simd cimport (TABLE_BYTES, add_i32, any_negative_i32, bit_or, load, load_once, lookup_pair,
                     lookup_quad, prefetch_far, splat_f32, splat_i32, store, sub_i32, vec,
                     where_negative_i32)
from .blend_bytes cimport BilinearWeights, bilinear_sum, bilinear_weights, store_bytes, tap_pair
from .blend_floats cimport add_row, add_tap_pair, initial_sum, store_channels
from .classify_tile cimport Reach
from .shuffles cimport in_each_byte
from .source cimport Source
from .tile cimport PITCH, TILE_HEIGHT, VEC_PIXELS, Box
from .tile_coords cimport TileCoords
from .vectors cimport unless_negative
from .windows cimport Windows


cdef inline int _table_width(Py_ssize_t size) noexcept nogil:
    """Of a table's row, in bytes."""
    return 128 if size == 4 else 64


cdef inline bint rows_are_held(const Source* src, const Reach* reach) noexcept nogil:
    """Whether this CPU and these pixels suit, and any table of the tile can be loaded."""
    cdef Py_ssize_t size = src.pixel_bytes, stride = reach.row_stride, width = _table_width(size)
    cdef const Box* cells = &reach.cells
    return (TABLE_BYTES == 64 and src.taps == 2 and size <= 4 and 2 * width <= stride < 1 << 28
            and src.held.top < cells.top and cells.bottom + 3 <= src.held.bottom
            and (src.held.right - cells.right) * size >= width
            and cells.bottom - cells.top < min(4 * TILE_HEIGHT, (1 << 30) // stride))


cdef inline bint plan_rows(Py_ssize_t size, Py_ssize_t stride, TileCoords* coords) noexcept nogil:
    """False unless every vector of the tile has a table."""
    cdef Py_ssize_t vector
    cdef int width = _table_width(size)
    cdef vec row = splat_i32(<int32_t>stride), last = splat_i32(<int32_t>(width - 2 * size))
    cdef vec misses = splat_i32(0), lower, along
    cdef const int32_t* offsets = coords.offsets
    cdef int32_t corner
    for vector in range(coords.vectors):
        corner = offsets[0] - <int32_t>stride * (offsets[VEC_PIXELS - 1] < offsets[0])
        lower = sub_i32(load(offsets), splat_i32(corner + <int32_t>stride))
        along = add_i32(lower, where_negative_i32(row, lower))
        misses = bit_or(misses, bit_or(along, sub_i32(last, along)))
        store(coords.x + vector * VEC_PIXELS,
              in_each_byte(add_i32(along, unless_negative(lower, splat_i32(width)))))
        coords.y[vector], offsets = corner, offsets + VEC_PIXELS
        if vector % 8 == 1 and any_negative_i32(misses):
            return False
    return not any_negative_i32(misses)


cdef inline void permute_rows(Windows w, Sample sample, Py_ssize_t lanes) noexcept nogil:
    if TABLE_BYTES != 64:
        return
    if sample == F32:
        _blend_channels_by_rows(w, 4, 1)
    elif sample == U16 and lanes == 1:
        _blend_channels_by_rows(w, 2, 1)
    elif sample == U16:
        _blend_channels_by_rows(w, 2, 2)
    elif lanes == 1:
        _blend_bytes_by_rows(w, 1)
    elif lanes == 2:
        _blend_bytes_by_rows(w, 2)
    elif lanes == 3:
        _blend_bytes_by_rows(w, 3)
    else:
        _blend_bytes_by_rows(w, 4)


cdef inline void _permute_words(Windows w, Py_ssize_t vector, int size, int32_t first, int32_t step,
                                int count, vec* above, vec* below) noexcept nogil:
    """`count` words of each window's two rows. Word i has the bytes that first + i * step names."""
    cdef const char* src = w.base + w.tables[vector]
    cdef vec places = load(w.places + vector * VEC_PIXELS), order
    cdef int i, per_row = _table_width(size) // 64
    cdef vec[6] table
    for i in range(3 * per_row):
        table[i] = load_once(src + i // per_row * w.stride + i % per_row * 64)
    for i in range(count):
        order = add_i32(places, splat_i32(first + i * step))
        if per_row == 1:
            above[i] = lookup_pair(table[0], table[1], order)
            below[i] = lookup_pair(table[1], table[2], order)
        else:
            above[i], below[i] = lookup_quad(table, order), lookup_quad(table + 2, order)


cdef inline void _blend_bytes_by_rows(Windows w, int lanes) noexcept nogil:
    """As blend_linear_bytes. A word holds the pairs of two channels."""
    cdef vec[2] above, below
    cdef vec[4] channels
    cdef BilinearWeights weights
    cdef Py_ssize_t vector
    cdef char* dst = w.results + w.starts[0]
    cdef int c
    for c in range(lanes):
        channels[c] = splat_i32(0)
    for vector in range(w.vectors):
        _permute_words(w, vector, lanes, 0x01000100 + lanes * 0x01010000, 0x02020202,
                       (lanes + 1) // 2, above, below)
        _prefetch_rows(w, vector)
        weights = bilinear_weights(load(w.horizontal + PITCH + vector * VEC_PIXELS))
        store_bytes(dst, channels, lanes)
        for c in range(lanes):
            channels[c] = bilinear_sum(tap_pair(above[c // 2], c % 2),
                                       tap_pair(below[c // 2], c % 2), weights)
        dst = w.results + w.starts[vector]
    store_bytes(dst, channels, lanes)


cdef inline void _blend_channels_by_rows(Windows w, int size, int lanes) noexcept nogil:
    cdef vec[2][2] words
    cdef vec[2] sums, row_sums
    cdef Py_ssize_t vector, i
    cdef int k
    for vector in range(w.vectors):
        i = vector * VEC_PIXELS
        _permute_words(w, vector, size * lanes, 0x03020100, 0x04040404, size * lanes // 2, words[0],
                       words[1])
        _prefetch_rows(w, vector)
        sums[0] = sums[1] = initial_sum(size)
        for k in range(2):
            row_sums[0] = row_sums[1] = splat_f32(0)
            add_tap_pair(words[k], w.horizontal + i, 0, row_sums, size, lanes, True)
            add_row(row_sums, w.horizontal + i, k, sums, size, lanes, True)
        store_channels(w.results + w.starts[vector], sums[0], sums[1], size, lanes)


cdef inline void _prefetch_rows(Windows w, Py_ssize_t vector) noexcept nogil:
    cdef const char* src = w.base + w.ahead + w.tables[vector]
    prefetch_far(src)
    prefetch_far(src + w.stride)
    prefetch_far(w.results + w.starts[vector] + w.below)
