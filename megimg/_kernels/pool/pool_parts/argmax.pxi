# The gradient of max pooling as PyTorch has it: each window's goes to one pixel, which is its last
# NaN, or else its first maximum in reading order.
#
# A sample becomes a *candidate*: its value, with infinity for NaN, and a 31-bit rank that holds its
# offset in grad_image. Ranks fall with the offset for numbers, and rise above all those for NaNs.
# The better of two candidates has the greater value, and then the greater rank. That is a total
# order, so a window may be reduced down and then across, and parts of it may overlap. Down, windows
# that overlap much share partial results; across, each pass doubles the pixels that a candidate
# stands for. The winner's rank then says where to add the gradient.
#
# A rank lies `gap` bytes after its value, in a lane of the same size. A task owns a band of rows of
# grad_image and adds to them in the order of the outputs, so the bands change no sum.

cdef enum:
    NAN_RANK = 1 << 30  # of a NaN at offset 0; a number there has one less
    RANK_BITS = 0x7fffffff
    FEW_TAPS = 3  # a window of wide pixels that is no longer is reduced without passes


cdef struct Argmax:
    Pixels src, grad_output, grad_image
    Axis down, across
    Py_ssize_t band, bands, planes, stack  # a task is `band` rows of `stack` planes
    Py_ssize_t reach  # the pixels that a candidate stands for after the passes across
    Py_ssize_t lines, line_pitch  # output rows that are made at a time
    Py_ssize_t prefix, suffixes, pitch, gap  # in scratch, after the lines
    int32_t[16] first_ranks  # of a vector of NaNs at offset 0


cdef struct Candidates:
    vec values, ranks


# The source rows that a task reads of one plane. Offsets count from the first.
cdef struct Region:
    const char* src
    Py_ssize_t top
    Py_ssize_t start, split, end  # suffixes run from `start` to `split`, and the prefix to `end`


