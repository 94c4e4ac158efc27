"""(value - centre) * gain, to float32, with a centre and a gain for each channel.

In float32 the centre is subtracted in two parts, the nearest float and what that leaves, so a
value close to it loses nothing. A row's channels repeat, and so do the tables: a vector of
coefficients is one load, from wherever in the cycle its first sample stands.

To deinterleave channels, the caller shows interleaved pixels as planes with a stride. Bytes
are then picked out by a shuffle, which also widens them:

    r0 g0 b0 r1 g1 b1 r2 g2 b2 r3 g3 b3 . . . .   ->   r0 0 0 0  r1 0 0 0  r2 0 0 0  r3 0 0 0

The planes of one piece of a picture are neighbouring tasks, so memory is read once.
"""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from ..common.floats cimport load_as_f32
from ..common.pixels cimport (F32, F64, U8, U16, Pixels, Sample, bytes_of, data_of, describe, holds,
                              plane_at, read_samples)
from ..simd cimport (BLOCK_BYTES, VEC_BLOCKS, VEC_BYTES, i32_to_f32, load, load_blocks, mul_f32,
                     mul_f64, narrow_f64_to_f32, shuffle_bytes, store, sub_f32, sub_f64, vec)
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking

cdef enum:
    PIECE = 4096  # samples in a task
    SPARE = 16  # entries past a cycle's end in a table: the lanes of the widest vector

SPARE_ENTRIES = SPARE


cdef struct Job:
    Pixels src, dst
    const char* tables
    Py_ssize_t cycle, pitch  # in entries: until a table repeats, and from one table to the next
    bint precise
    Py_ssize_t length, pieces  # the samples of a row, and the tasks that they make
    Py_ssize_t rows, bands  # the rows of a task, and the tasks that a plane's make
    bint shuffles
    uint8_t[BLOCK_BYTES] order


