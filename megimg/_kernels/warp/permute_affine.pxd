# From an affine tile of small pixels to its results, by byte permutes instead of gathers.
#
# Chosen on AVX-512 for nearest, and for linear on uint8, unless the matrix shrinks much or is
# steep. A *patch* of 8 by 4 output pixels then reads eight short rows of the source. Those are
# loaded as a *table*, and permutes pick the taps out of it. A vector holds two of the patch's rows,
# and has a table to itself if the four rows cannot share one. The results are the bits that
# `incremental_coords` and blending would give.
#
# Tables are larger than what their patches read, so the caller must check `tables_are_held`, or
# pass a halo. The tile's height must be a multiple of a patch's.

from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t, uint8_t

from ..simd cimport (TABLE_BYTES, add_dot_i16, add_i32, any_negative_i32, bit_and, bit_or, load,
                     load_blocks, load_halves, lookup_pair, lookup_quad, max_i32, prefetch_far,
                     shift_right_i16, shift_right_i32, splat_i32, store, store_first, vec,
                     where_negative_i32)
from .blend_bytes cimport BilinearWeights, bilinear_sum, bilinear_weights, narrow_channels, tap_pair
from .classify_tile cimport Reach
from .incremental_coords cimport (PATCH_HEIGHT, PATCH_WIDTH, SHORTFALL, Split, advance,
                                  pack_fractions, split_position, stepped_cells, tile_corner)
from .shuffles cimport in_each_byte
from .source cimport FLOATS, NEAREST, PACKED, Format, Plane, Source
from .tile cimport TILE_HEIGHT, TILE_WIDTH, WIDEST, Tile
from .tile_coords cimport CoordsFormat, coords_format, offsets_of

cdef enum:
    TABLE_ROWS = 8
    PATCHES_ACROSS = TILE_WIDTH // PATCH_WIDTH

cdef extern from *:
    """static unsigned char ROWS_OF_PATCHES[2][4][2][64];"""
    # By format and size: each of two output rows, from the vectors of two patches side by side.
    uint8_t ROWS_OF_PATCHES[2][4][2][64]


# How the pixels of a patch lie in its table: for the upper two rows, and for the lower two.
cdef struct Patches:
    int32_t places[2][WIDEST]  # in bytes
    int32_t u[2][WIDEST]  # fractions; for linear, both axes' packed
    int32_t v[2][WIDEST]
    # From a strip's first pixel to the corners of its tables: the upper ones, then the lower.
    int32_t corner_x[WIDEST]
    int32_t corner_y[WIDEST]
    int32_t corner_u[WIDEST]
    int32_t corner_v[WIDEST]
    bint shared  # one table serves all four rows


# The corners of a tile's tables, strip by strip.
cdef struct Tables:
    int32_t offsets[4 * WIDEST]
    int32_t u[4 * WIDEST]  # fractions; for linear, both axes' packed
    int32_t v[4 * WIDEST]


