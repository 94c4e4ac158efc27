# From cells and fractions that may lie anywhere to windows that can all be read.
#
# Chosen for a tile that crosses the border and has no halo. Positions are folded back by a
# reflecting or wrapping border. Under replicate, a window that sticks out is moved inside and its
# weights are moved the other way. Every pixel then gets a window in the held part of the source,
# so that blending need test nothing. Where that is not the right window, the pixel is listed as an
# outside pixel or a border pixel, and border_pixels.pxd writes it again afterwards.

from libc.stdint cimport uint16_t

from ..common.pixels cimport CONSTANT, REPLICATE, WRAP, Border
from ..simd cimport (add_f32, add_i32, any_negative_i32, bit_or, i32_to_f32, load, lowest_bit,
                     max_i32, min_i32, mul_f32, mul_i32, negative_lanes_i32, round_f32,
                     select_bytes, shift_right_i32, splat_f32, splat_i32, store, sub_f32, sub_i32,
                     truncate_f32_to_i32, vec, where_negative_i32, where_nonzero_f32)
from .classify_tile cimport Reach
from .source cimport FLOATS, NEAREST, Axis, Format, Source
from .tile cimport MAX_TAPS, PITCH, VEC_PIXELS
from .tile_coords cimport CoordsFormat, TileCoords, coords_format, store_coords
from .vectors cimport clamp_f32, clamp_i32, outside_range, unless_negative
from .weights cimport expand_weights


cdef inline void apply_border(const Source* src, const Reach* reach, Format format,
                              TileCoords* coords) noexcept nogil:
    cdef Axis x_axis = src.x, y_axis = src.y
    cdef CoordsFormat out = coords_format(src, reach, format, True)
    cdef Border border = src.border
    cdef bint moves = src.moves, in_place = reach.in_place, has_weights = src.taps > 2
    cdef bint folds = x_axis.period and reach.meets_border
    cdef vec x, y, u, v, inner_x, inner_y, shift_x, shift_y, sticks_out, zero = splat_i32(0)
    cdef Py_ssize_t vector, i, axis, kept = 0
    cdef unsigned outside, crossing, every = (1 << VEC_PIXELS) - 1
    for vector in range(coords.vectors):
        i = vector * VEC_PIXELS
        x, y = load(coords.x + i), load(coords.y + i)
        if border >= CONSTANT:
            outside = negative_lanes_i32(bit_or(
                outside_range(x, x_axis.seen_first, x_axis.seen_last),
                outside_range(y, y_axis.seen_first, y_axis.seen_last)))
        else:  # only positions that are not finite, which lie below -2**30
            outside = negative_lanes_i32(add_i32(min_i32(x, zero), splat_i32(1 << 30)))
        if outside == every:
            continue
        u = v = zero
        if format != NEAREST:
            u, v = load(coords.horizontal[1] + i), load(coords.vertical[1] + i)
        if folds:
            _fold(&x_axis, &x, &u, border != WRAP)
            _fold(&y_axis, &y, &v, border != WRAP)
        inner_x = clamp_i32(x, x_axis.first, x_axis.last)
        inner_y = clamp_i32(y, y_axis.first, y_axis.last)
        sticks_out = zero
        if not (moves and border == REPLICATE):
            sticks_out = bit_or(outside_range(x, x_axis.moved_first, x_axis.moved_last),
                                outside_range(y, y_axis.moved_first, y_axis.moved_last))
        crossing = (negative_lanes_i32(sticks_out) if in_place else every) & ~outside

        i = kept * VEC_PIXELS
        shift_x = shift_y = zero
        if moves:
            shift_x = unless_negative(sticks_out, sub_i32(x, inner_x))
            shift_y = unless_negative(sticks_out, sub_i32(y, inner_y))
            if format != NEAREST and not has_weights:
                u, v = _moved_fractions(u, shift_x), _moved_fractions(v, shift_y)
        store_coords(coords, i, out, inner_x, inner_y, u, v)
        if format == FLOATS and has_weights:
            for axis in range(2):
                _move_weights(src,
                              (<float*>coords.vertical if axis else <float*>coords.horizontal) + i,
                              shift_y if axis else shift_x)
        if crossing | outside:
            store(coords.x + i, sub_i32(x, shift_x))
            store(coords.y + i, sub_i32(y, shift_y))
            _list(crossing, i, coords.border_pixels, &coords.border_count)
            _list(outside, i, coords.outside_pixels, &coords.outside_count)
        coords.kept_starts[kept] = coords.every_start[vector]
        kept += 1
    coords.has_gaps = kept < coords.vectors
    coords.vectors, coords.starts = kept, coords.kept_starts


cdef inline void _list(unsigned mask, Py_ssize_t first, uint16_t* pixels,
                       Py_ssize_t* count) noexcept nogil:
    cdef Py_ssize_t listed = count[0]
    while mask:
        pixels[listed] = <uint16_t>(first + lowest_bit(mask))
        mask, listed = mask & mask - 1, listed + 1
    count[0] = listed


cdef inline void _fold(const Axis* axis, vec* cells, vec* fractions, bint mirrors) noexcept nogil:
    """Move positions to where the border shows the same. Far ones may miss, and get listed."""
    cdef vec periods = round_f32(mul_f32(sub_f32(i32_to_f32(cells[0]), splat_f32(axis.centre)),
                                         splat_f32(axis.per_period)))
    cdef vec cell = sub_i32(cells[0], mul_i32(truncate_f32_to_i32(periods), splat_i32(axis.period)))
    cells[0] = cell
    if mirrors:
        cells[0] = max_i32(cell, sub_i32(splat_i32(axis.mirror), cell))
        fractions[0] = select_bytes(shift_right_i32(sub_i32(cell, cells[0]), 31),
                                    sub_f32(splat_f32(1), fractions[0]), fractions[0])


cdef inline void _move_weights(const Source* src, float* weights, vec shift) noexcept nogil:
    """Complete a vector of weights along one axis, for windows that were moved inside by `shift`.

    A window that is wholly outside takes the edge pixel exactly.
    """
    cdef vec distance = max_i32(shift, sub_i32(splat_i32(0), shift))
    cdef bint moved = any_negative_i32(sub_i32(splat_i32(0), distance))
    if moved:
        store(weights + PITCH,
              where_negative_i32(load(weights + PITCH), sub_i32(distance, splat_i32(src.taps))))
    expand_weights(src.filter, weights, VEC_PIXELS)
    if moved and src.taps == 4:
        _fold_weights(weights, i32_to_f32(shift), 4)
    elif moved:
        _fold_weights(weights, i32_to_f32(shift), src.taps)


cdef inline void _fold_weights(float* weights, vec shift, int taps) noexcept nogil:
    """Tap k's weight goes to tap k + shift, or to the nearest one that exists."""
    cdef vec[MAX_TAPS] folded
    cdef vec weight, place
    cdef int k, j
    for j in range(taps):
        folded[j] = splat_f32(0)
    for k in range(taps):
        weight = load(weights + k * PITCH)
        place = clamp_f32(add_f32(shift, splat_f32(k)), 0, taps - 1)
        for j in range(taps):
            folded[j] = add_f32(folded[j], sub_f32(
                weight, where_nonzero_f32(weight, sub_f32(place, splat_f32(j)))))
    for j in range(taps):
        store(weights + j * PITCH, folded[j])


cdef inline vec _moved_fractions(vec fractions, vec shift) noexcept nogil:
    return clamp_f32(add_f32(fractions, i32_to_f32(shift)), 0, 1)
