"""The gradient of max pooling as PyTorch has it: each window's goes to just one pixel.

Windows of candidates (candidates.pxd) are reduced vertically and then horizontally. Vertically,
windows that overlap much share partial results, as in vertical.pxd. Horizontally, each pass doubles
the pixels that a candidate stands for. The winner's rank then says where to add the gradient.

All three images have packed rows of one type, float32 or float64. A task owns a band of rows of
grad_image and adds to them in the order of the outputs, so the bands change no sum.
"""

from libc.stdint cimport int32_t
from libc.string cimport memset

from ..common.pixels cimport F32, Pixels, plane_at
from ..common.tasks cimport ceil_div, round_up, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport VEC_BYTES, add_i32, load, prefetch_far, splat_i32, store, vec
from .candidates cimport (NAN_RANK, Candidates, better, candidates_at, candidates_from, fill_losers,
                          merge_candidates, offset_of, store_candidates)
from .runs cimport PREFETCH_BYTES
from .windows cimport Axis, Window

ctypedef fused real:
    float
    double


cdef enum:
    _LINES_BYTES = 8192  # that are made at a time


cdef struct ArgmaxJob:
    Pixels src, grad_output, grad_image
    Axis vertical, horizontal
    Py_ssize_t band, bands, planes, stack  # a task is `band` rows of `stack` planes
    Py_ssize_t reach  # the pixels that a candidate stands for after the horizontal passes
    Py_ssize_t lines, line_pitch  # output rows that are made at a time
    Py_ssize_t prefix, suffixes, pitch, gap  # in scratch, after the lines
    int32_t[16] first_ranks  # of a vector of NaNs at offset 0


# The source rows that a task reads of one plane. Offsets count from the first.
cdef struct Band:
    const char* src
    Py_ssize_t top
    Py_ssize_t start, split, end  # suffixes run from `start` to `split`, and the prefix to `end`