def normalize(src, dst, tables, int threads):
    """Fill the float32 View `dst` from `src`, which has the same extents.

    `tables` is contiguous, of shape (groups, 3, cycle + SPARE_ENTRIES): the centres, what rounding
    left of them, and the gains. Its dtype, float32 or float64, is the one computed in.
    """
    cdef Job job
    cdef int i
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.tables, job.precise = <const char*>data_of(tables), tables.itemsize == 8
    job.pitch = tables.shape[2]
    job.cycle = job.pitch - SPARE
    if _rows_abut(&job.src) and _rows_abut(&job.dst):
        job.src.width *= job.src.height
        job.src.height = 1
    job.length = job.src.width * job.src.lanes
    job.pieces = ceil_div(job.length, PIECE)
    job.rows = max(PIECE // job.length, 1)
    job.bands = ceil_div(job.src.height, job.rows)

    job.shuffles = job.src.sample == U8 and job.src.lanes == 1 and 2 <= job.src.pixel_stride <= 4
    memset(job.order, 255, BLOCK_BYTES)
    for i in range(4):
        job.order[4 * i] = <uint8_t>(i * job.src.pixel_stride)

    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    threads = threads_worth_waking(threads, <double>planes * job.src.height * job.length / 4)
    run_tasks(_normalize_piece, &job, planes * job.bands * job.pieces, scratch_of(PIECE * 8),
              threads)


cdef bint _rows_abut(const Pixels* pixels) noexcept:
    return pixels.row_stride == pixels.width * pixels.pixel_stride


cdef void _normalize_piece(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t group = task % job.src.groups, place = task // job.src.groups, y
    cdef Py_ssize_t first = place % job.pieces * PIECE
    cdef Py_ssize_t count = min(job.length - first, <Py_ssize_t>PIECE)
    cdef Py_ssize_t top = place // job.pieces % job.bands * job.rows
    cdef Py_ssize_t plane = place // job.pieces // job.bands * job.src.groups + group
    cdef const char* tables = job.tables + group * 3 * job.pitch * (8 if job.precise else 4)
    cdef const float* singles = <const float*>tables
    cdef const char* row
    cdef float* dst
    for y in range(top, min(top + job.rows, job.src.height)):
        row = plane_at(&job.src, plane) + y * job.src.row_stride
        dst = <float*>(plane_at(&job.dst, plane) + y * job.dst.row_stride) + first
        if job.precise:
            read_samples(&job.src, row, first, count, F64, scratch)
            _run_doubles(job, <const double*>tables, <const double*>scratch, first, count, dst)
        elif job.shuffles:
            _run_strided_bytes(job, singles, row + first * job.src.pixel_stride, count, dst)
        elif holds(&job.src, U8):
            _run(job, singles, row + first, first, count, dst, U8)
        elif holds(&job.src, U16):
            _run(job, singles, row + 2 * first, first, count, dst, U16)
        elif holds(&job.src, F32):
            _run(job, singles, row + 4 * first, first, count, dst, F32)
        else:
            read_samples(&job.src, row, first, count, F32, scratch)
            _run(job, singles, scratch, first, count, dst, F32)


cdef inline void _run(const Job* job, const float* tables, const char* src, Py_ssize_t first,
                      Py_ssize_t count, float* dst, Sample sample) noexcept nogil:
    cdef Py_ssize_t lanes = VEC_BYTES // 4, cycle = job.cycle, pitch = job.pitch
    cdef Py_ssize_t i, x = 0, phase = first % cycle, step = lanes % cycle
    cdef float value
    while x + lanes <= count:
        store(dst + x, _vector(load_as_f32(src + x * bytes_of(sample), sample), tables + phase,
                               pitch))
        x, phase = x + lanes, _advanced(phase, step, cycle)
    for i in range(x, count):
        if sample == F32:
            value = (<const float*>src)[i]
        else:
            value = (<const uint8_t*>src)[i] if sample == U8 else (<const uint16_t*>src)[i]
        dst[i] = _single(value, tables + phase + i - x, pitch)


cdef void _run_strided_bytes(const Job* job, const float* tables, const char* src, Py_ssize_t count,
                             float* dst) noexcept nogil:
    cdef Py_ssize_t i, x = 0, lanes = VEC_BYTES // 4
    cdef Py_ssize_t stride = job.src.pixel_stride, pitch = job.pitch
    # No load may pass the last sample.
    cdef Py_ssize_t reach = (VEC_BLOCKS - 1) * 4 * stride + BLOCK_BYTES - 1
    cdef vec v, order = load_blocks(job.order, 0)
    while x * stride + reach <= (count - 1) * stride:
        v = shuffle_bytes(load_blocks(src + x * stride, 4 * stride), order)
        store(dst + x, _vector(i32_to_f32(v), tables, pitch))
        x += lanes
    for i in range(x, count):
        dst[i] = _single((<const uint8_t*>src)[i * stride], tables, pitch)


cdef inline vec _vector(vec v, const float* entry, Py_ssize_t pitch) noexcept nogil:
    return mul_f32(sub_f32(sub_f32(v, load(entry)), load(entry + pitch)), load(entry + 2 * pitch))


cdef inline float _single(float value, const float* entry, Py_ssize_t pitch) noexcept nogil:
    return (value - entry[0] - entry[pitch]) * entry[2 * pitch]


cdef void _run_doubles(const Job* job, const double* centres, const double* src, Py_ssize_t first,
                       Py_ssize_t count, float* dst) noexcept nogil:
    cdef Py_ssize_t lanes = VEC_BYTES // 4, half = VEC_BYTES // 8, cycle = job.cycle
    cdef Py_ssize_t i, x = 0, phase = first % cycle, step = lanes % cycle
    cdef const double* gains = centres + 2 * job.pitch
    cdef vec[2] parts
    while x + lanes <= count:
        for i in range(2):
            parts[i] = mul_f64(sub_f64(load(src + x + i * half), load(centres + phase + i * half)),
                               load(gains + phase + i * half))
        store(dst + x, narrow_f64_to_f32(parts[0], parts[1]))
        x, phase = x + lanes, _advanced(phase, step, cycle)
    for i in range(count - x):
        dst[x + i] = <float>((src[x + i] - centres[phase + i]) * gains[phase + i])


cdef inline Py_ssize_t _advanced(Py_ssize_t phase, Py_ssize_t step,
                                 Py_ssize_t cycle) noexcept nogil:
    return phase + step - (cycle if phase + step >= cycle else 0)
