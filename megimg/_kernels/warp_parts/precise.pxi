# Pixel by pixel with float64 sums: float64 images, and antialiasing.
#
# Where a map shrinks, an output pixel covers an ellipse of the source, which the Jacobian J gives.
# Its axes are raised to at least one pixel, and the filter is stretched along them: a source pixel
# at p from the centre weighs K(q.x) K(q.y), where q = A^-1 p and A is the square root of J J^T.
# So a pure scale gets resize's antialiasing, and as A nears the identity, the plain filter.
# A large ellipse is read from a smaller copy of the source, which bounds the cost.

ctypedef fused sample:
    uint8_t
    uint16_t
    float
    double

cdef double SHRINKING = 1 + 1e-6  # a float32 rotation matrix does not count as shrinking
cdef enum:
    MAX_AREA = 32  # of an ellipse's axes, multiplied, before a smaller copy is used
    MAX_STRETCH = 40
    MAX_WINDOW = 2 * 4 * MAX_STRETCH * 5 // 4 + 2 * LANES  # a turned square is 1.21 times as wide


# J J^T, and the axes of its ellipse.
cdef struct Ellipse:
    double xx, xy, yy, major, minor


# The stretched filter, in the pixels of one level.
cdef struct Footprint:
    const Pixels* level
    double scale_x, scale_y  # of the level
    double xx, xy, yy  # A^-1
    double reach_x, reach_y


cdef inline Ellipse _ellipse(double xx, double xy, double yy) noexcept nogil:
    cdef double mean = (xx + yy) / 2, spread = sqrt((xx - yy) * (xx - yy) / 4 + xy * xy)
    return Ellipse(xx, xy, yy, sqrt(mean + spread), sqrt(max(mean - spread, 0.0)))


cdef inline Ellipse _ellipse_at(const Tile* tile, double w, double u, double v) noexcept nogil:
    cdef const double* m = tile.matrix
    cdef double scale = 1 / w
    cdef double ux = (m[0] - u * m[6]) * scale, uy = (m[1] - u * m[7]) * scale
    cdef double vx = (m[3] - v * m[6]) * scale, vy = (m[4] - v * m[7]) * scale
    return _ellipse(ux * ux + uy * uy, ux * vx + uy * vy, vx * vx + vy * vy)


cdef inline bint _shrinks_everywhere(const Tile* tile) noexcept nogil:
    """Only an affine map is known to."""
    return tile.source == AFFINE and _ellipse_at(tile, 1, 0, 0).major > SHRINKING


cdef Footprint _footprint(const Job* job, Ellipse e) noexcept nogil:
    cdef Footprint f
    cdef double major = e.major, minor = e.minor
    f.level = &job.levels[0]
    while (f.level < job.levels + job.level_count - 1
           and not (minor < 4 and major * max(minor, 1.0) <= MAX_AREA)):
        f.level, major, minor = f.level + 1, major / 2, minor / 2
    f.scale_x = <double>f.level.width / job.src.width
    f.scale_y = <double>f.level.height / job.src.height
    if f.level != job.levels:
        e = _ellipse(e.xx * f.scale_x * f.scale_x, e.xy * f.scale_x * f.scale_y,
                     e.yy * f.scale_y * f.scale_y)
    if not isfinite(e.major):
        e = _ellipse(MAX_AREA, 0, MAX_AREA)

    # The matrix that projects onto the major axis. A is minor + (major - minor) times it.
    cdef double angle = e.major * e.major - e.minor * e.minor, pxx = 0.5, pxy = 0
    if angle > 1e-9 * e.major * e.major:
        pxx, pxy = min(max(0.5 + (e.xx - e.yy) / (2 * angle), 0.0), 1.0), e.xy / angle
    major = min(max(e.major, 1.0), <double>MAX_STRETCH)
    minor = max(min(e.minor, major, 2.0 * MAX_AREA / major), 1.0)
    cdef double narrowing = 1 / major - 1 / minor, radius = job.taps // 2
    f.xx, f.yy = 1 / minor + narrowing * pxx, 1 / minor + narrowing * (1 - pxx)
    f.xy = narrowing * pxy
    f.reach_x = radius * (minor + (major - minor) * (pxx + fabs(pxy)))
    f.reach_y = radius * (minor + (major - minor) * (1 - pxx + fabs(pxy)))
    return f


