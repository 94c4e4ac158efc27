"""A weighted sum over any list of taps, which leaves out those that weigh nothing.

Source rows are converted into a ring of lines. Two rows of output are summed at a time, so that
each load serves both. A kernel of rank one has a first pass along each line, whose sums lie beside
that line in the ring; a tap of the second pass reads either.

`size` is 4 or 8 for floats, or 2 for uint8 as Q7 int16. The plan has checked that it is precise
enough. Every sum takes its taps in the list's order, whichever of the two rows it is in.
"""

from libc.stdint cimport int32_t
from libc.string cimport memset

from ..common.reals cimport less, magnitude, mul_add, splat
from ..common.tasks cimport Scratch, ceil_div, reserve, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, add_i16, load, load_once, mul_q15, narrow_i16_to_u8,
                     narrowed_in_order, prefetch_far, select_bytes, splat_f32, splat_f64,
                     splat_i32, store, vec)
from .addresses cimport opaque
from .halo cimport LineFormat, fill_line, line_format, reserve_lines
from .tiles cimport (Images, Tile, Tiling, needs_no_conversion, output_at, plan_tiling, tile_of,
                     write_results)


cdef enum:
    _RING_BYTES = 1 << 17
    _PARTS = 4 + 2 * (VEC_BYTES == 32)  # vectors of a row that are summed at a time
    _STEP = _PARTS * VEC_BYTES


cdef union Weight:
    int32_t q15  # twice
    float single
    double wide


