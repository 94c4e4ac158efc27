# The border, for a tile whose pixels have their cells and fractions and may lie anywhere.
#
# Every pixel is given a window inside the source, so that `blend` need test nothing. Where that is
# not the right one, the pixel is listed as a void or an edge, and is written again afterwards.

cdef void _plan_border(Job* job) noexcept:
    # Linear sees the same past the last pixel's centre whether that is reflected or replicated.
    job.moves = (min(job.src.width, job.src.height) >= job.taps
                 and (job.border == REPLICATE or job.border == REFLECT and job.taps == 2))
    job.across, job.down = _plan_axis(job, job.src.width), _plan_axis(job, job.src.height)


cdef Axis _plan_axis(const Job* job, Py_ssize_t n) noexcept:
    cdef int after = job.taps - 1 - job.before
    cdef Axis axis
    axis.first = axis.moved_first = job.before
    axis.last = axis.moved_last = n - 1 - after
    axis.seen_first, axis.seen_last = -after, n - 1 + job.before
    axis.period, axis.per_period, axis.centre = 0, 0, -0.5
    axis.mirror = -(job.border == REFLECT) - (job.taps > 1)
    if job.border == WRAP:
        axis.period, axis.centre = n, (n - 1) / 2.0
    elif job.border < WRAP and job.border != REPLICATE:
        axis.period = 2 * n if job.border == REFLECT else max(2 * n - 2, 1)
    if axis.period:
        axis.per_period = 1.0 / axis.period
    if job.moves and job.border == REFLECT:
        axis.moved_first, axis.moved_last = -1, n - 1
    return axis


cdef inline void _settle(const Job* job, Tile* tile, Form form) noexcept nogil:
    cdef Axis across = job.across, down = job.down
    cdef Output out = _output(job, tile, form, True)
    cdef Border border = job.border
    cdef bint moves = job.moves, in_reach = tile.in_reach, has_weights = job.taps > 2
    cdef vec x, y, u, v, inner_x, inner_y, shift_x, shift_y, edge, zero = splat_i32(0)
    cdef Py_ssize_t vector, i, kept = 0
    cdef unsigned voids, edges, every = (1 << LANES) - 1
    for vector in range(tile.vectors):
        i = vector * LANES
        x, y = load(tile.x + i), load(tile.y + i)
        if border >= CONSTANT:
            voids = negative_lanes_i32(bit_or(_outside(x, across.seen_first, across.seen_last),
                                              _outside(y, down.seen_first, down.seen_last)))
        else:
            voids = negative_lanes_i32(add_i32(min_i32(x, zero), splat_i32(1 << 30)))
        if voids == every:
            continue
        u = v = zero
        if form != WHOLE:
            u, v = load(tile.across[1] + i), load(tile.down[1] + i)
        if across.period:
            _fold(&across, &x, &u, border != WRAP)
            _fold(&down, &y, &v, border != WRAP)
        inner_x = _clamped_i32(x, across.first, across.last)
        inner_y = _clamped_i32(y, down.first, down.last)
        edge = zero
        if not (moves and border == REPLICATE):
            edge = bit_or(_outside(x, across.moved_first, across.moved_last),
                          _outside(y, down.moved_first, down.moved_last))
        edges = (negative_lanes_i32(edge) if in_reach else every) & ~voids

        i = kept * LANES
        shift_x = shift_y = zero
        if moves:
            shift_x = _unless(edge, sub_i32(x, inner_x))
            shift_y = _unless(edge, sub_i32(y, inner_y))
            if form != WHOLE and not has_weights:
                u, v = _moved_fractions(u, shift_x), _moved_fractions(v, shift_y)
        _put(tile, i, out, inner_x, inner_y, u, v)
        if form == FLOATS and has_weights:
            _move_weights(job, <float*>tile.across + i, shift_x)
            _move_weights(job, <float*>tile.down + i, shift_y)
        if edges | voids:
            store(tile.x + i, sub_i32(x, shift_x))
            store(tile.y + i, sub_i32(y, shift_y))
            tile.edge_count = _list(edges, i, tile.edges, tile.edge_count)
            tile.void_count = _list(voids, i, tile.voids, tile.void_count)
        tile.kept_starts[kept] = tile.every_start[vector]
        kept += 1
    tile.has_gaps, tile.vectors, tile.starts = kept < tile.vectors, kept, tile.kept_starts


cdef inline Py_ssize_t _list(unsigned lanes, Py_ssize_t first, uint16_t* pixels,
                             Py_ssize_t count) noexcept nogil:
    while lanes:
        pixels[count] = <uint16_t>(first + lowest_bit(lanes))
        lanes, count = lanes & lanes - 1, count + 1
    return count


cdef inline vec _outside(vec cells, int32_t first, int32_t last) noexcept nogil:
    """Negative where a cell is not from `first` to `last`."""
    return bit_or(sub_i32(cells, splat_i32(first)), sub_i32(splat_i32(last), cells))


cdef inline vec _clamped_i32(vec v, int32_t low, int32_t high) noexcept nogil:
    return min_i32(max_i32(v, splat_i32(low)), splat_i32(high))


cdef inline vec _unless(vec signs, vec v) noexcept nogil:
    return sub_i32(v, where_negative_i32(v, signs))


cdef inline void _fold(const Axis* axis, vec* cells, vec* fractions, bint mirrors) noexcept nogil:
    """Move positions to where the border shows the same. Far ones may miss, and end as edges."""
    cdef vec periods = round_f32(mul_f32(sub_f32(i32_to_f32(cells[0]), splat_f32(axis.centre)),
                                         splat_f32(axis.per_period)))
    cdef vec cell = sub_i32(cells[0], mul_i32(truncate_f32_to_i32(periods), splat_i32(axis.period)))
    cells[0] = cell
    if mirrors:
        cells[0] = max_i32(cell, sub_i32(splat_i32(axis.mirror), cell))
        fractions[0] = select_bytes(shift_right_i32(sub_i32(cell, cells[0]), 31),
                                    sub_f32(splat_f32(1), fractions[0]), fractions[0])


cdef inline void _move_weights(const Job* job, float* weights, vec shift) noexcept nogil:
    """Complete a vector of weights along one axis, for windows that were moved inside by `shift`.

    A window that is wholly outside takes the edge pixel exactly.
    """
    cdef vec distance = max_i32(shift, sub_i32(splat_i32(0), shift))
    cdef bint moved = any_negative_i32(sub_i32(splat_i32(0), distance))
    if moved:
        store(weights + PITCH,
              where_negative_i32(load(weights + PITCH), sub_i32(distance, splat_i32(job.taps))))
    _expand_weights(job.filter, weights, LANES)
    if moved and job.taps == 4:
        _fold_weights(weights, i32_to_f32(shift), 4)
    elif moved:
        _fold_weights(weights, i32_to_f32(shift), job.taps)


cdef inline void _fold_weights(float* weights, vec shift, int taps) noexcept nogil:
    """Tap k's weight goes to tap k + shift, or to the nearest one that exists."""
    cdef vec[MAX_TAPS] folded
    cdef vec weight, place
    cdef int k, j
    for j in range(taps):
        folded[j] = splat_f32(0)
    for k in range(taps):
        weight = load(weights + k * PITCH)
        place = _clamped_f32(add_f32(shift, splat_f32(k)), 0, taps - 1)
        for j in range(taps):
            folded[j] = add_f32(folded[j], sub_f32(
                weight, where_nonzero_f32(weight, sub_f32(place, splat_f32(j)))))
    for j in range(taps):
        store(weights + j * PITCH, folded[j])