cdef void _sample_precisely(const Job* job, const Tile* tile, const Plane* plane,
                            double* sums) noexcept nogil:
    if job.src.sample == U8:
        _sample_each(job, tile, plane, sums, <uint8_t*>NULL)
    elif job.src.sample == U16:
        _sample_each(job, tile, plane, sums, <uint16_t*>NULL)
    elif job.src.sample == F32:
        _sample_each(job, tile, plane, sums, <float*>NULL)
    else:
        _sample_each(job, tile, plane, sums, <double*>NULL)


cdef void _sample_each(const Job* job, const Tile* tile, const Plane* plane, double* sums,
                       sample* kind) noexcept nogil:
    """Write every pixel of a float64 tile, and those of any other that shrink."""
    cdef Py_ssize_t c, column, row, start, lanes = job.src.lanes
    cdef sample* pixel
    cdef bint uniform = job.antialias and _shrinks_everywhere(tile), shrinks = uniform
    cdef double u, v, total
    cdef const sample* backdrop
    cdef Ellipse ellipse
    cdef Footprint footprint = _footprint(job, _ellipse_at(tile, 1, 0, 0) if uniform
                                          else _ellipse(1, 0, 1))
    column = row = 0
    for _ in range(tile.height * tile.width):
        if column == tile.width:
            column, row = 0, row + 1
        _position(tile, column, row, &u, &v)
        start, column = row * tile.stride + column * job.pixel_bytes, column + 1
        backdrop, total = <const sample*>_backdrop(plane, start), 0
        pixel = <sample*>(plane.results + start)
        if isfinite(u) and isfinite(v):
            if job.antialias and tile.source == PERSPECTIVE:
                ellipse = _ellipse_at(tile, _along(tile, 2, column - 1, row), u, v)
                shrinks = not ellipse.major <= SHRINKING
                if shrinks:
                    footprint = _footprint(job, ellipse)
            u, v = min(max(u, -FARTHEST), FARTHEST), min(max(v, -FARTHEST), FARTHEST)
            if shrinks:
                total = _sum_footprint(job, plane, &footprint, u, v, backdrop, sums)
            elif sample is double:
                total = _sum_window(job, plane, u, v, backdrop, sums)
            else:
                continue
        for c in range(lanes):
            if not total:
                pixel[c] = backdrop[c]
            elif sample is uint8_t or sample is uint16_t:
                pixel[c] = <sample>min(max(sums[c] / total + 0.5, 0.0),
                                       255.0 if sample is uint8_t else 65535.0)
            else:
                pixel[c] = <sample>(sums[c] / total)


cdef inline bint _misses(const Job* job, const Pixels* level, Py_ssize_t left, Py_ssize_t right,
                         Py_ssize_t top, Py_ssize_t bottom) noexcept nogil:
    return job.border >= CONSTANT and (right <= 0 or left >= level.width
                                       or bottom <= 0 or top >= level.height)


cdef double _sum_window(const Job* job, const Plane* plane, double u, double v,
                        const double* backdrop, double* sums) noexcept nogil:
    """The plain filter in float64. Returns the sum of the weights, or 0 if it misses the source."""
    cdef Py_ssize_t left = <Py_ssize_t>floor(u) - job.before
    cdef Py_ssize_t top = <Py_ssize_t>floor(v) - job.before
    if _misses(job, &job.src, left, left + job.taps, top, top + job.taps):
        return 0
    cdef Py_ssize_t[MAX_TAPS] columns
    cdef double[MAX_TAPS] across, weights
    cdef double down, total = 0
    cdef Py_ssize_t k, j
    for j in range(job.taps):
        columns[j] = border_index(left + j, job.src.width, job.border)
        across[j] = _exact_weight(job.filter, fabs(left + j - u))
    memset(sums, 0, job.src.lanes * sizeof(double))
    for k in range(job.taps):
        down = _exact_weight(job.filter, fabs(top + k - v))
        for j in range(job.taps):
            weights[j] = across[j] * down
        total += _add_taps(job, &job.src, plane.src, top + k, columns, weights, job.taps, backdrop,
                           sums)
    return total


cdef inline double _exact_weight(Filter filter, double d) noexcept nogil:
    cdef int radius = radius_of(filter)
    if filter < LANCZOS3:
        return polynomial_weight(filter, d)
    if d < 1e-9 or d == floor(d):
        return d < 1
    return radius * sin(M_PI * d) * sin(M_PI * d / radius) / (M_PI * d * M_PI * d)


