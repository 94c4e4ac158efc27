# Antialiasing: the weighted sums, for a vector of output pixels at a time.
#
# A *spot* is one pixel's footprint, and has a lane. All go through their rows together, each from
# where its own weights start, and as far as the largest needs: the others' weights are exactly zero
# by then. So a pixel's sum does not depend on its company, nor on the vector's width.
#
# A row is taken a *run* of taps at a time. Each spot's run is loaded in blocks, which are turned so
# that a vector holds one sample of every spot. Runs that cross the border are copied first.

cdef enum:
    RUN = 8

cdef float LEEWAY = 0.05  # past a footprint's edge by this much, no rounding leaves a weight


cdef struct Spots:
    vec x, y, dx, dy  # the cell under the centre's column in the first row, and the way to it
    vec xx, xy, yy  # A^-1
    vec height
    const Pixels* level
    Py_ssize_t start  # of the first lane's result
    unsigned lanes  # a bit for each that is wanted; the others may hold anything


cdef struct Run:
    vec weights[RUN]
    int32_t offsets[LANES]  # of each spot's first tap
    const char* base
    Py_ssize_t taps


cdef inline Py_ssize_t _copy_pitch(const Job* job) noexcept nogil:
    return round_up(RUN * job.src.lanes * max(job.src.sample_bytes, 4), BLOCK_BYTES)


cdef void _plan_spots(Job* job, Scratch* used) noexcept:
    job.overrun = ceil_div(BLOCK_BYTES, job.pixel_bytes)
    job.totals = reserve(used, (job.src.lanes + 1) * LANES * sizeof(double))
    job.values = reserve(used, (RUN * job.src.lanes + BLOCK_BYTES) * VEC_BYTES)
    job.runs = reserve(used, LANES * _copy_pitch(job))


cdef inline vec _after(vec positions) noexcept nogil:
    """The first pixel past each."""
    return add_f32(floor_f32(positions), splat_f32(1))


cdef inline Py_ssize_t _largest(vec counts, unsigned lanes) noexcept nogil:
    cdef int32_t[LANES] each
    cdef int32_t most = 0
    cdef int i
    store(each, counts)
    for i in range(LANES):
        most = max(most, each[i] & -<int32_t>(lanes >> i & 1))
    return most


