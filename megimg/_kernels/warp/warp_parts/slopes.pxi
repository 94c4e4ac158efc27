# The gradient of the sampler's matrix or map.

cdef enum:
    STRETCH = 256  # pixels of a row that are taken together


def slopes(src, grad_output, coordinates, images, filter, Border border, fill, result, int threads):
    """The gradient of the coordinates, into the contiguous float64 `result`.

    For maps it is (results, height, width, 2). For matrices it is (results, height, 3, 3), to be
    summed over the rows.
    """
    cdef Backward backward
    cdef Job* job = &backward.job
    _prepare(job, src, grad_output, coordinates, images, filter, border)
    job.fill, backward.result = <const char*>data_of(fill), <double*>data_of(result)
    threads = threads_worth_waking(threads, <double>grad_output.array.size * job.taps * job.taps)
    run_tasks(_slopes_task, &backward, job.dst.batch * job.dst.height, scratch_of(sizeof(Tile)),
              threads)


cdef void _slopes_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Backward* backward = <const Backward*>context
    cdef const Job* job = &backward.job
    cdef Py_ssize_t result = task // job.dst.height
    cdef Tile* tile = <Tile*>scratch
    cdef double* sums = backward.result + task * (2 * job.dst.width if job.source >= MAP_F32 else 9)
    _enter_coordinates(job, tile, result)
    _move_to(job, tile, 0, task % job.dst.height)
    if job.src.sample == F32:
        _slopes_of_row(job, tile, result, sums, <float*>NULL)
    else:
        _slopes_of_row(job, tile, result, sums, <double*>NULL)


cdef void _slopes_of_row(const Job* job, const Tile* tile, Py_ssize_t result, double* sums,
                         real* kind) noexcept nogil:
    cdef const double* m = tile.matrix
    cdef const char* image = job.src.data + job.images[result] * job.src.batch_stride
    cdef const char* gradients = (job.dst.data + result * job.dst.batch_stride
                                  + tile.top * job.dst.row_stride)
    cdef double[3] g, plain = [0, 0, 0], by_x = [0, 0, 0]
    cdef double u, v, scale, right = job.src.width - 1, bottom = job.src.height - 1
    cdef bint in_vectors = (real is float and job.taps == 2 and job.src.lanes == 1
                            and min(right, bottom) > 0 and INT32_MAX
                            > bottom * fabs(<double>job.src.row_stride) + 4 * right)
    cdef float[4][STRETCH] sides
    cdef Py_ssize_t x, i
    for x in range(job.dst.width):
        i = <size_t>x % STRETCH
        if in_vectors and i == 0:
            _sum_sides(job, tile, image, gradients, x, sides)
        _position(tile, x, 0, &u, &v)
        g[0] = g[1] = 0
        if job.taps == 2 and 0 <= u < right and 0 <= v < bottom:
            if in_vectors:
                _between_sides(sides[0][i], sides[1][i], sides[2][i], sides[3][i], u, v, g)
            else:
                _linear_slopes(job, image, gradients + x * job.pixel_bytes, u, v, g, kind)
        elif (isfinite(u) and isfinite(v) if job.border < CONSTANT
              else -job.taps < u < right + job.taps and -job.taps < v < bottom + job.taps):
            _pixel_slopes(job, image, gradients + x * job.pixel_bytes, u, v, g, kind)
        if job.source >= MAP_F32:
            sums[2 * x], sums[2 * x + 1] = g[0], g[1]
        elif g[0] or g[1]:
            scale = 1 if tile.source == AFFINE else 1 / (m[6] * x + m[7] * tile.top + m[8])
            g[2] = -(g[0] * u + g[1] * v)
            for i in range(3):
                plain[i] += g[i] * scale
                by_x[i] += g[i] * scale * x
    for i in range(3 if job.source < MAP_F32 else 0):
        sums[3 * i], sums[3 * i + 1], sums[3 * i + 2] = by_x[i], plain[i] * tile.top, plain[i]


