# float64 images, pixel by pixel.

cdef void _sample_precisely(const Job* job, const Tile* tile, const Plane* plane) noexcept nogil:
    cdef Py_ssize_t column, row, start
    cdef double u, v
    for row in range(tile.height):
        for column in range(tile.width):
            _position(tile, column, row, &u, &v)
            start = row * tile.stride + column * job.pixel_bytes
            if not (isfinite(u) and isfinite(v) and _sum_window(job, plane, u, v, start)):
                memcpy(plane.results + start, _backdrop(plane, start), job.pixel_bytes)


cdef inline bint _sum_window(const Job* job, const Plane* plane, double u, double v,
                             Py_ssize_t start) noexcept nogil:
    """False if the window misses the source."""
    u, v = min(max(u, -FARTHEST), FARTHEST), min(max(v, -FARTHEST), FARTHEST)
    cdef Py_ssize_t left = <Py_ssize_t>floor(u) - job.before, taps = job.taps
    cdef Py_ssize_t top = <Py_ssize_t>floor(v) - job.before, count = 0, k, j, y, c
    if job.border >= CONSTANT and not (-taps < left < job.src.width
                                       and -taps < top < job.src.height):
        return False
    cdef Py_ssize_t[MAX_TAPS] columns
    cdef double[MAX_TAPS] across
    cdef double[MAX_TAPS * MAX_TAPS] weights
    cdef const char* pixels[MAX_TAPS * MAX_TAPS]
    cdef double down, total = 0, value
    for j in range(taps):
        columns[j] = border_index(left + j, job.src.width, job.border)
        across[j] = _exact_weight(job.filter, fabs(left + j - u))
    for k in range(taps):
        y = border_index(top + k, job.src.height, job.border)
        down = _exact_weight(job.filter, fabs(top + k - v))
        for j in range(taps):
            weights[count] = across[j] * down
            pixels[count] = (_backdrop(plane, start) if y | columns[j] < 0
                             else plane.src + y * job.src.row_stride + columns[j] * job.pixel_bytes)
            total += weights[count]
            count += weights[count] != 0  # or it would touch a NaN
    for c in range(job.src.lanes):
        value = 0
        for k in range(count):
            value += weights[k] * (<const double*>pixels[k])[c]
        (<double*>(plane.results + start))[c] = value / total
    return True


cdef inline double _exact_weight(Filter filter, double d) noexcept nogil:
    cdef int radius = radius_of(filter)
    if filter < LANCZOS3:
        return polynomial_weight(filter, d)
    if d < 1e-9 or d == floor(d):
        return d < 1
    return radius * sin(M_PI * d) * sin(M_PI * d / radius) / (M_PI * d * M_PI * d)