cdef inline void fill_rows_of_patches() noexcept:
    cdef int size, row, byte, pixel, lane
    for size in range(1, 5):
        for row in range(2):
            for byte in range(WIDEST * size):
                pixel = byte // size // PATCH_WIDTH * WIDEST + row * PATCH_WIDTH
                pixel, lane = pixel + byte // size % PATCH_WIDTH, byte % size
                ROWS_OF_PATCHES[0][size - 1][row][byte] = 4 * pixel + lane
                ROWS_OF_PATCHES[1][size - 1][row][byte] = (
                    pixel // 4 * 16 + 4 * lane + pixel % 4 if size > 1 else 4 * pixel)


cdef inline int _table_width(Py_ssize_t size) noexcept nogil:
    """In bytes."""
    return 16 if size == 1 else 32


cdef inline bint plan_patches(const Source* src, const double* matrix,
                              Patches* patches) noexcept nogil:
    """False if this CPU, these pixels or this matrix do not suit."""
    cdef int apart
    if TABLE_BYTES == 64 and src.format != FLOATS and src.pixel_bytes <= 4:
        for apart in range(2):
            if _lay_out_patch(src, matrix, not apart, patches):
                return True
    return False


cdef inline bint _lay_out_patch(const Source* src, const double* matrix, bint shared,
                                Patches* patches) noexcept nogil:
    """False if some pixel's window might leave the table."""
    cdef int64_t[2][2][WIDEST] steps
    cdef int64_t[2][2] least
    cdef Py_ssize_t column
    cdef int width = _table_width(src.pixel_bytes), half, axis, i
    cdef Split step
    for axis in range(2):
        for half in range(2):
            least[half][axis] = INT64_MAX
            for i in range(WIDEST):
                steps[half][axis][i] = (
                    advance(0, matrix[3 * axis], i % PATCH_WIDTH, PATCH_WIDTH, src.format)
                    + advance(0, matrix[3 * axis + 1], 2 * half + i // PATCH_WIDTH,
                              PATCH_HEIGHT, src.format))
                least[half][axis] = min(least[half][axis], steps[half][axis][i])
        if shared:
            least[0][axis] = least[1][axis] = min(least[0][axis], least[1][axis])
    for half in range(2):
        for i in range(WIDEST):
            step = split_position(steps[half][0][i] - least[half][0],
                                  steps[half][1][i] - least[half][1], FLOATS)
            if (step.y + (step.v > 0) + src.taps > TABLE_ROWS
                    or (step.x + (step.u > 0) + src.taps) * src.pixel_bytes > width):
                return False
            patches.places[half][i] = step.y * width + step.x * src.pixel_bytes
            patches.u[half][i] = pack_fractions(step) if src.format == PACKED else step.u
            patches.v[half][i] = step.v
    for i in range(WIDEST):
        half, column = i // PATCHES_ACROSS, i % PATCHES_ACROSS * PATCH_WIDTH
        step = split_position(advance(least[half][0], matrix[0], column, PATCH_WIDTH, src.format),
                              advance(least[half][1], matrix[3], column, PATCH_WIDTH, src.format),
                              FLOATS)
        patches.corner_x[i], patches.corner_y[i] = step.x, step.y
        patches.corner_u[i], patches.corner_v[i] = step.u, step.v
    patches.shared = shared
    return True


cdef inline bint tables_are_held(const Source* src, const Reach* reach) noexcept nogil:
    cdef Py_ssize_t size = src.pixel_bytes
    return (reach.cells.bottom + TABLE_ROWS <= src.held.bottom
            and (src.held.right - reach.cells.right) * size >= _table_width(size))


cdef inline bint permute_affine(const Source* src, const Tile* tile, const Reach* reach,
                                const Patches* patches, const Plane* plane) noexcept nogil:
    """False if nearest came too near a tie, so that the tile must be done another way."""
    cdef Tables tables
    if TABLE_BYTES != 64:
        return False
    _place_tables(tile, patches, coords_format(src, reach, src.format, True), &tables)
    if src.format == NEAREST:
        return _choose_size(tile, reach, patches, plane, &tables, NEAREST, src.pixel_bytes)
    return _choose_size(tile, reach, patches, plane, &tables, PACKED, src.pixel_bytes)


cdef inline void _place_tables(const Tile* tile, const Patches* patches, CoordsFormat out,
                               Tables* tables) noexcept nogil:
    cdef int64_t first_u = tile_corner(tile, 0, out.format)
    cdef int64_t first_v = tile_corner(tile, 1, out.format)
    cdef Py_ssize_t strip, row
    cdef Split start
    cdef vec u, v
    for strip in range(tile.height // PATCH_HEIGHT):
        row = strip * PATCH_HEIGHT
        start = split_position(advance(first_u, tile.matrix[1], row, PATCH_HEIGHT, out.format),
                               advance(first_v, tile.matrix[4], row, PATCH_HEIGHT, out.format),
                               FLOATS)
        u = add_i32(splat_i32(start.u), load(patches.corner_u))
        v = add_i32(splat_i32(start.v), load(patches.corner_v))
        store(tables.offsets + strip * WIDEST,
              offsets_of(out, stepped_cells(start.x, patches.corner_x, u),
                         stepped_cells(start.y, patches.corner_y, v)))
        u, v = bit_and(u, splat_i32(INT32_MAX)), bit_and(v, splat_i32(INT32_MAX))
        store(tables.u + strip * WIDEST,
              bit_or(shift_right_i32(u, 16), v) if out.format == PACKED else u)
        store(tables.v + strip * WIDEST, v)


cdef inline bint _choose_size(const Tile* tile, const Reach* reach, const Patches* patches,
                              const Plane* plane, const Tables* tables, Format format,
                              Py_ssize_t size) noexcept nogil:
    if size == 1:
        return _permute_patches(tile, reach, patches, plane, tables, format, 1)
    if size == 2:
        return _permute_patches(tile, reach, patches, plane, tables, format, 2)
    if size == 3:
        return _permute_patches(tile, reach, patches, plane, tables, format, 3)
    return _permute_patches(tile, reach, patches, plane, tables, format, 4)


cdef inline bint _permute_patches(const Tile* tile, const Reach* reach, const Patches* patches,
                                  const Plane* plane, const Tables* tables, Format format,
                                  int size) noexcept nogil:
    """Two patches at a time, in four vectors that take each step together, to hide its latency.

    False if nearest came too near the next cell to be sure of it.
    """
    cdef const char* windows = plane.windows
    cdef const char* src
    cdef char* dst
    cdef Py_ssize_t stride = plane.stride, row_stride = reach.row_stride, ahead = reach.ahead
    cdef Py_ssize_t blocks = tile.padded_width // WIDEST, strip, block, at, k
    cdef bint shared = patches.shared
    cdef vec[2] orders, first_places, first_u, first_v
    cdef vec[4] places, fractions
    cdef vec[4][4] taps
    cdef vec most = splat_i32(0), u, v
    cdef int i
    for i in range(2):
        orders[i] = load(ROWS_OF_PATCHES[format == PACKED][size - 1][i])
        first_places[i] = load(patches.places[i])
        first_u[i], first_v[i] = load(patches.u[i]), load(patches.v[i])
        if format == NEAREST:
            first_places[i] = add_i32(in_each_byte(first_places[i]), splat_i32(
                0x03020100 if size == 4 else 0x020100 & (1 << 8 * size) - 1))
    for strip in range(tile.height // PATCH_HEIGHT):
        dst = plane.results + strip * PATCH_HEIGHT * stride
        for block in range(blocks):
            at = strip * WIDEST + 2 * block
            for i in range(4):
                k = at + i // 2 + i % 2 * PATCHES_ACROSS
                u = add_i32(splat_i32(tables.u[k]), first_u[i % 2])
                if format == NEAREST:
                    v = add_i32(splat_i32(tables.v[k]), first_v[i % 2])
                    most = max_i32(most, max_i32(u, v))
                    places[i] = _carried_apart(first_places[i % 2], u, v, size)
                else:
                    places[i], fractions[i] = _carried(first_places[i % 2], u, size), u
            _pick_taps(windows, tables.offsets + at, row_stride, shared, places, taps, format, size)
            _pick_taps(windows, tables.offsets + at + 1, row_stride, shared, places + 2, taps + 2,
                       format, size)
            src = windows + tables.offsets[at]
            if format == PACKED:
                _blend_patches(taps, fractions, size)
            for k in range(PATCH_HEIGHT):
                prefetch_far(src + ahead + k * row_stride)
                prefetch_far(dst + (TILE_HEIGHT + k) * stride)
                store_first(dst + k * stride, WIDEST * size,
                            lookup_pair(taps[k // 2][0], taps[2 + k // 2][0], orders[k % 2]))
            dst += WIDEST * size
    return not any_negative_i32(add_i32(most, splat_i32(2 * SHORTFALL)))


cdef inline vec _carried_apart(vec places, vec u, vec v, int size) noexcept nogil:
    return add_i32(add_i32(places, where_negative_i32(splat_i32(size * 0x01010101), u)),
                   where_negative_i32(splat_i32(_table_width(size) * 0x01010101), v))


cdef inline vec _carried(vec places, vec fractions, int size) noexcept nogil:
    return in_each_byte(add_dot_i16(places, shift_right_i16(fractions, 15),
                                    splat_i32(-_table_width(size) * 0x10000 | -size & 0xffff)))


cdef inline void _pick_taps(const char* windows, const int32_t* offsets, Py_ssize_t stride,
                            bint shared, const vec* places, vec (*taps)[4], Format format,
                            int size) noexcept nogil:
    """A patch's pixels; for linear, a word for each channel, with the upper taps in even bytes."""
    cdef int corners = _table_width(size) * 0x01000100 + size * 0x01010000, half, c
    cdef vec[4] table
    cdef vec order
    for half in range(2):
        if half == 0 or not shared:
            _load_table(windows + offsets[half * PATCHES_ACROSS], stride, size, table)
        for c in range(size if format == PACKED else 1):
            order = places[half]
            if format == PACKED:
                order = add_i32(order, splat_i32(corners + c * 0x01010101))
            taps[half][c] = (lookup_pair(table[0], table[1], order) if size == 1
                             else lookup_quad(table, order))


cdef inline void _load_table(const char* src, Py_ssize_t stride, int size,
                             vec* table) noexcept nogil:
    cdef int i
    for i in range(2 if size == 1 else 4):
        table[i] = (load_blocks(src + 4 * i * stride, stride) if size == 1
                    else load_halves(src + 2 * i * stride, src + (2 * i + 1) * stride))


cdef inline void _blend_patches(vec (*taps)[4], const vec* fractions, int lanes) noexcept nogil:
    """Leaves each vector's results in its first channel."""
    cdef BilinearWeights[4] weights
    cdef int i, c
    for i in range(4):
        weights[i] = bilinear_weights(bit_and(fractions[i], splat_i32(0x7fff7fff)))
    for i in range(4):
        for c in range(lanes):
            taps[i][c] = bilinear_sum(tap_pair(taps[i][c], False), tap_pair(taps[i][c], True),
                                      weights[i])
    for i in range(4 if lanes > 1 else 0):
        taps[i][0] = narrow_channels(taps[i], lanes)
