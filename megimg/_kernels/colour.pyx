"""Converts between colour spaces.

Pixels are shuffled into a vector for each channel, converted in registers, and shuffled back.
A conversion is one of a few methods with a table of numbers. Packed rows of uint8, uint16,
float32 and float64 are used in place, interleaved or planar; all else passes through scratch.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from .pixels cimport (F32, F64, U8, U16, Pixels, Sample, bytes_of, data_of, describe, holds,
                      read_samples, write_samples)
from .simd cimport (BLOCK_BYTES, VEC_BLOCKS, VEC_BYTES, add_f32, add_f64, add_i16, add_i32,
                    add_saturating_i16, at_least_f32, at_least_f64, at_most_f32, at_most_f64,
                    bit_and, bit_or, bit_xor, div_f32, div_f64, dot_i16, floor_f32, floor_f64,
                    i32_to_f32, less_f32, less_f64, load, load_blocks, mul_add_f32, mul_f32,
                    mul_f64, mul_high_u16, mul_q15, narrow_i16_to_i8, narrow_i16_to_u8,
                    narrow_i32_to_i16, narrow_i32_to_u16, prefetch, select_bytes, shift_left_i16,
                    shift_right_i16, shift_right_i32, shuffle_bytes, splat_f32, splat_f64,
                    splat_i32, store, store_blocks, sub_f32, sub_f64, sub_i16, sub_i32,
                    truncate_f32_to_i32, vec, zip_high, zip_low)
from .tasks cimport Scratch, ceil_div, reserve, run_tasks, scratch_of, threads_worth_waking

# In the order of _ops/colour_plans.py's Method.
cdef enum Method:
    MOVE
    GREY
    MATRIX
    RGB_TO_YUV
    FROM_420
    TO_420
    TO_HSV
    TO_HLS
    FROM_HSV
    FROM_HLS
    TO_LAB
    FROM_LAB

include "colour_parts/runs.pxi"
include "colour_parts/moves.pxi"
include "colour_parts/levels.pxi"
include "colour_parts/reals.pxi"
include "colour_parts/spaces.pxi"

cdef enum:
    LONGEST_SPAN = 65536  # pixels in a task, when none are staged


ctypedef void (*Routine)(const Job* job, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil


cdef struct Job:
    Method method
    Routine routine  # unless it is 4:2:0
    Integers integers
    Reals reals
    Side src, dst, chroma
    Py_ssize_t rows, width, span, spans  # a task is one span of a row, or of two in 4:2:0
    Py_ssize_t[2] src_staging, dst_staging
    Py_ssize_t chroma_staging


def convert(src, dst, chroma, plan, int threads):
    """Fill the View `dst` from `src`, which has its size and lies apart from it.

    The channels of each are all lanes or all groups. For 4:2:0, one of them is the luma and
    `chroma` is a View of two channels; otherwise it is None.
    """
    cdef Job job
    cdef Scratch scratch = scratch_of(0)
    cdef Py_ssize_t row
    cdef const uint8_t* opaque = plan.opaque
    _read_plan(&job, plan)
    _describe_side(&job.src, src, plan.src_reversed, job.method)
    _describe_side(&job.dst, dst, plan.dst_reversed, job.method)
    if job.method == MOVE:
        _plan_shuffle(&job.src.shuffle, job.src.stored, job.dst.stored, job.src.size, opaque)
    else:
        _plan_side(&job.src, True, opaque)
        _plan_side(&job.dst, False, opaque)
    job.routine = _choose_routine(&job)

    job.rows, job.width = job.src.pixels.height, job.src.pixels.width
    cdef double samples = <double>job.src.pixels.batch * job.rows * job.width * job.src.size
    cdef bint in_place = (holds(&job.src.pixels, job.src.working)
                          and holds(&job.dst.pixels, job.dst.working))
    if chroma is not None:
        _describe_side(&job.chroma, chroma, plan.chroma_reversed, job.method)
        _plan_side(&job.chroma, job.method == FROM_420, opaque)
        in_place &= job.chroma.pixels.packed
        job.chroma_staging = reserve(&scratch, _staging_bytes(&job.chroma))
        job.rows //= 2
    elif _is_one_row(&job.src.pixels) and _is_one_row(&job.dst.pixels):
        job.rows, job.width = 1, job.rows * job.width
    for row in range(1 + (chroma is not None)):
        job.src_staging[row] = reserve(&scratch, _staging_bytes(&job.src))
        job.dst_staging[row] = reserve(&scratch, _staging_bytes(&job.dst))
    job.span = <Py_ssize_t>LONGEST_SPAN if in_place else <Py_ssize_t>STAGED_PIXELS
    job.spans = ceil_div(job.width, job.span)

    cdef double each = 2 if job.method >= TO_LAB else 0.5 if job.method >= TO_HSV else 0.12
    run_tasks(_convert_span if chroma is None else _convert_420_span, &job,
              job.src.pixels.batch * job.rows * job.spans, scratch,
              threads_worth_waking(threads, samples * (each if in_place else each + 1)))


cdef int _read_plan(Job* job, object plan) except -1:
    cdef const double* numbers = <const double*>data_of(plan.reals)
    cdef Real* reals = <Real*>&job.reals
    cdef size_t i
    job.method = <Method><int>plan.method
    memcpy(&job.integers, data_of(plan.integers), sizeof(Integers))
    for i in range(sizeof(Reals) // sizeof(Real)):
        reals[i] = Real(<float>numbers[i], numbers[i])
    return 0


cdef int _describe_side(Side* side, object view, bint reversed, Method method) except -1:
    describe(view, &side.pixels)
    cdef Sample sample = side.pixels.sample
    side.stored = Arrangement(side.pixels.groups * side.pixels.lanes, side.pixels.lanes == 1,
                              reversed)
    if method == MOVE:
        side.working, side.size, side.pixels.swapped = sample, side.pixels.sample_bytes, False
    else:
        side.working = sample if sample in (U8, U16, F64) else F32
        side.size = bytes_of(side.working)
    return 0


cdef void _plan_side(Side* side, bint reading, const uint8_t* opaque) noexcept nogil:
    cdef Arrangement registers = Arrangement(min(side.stored.channels, 3), True, False)
    if side.stored.channels == 3 and not side.stored.planar:
        _plan_triples(&side.triples, side.stored, side.size, reading)
    elif reading:
        _plan_shuffle(&side.shuffle, side.stored, registers, side.size, opaque)
    else:
        _plan_shuffle(&side.shuffle, registers, side.stored, side.size, opaque)


cdef inline bint _is_one_row(const Pixels* pixels) noexcept nogil:
    return pixels.row_stride == pixels.width * pixels.pixel_stride


cdef inline Span _span_of(const Job* job, Py_ssize_t task, Py_ssize_t least) noexcept nogil:
    cdef Py_ssize_t row = task // job.spans, x = task % job.spans * job.span
    cdef Py_ssize_t count = min(job.span, job.width - x)
    return Span(row // job.rows, row % job.rows, x, count, count < least)


cdef void _convert_span(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Span span = _span_of(job, task, VEC_BYTES)
    cdef Run src = _open(&job.src, span, True, scratch + job.src_staging[0])
    cdef Run dst = _open(&job.dst, span, False, scratch + job.dst_staging[0])
    job.routine(job, &src, &dst, span.count * job.src.size)
    _close(&job.dst, span, scratch + job.dst_staging[0])


cdef void _convert_420_span(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Span span = _span_of(job, task, 2 * VEC_BYTES)
    cdef Span halved = Span(span.image, span.y, span.x // 2, span.count // 2, span.is_short)
    cdef Run chroma = _open(&job.chroma, halved, job.method == FROM_420,
                            scratch + job.chroma_staging)
    cdef Run[2] src, dst
    cdef int row
    for row in range(2):
        span.y = 2 * halved.y + row
        src[row] = _open(&job.src, span, True, scratch + job.src_staging[row])
        dst[row] = _open(&job.dst, span, False, scratch + job.dst_staging[row])
    if job.method == FROM_420:
        _from_420(job.integers, src, chroma, dst, halved.count)
    else:
        _to_420(job.integers, src, dst, chroma, halved.count)
        _close(&job.chroma, halved, scratch + job.chroma_staging)
    for row in range(2):
        span.y = 2 * halved.y + row
        _close(&job.dst, span, scratch + job.dst_staging[row])


cdef Routine _choose_routine(const Job* job) noexcept:
    cdef Sample sample = job.src.working
    if job.method == MOVE:
        return _moving
    if job.src.stored.channels == 1:
        return _spreading_f64 if sample == F64 else _spreading_f32
    if job.method >= TO_HSV:
        return _curving_u8 if sample == U8 else _curving_f32 if sample == F32 else _curving_f64
    if sample == U8 or sample == F32:
        return _weighing_u8 if sample == U8 else _weighing_f32
    return _weighing_u16 if sample == U16 else _weighing_f64


cdef void _moving(const Job* job, const Run* src, const Run* dst,
                  Py_ssize_t length) noexcept nogil:
    _move(src[0], dst[0], length, job.src.size)


cdef void _spreading_f32(const Job* job, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil:
    _apply_column(&job.reals, src[0], dst[0], length, False)


cdef void _spreading_f64(const Job* job, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil:
    _apply_column(&job.reals, src[0], dst[0], length, True)


cdef void _curving_u8(const Job* job, const Run* src, const Run* dst,
                      Py_ssize_t length) noexcept nogil:
    _curve_levels(&job.reals, job.method, src[0], dst[0], length)


cdef void _curving_f32(const Job* job, const Run* src, const Run* dst,
                       Py_ssize_t length) noexcept nogil:
    _curve_reals(&job.reals, job.method, src[0], dst[0], length, False)


cdef void _curving_f64(const Job* job, const Run* src, const Run* dst,
                       Py_ssize_t length) noexcept nogil:
    _curve_reals(&job.reals, job.method, src[0], dst[0], length, True)


cdef void _weighing_u8(const Job* job, const Run* src, const Run* dst,
                       Py_ssize_t length) noexcept nogil:
    _weigh_tuned(job, src[0], dst[0], length, U8)


cdef void _weighing_f32(const Job* job, const Run* src, const Run* dst,
                        Py_ssize_t length) noexcept nogil:
    _weigh_tuned(job, src[0], dst[0], length, F32)


cdef void _weighing_u16(const Job* job, const Run* src, const Run* dst,
                        Py_ssize_t length) noexcept nogil:
    _apply_matrix(&job.reals, src[0], dst[0], length, U16)


cdef void _weighing_f64(const Job* job, const Run* src, const Run* dst,
                        Py_ssize_t length) noexcept nogil:
    _apply_matrix(&job.reals, src[0], dst[0], length, F64)


cdef inline void _weigh_tuned(const Job* job, Run src, Run dst, Py_ssize_t length,
                              Sample sample) noexcept nogil:
    """With loops of their own for three interleaved channels, the usual case."""
    if not _is_triples(&src):
        _weigh_run(job, src, dst, length, sample)
    elif dst.channels == 1:
        _weigh_run(job, _known_as(src, 3, False), _known_as(dst, 1, True), length, sample)
    else:
        _weigh_run(job, _known_as(src, 3, False), _known_as(dst, 3, False), length, sample)


cdef inline void _weigh_run(const Job* job, Run src, Run dst, Py_ssize_t length,
                            Sample sample) noexcept nogil:
    if sample != U8:
        _apply_matrix(&job.reals, src, dst, length, sample)
    elif dst.channels == 1:
        _levels_to_grey(job.integers, src, dst, length)
    else:
        _levels_to_colour(job.integers, job.method == RGB_TO_YUV, src, dst, length)
