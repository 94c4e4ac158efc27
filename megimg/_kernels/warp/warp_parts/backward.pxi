# The gradient of the sampler's image.
#
# Images are float32 or float64, and `job.dst` is the output's gradient.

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


def scatter(grad_image, grad_output, coordinates, images, filter, bint ties_up, Border border,
            int threads):
    """Add each output's gradient to the pixels that it read, in `grad_image`.

    A task owns whole planes and fills them in the order of the outputs: there is no race, and the
    thread count changes nothing.
    """
    cdef Backward backward
    cdef Job* job = &backward.job
    cdef Scratch used = _prepare(job, grad_image, grad_output, coordinates, images, filter, border)
    job.ties_up, job.spare = ties_up, reserve(&used, job.pixel_bytes)
    threads = threads_worth_waking(threads, <double>grad_output.array.size * job.taps * job.taps)
    backward.together = GROUPS_TOGETHER if job.src.batch * job.bundles >= threads else 1
    job.bundles = ceil_div(job.src.groups, backward.together)
    run_tasks(_scatter_task, &backward, job.src.batch * job.bundles, used, threads)


cdef void _scatter_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Backward* backward = <const Backward*>context
    cdef const Job* job = &backward.job
    cdef Py_ssize_t image = task // job.bundles, first = task % job.bundles * backward.together
    cdef Py_ssize_t result, row, column, group
    cdef Tile* tile = <Tile*>scratch
    cdef Plane plane
    cdef char* corner
    plane.fill, plane.under, plane.results = scratch + job.spare, NULL, scratch + job.canvas
    memset(scratch + job.spare, 0, job.pixel_bytes)  # where taps on the constant are dropped
    tile.stride = job.canvas_stride
    for result in range(job.dst.batch):
        if job.images[result] != image:
            continue
        _enter_result(job, tile, result)
        for row in range(ceil_div(job.dst.height, job.tile_height)):
            for column in range(ceil_div(job.dst.width, TILE_WIDTH)):
                _enter_tile(job, tile, column * TILE_WIDTH, row * job.tile_height,
                            scratch + job.map)
                if job.src.sample == F32:
                    _survey(job, tile)
                    if tile.place == VOID:
                        continue
                    _locate(job, tile)
                for group in range(first, min(first + backward.together, job.src.groups)):
                    plane.src = plane_at(&job.src, image * job.src.groups + group)
                    corner = (plane_at(&job.dst, result * job.src.groups + group)
                              + tile.top * job.dst.row_stride + tile.left * job.pixel_bytes)
                    _move_canvas(job, tile, corner, plane.results, True, False)
                    if job.src.sample == F32:
                        plane.windows = _first_window(job, tile, &plane)
                        _scatter_tile(job, tile, &plane)
                    else:
                        _scatter_precisely(job, tile, &plane)


cdef void _scatter_tile(const Job* job, const Tile* tile, const Plane* plane) noexcept nogil:
    """With the very weights of the forward pass. The gradient is on the canvas.

    That of voids and edges is zero by the time that all pixels are taken as if they were inside.
    """
    cdef Py_ssize_t i
    for i in range(tile.edge_count):
        _scatter_pixel(job, tile, plane, tile.edges[i], True, job.taps)
        memset(plane.results + _start_of(job, tile, tile.edges[i]), 0, job.pixel_bytes)
    for i in range(tile.void_count):
        memset(plane.results + _start_of(job, tile, tile.voids[i]), 0, job.pixel_bytes)
    if not tile.in_reach:
        return
    if job.taps == 2 and job.src.lanes == 1:
        _scatter_linear(_windows(tile, plane))
    elif job.taps == 2:
        for i in range(tile.vectors * LANES):
            _scatter_pixel(job, tile, plane, i, False, 2)
    else:
        for i in range(tile.vectors * LANES):
            _scatter_pixel(job, tile, plane, i, False, job.taps)


cdef inline void _scatter_linear(Windows w) noexcept nogil:
    """One lane: the shares are worked out in vectors, and then added a pair at a time.

    Every fourth pixel goes first, as a load that straddles a recent store has to wait for it.
    """
    cdef float[2][2 * AREA] shares
    cdef Py_ssize_t vector, i, j, first
    cdef vec row
    cdef vec[2] sides
    cdef float* pair
    cdef int k
    for vector in range(w.vectors):
        i = vector * LANES
        for k in range(2):
            row = _share(load(w.results + w.starts[vector]),
                         _weight(w.across + MAX_TAPS * PITCH + i, k, True, 0))
            for j in range(2):
                sides[j] = _share(row, _weight(w.across + i, j, True, 0))
            _store_channels(<char*>(shares[k] + 2 * i), sides[0], sides[1], 4, 2)
    for first in range(4):
        for j in range(w.vectors * (LANES // 4)):
            i = 4 * j + first
            for k in range(2):
                pair = <float*>(w.base + k * w.stride + w.offsets[i])
                pair[0] += shares[k][2 * i]
                pair[1] += shares[k][2 * i + 1]


cdef inline vec _share(vec gradients, vec weights) noexcept nogil:
    """As in the forward pass, a weight of zero passes on no NaN or infinity."""
    return where_nonzero_f32(mul_f32(gradients, weights), weights)


cdef inline void _scatter_pixel(const Job* job, const Tile* tile, const Plane* plane, Py_ssize_t i,
                                bint edge, int count) noexcept nogil:
    cdef const float* gradient = <const float*>(plane.results + _start_of(job, tile, i))
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef Py_ssize_t k, j, c, lanes = job.src.lanes
    cdef float across, down
    cdef float* pixel
    _find_taps(job, tile, plane, i, edge, count, taps)
    for k in range(count):
        down = _stored_weight(tile.down[0] + i, k, count)
        for j in range(count):
            across = _stored_weight(tile.across[0] + i, j, count)
            if down == 0 or across == 0:
                continue
            pixel = <float*>taps[k * count + j]
            for c in range(lanes):
                pixel[c] += gradient[c] * down * across


cdef void _scatter_precisely(const Job* job, const Tile* tile, const Plane* plane) noexcept nogil:
    cdef Py_ssize_t row, i, k, j, c, lanes = job.src.lanes
    cdef const double* gradient
    cdef Taps across, down
    cdef double u, v
    cdef double* pixel
    for row in range(tile.height):
        gradient = <const double*>(plane.results + row * tile.stride)
        for i in range(tile.width):
            _position(tile, i, row, &u, &v)
            if not (isfinite(u) and isfinite(v)):
                continue
            _find_axis(job, u, job.src.width, job.taps, &across)
            _find_axis(job, v, job.src.height, job.taps, &down)
            for k in range(job.taps):
                for j in range(job.taps):
                    if down.weight[k] == 0 or across.weight[j] == 0:
                        continue
                    pixel = <double*>_tap_at(job, plane, down.index[k], across.index[j])
                    for c in range(lanes):
                        pixel[c] += gradient[i * lanes + c] * down.weight[k] * across.weight[j]


cdef inline const char* _tap_at(const Job* job, const Plane* plane, Py_ssize_t y,
                                Py_ssize_t x) noexcept nogil:
    return plane.fill if y | x < 0 else plane.src + y * job.src.row_stride + x * job.pixel_bytes


cdef inline void _find_axis(const Job* job, double position, Py_ssize_t n, int count,
                            Taps* taps) noexcept nogil:
    position = min(max(position, -FARTHEST), FARTHEST)
    cdef double cell = _nearest(position, job.ties_up) if count == 1 else floor(position)
    cdef double total = 0, slope = 0, d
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
