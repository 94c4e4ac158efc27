# From a perspective matrix to a tile's cells and fractions, in float32.
#
# Only the tile's middle is found in float64. At (k, j) from there, u has moved by
# (ux k + uy j) / (1 + wx k + wy j), and v likewise. Those deltas are small, so float32 gets them to
# 1e-5 pixel for each pixel of a step. It is chosen when the tile's bounds are known and
# `plan_deltas` finds the steps short and W nearly constant, but not for 16-bit integer results, in
# which that error would show.
#
# Nearest aims a little short of each position. A row that then comes too near the next cell to be
# sure of it is reported, for `exact_coords` to do again.

from libc.math cimport fabs, floor
from libc.stdint cimport INT16_MAX, int32_t

from ..simd cimport (add_f32, add_i32, any_negative_i32, bit_and, div_f32, floor_f32, i32_to_f32,
                     max_i32, mul_add_f32, mul_f32, select_bytes, shift_right_i32, splat_f32,
                     splat_i32, store, sub_f32, sub_i32, truncate_f32_to_i32, vec)
from .shuffles cimport SHUFFLES, shuffled
from .source cimport NEAREST, PACKED, Format
from .tile cimport VEC_PIXELS, Tile, matrix_row_at
from .tile_coords cimport CoordsFormat, TileCoords, offsets_of, store_coords
from .vectors cimport counting_f32


cdef struct Deltas:
    double u, v  # of the tile's middle
    double ux, vx, wx, uy, vy, wy
    double shortfall  # more than a position is out by


cdef inline bint plan_deltas(const Tile* tile, Format format, double error_bound,
                             Deltas* d) noexcept nogil:
    """False if the deltas are too large."""
    cdef const double* m = tile.matrix
    cdef Py_ssize_t column = tile.padded_width // 2, middle = tile.height // 2
    cdef double w = matrix_row_at(tile, 2, column, middle), scale = 1 / w
    d.u = matrix_row_at(tile, 0, column, middle) / w
    d.v = matrix_row_at(tile, 1, column, middle) / w
    d.wx, d.wy = m[6] * scale, m[7] * scale
    d.ux, d.vx = m[0] * scale - d.u * d.wx, m[3] * scale - d.v * d.wx
    d.uy, d.vy = m[1] * scale - d.u * d.wy, m[4] * scale - d.v * d.wy
    cdef double moved = (column * (fabs(d.ux) + fabs(d.vx))
                         + (middle + 1) * (fabs(d.uy) + fabs(d.vy)))
    d.shortfall = 1e-6 * (moved + 1) + 4 * error_bound
    return (moved < (2048 if format == NEAREST else 1024 if format == PACKED else 320)
            and column * fabs(d.wx) + (middle + 1) * fabs(d.wy) < 0.25)


cdef inline unsigned perspective_deltas(const Tile* tile, const Deltas* d, CoordsFormat out,
                                        TileCoords* coords) noexcept nogil:
    """Returns a bit for each row that must be done again."""
    cdef Py_ssize_t column = tile.padded_width // 2, middle = tile.height // 2, row, at = 0
    cdef double u = d.u, v = d.v, unit = 32768 if out.format == PACKED else 1
    cdef unsigned unsure = 0
    if out.format == NEAREST:
        u, v = u + 0.5 - d.shortfall, v + 0.5 - d.shortfall
    cdef vec first_x = splat_i32(<int32_t>floor(u)), first_y = splat_i32(<int32_t>floor(v))
    cdef vec first_u = splat_f32((u - floor(u)) * unit), first_v = splat_f32((v - floor(v)) * unit)
    cdef vec first_k = add_f32(counting_f32(), splat_f32(-column))
    cdef vec u_by_k = splat_f32(d.ux * unit), u_by_j = splat_f32(d.uy * unit)
    cdef vec v_by_k = splat_f32(d.vx * unit), v_by_j = splat_f32(d.vy * unit)
    cdef vec w_by_k = splat_f32(d.wx), w_by_j = splat_f32(d.wy)
    cdef vec sure = splat_f32(1 - 2 * d.shortfall)
    cdef vec j = splat_f32(-middle), one = splat_f32(1), k, row_u, row_v, row_w, t, a, b, most
    for row in range(tile.height):
        row_u, row_v, row_w = mul_f32(j, u_by_j), mul_f32(j, v_by_j), mul_add_f32(j, w_by_j, one)
        j, k, most = add_f32(j, one), first_k, splat_f32(0)
        for _ in range(2 * column // VEC_PIXELS):
            t = div_f32(one, mul_add_f32(k, w_by_k, row_w))
            a = mul_add_f32(mul_add_f32(k, u_by_k, row_u), t, first_u)
            b = mul_add_f32(mul_add_f32(k, v_by_k, row_v), t, first_v)
            most = max_i32(most, _store_deltas(coords, at, out, first_x, first_y, a, b))
            k, at = add_f32(k, splat_f32(VEC_PIXELS)), at + VEC_PIXELS
        if out.format == NEAREST and any_negative_i32(sub_i32(sure, most)):
            unsure |= 1u << row
    return unsure


cdef inline vec _store_deltas(TileCoords* coords, Py_ssize_t i, CoordsFormat out, vec first_x,
                              vec first_y, vec u, vec v) noexcept nogil:
    """Positions from the first cell, times 2**15 if packed. Returns the larger fraction."""
    cdef vec x, y, bits = splat_i32(INT16_MAX), unit = splat_f32(1.0 / 32768)
    if out.format == PACKED:
        u, v = truncate_f32_to_i32(u), truncate_f32_to_i32(v)
        x, y = shift_right_i32(u, 15), shift_right_i32(v, 15)
    else:
        x, y = floor_f32(u), floor_f32(v)
        u, v = sub_f32(u, x), sub_f32(v, y)
        x, y = truncate_f32_to_i32(x), truncate_f32_to_i32(y)
    if out.final:  # the compiler takes this sum out of the loop
        out.origin = sub_i32(splat_i32(0), offsets_of(out, first_x, first_y))
        if out.format == PACKED:
            store(coords.horizontal[1] + i, bit_and(splat_i32(0x7fff7fff), select_bytes(
                splat_i32(0xffff), u, shuffled(v, SHUFFLES.twice[0]))))
            out.format = NEAREST
    else:
        x, y = add_i32(x, first_x), add_i32(y, first_y)
        if out.format == PACKED:
            u = mul_f32(i32_to_f32(bit_and(u, bits)), unit)
            v = mul_f32(i32_to_f32(bit_and(v, bits)), unit)
    store_coords(coords, i, out, x, y, u, v)
    return max_i32(u, v)