cdef inline void _linear_slopes(const Job* job, const char* image, const char* gradients, double u,
                                double v, double* g, real* kind) noexcept nogil:
    """As _pixel_slopes, for a linear window inside the image."""
    cdef Py_ssize_t x = <Py_ssize_t>u, y = <Py_ssize_t>v, lanes = job.src.lanes, c
    cdef real top = 0, bottom = 0, left = 0, right = 0  # the differences along the cell's sides
    cdef const real* upper
    cdef const real* lower
    cdef real weight
    image += y * job.src.row_stride + x * job.pixel_bytes
    for _ in range(job.src.groups):
        upper, lower = <const real*>image, <const real*>(image + job.src.row_stride)
        for c in range(lanes):
            weight = (<const real*>gradients)[c]
            top += weight * (upper[lanes + c] - upper[c])
            bottom += weight * (lower[lanes + c] - lower[c])
            left += weight * (lower[c] - upper[c])
            right += weight * (lower[lanes + c] - upper[lanes + c])
        image, gradients = image + job.src.group_stride, gradients + job.dst.group_stride
    _between_sides(top, bottom, left, right, u, v, g)


cdef inline void _between_sides(double top, double bottom, double left, double right, double u,
                                double v, double* g) noexcept nogil:
    g[0] = top + (v - <Py_ssize_t>v) * (bottom - top)
    g[1] = left + (u - <Py_ssize_t>u) * (right - left)


cdef void _sum_sides(const Job* job, const Tile* tile, const char* image, const char* gradients,
                     Py_ssize_t first, float (*sides)[STRETCH]) noexcept nogil:
    """The four sums of _linear_slopes for a stretch of planar float32, a plane at a time."""
    cdef Py_ssize_t count = min(job.dst.width - first, STRETCH), stride = job.src.row_stride
    cdef Py_ssize_t vector, i, k
    cdef int32_t[STRETCH] offsets
    cdef vec[4] corners, differences
    cdef vec weights
    cdef double u, v, right = job.src.width - 1, bottom = job.src.height - 1
    memset(offsets, 0, sizeof(offsets))
    memset(sides, 0, 4 * sizeof(sides[0]))
    for i in range(count):
        _position(tile, first + i, 0, &u, &v)
        if 0 <= u < right and 0 <= v < bottom:
            offsets[i] = <int32_t>(<Py_ssize_t>v * stride + 4 * <Py_ssize_t>u)
    gradients += 4 * first
    for _ in range(job.src.groups):
        for vector in range(ceil_div(count, LANES)):
            i = vector * LANES
            weights = (load(gradients + 4 * i) if i + LANES <= count
                       else load_first(gradients + 4 * i, 4 * (count - i)))
            gather32x2(image, afresh(offsets + i), corners, corners + 1)
            gather32x2(image + stride, afresh(offsets + i), corners + 2, corners + 3)
            for k in range(2):
                differences[k] = sub_f32(corners[2 * k + 1], corners[2 * k])
                differences[2 + k] = sub_f32(corners[2 + k], corners[k])
            for k in range(4):
                store(sides[k] + i, add_f32(load(sides[k] + i), mul_f32(weights, differences[k])))
        image, gradients = image + job.src.group_stride, gradients + job.dst.group_stride


cdef void _pixel_slopes(const Job* job, const char* image, const char* gradients, double u,
                        double v, double* g, real* kind) noexcept nogil:
    """The slopes along u and v of one pixel's outputs, weighed by their gradients."""
    cdef int count = job.taps
    cdef Py_ssize_t k, j, group, c, offset, step, lanes = job.src.lanes
    cdef const char* pixel
    cdef Taps across, down
    cdef double dot, along_u = 0, along_v = 0
    _find_axis(job, u, job.src.width, count, &across)
    _find_axis(job, v, job.src.height, count, &down)
    for k in range(count):
        for j in range(count):
            offset = down.index[k] * job.src.row_stride + across.index[j] * job.pixel_bytes
            pixel, step, dot = job.fill, job.pixel_bytes, 0
            if down.index[k] | across.index[j] >= 0:
                pixel, step = image + offset, job.src.group_stride
            for c in range(lanes):
                for group in range(job.src.groups):
                    dot += (<double>(<const real*>(pixel + group * step))[c]
                            * (<const real*>(gradients + group * job.dst.group_stride))[c])
            along_u += dot * down.weight[k] * across.slope[j]
            along_v += dot * down.slope[k] * across.weight[j]
    g[0], g[1] = along_u, along_v
