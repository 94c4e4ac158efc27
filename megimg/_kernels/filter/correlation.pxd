"""A weighted sum over any list of taps, which leaves out those that weigh nothing.

Source rows are converted into a ring of lines. Two rows of output are summed at a time, so that
each load serves both. A kernel of rank one has a first pass along each line, whose sums lie beside
that line in the ring; a tap of the second pass reads either.

`size` is 4 or 8 for floats, or 2 for uint8 as Q7 int16. The plan has checked that it is precise
enough. Every sum takes its taps in the list's order, whichever of the two rows it is in.
"""

from libc.stdint cimport int32_t

from ..common.reals cimport less, magnitude, mul_add, splat
from ..common.tasks cimport Scratch, ceil_div, reserve, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, add_i16, load, load_once, mul_q15, narrow_i16_to_u8,
                     narrowed_in_order, prefetch_far, select_bytes, splat_f32, splat_f64,
                     splat_i32, store, vec)
from .halo cimport (STEP_BYTES, STEP_VECTORS, LineFormat, clear_line_ends, fill_line, line_format,
                    reserve_lines)
from .tiles cimport (Images, Tile, Tiling, needs_no_conversion, output_at, plan_tiling, tile_of,
                     write_results)


cdef enum:
    _RING_BYTES = 1 << 17


cdef union Weight:
    int32_t q15  # twice
    float single
    double wide


cdef struct Tap:
    Py_ssize_t row, offset  # in the window, and in bytes from the pixel
    bint is_summed  # it reads the first pass's sums
    int outputs  # bit k is set if output row k has it
    Weight[2] weights


cdef struct Pass:
    const Tap* taps
    Py_ssize_t count


cdef struct Unsharp:
    double amount, threshold  # there is none if the threshold is 0


cdef struct CorrelationJob:
    const Images* images
    Pass across, window
    Unsharp unsharp
    Tiling tiling
    LineFormat format
    Py_ssize_t height, slot_bytes  # of the kernel, and of a row in the ring
    int bits  # after the point, in a sum of int16
    Py_ssize_t ring, results, pointers  # offsets in scratch


