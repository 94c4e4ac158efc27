# From an affine matrix to a tile's cells and fractions, by adding fixed-point steps.
#
# Every row of an affine warp takes the same steps from its first pixel. They are tabulated once, as
# whole cells and Q31 fractions, and a pixel then costs an addition and its carry. It is chosen when
# `plan_steps` finds every position of the output under 4e6, where float64's own rounding is less
# than SHORTFALL.
#
# Nearest aims that much short of each position. A row that then comes too near the next cell to be
# sure of it is reported, for `exact_coords` to do again.

from libc.stdint cimport INT16_MAX, INT32_MAX, int32_t, int64_t, uint32_t

from ..simd cimport (add_dot_i16, add_i32, any_negative_i32, bit_and, dot_i16, i32_to_f32, load,
                     max_i16, mul_f32, shift_right_i16, shift_right_i32, splat_f32, splat_i32,
                     store, sub_i32, vec)
from .source cimport FLOATS, NEAREST, PACKED, Format, Source
from .tile cimport TILE_WIDTH, VEC_PIXELS, Mapping, Tile, is_affine_within, matrix_row_at
from .tile_coords cimport CoordsFormat, TileCoords, offsets_of, store_coords

cdef extern from *:
    const double Q31 "2147483648.0"

cdef enum:
    Q15_UNIT = 1 << 16  # in Q31
    SHORTFALL = 64  # in Q31; more than steps and float64 are out by
    # Packed steps are rounded patch by patch, so that `permute_affine` can give the same bits.
    PATCH_WIDTH = 8
    PATCH_HEIGHT = 4


# From a row's first pixel to each of the others: whole cells, and fractions in Q31 and packed.
cdef struct Steps:
    int32_t x[TILE_WIDTH]
    int32_t y[TILE_WIDTH]
    int32_t u[TILE_WIDTH]
    int32_t v[TILE_WIDTH]
    int32_t packed[TILE_WIDTH]


# A cell, and the fractions in Q31.
cdef struct Split:
    int32_t x, y, u, v


cdef inline bint plan_steps(const Mapping* mapping, const Tile* tile, Format format,
                            Steps* steps) noexcept nogil:
    """False if the tile's result has no matrix that suits."""
    cdef const double* m = tile.matrix
    cdef Py_ssize_t i
    cdef Split step
    if not is_affine_within(mapping, tile, 4e6):
        return False
    for i in range(TILE_WIDTH):
        step = split_position(advance(0, m[0], i, PATCH_WIDTH, format),
                              advance(0, m[3], i, PATCH_WIDTH, format), format)
        steps.x[i], steps.y[i], steps.u[i], steps.v[i] = step.x, step.y, step.u, step.v
        steps.packed[i] = pack_fractions(step)
    return True


cdef inline unsigned incremental_coords(const Source* src, const Tile* tile, const Steps* steps,
                                        Py_ssize_t row_stride, CoordsFormat out,
                                        TileCoords* coords) noexcept nogil:
    """Returns a bit for each row that must be done again."""
    if (out.final and out.format != FLOATS and src.pixel_bytes <= INT16_MAX
            and -INT16_MAX <= row_stride <= INT16_MAX):
        return _add_steps(tile, steps, <uint32_t>src.pixel_bytes, <uint32_t>row_stride, out, True,
                          coords)
    return _add_steps(tile, steps, 0, 0, out, False, coords)


