"""The gradient of max pooling: every pixel that equals its window's maximum gets all of it.

An output row's maxima and gradients are spread out under the pixels of their windows, in as many
*layers* as windows overlap. Whole rows are then compared with two layers at once. Pixels as wide as
a vector need no spreading. Every route adds a pixel's shares in the same order.

All four images have packed rows of one type, float32 or float64. A task owns a band of rows of
grad_image.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from ..common.pixels cimport F32, Pixels, plane_at
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from ..simd cimport (TABLE_BYTES, VEC_BYTES, add_f32, add_f64, bit_and, load, load_once,
                     load_tables, lookup_pair, prefetch_far, splat_i32, store, store_first, vec,
                     where_equal)
from .runs cimport PREFETCH_BYTES
from .windows cimport Axis, Window

ctypedef fused real:
    float
    double


cdef enum MaximaRoute:
    PER_PIXEL  # wide pixels are compared with the output row itself
    SHUFFLED  # layers are spread by byte shuffles
    COPIED  # or sample by sample


# How a table's worth of a layer is looked up in an output row.
cdef struct Spread:
    uint8_t[64] order, owned
    Py_ssize_t start


cdef struct MaximaJob:
    Pixels src, maxima, grad_output, grad_image
    Axis vertical, horizontal
    MaximaRoute route
    Py_ssize_t layers
    int32_t* owners  # by layer and pixel: a horizontal window that holds it, or -1
    Spread* spreads  # by layer and table of a row
    Py_ssize_t tables
    Py_ssize_t band, bands, pitch  # a task is `band` rows of a plane of grad_image
    Py_ssize_t copies  # in scratch, after two layers: of output rows shorter than a look-up


cdef struct Layer:
    const char* maxima
    const char* gradients
    bint exists


cdef inline Py_ssize_t count_layers(const Axis* axis) noexcept nogil:
    cdef Py_ssize_t layers = 1, low = 0, j
    for j in range(axis.count):
        while axis.windows[low].end <= axis.windows[j].start:
            low += 1
        layers = max(layers, j - low + 1)
    return layers


cdef inline Py_ssize_t count_spreads(const Pixels* src, Py_ssize_t layers) noexcept nogil:
    """0 where shuffles do not pay. With many layers, each serves many rows anyway."""
    if src.pixel_stride >= VEC_BYTES or layers > 8:
        return 0
    return layers * ceil_div(src.width * src.pixel_stride, TABLE_BYTES)


cdef inline int scatter_to_maxima(MaximaJob* job, int threads) except -1:
    """The caller sets the images, axes and layers, and finds zeroed memory for the two tables."""
    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    cdef Py_ssize_t row_bytes = job.src.width * job.src.pixel_stride
    _list_owners(&job.horizontal, job.layers, job.owners)
    job.tables = ceil_div(row_bytes, TABLE_BYTES)
    if job.src.pixel_stride >= VEC_BYTES:
        job.route = PER_PIXEL
    elif count_spreads(&job.src, job.layers) and _plan_spreads(job):
        job.route = SHUFFLED
    else:
        job.route = COPIED
    job.pitch = round_up(row_bytes, 64)
    job.band = max((1 << 17) // row_bytes, 4 * job.vertical.size, 16)
    job.bands = ceil_div(job.src.height, job.band)
    threads = threads_worth_waking(threads, <double>planes * job.src.height * row_bytes / 8)
    cdef Scratch used = scratch_of(4 * job.pitch)
    job.copies = reserve(&used, 4 * TABLE_BYTES)
    return run_tasks(_scatter_task, job, planes * job.bands, used, threads)


cdef inline void _list_owners(const Axis* axis, Py_ssize_t layers, int32_t* owners) noexcept nogil:
    cdef Py_ssize_t j, x
    memset(owners, -1, layers * axis.inputs * sizeof(int32_t))
    for j in range(axis.count):
        for x in range(axis.windows[j].start, axis.windows[j].end):
            owners[j % layers * axis.inputs + x] = <int32_t>j


cdef inline bint _plan_spreads(MaximaJob* job) noexcept nogil:
    """False if one of them would need too long a look-up."""
    cdef Py_ssize_t size = job.src.pixel_stride, width = job.src.width, layer, x, i, at, source
    cdef Py_ssize_t furthest = max(job.maxima.width * size - 2 * TABLE_BYTES, 0)
    cdef Spread* spread
    cdef Spread* last = NULL
    for layer in range(job.layers):
        for x in range(width):
            source = job.owners[layer * width + x] * size
            for i in range(size if source >= 0 else 0):
                at = x * size + i
                spread = job.spreads + layer * job.tables + at // TABLE_BYTES
                if spread != last:
                    spread.start, last = min(source, furthest), spread
                if source + i - spread.start >= 2 * TABLE_BYTES:
                    return False
                spread.order[at % TABLE_BYTES] = source + i - spread.start
                spread.owned[at % TABLE_BYTES] = 255
    return True


cdef inline void _scatter_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const MaximaJob* job = <const MaximaJob*>context
    if job.src.sample == F32:
        _scatter(job, task, <float*>scratch)
    else:
        _scatter(job, task, <double*>scratch)


cdef inline void _scatter(const MaximaJob* job, Py_ssize_t task, real* scratch) noexcept nogil:
    cdef Py_ssize_t plane = task // job.bands, top = task % job.bands * job.band, i, y, layer
    cdef Py_ssize_t bottom = min(top + job.band, job.src.height), written = top, first, end
    cdef Py_ssize_t count = job.src.width * job.src.lanes, stride = job.grad_image.row_stride
    cdef const char* src = plane_at(&job.src, plane)
    cdef const char* maxima = plane_at(&job.maxima, plane)
    cdef const char* gradients = plane_at(&job.grad_output, plane)
    cdef char* dst = plane_at(&job.grad_image, plane)
    cdef const Window* windows = job.vertical.windows
    cdef const char* pooled
    cdef const char* given
    cdef Py_ssize_t pitch = job.pitch
    cdef char* spread = <char*>scratch
    for i in range(job.maxima.height):
        first, end = max(windows[i].start, top), min(windows[i].end, bottom)
        if first >= end:
            continue
        for y in range(written, first):
            memset(dst + y * stride, 0, count * sizeof(real))
        pooled = maxima + i * job.maxima.row_stride
        given = gradients + i * job.grad_output.row_stride
        if job.route == PER_PIXEL:
            for y in range(first, end):
                _scatter_wide(job, <const real*>(src + y * job.src.row_stride), pooled, given,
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


cdef inline void _scatter_wide(const MaximaJob* job, const real* pixels, const char* pooled,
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


cdef inline void _spread(const MaximaJob* job, Py_ssize_t first, const real* pooled,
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
        prefetch_far(<const char*>pooled + x + PREFETCH_BYTES // 4)
        prefetch_far(<const char*>given + x + PREFETCH_BYTES // 4)
    if row_bytes < 2 * TABLE_BYTES:
        pooled = <const real*>memcpy(copies, pooled, row_bytes)
        given = <const real*>memcpy(copies + 2 * TABLE_BYTES, given, row_bytes)
    for i in range(min(job.layers - first, 2)):
        maxima = <real*>(<char*>scratch + 2 * i * job.pitch)
        gradients = <real*>(<char*>maxima + job.pitch)
        if job.route == SHUFFLED:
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
            prefetch_far(<const char*>(pixels + x) + PREFETCH_BYTES)
            prefetch_far(<const char*>(sums + x) + PREFETCH_BYTES)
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
