# The gradient of max pooling: every pixel that equals its window's maximum gets that window's
# gradient. An output row's maxima and gradients are spread out under the pixels of their windows,
# in as many *layers* as windows overlap, and whole rows are then compared at once. Pixels as wide
# as a vector need no spreading.

ctypedef fused real:
    float
    double


cdef struct Routing:
    Pixels src, maxima, grad_output, grad_image
    Axis down, across
    Py_ssize_t layers
    const int32_t* owners  # by layer and pixel: a window across that holds it, or -1
    Py_ssize_t band, bands, pitch  # a task is `band` rows of a plane of grad_image


def route_to_maxima(src, maxima, grad_output, grad_image, down, across, int threads):
    """All four Views have packed rows of one type, float32 or float64."""
    cdef Routing job
    describe(src, &job.src)
    describe(maxima, &job.maxima)
    describe(grad_output, &job.grad_output)
    describe(grad_image, &job.grad_image)
    plans = [_plan_axis(&job.down, down, job.src.height, job.maxima.height),
             _plan_axis(&job.across, across, job.src.width, job.maxima.width)]
    plans.append(_plan_layers(&job))

    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    cdef Py_ssize_t row_bytes = job.src.width * job.src.pixel_stride
    job.pitch = round_up(row_bytes, 64)
    job.band = max((1 << 17) // row_bytes, 4 * job.down.size, 16)
    job.bands = ceil_div(job.src.height, job.band)
    threads = threads_worth_waking(threads, <double>planes * job.src.height * row_bytes / 8)
    run_tasks(_route_band, &job, planes * job.bands, scratch_of(2 * job.pitch), threads)
    del plans


cdef bytearray _plan_layers(Routing* job):
    cdef const Window* windows = job.across.windows
    cdef Py_ssize_t width = job.src.width, j, x, low = 0
    job.layers = 1
    for j in range(job.maxima.width):
        while windows[low].end <= windows[j].start:
            low += 1
        job.layers = max(job.layers, j - low + 1)
    cdef bytearray memory = bytearray(b"\xff") * (job.layers * width * sizeof(int32_t))
    cdef int32_t* owners = <int32_t*><char*>memory
    for j in range(job.maxima.width):
        for x in range(windows[j].start, windows[j].end):
            owners[j % job.layers * width + x] = <int32_t>j
    job.owners = owners
    return memory


cdef void _route_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Routing* job = <const Routing*>context
    if job.src.sample == F32:
        _route(job, task, <float*>scratch, <float*>(scratch + job.pitch))
    else:
        _route(job, task, <double*>scratch, <double*>(scratch + job.pitch))


cdef void _route(const Routing* job, Py_ssize_t task, real* maxima, real* gradients) noexcept nogil:
    cdef Py_ssize_t plane = task // job.bands, top = task % job.bands * job.band, i, y, layer
    cdef Py_ssize_t bottom = min(top + job.band, job.src.height), cleared = top
    cdef Py_ssize_t count = job.src.width * job.src.lanes, stride = job.grad_image.row_stride
    cdef const char* src = plane_at(&job.src, plane)
    cdef const char* pooled = plane_at(&job.maxima, plane)
    cdef const char* given = plane_at(&job.grad_output, plane)
    cdef char* dst = plane_at(&job.grad_image, plane)
    cdef Window window
    for i in range(job.maxima.height):
        window = job.down.windows[i]
        if window.end <= top or window.start >= bottom:
            continue
        for y in range(cleared, min(window.end, bottom)):
            memset(dst + y * stride, 0, count * sizeof(real))
        cleared = min(window.end, bottom)
        if job.src.pixel_stride >= VEC_BYTES:
            _route_wide(job, src, <const real*>(pooled + i * job.maxima.row_stride),
                        <const real*>(given + i * job.grad_output.row_stride), dst,
                        max(window.start, top), cleared)
            continue
        for layer in range(job.layers):
            _spread(job, layer, <const real*>(pooled + i * job.maxima.row_stride),
                    <const real*>(given + i * job.grad_output.row_stride), maxima, gradients)
            for y in range(max(window.start, top), cleared):
                _add_where_equal(<const real*>(src + y * job.src.row_stride), maxima, gradients,
                                 <real*>(dst + y * stride), count)
    for y in range(cleared, bottom):
        memset(dst + y * stride, 0, count * sizeof(real))


cdef inline void _route_wide(const Routing* job, const char* src, const real* pooled,
                             const real* given, char* dst, Py_ssize_t top,
                             Py_ssize_t bottom) noexcept nogil:
    """Layer by layer too, so that each pixel's sum has the same order as a narrow one's."""
    cdef Py_ssize_t lanes = job.src.lanes, width = job.src.width, x, y, j, layer
    for y in range(top, bottom):
        for x in range(width):
            for layer in range(job.layers):
                j = job.owners[layer * width + x]
                if j >= 0:
                    _add_where_equal(<const real*>(src + y * job.src.row_stride) + x * lanes,
                                     pooled + j * lanes, given + j * lanes,
                                     <real*>(dst + y * job.grad_image.row_stride) + x * lanes,
                                     lanes)


cdef inline void _spread(const Routing* job, Py_ssize_t layer, const real* pooled,
                         const real* given, real* maxima, real* gradients) noexcept nogil:
    cdef Py_ssize_t width = job.src.width, lanes = job.src.lanes, x, j, c
    cdef const int32_t* owners = job.owners + layer * width
    cdef Py_ssize_t first = 0
    cdef int32_t[16] offsets
    if lanes == 1 and real is float:
        for j in range(width // (VEC_BYTES // 4)):
            x = j * (VEC_BYTES // 4)
            store(offsets, mul_i32(max_i32(load(owners + x), splat_i32(0)), splat_i32(4)))
            store(maxima + x, bit_or(gather32(pooled, offsets),
                                     where_negative_i32(splat_i32(-1), load(owners + x))))
            store(gradients + x, gather32(given, offsets))
            first = x + VEC_BYTES // 4
    for x in range(first, width):
        if owners[x] < 0:
            for c in range(x * lanes, (x + 1) * lanes):
                maxima[c] = NAN  # which equals nothing
        else:
            for c in range(lanes):
                maxima[x * lanes + c] = pooled[owners[x] * lanes + c]
                gradients[x * lanes + c] = given[owners[x] * lanes + c]


cdef inline void _add_where_equal(const real* pixels, const real* maxima, const real* gradients,
                                  real* sums, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, x, lanes = VEC_BYTES // sizeof(real)
    cdef vec share
    for i in range(count // lanes):
        x = i * lanes
        share = where_equal(load(gradients + x), load(pixels + x), load(maxima + x), sizeof(real))
        store(sums + x, _combine(load(sums + x), share, F32 if real is float else F64, True))
    for x in range(count // lanes * lanes, count):
        sums[x] += gradients[x] if pixels[x] == maxima[x] else 0