cdef inline unsigned _add_steps(const Tile* tile, const Steps* steps, uint32_t size,
                                uint32_t stride, CoordsFormat out, bint packed,
                                TileCoords* coords) noexcept nogil:
    """If `packed`, both axes share a lane, and one product turns their carries into bytes."""
    cdef unsigned unsure = 0
    cdef int64_t u = tile_corner(tile, 0, out.format), v = tile_corner(tile, 1, out.format)
    cdef double du = tile.matrix[1], dv = tile.matrix[4]
    cdef Py_ssize_t row, vector, i, at = 0, vectors = tile.padded_width // VEC_PIXELS
    cdef vec carried = splat_i32(<int32_t>(-stride << 16 | -size & 0xffff))
    cdef vec unit = splat_f32(1 / Q31), a, b, x, y, most
    cdef int32_t[TILE_WIDTH] offsets
    cdef Split start
    for vector in range(vectors if packed else 0):
        i = vector * VEC_PIXELS
        store(offsets + i, offsets_of(out, load(steps.x + i), load(steps.y + i)))
    for row in range(tile.height):
        start = split_position(advance(u, du, row, PATCH_HEIGHT, out.format),
                               advance(v, dv, row, PATCH_HEIGHT, out.format), out.format)
        most = splat_i32(0)
        for vector in range(vectors):
            i = vector * VEC_PIXELS
            if packed:
                a = add_i32(splat_i32(pack_fractions(start)), load(steps.packed + i))
                x = add_i32(splat_i32(<int32_t>(start.x * size + start.y * stride)),
                            load(offsets + i))
                store(coords.offsets + at, add_dot_i16(x, shift_right_i16(a, 15), carried))
                a = b = bit_and(a, splat_i32(0x7fff7fff))
                if out.format == PACKED:
                    store(coords.horizontal[1] + at, a)
            else:
                a = add_i32(splat_i32(start.u), load(steps.u + i))
                b = add_i32(splat_i32(start.v), load(steps.v + i))
                x = stepped_cells(start.x, steps.x + i, a)
                y = stepped_cells(start.y, steps.y + i, b)
                a, b = bit_and(a, splat_i32(INT32_MAX)), bit_and(b, splat_i32(INT32_MAX))
                store_coords(coords, at, out, x, y, mul_f32(i32_to_f32(a), unit),
                             mul_f32(i32_to_f32(b), unit))
            most = max_i16(most, a if packed else max_i16(a, b))
            at += VEC_PIXELS
        if out.format == NEAREST:  # each of the two terms lost up to a unit
            most = shift_right_i16(add_i32(most, splat_i32(0x20002)), 15)
            if any_negative_i32(dot_i16(most, splat_i32(0x10001))):
                unsure |= 1u << row
    return unsure


cdef inline int64_t advance(int64_t start, double slope, size_t steps, size_t side,
                            Format format) noexcept nogil:
    """In Q31. If packed, the way to a patch and that inside it are each rounded to Q15."""
    cdef int64_t step = <int64_t>(slope * Q31), inside = steps % side
    if format != PACKED:
        return start + <int64_t>(slope * Q31 * <Py_ssize_t>steps)
    return ((start + (<int64_t>steps - inside) * step + Q15_UNIT // 2 & -Q15_UNIT)
            + (inside * step + Q15_UNIT // 2 & -Q15_UNIT))


cdef inline int64_t tile_corner(const Tile* tile, int axis, Format format) noexcept nogil:
    """The position of the tile's first pixel, in Q31."""
    cdef double shift = 0.5 - SHORTFALL / Q31 if format == NEAREST else 0
    return <int64_t>((matrix_row_at(tile, axis, 0, 0) + shift) * Q31)


cdef inline Split split_position(int64_t u, int64_t v, Format format) noexcept nogil:
    """Unless they are wanted as floats, fractions keep 15 bits."""
    cdef int32_t bits = INT32_MAX if format == FLOATS else INT32_MAX & -Q15_UNIT
    return Split(<int32_t>(u >> 31), <int32_t>(v >> 31), u & bits, v & bits)


cdef inline int32_t pack_fractions(Split split) noexcept nogil:
    return split.v | split.u >> 16


cdef inline vec stepped_cells(int32_t start, const int32_t* steps, vec fractions) noexcept nogil:
    return sub_i32(add_i32(splat_i32(start), load(steps)), shift_right_i32(fractions, 31))
