# From cells and fractions to offsets and weights, sorted into runs by where they lie.

cdef inline void _add_run(Span* span, Place place, Py_ssize_t end) noexcept nogil:
    """Note that the pixels from the last run's end up to `end` lie in `place`."""
    if not span.run_count or span.runs[span.run_count - 1].place != place:
        span.runs[span.run_count].place = place
        span.run_count += 1
    span.runs[span.run_count - 1].end = <int32_t>end


cdef inline void _add_inside(const Job* job, Span* span, Py_ssize_t first,
                             Py_ssize_t end) noexcept nogil:
    """Finish with pixels that have their offsets and fractions."""
    if job.taps > 2:
        _expand_weights(job.filter, span.across[0] + first, end - first)
        _expand_weights(job.filter, span.down[0] + first, end - first)
    _add_run(span, INSIDE, end)


cdef void _settle(const Job* job, Span* span, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """Finish with pixels that have their cells and fractions, and may lie anywhere."""
    cdef Grid grid = _grid(job, span.origin * job.src.row_stride)
    cdef Axis across = job.across, down = job.down
    cdef Reach reach = span.reach
    cdef Py_ssize_t vector, i
    cdef vec x, y, offsets, corner = splat_i32(reach.last_offset + job.overread)
    _move_inside(job, &across, span.x + first, span.across[0] + first, end - first)
    _move_inside(job, &down, span.y + first, span.down[0] + first, end - first)
    for vector in range(first // LANES, end // LANES):
        i = vector * LANES
        x, y = load(span.x + i), load(span.y + i)
        offsets = _offsets(grid, x, y)
        store(span.offsets + i, offsets)
        if _within_reach(&reach, x, y, offsets):
            _add_run(span, INSIDE, i + LANES)
        elif not any_negative_i32(sub_i32(splat_i32(-1), _beyond(&across, &down, x, y))):
            _add_run(span, VOID, i + LANES)
        elif job.huge or any_negative_i32(bit_or(_off_the_image(&reach, x, y),
                                                 sub_i32(offsets, corner))):
            _add_run(span, EDGE, i + LANES)
        else:
            _add_run(span, CORNER, i + LANES)


cdef inline void _move_inside(const Job* job, const Axis* axis, int32_t* cells, float* weights,
                              Py_ssize_t count) noexcept nogil:
    """Complete one axis's weights. Where the border replicates, a window that sticks out is moved
    inside and its weights are folded onto the edge pixel, so that it can be read in place."""
    cdef vec first = splat_i32(axis.first_cell), last = splat_i32(axis.last_cell)
    cdef vec nowhere = splat_i32(<int32_t>NOWHERE), cell, moved, shift
    cdef Py_ssize_t vector, i
    cdef int taps = job.taps
    if taps > 2:
        _expand_weights(job.filter, weights, count)
    for vector in range(count // LANES if axis.first_cell >= 0 else 0):
        i = vector * LANES
        cell = load(cells + i)
        moved = min_i32(max_i32(cell, first), last)
        shift = i32_to_f32(sub_i32(cell, moved))
        store(cells + i, add_i32(  # what is nowhere stays so
            moved, where_negative_i32(nowhere, add_i32(cell, splat_i32(1 << 29)))))
        if taps == 2:
            store(weights + SPAN + i, _clamped_f32(add_f32(load(weights + SPAN + i), shift), 0, 1))
        elif taps == 4:
            _fold_weights(weights + i, shift, 4)
        elif taps > 4:
            _fold_weights(weights + i, shift, taps)


cdef inline void _fold_weights(float* weights, vec shift, int taps) noexcept nogil:
    """Tap k's weight goes to tap k + shift, or to the nearest one that exists."""
    cdef vec[MAX_TAPS] folded
    cdef vec weight, place
    cdef int k, j
    for j in range(taps):
        folded[j] = splat_f32(0)
    for k in range(taps):
        weight = load(weights + k * SPAN)
        place = _clamped_f32(add_f32(shift, splat_f32(k)), 0, taps - 1)
        for j in range(taps):
            folded[j] = add_f32(folded[j], sub_f32(
                weight, where_nonzero_f32(weight, sub_f32(place, splat_f32(j)))))
    for j in range(taps):
        store(weights + j * SPAN, folded[j])


# Turns cells into offsets. The sums may wrap round on the way, and end right.
cdef struct Grid:
    vec row_stride, pixel_bytes, origin


cdef inline Grid _grid(const Job* job, Py_ssize_t origin) noexcept nogil:
    cdef Grid grid
    grid.row_stride = splat_i32(<int32_t>job.src.row_stride)
    grid.pixel_bytes = splat_i32(<int32_t>job.pixel_bytes)
    grid.origin = splat_i32(<int32_t>origin)
    return grid


cdef inline vec _offsets(Grid grid, vec x, vec y) noexcept nogil:
    return add_i32(sub_i32(mul_i32(y, grid.row_stride), grid.origin), mul_i32(x, grid.pixel_bytes))


cdef inline vec _outside(vec cells, int32_t first, int32_t last) noexcept nogil:
    """Negative where a cell is not from `first` to `last`."""
    return bit_or(sub_i32(cells, splat_i32(first)), sub_i32(splat_i32(last), cells))


cdef inline vec _off_the_image(const Reach* reach, vec x, vec y) noexcept nogil:
    return bit_or(_outside(x, reach.left, reach.right), _outside(y, reach.top, reach.bottom))


cdef inline bint _within_reach(const Reach* reach, vec x, vec y, vec offsets) noexcept nogil:
    return not any_negative_i32(bit_or(_off_the_image(reach, x, y),
                                       sub_i32(splat_i32(reach.last_offset), offsets)))


cdef inline vec _beyond(const Axis* across, const Axis* down, vec x, vec y) noexcept nogil:
    """Negative where a window touches no pixel."""
    return bit_or(_outside(x, across.void_before, across.void_after),
                  _outside(y, down.void_before, down.void_after))