cdef inline int correlate_by_ring(const Images* images, Pass across, Pass window,
                                  Py_ssize_t height, Py_ssize_t halo, int size, int bits,
                                  Unsharp unsharp, int threads) except -1:
    cdef CorrelationJob job
    cdef Py_ssize_t lanes = images.src.lanes, each = 2 if across.count else 1
    cdef Py_ssize_t samples = max(_RING_BYTES // ((height + 1) * each * size), 512)
    job.images, job.across, job.window, job.unsharp = images, across, window, unsharp
    job.tiling = plan_tiling(&images.dst, samples, 32 * halo, height - 1, threads)
    job.format = line_format(job.tiling.width, lanes, halo, size)
    job.height, job.slot_bytes, job.bits = height, each * job.format.pitch, bits

    cdef Scratch used = scratch_of(0)
    job.ring = reserve_lines(&used, &job.format, lanes, each * (height + 1))
    job.results = reserve(&used, 2 * job.format.pitch)
    job.pointers = reserve(&used, (across.count + window.count + 1) * sizeof(char*))
    return run_tasks(_correlation_task, &job, job.tiling.tasks, used, threads)


cdef inline void _correlation_task(const void* context, Py_ssize_t task,
                                   char* scratch) noexcept nogil:
    cdef const CorrelationJob* job = <const CorrelationJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    clear_line_ends(&tile, &job.format, scratch + job.ring,
                    (job.height + 1) * job.slot_bytes // job.format.pitch)
    if job.format.size == 2:
        _correlate_tile(job, &tile, scratch, 2)
    elif job.format.size == 4:
        _correlate_tile(job, &tile, scratch, 4)
    else:
        _correlate_tile(job, &tile, scratch, 8)


cdef inline char* _slot(const CorrelationJob* job, char* scratch, Py_ssize_t first,
                        Py_ssize_t row) noexcept nogil:
    """Of a row of the window, whose first row is in the slot `first`."""
    row += first
    return scratch + job.ring + (row if row <= job.height else row - job.height - 1) * job.slot_bytes


cdef inline void _correlate_tile(const CorrelationJob* job, const Tile* tile, char* scratch,
                                 int size) noexcept nogil:
    cdef Py_ssize_t steps = ceil_div(tile.samples * size, STEP_BYTES), pitch = job.format.pitch
    cdef Py_ssize_t y = tile.top, first = 0, loaded = 0, row, i, step, direct, stride
    cdef const char** sources = <const char**>(scratch + job.pointers)
    cdef char* results = scratch + job.results
    cdef char* line
    cdef char* dst
    cdef const char* upcoming
    cdef const Tap* tap
    cdef int stored = 1 if size == 2 else size, part, k
    cdef Py_ssize_t src_step = STEP_BYTES // size * tile.src.sample_bytes
    cdef vec[2 * STEP_VECTORS] sums
    while y < tile.bottom:
        for row in range(loaded, job.height + 1):
            line = _slot(job, scratch, first, row)
            fill_line(tile, &job.format, y - job.height // 2 + row, line)
            for i in range(job.across.count):
                sources[i] = line + job.across.taps[i].offset
            for step in range(steps if job.across.count else 0):
                _sum_taps(job.across, sources, step * STEP_BYTES, 1, size, sums)
                for part in range(<int>STEP_VECTORS):
                    store(line + pitch + step * STEP_BYTES + part * VEC_BYTES, sums[part])
        for i in range(job.window.count):
            tap = job.window.taps + i
            sources[i] = _slot(job, scratch, first, tap.row) + tap.is_summed * pitch + tap.offset

        direct = 0  # whole steps that need no converting go straight to the destination
        if needs_no_conversion(tile.dst, stored) and y + 2 <= tile.bottom:
            direct = tile.samples * size // STEP_BYTES
        dst, stride = output_at(tile, y), tile.dst.row_stride
        upcoming = (tile.src_plane + (y + (job.height + 3) // 2) * tile.src.row_stride
                    + tile.left * tile.src.pixel_stride)
        for step in range(steps):
            if step == direct:
                dst, stride = results + step * STEP_BYTES * stored // size, pitch
            for k in range(2):
                for part in range(<int>ceil_div(STEP_BYTES * stored // size, 64)):
                    prefetch_far(upcoming + k * tile.src.row_stride + step * src_step + 64 * part)
            _sum_taps(job.window, sources, step * STEP_BYTES, 2, size, sums)
            for k in range(2):
                if size > 2 and job.unsharp.threshold:
                    line = _slot(job, scratch, first, job.height // 2 + k) + step * STEP_BYTES
                    _add_detail(job.unsharp, line, size, sums + k * STEP_VECTORS)
                _store_sums(dst + k * stride, sums + k * STEP_VECTORS, job.bits, size)
            dst += STEP_BYTES * stored // size
        write_results(tile, y, min(y + 2, tile.bottom), direct * STEP_BYTES // size, results, pitch,
                      stored)
        y, first, loaded = y + 2, (first + 2) % (job.height + 1), job.height - 1


cdef inline void _sum_taps(Pass taps, const char** sources, Py_ssize_t at, int rows, int size,
                           vec* sums) noexcept nogil:
    """A step of each of `rows` outputs."""
    cdef Py_ssize_t i
    cdef int part, outputs
    for part in range(rows * STEP_VECTORS):
        sums[part] = splat_i32(0)
    for i in range(taps.count):
        outputs = 1 if rows == 1 else taps.taps[i].outputs
        if outputs == 3:
            _add_tap(taps.taps + i, sources[i] + at, 0, 2, size, sums)
        elif outputs == 1:
            _add_tap(taps.taps + i, sources[i] + at, 0, 1, size, sums)
        else:
            _add_tap(taps.taps + i, sources[i] + at, 1, 2, size, sums)


cdef inline void _add_tap(const Tap* tap, const char* src, int first, int end, int size,
                          vec* sums) noexcept nogil:
    cdef vec[2] weights
    cdef vec v
    cdef int k, part, i
    for k in range(first, end):
        weights[k] = (splat_i32(tap.weights[k].q15) if size == 2 else
                      splat_f32(tap.weights[k].single) if size == 4 else
                      splat_f64(tap.weights[k].wide))
    for part in range(<int>STEP_VECTORS):
        v = load_once(src + part * VEC_BYTES)
        for k in range(first, end):
            i = k * STEP_VECTORS + part
            sums[i] = (add_i16(sums[i], mul_q15(v, weights[k])) if size == 2 else
                       mul_add(v, weights[k], sums[i], size))


cdef inline void _add_detail(Unsharp unsharp, const char* centres, int size,
                             vec* sums) noexcept nogil:
    cdef vec centre
    cdef int part
    for part in range(<int>STEP_VECTORS):
        centre = load(centres + part * VEC_BYTES)
        sums[part] = select_bytes(
            less(magnitude(sums[part], size), splat(unsharp.threshold, size), size), centre,
            mul_add(sums[part], splat(unsharp.amount, size), centre, size))


cdef inline void _store_sums(char* dst, const vec* sums, int bits, int size) noexcept nogil:
    cdef vec unit = splat_i32((0x8000 >> bits) * 0x10001 if size == 2 else 0)
    cdef int part
    for part in range(STEP_VECTORS // 2 if size == 2 else <int>STEP_VECTORS):
        store(dst + part * VEC_BYTES, sums[part] if size > 2 else narrowed_in_order(
            narrow_i16_to_u8(mul_q15(sums[2 * part], unit), mul_q15(sums[2 * part + 1], unit))))
