"""Converts between colour spaces.

Pixels are shuffled into a vector for each channel, converted in registers, and shuffled back.
A conversion is one of a few methods with a table of numbers. Packed rows of uint8, uint16,
float32 and float64 are used in place, interleaved or planar; all else passes through scratch.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from ..common.pixels cimport (F32, F64, U8, U16, Curve, Pixels, Sample, bytes_of, data_of, describe,
                              holds, read_samples, write_samples)
from ..simd cimport (TABLE_BYTES, VEC_BYTES, add_dot_i16, add_f32, add_f64, add_i16,
                     add_saturating_i16, add_u8, at_least_f32, at_least_f64, at_most_f32,
                     at_most_f64, bit_and, bit_xor, div_f32, div_f64, equal_u8, finish_streaming,
                     floor_f32, floor_f64, i32_to_f32, less_f32, less_f64, load, load_blocks,
                     load_tables, lookup, lookup_pair, max_u8, min_u8, mul_add_f32, mul_f32,
                     mul_f64, mul_high_u16, mul_q15, narrow_i16_to_i8, narrow_i16_to_u8,
                     narrow_i32_to_i16, narrow_i32_to_u16, narrowed_in_order, ready_to_zip,
                     select_bytes, shift_right_i16, shift_right_i32, splat_f32, splat_f64,
                     splat_i32, store, store_tables, stream, sub_f32, sub_f64, sub_i16, sub_i32,
                     sub_u8, truncate_f32_to_i32, vec, where_nonzero_f32, zip_high, zip_low)
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)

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

cdef enum:
    GROUPS = 4  # of three vectors, converted together: what a vector of bytes widens to
    BATCH = 12

include "colour_parts/registers.pxi"
include "colour_parts/runs.pxi"
include "colour_parts/moves.pxi"
include "colour_parts/levels.pxi"
include "colour_parts/reals.pxi"
include "colour_parts/curves.pxi"
include "colour_parts/spaces.pxi"

SRGB_CURVE = PyCapsule_New(<void*><Curve>_bend, "Curve", NULL)  # for View.see_as_light

cdef enum:
    TASKS_PER_THREAD = 8
    WORTH_ALIGNING = 4096  # pixels
    # Grey from a source of so many bytes waits on memory alone, and is a quarter faster if the
    # result passes the caches by.
    WORTH_STREAMING = 1 << 24


ctypedef void (*Routine)(const Job* job, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil


cdef struct Job:
    Method method
    Routine routine  # unless it is 4:2:0
    Integers integers
    Reals reals
    const Moves* moves
    bint streams
    Side src, dst, chroma
    # A task is one span of each row in a band. In 4:2:0 a row is two of luma.
    Py_ssize_t rows, width, span, spans, band, bands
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
    cdef vec opaque
    method, integers, reals, alpha, src_reversed, dst_reversed, chroma_reversed = plan[:]
    job.method = <Method><int>method
    if job.method != MOVE:
        _read_numbers(&job, integers, reals)
    _describe_side(&job.src, src, src_reversed, job.method, True, &opaque)
    _describe_side(&job.dst, dst, dst_reversed, job.method, False, &opaque)
    opaque = _repeated(alpha, len(alpha))
    if job.method == MOVE and not job.dst.stored.planar:
        job.moves = _moves_for(job.src.stored, job.dst.stored, job.src.size)
    job.routine = _choose_routine(&job)

    job.rows, job.width = job.src.pixels.height, job.src.pixels.width
    cdef double samples = <double>job.src.pixels.batch * job.rows * job.width * job.src.size
    cdef bint in_place = (holds(&job.src.pixels, job.src.working)
                          and holds(&job.dst.pixels, job.dst.working))
    if chroma is not None:
        _describe_side(&job.chroma, chroma, chroma_reversed, job.method,
                       job.method == FROM_420, &opaque)
        in_place &= job.chroma.pixels.packed
        job.chroma_staging = reserve(&scratch, _staging_bytes(&job.chroma))
        job.rows //= 2
    elif _is_one_row(&job.src.pixels) and _is_one_row(&job.dst.pixels):
        job.rows, job.width = 1, job.rows * job.width
    for row in range(1 + (chroma is not None)):
        job.src_staging[row] = reserve(&scratch, _staging_bytes(&job.src))
        job.dst_staging[row] = reserve(&scratch, _staging_bytes(&job.dst))
    job.streams = (in_place and job.method == GREY and job.src.size > 1
                   and job.width >= WORTH_ALIGNING
                   and samples * job.src.stored.channels >= WORTH_STREAMING)

    cdef double each = 2 if job.method >= TO_LAB else 0.3 if job.method >= TO_HSV else 0.08
    threads = threads_worth_waking(threads, samples * (each if in_place else each + 1))
    if not in_place:
        job.span = STAGED_PIXELS
    else:  # an unbroken stream through memory is 5% faster than short ones
        job.span = job.rows * job.width // (1 if threads == 1 else TASKS_PER_THREAD * threads)
        job.span = round_up(max(job.span, <Py_ssize_t>WORTH_ALIGNING), 2 * VEC_BYTES)
    job.spans = ceil_div(job.width, job.span)
    job.band = max(job.span // job.width, 1)
    job.bands = ceil_div(job.rows, job.band)
    run_tasks(_convert_span if chroma is None else _convert_420_span, &job,
              job.src.pixels.batch * job.bands * job.spans, scratch, threads)


cdef int _read_numbers(Job* job, integers, reals) except -1:
    cdef const double* numbers = <const double*>data_of(reals)
    cdef size_t i
    memcpy(&job.integers, data_of(integers), sizeof(Integers))
    for i in range(sizeof(Reals) // sizeof(Real)):
        (<Real*>&job.reals)[i] = Real(<float>numbers[i], numbers[i])
    return 0


cdef inline vec _repeated(const char* sample, int size) noexcept:
    cdef uint8_t[16] block
    cdef int i
    for i in range(16):
        block[i] = sample[i & (size - 1)]
    return load_blocks(block, 0)


cdef int _describe_side(Side* side, object view, bint reversed, Method method, bint reading,
                        const vec* opaque) except -1:
    describe(view, &side.pixels)
    cdef Sample sample = side.pixels.sample
    side.stored = Arrangement(side.pixels.groups * side.pixels.lanes, side.pixels.lanes == 1,
                              reversed)
    if method == MOVE:
        side.working, side.size, side.pixels.swapped = sample, side.pixels.sample_bytes, False
    else:
        side.working = sample if sample in (U8, U16, F64) else F32
        side.size = bytes_of(side.working)
    side.orders, side.opaque = _orders_for(side.size, reversed, reading), opaque
    return 0


cdef inline bint _is_one_row(const Pixels* pixels) noexcept nogil:
    return pixels.row_stride == pixels.width * pixels.pixel_stride


cdef inline Span _first_span(const Job* job, Py_ssize_t task, Py_ssize_t least) noexcept nogil:
    cdef Py_ssize_t band = task // job.spans, x = task % job.spans * job.span
    cdef Py_ssize_t count = min(job.span, job.width - x)
    return Span(band // job.bands, band % job.bands * job.band, x, count, count < least)


cdef void _convert_span(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Span span = _first_span(job, task, VEC_BYTES)
    cdef Run src = _new_run(&job.src), dst = _new_run(&job.dst)
    cdef Py_ssize_t y, head = 0, bottom = min(span.y + job.band, job.rows)
    if _is_staged(&job.src, span) or _is_staged(&job.dst, span):
        for span.y in range(span.y, bottom):
            _open(&job.src, span, True, scratch + job.src_staging[0], &src)
            _open(&job.dst, span, False, scratch + job.dst_staging[0], &dst)
            job.routine(job, &src, &dst, span.count * job.src.size)
            _close(&job.dst, span, scratch + job.dst_staging[0])
        return
    _open(&job.src, span, True, NULL, &src)
    _open(&job.dst, span, False, NULL, &dst)
    for y in range(span.y, bottom):
        if y > span.y:
            _shift(&job.src, 1, -head, &src)
            _shift(&job.dst, 1, -head, &dst)
        head = _pixels_to_align(job, &src, &dst) if span.count >= WORTH_ALIGNING else 0
        if head:
            job.routine(job, &src, &dst, VEC_BYTES * job.src.size)
            _shift(&job.src, 0, head, &src)
            _shift(&job.dst, 0, head, &dst)
        job.routine(job, &src, &dst, (span.count - head) * job.src.size)
    if job.streams:
        finish_streaming()


cdef inline Py_ssize_t _pixels_to_align(const Job* job, const Run* src,
                                        const Run* dst) noexcept nogil:
    """After so many, the stores stop crossing cache lines; or for cached grey, the loads."""
    cdef bint loads = dst.channels == 1 and not job.streams
    cdef size_t x, place = <size_t>(src.planes[0] if loads else dst.planes[0])
    cdef size_t step = job.src.pixels.pixel_stride if loads else job.dst.pixels.pixel_stride
    for x in range(<size_t>VEC_BYTES):
        if (place + x * step) % VEC_BYTES == 0:
            return x
    return 0


cdef void _convert_420_span(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Span span = _first_span(job, task, 2 * VEC_BYTES)
    cdef Span halved = Span(span.image, span.y, span.x // 2, span.count // 2, span.is_short)
    cdef Run chroma = _new_run(&job.chroma)
    cdef Run[2] src, dst
    cdef int row
    for row in range(2):
        src[row], dst[row] = _new_run(&job.src), _new_run(&job.dst)
    for halved.y in range(halved.y, min(halved.y + job.band, job.rows)):
        _open(&job.chroma, halved, job.method == FROM_420, scratch + job.chroma_staging, &chroma)
        for row in range(2):
            span.y = 2 * halved.y + row
            _open(&job.src, span, True, scratch + job.src_staging[row], &src[row])
            _open(&job.dst, span, False, scratch + job.dst_staging[row], &dst[row])
        if job.method == FROM_420:
            _from_420(job.integers, src, chroma, dst, halved.count)
        else:
            _to_420(job.integers, src, dst, chroma, halved.count)
            _close(&job.chroma, halved, scratch + job.chroma_staging)
        for row in range(2):
            span.y = 2 * halved.y + row
            _close(&job.dst, span, scratch + job.dst_staging[row])


include "colour_parts/routines.pxi"