cdef inline bint plan_argmax(ArgmaxJob* job) noexcept nogil:
    """The caller sets the images and the axes. False if a band has too many samples to rank."""
    cdef Py_ssize_t pixel_bytes = job.src.pixel_stride, row_bytes = job.src.width * pixel_bytes, i
    if job.src.height == 1:  # a lone row is described with a stride of 0
        job.grad_image.row_stride = row_bytes
    job.band = max((1 << 19) // row_bytes, 8 * job.vertical.size)
    job.bands = ceil_div(job.src.height, job.band)
    for i in range(16):
        job.first_ranks[i] = NAN_RANK + i * 4 // job.src.sample_bytes

    # Proportional windows differ by one pixel at most.
    job.reach = max(job.horizontal.size - (not job.horizontal.regular), 1)
    job.line_pitch = row_bytes + 2 * job.horizontal.padding * pixel_bytes
    job.lines = max(_LINES_BYTES // job.line_pitch, 1)
    job.pitch = round_up(row_bytes, 64)
    job.prefix = round_up(job.lines * job.line_pitch + 2 * VEC_BYTES, 64)
    job.suffixes = job.prefix + job.pitch
    job.gap = job.suffixes
    if job.vertical.sliding:
        job.gap += min(job.vertical.size, job.src.height) * job.pitch
    return (min(job.band + 2 * job.vertical.size, job.src.height) * job.grad_image.row_stride
            < NAN_RANK * job.src.sample_bytes)


cdef inline int scatter_to_argmax(ArgmaxJob* job, int threads) except -1:
    cdef Py_ssize_t row_bytes = job.src.width * job.src.pixel_stride
    job.planes = job.src.batch * job.src.groups
    threads = threads_worth_waking(threads, <double>job.planes * job.src.height * row_bytes / 4)
    job.stack = max(job.planes // (32 * threads), 1)
    return run_tasks(_argmax_task, job, ceil_div(job.planes, job.stack) * job.bands,
                     scratch_of(2 * job.gap), threads)


cdef inline void _argmax_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const ArgmaxJob* job = <const ArgmaxJob*>context
    cdef const Window* windows = job.vertical.windows
    cdef Py_ssize_t top = task % job.bands * job.band, bottom = min(top + job.band, job.src.height)
    cdef Py_ssize_t first = 0, end = job.grad_output.height, plane
    cdef Py_ssize_t first_plane = task // job.bands * job.stack
    while first < end and windows[first].end <= top:
        first += 1
    while first < end and windows[end - 1].start >= bottom:
        end -= 1
    for plane in range(first_plane, min(first_plane + job.stack, job.planes)):
        if job.src.sample == F32:
            _scatter_rows(job, plane, top, bottom, first, end, <float*>scratch)
        else:
            _scatter_rows(job, plane, top, bottom, first, end, <double*>scratch)


cdef inline void _scatter_rows(const ArgmaxJob* job, Py_ssize_t plane, Py_ssize_t top,
                               Py_ssize_t bottom, Py_ssize_t first, Py_ssize_t end,
                               real* scratch) noexcept nogil:
    """Make grad_image's rows from `top` to `bottom`, out of the outputs' from `first` to `end`."""
    cdef const Window* windows = job.vertical.windows
    cdef Py_ssize_t stride = job.grad_image.row_stride, pixel_bytes = job.src.pixel_stride
    cdef Py_ssize_t row_bytes = job.src.width * pixel_bytes, cleared = top
    cdef Py_ssize_t margin = job.horizontal.padding * pixel_bytes, i, rows, reach, step
    cdef Band band = Band(plane_at(&job.src, plane), 0, 0, 0, 0)
    cdef const char* given = plane_at(&job.grad_output, plane)
    cdef char* dst = plane_at(&job.grad_image, plane)
    cdef char* lines = <char*>scratch
    cdef char* line
    band.top = windows[first].start if first < end else top
    while first < end:
        rows = min(job.lines, end - first)
        fill_losers(lines, job.gap, margin, sizeof(real))
        for i in range(rows):
            line = lines + i * job.line_pitch + margin
            _best_in_columns(job, &band, windows[first + i], line, lines, sizeof(real))
            fill_losers(line + row_bytes, job.gap, margin * (1 + (i + 1 < rows)), sizeof(real))
        reach = 1
        while reach < job.reach:
            step = min(reach, job.reach - reach)
            merge_candidates(lines, lines, lines + step * pixel_bytes, job.gap,
                             rows * job.line_pitch - (reach + step - 1) * pixel_bytes, sizeof(real))
            reach += step
        cleared = _clear_rows(dst, stride, row_bytes, cleared,
                              min(windows[first + rows - 1].end, bottom))
        for i in range(rows):
            _add_to_winners(job, lines + i * job.line_pitch,
                            <const real*>(given + (first + i) * job.grad_output.row_stride),
                            <real*>(dst + top * stride),
                            (top - band.top) * stride // <Py_ssize_t>sizeof(real),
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


cdef inline void _best_in_columns(const ArgmaxJob* job, Band* band, Window window, char* line,
                                  char* scratch, int size) noexcept nogil:
    """Each column's best in a window, which when sliding is a suffix and the prefix after it."""
    cdef char* prefix = scratch + job.prefix
    cdef char* suffix
    cdef Py_ssize_t y, row_bytes = job.src.width * job.src.pixel_stride
    if not job.vertical.sliding:
        _best_of_rows(job, band, window.start, window.end, NULL, line, size)
        return
    if window.start >= band.split:
        band.start, band.split, band.end = window.start, window.end, window.end
        fill_losers(prefix, job.gap, row_bytes, size)
        for y in reversed(range(window.start, window.end)):
            suffix = scratch + job.suffixes + (y - window.start) * job.pitch
            _best_of_rows(job, band, y, y + 1,
                          suffix + job.pitch if y + 1 < window.end else NULL, suffix, size)
    elif window.end > band.end:
        _best_of_rows(job, band, band.end, window.end, prefix, prefix, size)
        band.end = window.end
    suffix = scratch + job.suffixes + (window.start - band.start) * job.pitch
    merge_candidates(line, suffix, prefix, job.gap, row_bytes, size)


cdef inline void _best_of_rows(const ArgmaxJob* job, const Band* band, Py_ssize_t first,
                               Py_ssize_t end, const char* others, char* dst,
                               int size) noexcept nogil:
    """Of these source rows, and of `others` unless that is NULL. Each column is on its own."""
    cdef Py_ssize_t row_bytes = job.src.width * job.src.pixel_stride, stride = job.src.row_stride
    cdef Py_ssize_t row_samples = job.grad_image.row_stride // size, gap = job.gap, x, part
    cdef Py_ssize_t count = min(row_bytes, <Py_ssize_t>VEC_BYTES)
    cdef vec first_ranks = add_i32(load(job.first_ranks),
                                   splat_i32(<int32_t>((first - band.top) * row_samples)))
    cdef vec per_row = splat_i32(<int32_t>row_samples), ranks
    cdef const char* rows = band.src + first * stride
    cdef const char* src
    cdef Candidates best
    for part in range(ceil_div(row_bytes, VEC_BYTES)):
        x = min(part * VEC_BYTES, row_bytes - count)  # the last vector overlaps the one before
        src, ranks = rows + x, add_i32(first_ranks, splat_i32(<int32_t>(x // size)))
        prefetch_far(src + PREFETCH_BYTES)
        best = candidates_from(src, count, ranks, size)
        for _ in range(end - first - 1):
            src, ranks = src + stride, add_i32(ranks, per_row)
            prefetch_far(src + PREFETCH_BYTES)
            best = better(best, candidates_from(src, count, ranks, size), size)
        if others:
            best = better(best, candidates_at(others + x, gap), size)
        store_candidates(dst + x, gap, best)


cdef inline void _add_to_winners(const ArgmaxJob* job, const char* line, const real* gradients,
                                 real* sums, Py_ssize_t first, size_t count) noexcept nogil:
    """One output row. `sums` are the `count` samples from offset `first` on."""
    cdef Py_ssize_t lanes = job.src.lanes, pixel_bytes = job.src.pixel_stride, gap = job.gap
    cdef Py_ssize_t step = job.horizontal.stride * pixel_bytes, reach = job.reach * pixel_bytes
    cdef Py_ssize_t outputs = job.grad_output.width, j, c, part, x, last
    cdef Py_ssize_t per_vector = VEC_BYTES // sizeof(real), words = sizeof(real) // 4
    cdef bint is_reduced = job.reach == job.horizontal.size and job.horizontal.regular
    cdef const Window* windows = job.horizontal.windows
    cdef const char* window
    cdef int32_t[16] ranks
    cdef Candidates best
    if is_reduced and lanes == 1:
        for j in range(outputs):
            _add_to_winner((<const int32_t*>(line + gap + j * step))[0], gradients[j], sums, first,
                           count)
        return
    for j in range(outputs):
        window, last = line + j * step, job.horizontal.size * pixel_bytes - reach
        if not job.horizontal.regular:
            window = line + windows[j].start * pixel_bytes
            last = (windows[j].end - windows[j].start) * pixel_bytes - reach
        for part in range(ceil_div(lanes, per_vector)):
            best, x = candidates_at(window + last, gap), 0
            while x < last:
                best, x = better(best, candidates_at(window + x, gap), sizeof(real)), x + reach
            store(ranks, best.ranks)
            for c in range(min(per_vector, lanes - part * per_vector)):
                _add_to_winner(ranks[c * words], gradients[j * lanes + part * per_vector + c], sums,
                               first, count)
            window += VEC_BYTES


cdef inline void _add_to_winner(int32_t rank, real gradient, real* sums, Py_ssize_t first,
                                size_t count) noexcept nogil:
    cdef size_t at = offset_of(rank) - first
    if at < count:
        sums[at] += gradient
