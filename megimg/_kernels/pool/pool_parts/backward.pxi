# The gradient of max pooling: every pixel that equals its window's maximum gets that window's
# gradient. An output row's maxima and gradients are spread out under the pixels of their windows,
# in as many *layers* as windows overlap, and whole rows are then compared with two layers at once.
# Pixels as wide as a vector need no spreading.

ctypedef fused real:
    float
    double


# How a table's worth of a layer is looked up in an output row.
cdef struct Spread:
    uint8_t[64] order, owned
    Py_ssize_t start


cdef struct Routing:
    Pixels src, maxima, grad_output, grad_image
    Axis down, across
    Py_ssize_t layers
    const int32_t* owners  # by layer and pixel: a window across that holds it, or -1
    const Spread* spreads  # by layer and table of a row; NULL if one would need too long a look-up
    Py_ssize_t tables
    Py_ssize_t band, bands, pitch  # a task is `band` rows of a plane of grad_image
    Py_ssize_t copies  # in scratch, after two layers: of output rows shorter than a look-up


cdef struct Layer:
    const char* maxima
    const char* gradients
    bint exists


def route_to_maxima(src, maxima, grad_output, grad_image, down, across, int threads):
    """All four Views have packed rows of one type, float32 or float64."""
    cdef Routing job
    describe(src, &job.src)
    describe(maxima, &job.maxima)
    describe(grad_output, &job.grad_output)
    describe(grad_image, &job.grad_image)
    plans = [_plan_axis(&job.down, down, job.src.height, job.maxima.height),
             _plan_axis(&job.across, across, job.src.width, job.maxima.width)]
    plans += [_plan_layers(&job), _plan_spreads(&job)]

    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    cdef Py_ssize_t row_bytes = job.src.width * job.src.pixel_stride
    job.pitch = round_up(row_bytes, 64)
    job.band = max((1 << 17) // row_bytes, 4 * job.down.size, 16)
    job.bands = ceil_div(job.src.height, job.band)
    threads = threads_worth_waking(threads, <double>planes * job.src.height * row_bytes / 8)
    cdef Scratch used = scratch_of(4 * job.pitch)
    job.copies = reserve(&used, 4 * TABLE_BYTES)
    run_tasks(_route_band, &job, planes * job.bands, used, threads)
    del plans


cdef bytearray _plan_layers(Routing* job):
    cdef const Window* windows = job.across.windows
    cdef Py_ssize_t width = job.src.width, j, x, low = 0
    job.layers = 1
    for j in range(job.maxima.width):
        while windows[low].end <= windows[j].start:
            low += 1
        job.layers = max(job.layers, j - low + 1)
    cdef bytearray memory = _table(job.layers * width * sizeof(int32_t))
    cdef int32_t* owners = <int32_t*>memset(<char*>memory, -1, len(memory))
    for j in range(job.maxima.width):
        for x in range(windows[j].start, windows[j].end):
            owners[j % job.layers * width + x] = <int32_t>j
    job.owners = owners
    return memory


cdef bytearray _plan_spreads(Routing* job):
    cdef Py_ssize_t size = job.src.pixel_stride, width = job.src.width, layer, x, i, at, source
    cdef Py_ssize_t furthest = max(job.maxima.width * size - 2 * TABLE_BYTES, 0)
    cdef Spread* spread
    cdef Spread* last = NULL
    job.spreads, job.tables = NULL, ceil_div(width * size, TABLE_BYTES)
    if size >= VEC_BYTES or job.layers > 8:  # with more, a layer serves many rows anyway
        return None
    cdef bytearray memory = _table(job.layers * job.tables * sizeof(Spread))
    for layer in range(job.layers):
        for x in range(width):
            source = job.owners[layer * width + x] * size
            for i in range(size if source >= 0 else 0):
                at = x * size + i
                spread = <Spread*><char*>memory + layer * job.tables + at // TABLE_BYTES
                if spread != last:
                    spread.start, last = min(source, furthest), spread
                if source + i - spread.start >= 2 * TABLE_BYTES:
                    return None
                spread.order[at % TABLE_BYTES] = source + i - spread.start
                spread.owned[at % TABLE_BYTES] = 255
    job.spreads = <Spread*><char*>memory
    return memory


cdef void _route_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Routing* job = <const Routing*>context
    if job.src.sample == F32:
        _route(job, task, <float*>scratch)
    else:
        _route(job, task, <double*>scratch)


cdef void _route(const Routing* job, Py_ssize_t task, real* scratch) noexcept nogil:
    cdef Py_ssize_t plane = task // job.bands, top = task % job.bands * job.band, i, y, layer
    cdef Py_ssize_t bottom = min(top + job.band, job.src.height), written = top, first, end
    cdef Py_ssize_t count = job.src.width * job.src.lanes, stride = job.grad_image.row_stride
    cdef const char* src = plane_at(&job.src, plane)
    cdef const char* maxima = plane_at(&job.maxima, plane)
    cdef const char* gradients = plane_at(&job.grad_output, plane)
    cdef char* dst = plane_at(&job.grad_image, plane)
    cdef const char* pooled
    cdef const char* given
    cdef Py_ssize_t pitch = job.pitch
    cdef char* spread = <char*>scratch
    for i in range(job.maxima.height):
        first, end = max(job.down.windows[i].start, top), min(job.down.windows[i].end, bottom)
        if first >= end:
            continue
        for y in range(written, first):
            memset(dst + y * stride, 0, count * sizeof(real))
        pooled = maxima + i * job.maxima.row_stride
        given = gradients + i * job.grad_output.row_stride
        if job.src.pixel_stride >= VEC_BYTES:
            for y in range(first, end):
                _route_wide(job, <const real*>(src + y * job.src.row_stride), pooled, given,
                            <real*>(dst + y * stride), y >= written)
        else:
            for layer in range(0, job.layers, 2):
                _spread(job, layer, <const real*>pooled, <const real*>given, scratch)
                for y in range(first, end):
                    _add_where_equal(<const real*>(src + y * job.src.row_stride),
                                     Layer(spread, spread + pitch, True),
                                     Layer(spread + 2 * pitch, spread + 3 * pitch,
                                           layer + 1 < job.layers),
                                     <real*>(dst + y * stride), count, y >= written and not layer)
        written = end
    for y in range(written, bottom):
        memset(dst + y * stride, 0, count * sizeof(real))


cdef inline void _route_wide(const Routing* job, const real* pixels, const char* pooled,
                             const char* given, real* sums, bint fresh) noexcept nogil:
    """Layer by layer too, so that each pixel's sum has the same order as a narrow one's."""
    cdef Py_ssize_t lanes = job.src.lanes, width = job.src.width, depth = job.layers, x, layer
    cdef Py_ssize_t size = job.src.pixel_stride, j, k
    cdef const int32_t* owners = job.owners
    cdef bint unwritten
    for x in range(width):
        unwritten = fresh
        for layer in range(0, depth, 2):
            j = owners[layer * width + x]
            k = owners[(layer + 1) * width + x] if layer + 1 < depth else -1
            if j < 0:
                j, k = k, j
            if j >= 0:
                _add_where_equal(pixels + x * lanes,
                                 Layer(pooled + j * size, given + j * size, True),
                                 Layer(pooled + max(k, 0) * size, given + max(k, 0) * size, k >= 0),
                                 sums + x * lanes, lanes, unwritten)
                unwritten = False
        if unwritten:
            memset(sums + x * lanes, 0, size)


cdef inline void _spread(const Routing* job, Py_ssize_t first, const real* pooled,
                         const real* given, real* scratch) noexcept nogil:
    """Layer `first`, and the next if there is one. A pixel outside them gets a gradient of zero."""
    cdef Py_ssize_t width = job.src.width, lanes = job.src.lanes, tables = job.tables, x, c, owner
    cdef Py_ssize_t row_bytes = job.maxima.width * job.src.pixel_stride
    cdef char* copies = <char*>scratch + job.copies
    cdef const Spread* spread
    cdef real* maxima
    cdef real* gradients
    cdef vec order
    cdef int i
    for x in range(0, row_bytes, 64):
        prefetch_far(<const char*>pooled + x + AHEAD // 4)
        prefetch_far(<const char*>given + x + AHEAD // 4)
    if row_bytes < 2 * TABLE_BYTES:
        pooled = <const real*>memcpy(copies, pooled, row_bytes)
        given = <const real*>memcpy(copies + 2 * TABLE_BYTES, given, row_bytes)
    for i in range(min(job.layers - first, 2)):
        maxima = <real*>(<char*>scratch + 2 * i * job.pitch)
        gradients = <real*>(<char*>maxima + job.pitch)
        if job.spreads:
            spread = job.spreads + (first + i) * tables
            for x in range(tables):
                order = load(spread[x].order)
                store_first(<char*>maxima + x * TABLE_BYTES, TABLE_BYTES,
                            _looked_up(<const char*>pooled + spread[x].start, order))
                store_first(<char*>gradients + x * TABLE_BYTES, TABLE_BYTES,
                            bit_and(_looked_up(<const char*>given + spread[x].start, order),
                                    load(spread[x].owned)))
            continue
        for x in range(width):
            owner = job.owners[(first + i) * width + x]
            for c in range(lanes):
                maxima[x * lanes + c] = pooled[max(owner, 0) * lanes + c]
                gradients[x * lanes + c] = given[owner * lanes + c] if owner >= 0 else 0


cdef inline vec _looked_up(const char* src, vec order) noexcept nogil:
    return lookup_pair(load_tables(src, 0), load_tables(src + TABLE_BYTES, 0), order)


cdef inline void _add_where_equal(const real* pixels, Layer one, Layer other, real* sums,
                                  Py_ssize_t count, bint fresh) noexcept nogil:
    """With `fresh`, the sums start from zero."""
    cdef Py_ssize_t x = 0, lanes = VEC_BYTES // sizeof(real)
    cdef vec total, values
    while x + lanes <= count:
        if fresh:
            prefetch_far(<const char*>(pixels + x) + AHEAD)
            prefetch_far(<const char*>(sums + x) + AHEAD)
        values = load_once(pixels + x)
        total = _plus_share(splat_i32(0) if fresh else load(sums + x), values, one, x, sizeof(real))
        if other.exists:
            total = _plus_share(total, values, other, x, sizeof(real))
        store(sums + x, total)
        x += lanes
    while x < count:
        sums[x] = (0 if fresh else sums[x]) + _share(pixels, one, x)
        if other.exists:
            sums[x] += _share(pixels, other, x)
        x += 1


cdef inline real _share(const real* pixels, Layer layer, Py_ssize_t x) noexcept nogil:
    cdef real gradient = (<const real*>layer.gradients)[x]
    return gradient if pixels[x] == (<const real*>layer.maxima)[x] else 0


cdef inline vec _plus_share(vec total, vec values, Layer layer, Py_ssize_t x,
                            int size) noexcept nogil:
    cdef vec share = where_equal(load(layer.gradients + x * size), values,
                                 load(layer.maxima + x * size), size)
    return add_f32(total, share) if size == 4 else add_f64(total, share)
