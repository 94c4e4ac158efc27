"""RGB under a matrix profile to sRGB: a table for each channel, a 3x3 matrix, and sRGB's curve.

The channels stay interleaved. A result is a sum over the five samples around its own, and a cycle
of weights picks out those of its own pixel:

    samples    b0  r1  g1  b1  r2        weights for g1:   0  m10  m11  m12  0

So the matrix costs five loads and multiplications for a vector, and nothing is shuffled.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memset

from ..common.floats cimport srgb_byte, write_floats
from ..common.pixels cimport F32, U8, Curve, Pixels, data_of, describe, plane_at
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport (VEC_BYTES, at_least_f32, at_most_f32, load, mul_add_f32, mul_f32, select_bytes,
                     splat_f32, store, vec)

cdef enum:
    PIECE = 768  # samples at a time: whole pixels, and whole cycles of any vector
    CYCLE = 48  # samples after which the channels and the widest vectors line up again
    MARGIN = 16  # floats before and after a piece


cdef struct Job:
    Pixels src, dst
    const float* tables
    Curve curve
    float[5][CYCLE] weights
    int32_t[CYCLE] is_alpha


def to_srgb(src, dst, tables, matrix, curve, int threads):
    """Convert a View of RGB or RGBA, which has packed rows of uint8 or uint16, into another.

    They may be the same. `tables` is contiguous float32, with each channel's light for each value.
    `curve` is the capsule of sRGB's exact curve, which only uint16 needs.
    """
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.tables = <const float*>data_of(tables)
    job.curve = NULL if curve is None else <Curve>PyCapsule_GetPointer(curve, "Curve")
    cdef double[3][3] rows = matrix
    cdef int i, channel, other
    memset(job.weights, 0, sizeof(job.weights))
    for i in range(CYCLE):
        channel = i % job.src.lanes
        job.is_alpha[i] = -(channel == 3)
        for other in range(3 if channel < 3 else 0):
            job.weights[2 + other - channel][i] = <float>rows[channel][other]
    threads = threads_worth_waking(threads, 2.0 * job.src.height * job.src.width)
    run_tasks(_convert_row, &job, job.src.height, scratch_of(8 * (PIECE + 2 * MARGIN)), threads)


cdef void _convert_row(const void* context, Py_ssize_t y, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const char* src = plane_at(&job.src, 0) + y * job.src.row_stride
    cdef char* dst = plane_at(&job.dst, 0) + y * job.dst.row_stride
    cdef float* light = <float*>scratch + MARGIN
    cdef float* levels = light + PIECE + 2 * MARGIN
    cdef Py_ssize_t length = job.src.width * job.src.lanes, piece, first, count
    memset(light - MARGIN, 0, 4 * MARGIN)
    for piece in range(ceil_div(length, PIECE)):
        first = piece * PIECE
        count = min(length - first, <Py_ssize_t>PIECE)
        if job.src.sample == U8 and job.src.lanes == 3:
            _look_up(<const uint8_t*>src + first, count, job.tables, light, 3)
        elif job.src.sample == U8:
            _look_up(<const uint8_t*>src + first, count, job.tables, light, 4)
        else:
            _look_up(<const uint16_t*>src + first, count, job.tables, light, job.src.lanes)
        memset(light + count, 0, 4 * (min(ceil_div(count, CYCLE) * CYCLE, PIECE) + 2 - count))
        if job.src.sample == U8:
            _mix(job, light, count, levels, True)
        else:
            _mix(job, light, count, levels, False)
            job.curve(levels, levels, count, F32, 65535, True)
        if job.src.lanes == 4:
            _restore_alpha(job, light, count, levels)
        write_floats(&job.dst, dst, first, count, levels)


ctypedef fused stored:
    uint8_t
    uint16_t


cdef inline void _look_up(const stored* src, Py_ssize_t count, const float* tables, float* light,
                          Py_ssize_t lanes) noexcept nogil:
    """Plain loads are as quick as a gather on most CPUs. Alpha keeps its value."""
    cdef Py_ssize_t size = 1 << 8 * sizeof(stored), x
    cdef float red, green, blue
    for x in range(count // lanes):
        red, green = tables[src[x * lanes]], tables[size + src[x * lanes + 1]]
        blue = tables[2 * size + src[x * lanes + 2]]
        light[x * lanes], light[x * lanes + 1], light[x * lanes + 2] = red, green, blue
        if lanes == 4:
            light[x * lanes + 3] = src[x * lanes + 3]


cdef inline void _mix(const Job* job, const float* light, Py_ssize_t count, float* dst,
                      bint as_bytes) noexcept nogil:
    """sRGB's light from 0 to 1, or `as_bytes` its levels."""
    cdef Py_ssize_t lanes = VEC_BYTES // 4, cycle, i, x
    cdef vec v
    cdef int k
    for cycle in range(ceil_div(count, CYCLE)):
        for i in range(CYCLE // lanes):
            x = cycle * CYCLE + i * lanes
            v = mul_f32(load(light + x - 2), load(&job.weights[0][i * lanes]))
            for k in range(1, 5):
                v = mul_add_f32(load(light + x + k - 2), load(&job.weights[k][i * lanes]), v)
            store(dst + x, srgb_byte(v) if as_bytes
                  else at_most_f32(at_least_f32(v, splat_f32(0)), splat_f32(1)))


cdef inline void _restore_alpha(const Job* job, const float* light, Py_ssize_t count,
                                float* levels) noexcept nogil:
    cdef Py_ssize_t lanes = VEC_BYTES // 4, i
    for i in range(ceil_div(count, lanes)):
        store(levels + i * lanes,
              select_bytes(load(job.is_alpha), load(light + i * lanes), load(levels + i * lanes)))