def route_to_argmax(src, grad_output, grad_image, down, across, int threads):
    """All three Views have packed rows of one type, float32 or float64."""
    cdef Argmax job
    describe(src, &job.src)
    describe(grad_output, &job.grad_output)
    describe(grad_image, &job.grad_image)
    plans = [_plan_axis(&job.down, down, job.src.height, job.grad_output.height),
             _plan_axis(&job.across, across, job.src.width, job.grad_output.width)]
    cdef Py_ssize_t pixel_bytes = job.src.pixel_stride, row_bytes = job.src.width * pixel_bytes, i
    if job.src.height == 1:  # a lone row is described with a stride of 0
        job.grad_image.row_stride = row_bytes
    job.band = max((1 << 19) // row_bytes, 8 * job.down.size)
    job.bands = ceil_div(job.src.height, job.band)
    if (min(job.band + 2 * job.down.size, job.src.height) * job.grad_image.row_stride
            >= NAN_RANK * job.src.sample_bytes):
        raise ValueError(
            f"the window is too tall for a gradient: {job.down.size} rows of {row_bytes} bytes; "
            "pool twice with smaller windows"
        )
    for i in range(16):
        job.first_ranks[i] = NAN_RANK + i * 4 // job.src.sample_bytes

    # Proportional windows differ by one pixel at most.
    job.reach = job.across.size - (not job.across.regular)
    if pixel_bytes >= VEC_BYTES and job.across.size <= max(FEW_TAPS, 2 * job.across.stride):
        job.reach = 1
    job.reach = max(job.reach, 1)
    job.line_pitch = row_bytes + 2 * job.across.padding * pixel_bytes
    job.lines = max(2 * LINES_BYTES // job.line_pitch, 1)
    job.pitch = round_up(row_bytes, 64)
    job.prefix = round_up(job.lines * job.line_pitch + 2 * VEC_BYTES, 64)
    job.suffixes = job.prefix + job.pitch
    job.gap = job.suffixes + job.down.sliding * min(job.down.size, job.src.height) * job.pitch

    job.planes = job.src.batch * job.src.groups
    threads = threads_worth_waking(threads, <double>job.planes * job.src.height * row_bytes / 4)
    job.stack = max(job.planes // (32 * threads), 1)
    run_tasks(_argmax_task, &job, ceil_div(job.planes, job.stack) * job.bands,
              scratch_of(2 * job.gap), threads)
    del plans


cdef void _argmax_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Argmax* job = <const Argmax*>context
    cdef const Window* windows = job.down.windows
    cdef Py_ssize_t top = task % job.bands * job.band, bottom = min(top + job.band, job.src.height)
    cdef Py_ssize_t first = 0, end = job.grad_output.height, plane
    cdef Py_ssize_t first_plane = task // job.bands * job.stack
    while first < end and windows[first].end <= top:
        first += 1
    while first < end and windows[end - 1].start >= bottom:
        end -= 1
    for plane in range(first_plane, min(first_plane + job.stack, job.planes)):
        if job.src.sample == F32:
            _route_rows(job, plane, top, bottom, first, end, <float*>scratch)
        else:
            _route_rows(job, plane, top, bottom, first, end, <double*>scratch)


cdef void _route_rows(const Argmax* job, Py_ssize_t plane, Py_ssize_t top, Py_ssize_t bottom,
                      Py_ssize_t first, Py_ssize_t end, real* scratch) noexcept nogil:
    """Make grad_image's rows from `top` to `bottom`, out of the outputs' from `first` to `end`."""
    cdef const Window* windows = job.down.windows
    cdef Py_ssize_t stride = job.grad_image.row_stride, pixel_bytes = job.src.pixel_stride
    cdef Py_ssize_t row_bytes = job.src.width * pixel_bytes, cleared = top
    cdef Py_ssize_t margin = job.across.padding * pixel_bytes, i, rows, reach, step
    cdef Region region = Region(plane_at(&job.src, plane), 0, 0, 0, 0)
    cdef const char* given = plane_at(&job.grad_output, plane)
    cdef char* dst = plane_at(&job.grad_image, plane)
    cdef char* lines = <char*>scratch
    cdef char* line
    region.top = windows[first].start if first < end else top
    while first < end:
        rows = min(job.lines, end - first)
        _fill_losers(job, lines, margin, sizeof(real))
        for i in range(rows):
            line = lines + i * job.line_pitch + margin
            _best_down(job, &region, windows[first + i], line, lines, sizeof(real))
            _fill_losers(job, line + row_bytes, margin * (1 + (i + 1 < rows)), sizeof(real))
        reach = 1
        while reach < job.reach:
            step = min(reach, job.reach - reach)
            _merge(job, lines, lines, lines + step * pixel_bytes,
                   rows * job.line_pitch - (reach + step - 1) * pixel_bytes, sizeof(real))
            reach += step
        cleared = _clear_rows(dst, stride, row_bytes, cleared,
                              min(windows[first + rows - 1].end, bottom))
        for i in range(rows):
            _add_to_winners(job, lines + i * job.line_pitch,
                            <const real*>(given + (first + i) * job.grad_output.row_stride),
                            <real*>(dst + top * stride),
                            (top - region.top) * stride // <Py_ssize_t>sizeof(real),
                            (bottom - top) * stride // <Py_ssize_t>sizeof(real))
        first += rows
    _clear_rows(dst, stride, row_bytes, cleared, bottom)


cdef inline Py_ssize_t _clear_rows(char* dst, Py_ssize_t stride, Py_ssize_t row_bytes,
                                   Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t y
    if stride == row_bytes:
        memset(dst + first * stride, 0, (end - first) * stride)
    else:
        for y in range(first, end):
            memset(dst + y * stride, 0, row_bytes)
    return end


cdef inline void _best_down(const Argmax* job, Region* region, Window window, char* line,
                            char* scratch, int size) noexcept nogil:
    """Each column's best in a window, which when sliding is a suffix and the prefix after it."""
    cdef char* prefix = scratch + job.prefix
    cdef char* suffix
    cdef Py_ssize_t y, row_bytes = job.src.width * job.src.pixel_stride
    if not job.down.sliding:
        _best_of_rows(job, region, window.start, window.end, NULL, line, size)
        return
    if window.start >= region.split:
        region.start, region.split, region.end = window.start, window.end, window.end
        _fill_losers(job, prefix, row_bytes, size)
        for y in reversed(range(window.start, window.end)):
            suffix = scratch + job.suffixes + (y - window.start) * job.pitch
            _best_of_rows(job, region, y, y + 1,
                          suffix + job.pitch if y + 1 < window.end else NULL, suffix, size)
    elif window.end > region.end:
        _best_of_rows(job, region, region.end, window.end, prefix, prefix, size)
        region.end = window.end
    _merge(job, line, scratch + job.suffixes + (window.start - region.start) * job.pitch, prefix,
           row_bytes, size)


cdef inline void _best_of_rows(const Argmax* job, const Region* region, Py_ssize_t first,
                               Py_ssize_t end, const char* others, char* dst,
                               int size) noexcept nogil:
    """Of these source rows, and of `others` unless that is NULL. Each column is on its own."""
    cdef Py_ssize_t row_bytes = job.src.width * job.src.pixel_stride, stride = job.src.row_stride
    cdef Py_ssize_t row_samples = job.grad_image.row_stride // size, gap = job.gap, x, part
    cdef Py_ssize_t count = min(row_bytes, <Py_ssize_t>VEC_BYTES)
    cdef vec first_ranks = add_i32(load(job.first_ranks),
                                   splat_i32(<int32_t>((first - region.top) * row_samples)))
    cdef vec per_row = splat_i32(<int32_t>row_samples), ranks
    cdef const char* rows = region.src + first * stride
    cdef const char* src
    cdef Candidates best
    for part in range(ceil_div(row_bytes, VEC_BYTES)):
        x = min(part * VEC_BYTES, row_bytes - count)  # the last vector overlaps the one before
        src, ranks = rows + x, add_i32(first_ranks, splat_i32(<int32_t>(x // size)))
        best = _from_source(src, count, ranks, size)
        for _ in range(end - first - 1):
            src, ranks = src + stride, add_i32(ranks, per_row)
            best = _better(best, _from_source(src, count, ranks, size), size)
        if others:
            best = _better(best, _candidates_at(others + x, gap), size)
        _store_candidates(dst + x, gap, best)


cdef inline Candidates _from_source(const char* src, Py_ssize_t count, vec nan_ranks,
                                    int size) noexcept nogil:
    cdef vec v = load_once(src) if count == VEC_BYTES else load_first(src, count)
    cdef Candidates result
    prefetch_far(src + AHEAD)
    result.values = (at_most_f32(v, splat_f32(INFINITY)) if size == 4
                     else at_most_f64(v, splat_f64(INFINITY)))
    result.ranks = bit_xor(nan_ranks, where_equal(splat_i32(RANK_BITS), v, v, size))
    return result


cdef inline Candidates _better(Candidates a, Candidates b, int size) noexcept nogil:
    cdef Candidates best
    best.values = (at_least_f32(a.values, b.values) if size == 4
                   else at_least_f64(a.values, b.values))
    best.ranks = max_i32(where_equal(a.ranks, a.values, best.values, size),
                         where_equal(b.ranks, b.values, best.values, size))
    return best


cdef inline Candidates _candidates_at(const char* values, Py_ssize_t gap) noexcept nogil:
    cdef Candidates result
    result.values, result.ranks = load_once(values), load(values + gap)
    return result


cdef inline void _store_candidates(char* values, Py_ssize_t gap, Candidates best) noexcept nogil:
    store(values, best.values)
    store(values + gap, best.ranks)


cdef inline void _fill_losers(const Argmax* job, char* dst, Py_ssize_t count,
                              int size) noexcept nogil:
    """Candidates that any sample beats. As in `_merge`, `count` bytes are rounded up to vectors."""
    cdef Candidates losers
    cdef Py_ssize_t part
    losers.values = splat_f32(-INFINITY) if size == 4 else splat_f64(-INFINITY)
    losers.ranks = splat_i32(0)
    for part in range(ceil_div(count, VEC_BYTES)):
        _store_candidates(dst + part * VEC_BYTES, job.gap, losers)


cdef inline void _merge(const Argmax* job, char* dst, const char* a, const char* b,
                        Py_ssize_t count, int size) noexcept nogil:
    """`dst` may be `a`, with `b` further on."""
    cdef Py_ssize_t gap = job.gap, part, x
    for part in range(ceil_div(count, VEC_BYTES)):
        x = part * VEC_BYTES
        _store_candidates(dst + x, gap,
                          _better(_candidates_at(a + x, gap), _candidates_at(b + x, gap), size))


cdef inline void _add_to_winners(const Argmax* job, const char* line, const real* gradients,
                                 real* sums, Py_ssize_t first, size_t count) noexcept nogil:
    """One output row. `sums` are the `count` samples from offset `first` on."""
    cdef Py_ssize_t lanes = job.src.lanes, pixel_bytes = job.src.pixel_stride, gap = job.gap
    cdef Py_ssize_t step = job.across.stride * pixel_bytes, reach = job.reach * pixel_bytes
    cdef Py_ssize_t outputs = job.grad_output.width, j, c, part, x, last
    cdef Py_ssize_t per_vector = VEC_BYTES // sizeof(real), words = sizeof(real) // 4
    cdef bint is_reduced = job.reach == job.across.size and job.across.regular
    cdef const char* window
    cdef int32_t[16] ranks
    cdef Candidates best
    if is_reduced and lanes == 1:
        for j in range(outputs):
            _add_to_winner((<const int32_t*>(line + gap + j * step))[0], gradients[j], sums, first,
                           count)
        return
    for j in range(outputs):
        window, last = line + j * step, job.across.size * pixel_bytes - reach
        if not job.across.regular:
            window = line + job.across.windows[j].start * pixel_bytes
            last = (job.across.windows[j].end - job.across.windows[j].start) * pixel_bytes - reach
        for part in range(ceil_div(lanes, per_vector)):
            best, x = _candidates_at(window + last, gap), 0
            while x < last:
                best, x = _better(best, _candidates_at(window + x, gap), sizeof(real)), x + reach
            store(ranks, best.ranks)
            for c in range(min(per_vector, lanes - part * per_vector)):
                _add_to_winner(ranks[c * words], gradients[j * lanes + part * per_vector + c], sums,
                               first, count)
            window += VEC_BYTES


cdef inline void _add_to_winner(int32_t rank, real gradient, real* sums, Py_ssize_t first,
                                size_t count) noexcept nogil:
    cdef int32_t above = rank - NAN_RANK
    cdef size_t at = (above ^ above >> 31) - first
    if at < count:
        sums[at] += gradient