cdef void _weigh_spots(const Job* job, const Plane* plane, const Spots* spots,
                       char* scratch) noexcept nogil:
    """Write their results."""
    cdef vec one = splat_f32(1), xx = spots.xx, xy = spots.xy, yy = spots.yy
    cdef vec stretch = div_f32(one, xx), reach = mul_f32(stretch, splat_f32(job.taps // 2))
    cdef vec shear = mul_f32(xy, stretch), down = one, dx, dy, skip
    cdef vec rounding_x = at_most_f32(sub_f32(stretch, one), one)
    cdef vec rounding_y = at_most_f32(sub_f32(div_f32(one, yy), one), one)
    cdef Py_ssize_t i, row, first = 0, height = _largest(spots.height, spots.lanes)
    cdef Py_ssize_t width = _largest(
        truncate_f32_to_i32(mul_add_f32(reach, splat_f32(2), splat_f32(1 + LEEWAY))), spots.lanes)
    # Circles and upright ellipses have the same weights across in every row, and one down.
    cdef bint slants = spots.lanes & _lanes_under(splat_f32(0), _magnitude(xy)) != 0
    cdef vec[RUN] across
    cdef Run run
    memset(scratch + job.totals, 0, (job.src.lanes + 1) * LANES * max(job.src.sample_bytes, 4))
    while first < width:
        run.taps = min(width - first, <Py_ssize_t>RUN)
        for row in range(height):
            dy = add_f32(spots.dy, splat_f32(row))
            # From the cell to the run's first tap.
            skip = add_f32(splat_f32(first), _after(
                sub_f32(splat_f32(0), add_f32(mul_add_f32(shear, dy, reach), spots.dx))))
            if not slants:
                down = _weight_at(job.filter, mul_f32(yy, dy), rounding_y)
            for i in range(run.taps):
                if slants or not row:
                    dx = add_f32(add_f32(skip, splat_f32(i)), spots.dx)
                    across[i] = _weight_at(job.filter, _dot(dx, xx, dy, xy), rounding_x)
                    if slants:
                        down = _weight_at(job.filter, _dot(dx, xy, dy, yy), rounding_y)
                run.weights[i] = mul_f32(across[i], down)
            _find_run(job, plane, spots, add_i32(spots.x, truncate_f32_to_i32(skip)),
                      add_i32(spots.y, splat_i32(row)), &run, scratch + job.runs)
            if job.src.sample == F64:
                _add_run_precisely(job, &run, spots.lanes, <double*>(scratch + job.totals))
            else:
                _add_run(spots.level, &run, <vec*>(scratch + job.values),
                         <vec*>(scratch + job.totals))
        first += RUN
    _write_spots(job, plane, spots, scratch + job.totals)


cdef inline void _find_run(const Job* job, const Plane* plane, const Spots* spots, vec x, vec y,
                           Run* run, char* copies) noexcept nogil:
    """In place if every spot's blocks lie inside its row, and offsets reach them all."""
    cdef const Pixels* level = spots.level
    cdef Py_ssize_t size = level.pixel_stride, i
    cdef Py_ssize_t last = level.width - run.taps - job.overrun
    cdef vec outside = bit_or(bit_or(x, sub_i32(splat_i32(last), x)),
                              bit_or(y, sub_i32(splat_i32(level.height - 1), y)))
    run.base = plane_at(level, plane.index)
    if not any_negative_i32(outside) and (
            level.height * fabs(<double>level.row_stride) + level.width * size < INT32_MAX):
        store(run.offsets,
              add_i32(mul_i32(x, splat_i32(size)), mul_i32(y, splat_i32(level.row_stride))))
        return
    cdef int32_t[LANES] columns, rows
    store(columns, x)
    store(rows, y)
    for i in range(LANES):
        run.offsets[i] = i * _copy_pitch(job)
        if spots.lanes >> i & 1:
            _copy_run(job, level, run.base, columns[i], rows[i], run.taps,
                      _backdrop(plane, spots.start + i * job.pixel_bytes), copies + run.offsets[i])
    run.base = copies


cdef void _copy_run(const Job* job, const Pixels* level, const char* src, Py_ssize_t x,
                    Py_ssize_t y, Py_ssize_t taps, const char* backdrop, char* copy) noexcept nogil:
    cdef Py_ssize_t size = level.pixel_stride, i, column
    cdef bint stored = level.sample != job.src.sample
    y = border_index(y, level.height, job.border)
    src += max(y, 0) * level.row_stride
    if y >= 0 and 0 <= x <= level.width - taps:
        memcpy(copy, src + x * size, taps * size)
        return
    for i in range(taps):
        column = border_index(x + i, level.width, job.border) if y >= 0 else -1
        if column < 0 and stored:  # once, as the level holds its samples
            read_samples(&job.src, backdrop, 0, level.lanes, level.sample, copy + i * size)
            backdrop, stored = copy + i * size, False
        else:
            _copy_small(copy + i * size, src + column * size if column >= 0 else backdrop, size)


cdef inline void _add_run(const Pixels* level, const Run* run, vec* values,
                          vec* totals) noexcept nogil:
    """`totals` has the weights' and then each channel's."""
    cdef Py_ssize_t lanes = level.lanes, taps = run.taps, i, c
    if level.sample == U8:
        _turn_run(run, taps * lanes, 1, values)
    elif level.sample == U16:
        _turn_run(run, taps * lanes, 2, values)
    else:
        _turn_run(run, taps * lanes, 4, values)
    cdef vec total = splat_f32(0)
    for i in range(taps):
        total = add_f32(total, run.weights[i])
    store(totals, add_f32(load(totals), total))
    if lanes == 3:
        _add_channels(run, values, 3, 3, totals)
        return
    for c in range(lanes // 4):
        _add_channels(run, values + 4 * c, lanes, 4, totals + 4 * c)
    for c in range(lanes & ~3, lanes):
        _add_channels(run, values + c, lanes, 1, totals + c)


cdef inline void _add_channels(const Run* run, const vec* values, Py_ssize_t lanes, int together,
                               vec* totals) noexcept nogil:
    cdef vec[4] sums
    cdef Py_ssize_t i
    cdef int c
    for c in range(together):
        sums[c] = splat_f32(0)
    for i in range(run.taps):
        for c in range(together):
            sums[c] = add_weighed_f32(sums[c], load(values + i * lanes + c), run.weights[i])
    for c in range(together):
        store(totals + 1 + c, add_f32(load(totals + 1 + c), sums[c]))


cdef inline void _turn_run(const Run* run, Py_ssize_t samples, int size,
                           vec* values) noexcept nogil:
    """A vector of float32 for each sample, and for any others in the last block."""
    cdef vec[4] words
    cdef Py_ssize_t block
    cdef int k, part
    for block in range(ceil_div(samples * size, BLOCK_BYTES)):
        for k in range(4):
            words[k] = gather_blocks(run.base + block * BLOCK_BYTES, afresh(run.offsets + k), 4)
        transpose(words, 4)
        for k in range(4):
            for part in range(4 // size):
                store(values, words[k] if size == 4
                      else i32_to_f32(field32(words[k], part * size, size)))
                values += 1


cdef void _add_run_precisely(const Job* job, const Run* run, unsigned wanted,
                             double* totals) noexcept nogil:
    cdef Py_ssize_t lanes = job.src.lanes, spot, i, c
    cdef float[RUN][LANES] weights
    cdef const double* pixel
    memcpy(weights, run.weights, run.taps * VEC_BYTES)
    for i in range(run.taps):
        for spot in range(LANES):
            if wanted >> spot & 1 and weights[i][spot] != 0:  # it must not touch a NaN
                pixel = <const double*>(run.base + run.offsets[spot]) + i * lanes
                totals[spot] += weights[i][spot]
                for c in range(lanes):
                    totals[(1 + c) * LANES + spot] += weights[i][spot] * pixel[c]


cdef inline void _write_spots(const Job* job, const Plane* plane, const Spots* spots,
                              char* totals) noexcept nogil:
    cdef Sample sample = job.src.sample
    cdef const double* wide = <const double*>totals
    cdef double[LANES] means
    cdef Py_ssize_t c, i
    cdef char* channel
    cdef vec mean
    for c in range(job.src.lanes):
        channel = plane.results + spots.start + c * job.src.sample_bytes
        if sample == F64:
            for i in range(LANES):
                means[i] = wide[(1 + c) * LANES + i] / wide[i]
            _deal(<char*>means, spots.lanes, channel, job.pixel_bytes, 8)
            continue
        mean = div_f32(load(totals + (1 + c) * VEC_BYTES), load(totals))
        if sample == F32:
            store(means, mean)
            _deal(<char*>means, spots.lanes, channel, job.pixel_bytes, 4)
            continue
        mean = _clamped_f32(add_f32(mean, splat_f32(0.5)), 0, 255 if sample == U8 else 65535)
        store(means, truncate_f32_to_i32(mean))
        if sample == U8:
            _deal(<char*>means, spots.lanes, channel, job.pixel_bytes, 1)
        else:
            _deal(<char*>means, spots.lanes, channel, job.pixel_bytes, 2)


cdef inline void _deal(const char* values, unsigned lanes, char* dst, Py_ssize_t gap,
                       int size) noexcept nogil:
    """The low `size` bytes of each wanted lane."""
    cdef int i
    for i in range(LANES):
        if lanes >> i & 1:
            memcpy(dst + i * gap, values + i * max(size, 4), size)
