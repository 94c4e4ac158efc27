# The sampler's gradients. Images are float32 or float64, and `job.dst` is the output's gradient.

ctypedef fused real:
    float
    double


cdef struct Backward:
    Job job
    Py_ssize_t together  # groups in a task
    double* result


# One axis of one pixel's window: what each tap reads, its weight, and that weight's slope.
cdef struct Taps:
    Py_ssize_t index[MAX_TAPS]
    double weight[MAX_TAPS]
    double slope[MAX_TAPS]


def scatter(grad_image, grad_output, coordinates, images, filter, Border border, int threads):
    """Add each output's gradient to the pixels that it read, in `grad_image`.

    A task owns whole planes and fills them in the order of the outputs: there is no race, and the
    thread count changes nothing.
    """
    cdef Backward backward
    cdef Job* job = &backward.job
    _prepare(job, grad_image, grad_output, coordinates, images, filter, border)
    threads = threads_worth_waking(threads, <double>grad_output.array.size * job.taps * job.taps)
    backward.together = GROUPS_TOGETHER if job.src.batch * job.bundles >= threads else 1
    job.bundles = ceil_div(job.src.groups, backward.together)
    cdef Scratch used = scratch_of(sizeof(Span))
    job.line = reserve(&used, job.pixel_bytes)  # where taps on the constant are dropped
    run_tasks(_scatter_task, &backward, job.src.batch * job.bundles, used, threads)


cdef void _scatter_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Backward* backward = <const Backward*>context
    cdef const Job* job = &backward.job
    cdef Py_ssize_t image = task // job.bundles, first = task % job.bundles * backward.together
    cdef Py_ssize_t result, y, group
    cdef Span* span = <Span*>scratch
    cdef Stretches stretches
    cdef Plane plane
    cdef const char* row
    plane.fill = scratch + job.line
    memset(scratch + job.line, 0, job.pixel_bytes)
    for result in range(job.dst.batch):
        if job.images[result] != image:
            continue
        _enter_result(job, span, result)
        for y in range(job.dst.height):
            span.left = 0
            _enter_row(job, span, y, 0)
            stretches = _plan_row(job, span)
            while span.left < job.dst.width:
                span.count = min(job.dst.width - span.left, SPAN)
                if job.src.sample == F32:
                    _locate(job, span, &stretches)
                for group in range(first, min(first + backward.together, job.src.groups)):
                    plane.src = plane_at(&job.src, image * job.src.groups + group)
                    row = (plane_at(&job.dst, result * job.src.groups + group)
                           + y * job.dst.row_stride + span.left * job.pixel_bytes)
                    if job.src.sample == F32:
                        _scatter_runs(job, span, &plane, <const float*>row)
                    else:
                        _scatter_precisely(job, span, &plane, <const double*>row)
                span.left += SPAN


cdef void _scatter_runs(const Job* job, Span* span, const Plane* plane,
                        const float* gradient) noexcept nogil:
    """With the very weights of the forward pass."""
    cdef Py_ssize_t index, first = 0, end, lanes = job.src.lanes
    cdef Place place
    for index in range(span.run_count):
        place, end = span.runs[index].place, min(span.runs[index].end, span.count)
        if place == INSIDE and job.taps == 2 and lanes == 1:
            _scatter_linear(job, span, plane, gradient, first, end)
        elif place != VOID and job.taps == 2:
            _scatter_pixels(job, span, plane, gradient, first, end, place, 2)
        elif place != VOID:
            _scatter_pixels(job, span, plane, gradient, first, end, place, job.taps)
        first = end