cdef struct Tap:
    Py_ssize_t row, offset  # in the window, and in bytes from the pixel
    bint is_summed  # it reads the first pass's sums
    int outputs  # bit k is set if output row k has it
    Py_ssize_t run_end  # the next tap that has other outputs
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
    cdef Py_ssize_t line, end = (tile.samples + job.format.halo * tile.src.lanes) * job.format.size
    for line in range((job.height + 1) * job.slot_bytes // job.format.pitch):
        # What follows a line is summed too, and could be slow subnormal floats.
        memset(scratch + job.ring + line * job.format.pitch + end, 0, _STEP)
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
    row -= job.height + 1 if row > job.height else 0
    return scratch + job.ring + row * job.slot_bytes


cdef inline void _correlate_tile(const CorrelationJob* job, const Tile* tile, char* scratch,
                                 int size) noexcept nogil:
    cdef Py_ssize_t steps = ceil_div(tile.samples * size, _STEP), pitch = job.format.pitch
    cdef Py_ssize_t y = tile.top, first = 0, loaded = 0, row, i, step, direct, stride
    cdef const char** sources = <const char**>(scratch + job.pointers)
    cdef char* results = scratch + job.results
    cdef char* line
    cdef char* dst
    cdef const char* upcoming
    cdef const Tap* tap
    cdef int stored = 1 if size == 2 else size, bits = job.bits, part, k
    cdef Pass across = job.across, window = job.window
    cdef Py_ssize_t src_step = _STEP // size * tile.src.sample_bytes
    cdef vec[12] sums
    while y < tile.bottom:
        for row in range(loaded, job.height + 1):
            line = _slot(job, scratch, first, row)
            fill_line(tile, &job.format, y - job.height // 2 + row, line)
            for i in range(job.across.count):
                sources[i] = line + job.across.taps[i].offset
            for step in range(steps if job.across.count else 0):
                _sum_taps(across, sources, step * _STEP, 1, size, sums)
                for part in range(<int>_PARTS):
                    store(line + pitch + step * _STEP + part * VEC_BYTES, sums[part])
        for i in range(job.window.count):
            tap = job.window.taps + i
            sources[i] = _slot(job, scratch, first, tap.row) + tap.is_summed * pitch + tap.offset

        direct = 0  # whole steps that need no converting go straight to the destination
        if needs_no_conversion(tile.dst, stored) and y + 2 <= tile.bottom:
            direct = tile.samples * size // _STEP
        dst, stride = output_at(tile, y), tile.dst.row_stride
        upcoming = (tile.src_plane + (y + (job.height + 3) // 2) * tile.src.row_stride
                    + tile.left * tile.src.pixel_stride)
        for step in range(steps):
            if step == direct:
                dst, stride = results + step * _STEP * stored // size, pitch
            for k in range(2):
                for part in range(<int>ceil_div(_STEP * stored // size, 64)):
                    prefetch_far(upcoming + k * tile.src.row_stride + step * src_step + 64 * part)
            _sum_taps(window, sources, step * _STEP, 2, size, sums)
            _store_sums(dst, sums, bits, size)
            _store_sums(dst + stride, sums + _PARTS, bits, size)
            for k in range(2 if size > 2 and job.unsharp.threshold else 0):
                line = _slot(job, scratch, first, job.height // 2 + k) + step * _STEP
                _add_detail(job.unsharp, line, size, dst + k * stride)
            dst += _STEP * stored // size
        write_results(tile, y, min(y + 2, tile.bottom), direct * _STEP // size, results, pitch,
                      stored)
        y, first, loaded = y + 2, (first + 2) % (job.height + 1), job.height - 1


cdef inline void _sum_taps(Pass taps, const char** sources, Py_ssize_t at, int rows, int size,
                           vec* sums) noexcept nogil:
    """A step of each of `rows` outputs."""
    cdef Py_ssize_t i, first = 0, end
    cdef int part, outputs
    for part in range(rows * _PARTS):
        sums[part] = splat_i32(0)
    while first < taps.count:
        outputs, end = 1 if rows == 1 else taps.taps[first].outputs, taps.taps[first].run_end
        if outputs == 3:
            for i in range(first, end):
                _add_tap(taps.taps + i, opaque(sources[i] + at), 0, 2, size, sums)
        elif outputs == 1:
            for i in range(first, end):
                _add_tap(taps.taps + i, opaque(sources[i] + at), 0, 1, size, sums)
        else:
            for i in range(first, end):
                _add_tap(taps.taps + i, opaque(sources[i] + at), 1, 2, size, sums)
        first = end


cdef inline void _add_tap(const Tap* tap, const char* src, int first, int end, int size,
                          vec* sums) noexcept nogil:
    cdef vec[2] weights
    cdef vec v
    cdef int k, part, i
    for k in range(first, end):
        weights[k] = (splat_i32(tap.weights[k].q15) if size == 2 else
                      splat_f32(tap.weights[k].single) if size == 4 else
                      splat_f64(tap.weights[k].wide))
    for part in range(<int>_PARTS):
        v = load_once(src + part * VEC_BYTES)
        for k in range(first, end):
            i = k * _PARTS + part
            sums[i] = (add_i16(sums[i], mul_q15(v, weights[k])) if size == 2 else
                       mul_add(v, weights[k], sums[i], size))


cdef inline void _add_detail(Unsharp unsharp, const char* centres, int size,
                             char* sums) noexcept nogil:
    cdef vec centre, detail
    cdef int part
    for part in range(<int>_PARTS):
        centre, detail = load(centres + part * VEC_BYTES), load(sums + part * VEC_BYTES)
        store(sums + part * VEC_BYTES, select_bytes(
            less(magnitude(detail, size), splat(unsharp.threshold, size), size), centre,
            mul_add(detail, splat(unsharp.amount, size), centre, size)))


cdef inline void _store_sums(char* dst, const vec* sums, int bits, int size) noexcept nogil:
    cdef vec unit = splat_i32((0x8000 >> bits) * 0x10001 if size == 2 else 0)
    cdef int part
    for part in range(_PARTS // 2 if size == 2 else <int>_PARTS):
        store(dst + part * VEC_BYTES, sums[part] if size > 2 else narrowed_in_order(
            narrow_i16_to_u8(mul_q15(sums[2 * part], unit), mul_q15(sums[2 * part + 1], unit))))