cdef double _sum_footprint(const Job* job, const Plane* plane, const Footprint* f, double u,
                           double v, const sample* backdrop, double* sums) noexcept nogil:
    """The stretched filter. Returns the sum of the weights, or 0 if it misses the source."""
    u, v = (u + 0.5) * f.scale_x - 0.5, (v + 0.5) * f.scale_y - 0.5
    cdef Py_ssize_t left = _after(u - f.reach_x), right = _after(u + f.reach_x)
    cdef Py_ssize_t top = _after(v - f.reach_y), bottom = _after(v + f.reach_y)
    if _misses(job, f.level, left, right, top, bottom):
        return 0
    cdef Py_ssize_t[MAX_WINDOW] columns
    cdef float[MAX_WINDOW] weights
    cdef Py_ssize_t x, y, first, count, i
    for x in range(left, right):
        columns[x - left] = border_index(x, f.level.width, job.border)

    cdef const char* src = plane_at(f.level, plane.index)
    cdef double total = 0, middle, half_width = job.taps // 2 / f.xx, shear = f.xy / f.xx
    cdef float rounding_x = min(1 / f.xx - 1, 1.0), rounding_y = min(1 / f.yy - 1, 1.0)
    cdef vec counting = _counting(), dx
    memset(sums, 0, job.src.lanes * sizeof(double))
    for y in range(top, bottom):
        middle = u - shear * (y - v)  # where q.x is zero
        first = max(_after(middle - half_width), left)
        count = min(_after(middle + half_width), right) - first
        for i in range(ceil_div(count, LANES)):
            dx = add_f32(add_f32(counting, splat_f32(i * LANES)), splat_f32(first - u))
            store(weights + i * LANES, mul_f32(
                _weight_at(job.filter, mul_add_f32(dx, splat_f32(f.xx), splat_f32(f.xy * (y - v))),
                           rounding_x),
                _weight_at(job.filter, mul_add_f32(dx, splat_f32(f.xy), splat_f32(f.yy * (y - v))),
                           rounding_y)))
        total += _add_taps(job, f.level, src, y, columns + (first - left), weights, count, backdrop,
                           sums)
    return total


cdef inline Py_ssize_t _after(double position) noexcept nogil:
    """The first pixel past `position`."""
    return <Py_ssize_t>floor(position) + 1


ctypedef fused weight:
    float
    double


cdef inline double _add_taps(const Job* job, const Pixels* level, const char* src, Py_ssize_t y,
                             const Py_ssize_t* columns, const weight* weights, Py_ssize_t count,
                             const sample* backdrop, double* sums) noexcept nogil:
    """Add one row of a window to `sums`; returns the sum of its weights."""
    y = border_index(y, level.height, job.border)
    cdef const sample* row = <const sample*>(src + y * level.row_stride) if y >= 0 else NULL
    cdef Py_ssize_t lanes = level.lanes, lane = 0
    cdef double total = 0
    if lanes == 3:
        return _add_lanes(row, columns, weights, count, 3, backdrop, sums, 0, 3)
    while lane + 4 <= lanes:
        total = _add_lanes(row, columns, weights, count, lanes, backdrop, sums, lane, 4)
        lane += 4
    while lane < lanes:
        total = _add_lanes(row, columns, weights, count, lanes, backdrop, sums, lane, 1)
        lane += 1
    return total


cdef inline double _add_lanes(const sample* row, const Py_ssize_t* columns, const weight* weights,
                              Py_ssize_t count, Py_ssize_t lanes, const sample* backdrop,
                              double* sums, Py_ssize_t lane, int together) noexcept nogil:
    cdef double[4] row_sums = [0, 0, 0, 0]
    cdef double total = 0, w
    cdef const sample* pixel
    cdef Py_ssize_t j
    cdef int c
    for j in range(count):
        w = weights[j]
        if (sample is float or sample is double) and w == 0:  # it must not touch a NaN
            continue
        pixel = row + columns[j] * lanes if row and columns[j] >= 0 else backdrop
        total += w
        for c in range(together):
            row_sums[c] += w * pixel[lane + c]
    for c in range(together):
        sums[lane + c] += row_sums[c]
    return total