cdef inline void _scatter_linear(const Job* job, Span* span, const Plane* plane,
                                 const float* gradient, Py_ssize_t first,
                                 Py_ssize_t end) noexcept nogil:
    """One lane: the shares are worked out in vectors, and then added a pair at a time."""
    cdef float[SPAN] values
    cdef float[2][2 * SPAN] shares
    cdef char* base = <char*>_window_base(job, span, plane)
    cdef Py_ssize_t vector, i, stride = job.src.row_stride
    cdef vec one = splat_f32(1), right, lower, row, a, b
    cdef float* pair
    cdef int k
    memcpy(values + first, gradient + first, (end - first) * sizeof(float))
    memset(values + end, 0, (round_up(end, LANES) - end) * sizeof(float))
    for vector in range(first // LANES, ceil_div(end, LANES)):
        i = vector * LANES
        right, lower = load(span.across[1] + i), load(span.down[1] + i)
        for k in range(2):
            row = mul_f32(load(values + i), lower if k else sub_f32(one, lower))
            a, b = mul_f32(row, sub_f32(one, right)), mul_f32(row, right)
            store_blocks(shares[k] + 2 * i, 32, zip_low(a, b, 4))
            store_blocks(shares[k] + 2 * i + 4, 32, zip_high(a, b, 4))
    for i in range(first, end):
        for k in range(2):
            pair = <float*>(base + k * stride + span.offsets[i])
            pair[0] += shares[k][2 * i]
            pair[1] += shares[k][2 * i + 1]


cdef inline void _scatter_pixels(const Job* job, Span* span, const Plane* plane,
                                 const float* gradient, Py_ssize_t first, Py_ssize_t end,
                                 Place place, int count) noexcept nogil:
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef Py_ssize_t i, k, j, c, lanes = job.src.lanes
    cdef float across, down
    cdef float* pixel
    for i in range(first, end):
        if _is_void(job, span, i, place):
            continue
        _find_taps(job, span, plane, i, place, count, taps)
        for k in range(count):
            down = _stored_weight(span.down[0] + i, k, count)
            for j in range(count):
                across = _stored_weight(span.across[0] + i, j, count)
                pixel = <float*>taps[k * count + j]
                for c in range(lanes):
                    pixel[c] += gradient[i * lanes + c] * down * across


cdef inline float _stored_weight(const float* weights, Py_ssize_t k, int count) noexcept nogil:
    if count == 1:
        return 1
    return <float>1 - weights[SPAN] if count == 2 and k == 0 else weights[k * SPAN]


cdef void _scatter_precisely(const Job* job, const Span* span, const Plane* plane,
                             const double* gradient) noexcept nogil:
    cdef Py_ssize_t i, k, j, c, lanes = job.src.lanes
    cdef Taps across, down
    cdef double u, v
    cdef double* pixel
    for i in range(span.count):
        _position(span, span.left + i, &u, &v)
        if not (isfinite(u) and isfinite(v)):
            continue
        _find_axis(job, u, job.src.width, job.taps, &across)
        _find_axis(job, v, job.src.height, job.taps, &down)
        for k in range(job.taps):
            for j in range(job.taps):
                pixel = <double*>_tap_at(job, plane, down.index[k], across.index[j])
                for c in range(lanes):
                    pixel[c] += gradient[i * lanes + c] * down.weight[k] * across.weight[j]


cdef inline const char* _tap_at(const Job* job, const Plane* plane, Py_ssize_t y,
                                Py_ssize_t x) noexcept nogil:
    return plane.fill if y | x < 0 else plane.src + y * job.src.row_stride + x * job.pixel_bytes


cdef inline void _find_axis(const Job* job, double position, Py_ssize_t n, int count,
                            Taps* taps) noexcept nogil:
    position = min(max(position, -FARTHEST), FARTHEST)
    cdef double cell = rint(position) if count == 1 else floor(position), total = 0, slope = 0, d
    cdef int k
    for k in range(count):
        taps.index[k] = border_index(<Py_ssize_t>cell - (count - 1) // 2 + k, n, job.border)
    if count == 1:
        taps.weight[0], taps.slope[0] = 1, 0
    elif count == 2:  # a whole position takes the slope towards the next pixel
        taps.weight[0], taps.weight[1] = 1 - (position - cell), position - cell
        taps.slope[0], taps.slope[1] = -1, 1
    else:
        for k in range(count):
            d = position - cell + job.before - k
            taps.weight[k] = _exact_weight(job.filter, fabs(d))
            taps.slope[k] = _weight_slope(job.filter, fabs(d), taps.weight[k])
            taps.slope[k] *= -1 if d < 0 else 1
            total, slope = total + taps.weight[k], slope + taps.slope[k]
        for k in range(count):
            taps.weight[k] /= total
            taps.slope[k] = (taps.slope[k] - taps.weight[k] * slope) / total


cdef inline double _weight_slope(Filter filter, double d, double weight) noexcept nogil:
    cdef double a = keys_a(filter), radius = radius_of(filter), angle = M_PI * d
    if filter < LANCZOS3:
        return (3 * (a + 2) * d - 2 * (a + 3)) * d if d < 1 else a * ((3 * d - 10) * d + 8)
    if d < 1e-4:
        return -M_PI * angle * (1 + 1 / (radius * radius)) / 3
    return (M_PI * (radius * cos(angle) * sin(angle / radius) + sin(angle) * cos(angle / radius))
            / (angle * angle) - 2 * weight / d)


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
    run_tasks(_slopes_task, &backward, job.dst.batch * job.dst.height, scratch_of(sizeof(Span)),
              threads)


cdef void _slopes_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Backward* backward = <const Backward*>context
    cdef const Job* job = &backward.job
    cdef Py_ssize_t result = task // job.dst.height
    cdef Span* span = <Span*>scratch
    cdef double* sums = backward.result + task * (2 * job.dst.width if job.source >= MAP_F32 else 9)
    _enter_coordinates(job, span, result)
    _enter_row(job, span, task % job.dst.height, 0)
    if job.src.sample == F32:
        _slopes_of_row(job, span, result, sums, <float*>NULL)
    else:
        _slopes_of_row(job, span, result, sums, <double*>NULL)


cdef void _slopes_of_row(const Job* job, const Span* span, Py_ssize_t result, double* sums,
                         real* kind) noexcept nogil:
    cdef const double* m = span.matrix
    cdef const char* image = job.src.data + job.images[result] * job.src.batch_stride
    cdef const char* gradients = (job.dst.data + result * job.dst.batch_stride
                                  + span.row * job.dst.row_stride)
    cdef double[3] g, plain = [0, 0, 0], by_x = [0, 0, 0]
    cdef double u, v, scale, right = job.src.width - 1, bottom = job.src.height - 1
    cdef Py_ssize_t x, i
    for x in range(job.dst.width):
        _position(span, x, &u, &v)
        g[0] = g[1] = 0
        if job.taps == 2 and 0 <= u < right and 0 <= v < bottom:
            _linear_slopes(job, image, gradients + x * job.pixel_bytes, u, v, g, kind)
        elif isfinite(u) and isfinite(v):
            _pixel_slopes(job, image, gradients + x * job.pixel_bytes, u, v, g, kind)
        if job.source >= MAP_F32:
            sums[2 * x], sums[2 * x + 1] = g[0], g[1]
        elif g[0] or g[1]:
            scale = 1 if span.source == AFFINE else 1 / (m[6] * x + m[7] * span.row + m[8])
            g[2] = -(g[0] * u + g[1] * v)
            for i in range(3):
                plain[i] += g[i] * scale
                by_x[i] += g[i] * scale * x
    for i in range(3 if job.source < MAP_F32 else 0):
        sums[3 * i], sums[3 * i + 1], sums[3 * i + 2] = by_x[i], plain[i] * span.row, plain[i]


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
    g[0], g[1] = top + (v - y) * (bottom - top), left + (u - x) * (right - left)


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
