"""Converts between colour spaces: a View in, and one of the same size out.

Pixels are deinterleaved into a vector for each channel (channels.pxd), converted in registers, and
interleaved again. A conversion is one of a few methods with a table of numbers (conversion.pxd),
and routines.pxd chooses its loop. Packed rows of uint8, uint16, float32 and float64 are used in
place, interleaved or planar; all else passes through scratch (staging.pxd). This module cuts the
image into tasks.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..common.pixels cimport (F32, F64, U8, U16, Curve, Pixels, Sample, bytes_of, data_of, describe,
                              holds)
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from ..simd cimport VEC_BYTES, finish_streaming, load_blocks, vec
from .channels cimport Arrangement, Orders, Run, plan_orders
from .conversion cimport FROM_420, GREY, MOVE, TO_HSV, TO_LAB, Integers, Method, Reals
from .fixed_point cimport GreyOrders, plan_grey
from .real_math cimport Real
from .routines cimport Conversion, Routine, choose_routine
from .srgb_transfer cimport srgb_transfer
from .staging cimport (STAGED_PIXELS, Side, Span, close_run, is_staged, new_run, open_run,
                       shift_run, staging_bytes)
from .swizzle cimport Rows, Swizzle, plan_swizzle, swizzle
from .yuv420 cimport from_420, to_420

SRGB_CURVE = PyCapsule_New(<void*><Curve>srgb_transfer, "Curve", NULL)  # for View.see_as_light

cdef enum:
    TASKS_PER_THREAD = 8
    WORTH_ALIGNING = 4096  # bytes of one channel
    # Grey from a source of so many bytes waits on memory alone, and is a quarter faster if the
    # result passes the caches by.
    WORTH_STREAMING = 1 << 24

# Shuffles are planned on first use.
cdef Orders[4][2][2] known_orders  # by size, whether reversed and whether reading
cdef Swizzle[4][3][2][2] known_swizzles  # by size, source channels, alpha in the result, reversal
cdef GreyOrders grey_orders
plan_grey(&grey_orders)


cdef struct Job:
    Conversion conversion
    Routine routine  # unless it is 4:2:0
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
    method_number, integers, reals, alpha, turn, src_reversed, dst_reversed, chroma_reversed = plan
    cdef Method method = <Method><int>method_number
    if method != MOVE:
        _read_numbers(&job.conversion, integers, reals)
    _describe_side(&job.src, src, src_reversed, method, True, &opaque)
    _describe_side(&job.dst, dst, dst_reversed, method, False, &opaque)
    opaque = _repeated(alpha, len(alpha))
    job.conversion.method, job.conversion.grey_orders = method, &grey_orders
    job.conversion.size, job.conversion.reversed = job.src.size, src_reversed
    if method == MOVE and not job.dst.stored.planar:
        job.conversion.shuffles = _swizzle_for(job.src.stored, job.dst.stored, job.src.size)
    job.routine = choose_routine(method, job.src.working, job.src.stored.channels, turn)

    job.rows, job.width = job.src.pixels.height, job.src.pixels.width
    cdef double samples = <double>job.src.pixels.batch * job.rows * job.width * job.src.size
    cdef bint in_place = (holds(&job.src.pixels, job.src.working)
                          and holds(&job.dst.pixels, job.dst.working))
    if chroma is not None:
        _describe_side(&job.chroma, chroma, chroma_reversed, method, method == FROM_420, &opaque)
        in_place &= job.chroma.pixels.packed
        job.chroma_staging = reserve(&scratch, staging_bytes(&job.chroma))
        job.rows //= 2
    elif _is_one_row(&job.src.pixels) and _is_one_row(&job.dst.pixels):
        job.rows, job.width = 1, job.rows * job.width
    for row in range(1 + (chroma is not None)):
        job.src_staging[row] = reserve(&scratch, staging_bytes(&job.src))
        job.dst_staging[row] = reserve(&scratch, staging_bytes(&job.dst))
    job.conversion.streams = (
        in_place and method == GREY and job.src.size > 1 and job.width >= WORTH_ALIGNING
        and samples * job.src.stored.channels >= WORTH_STREAMING)

    cdef double each = 2 if method >= TO_LAB else 0.3 if method >= TO_HSV else 0.08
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


cdef int _read_numbers(Conversion* conversion, integers, reals) except -1:
    cdef const double* numbers = <const double*>data_of(reals)
    cdef size_t i
    memcpy(&conversion.integers, data_of(integers), sizeof(Integers))
    for i in range(sizeof(Reals) // sizeof(Real)):
        (<Real*>&conversion.reals)[i] = Real(<float>numbers[i], numbers[i])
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


cdef const Orders* _orders_for(int size, bint reversed, bint reading) noexcept:
    cdef Orders* orders = &known_orders[_log2(size)][reversed][reading]
    if not orders.second:
        plan_orders(orders, size, reversed, reading)
    return orders


cdef const Swizzle* _swizzle_for(Arrangement src, Arrangement dst, int size) noexcept:
    src.reversed = src.reversed != dst.reversed
    cdef Swizzle* shuffles = (
        &known_swizzles[_log2(size)][src.channels // 2][dst.channels - 3][src.reversed])
    if not shuffles.ready:
        plan_swizzle(shuffles, src, dst.channels, size)
    return shuffles


cdef inline int _log2(int size) noexcept nogil:
    return 3 if size == 8 else size // 2


cdef inline bint _is_one_row(const Pixels* pixels) noexcept nogil:
    return pixels.row_stride == pixels.width * pixels.pixel_stride


cdef inline Span _first_span(const Job* job, Py_ssize_t task, Py_ssize_t least) noexcept nogil:
    cdef Py_ssize_t band = task // job.spans, x = task % job.spans * job.span
    cdef Py_ssize_t count = min(job.span, job.width - x)
    return Span(band // job.bands, band % job.bands * job.band, x, count, count < least)


cdef void _convert_span(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Span span = _first_span(job, task, VEC_BYTES)
    cdef Run src = new_run(&job.src), dst = new_run(&job.dst)
    cdef Py_ssize_t y, head = 0, bottom = min(span.y + job.band, job.rows)
    if is_staged(&job.src, span) or is_staged(&job.dst, span):
        for span.y in range(span.y, bottom):
            open_run(&job.src, span, True, scratch + job.src_staging[0], &src)
            open_run(&job.dst, span, False, scratch + job.dst_staging[0], &dst)
            job.routine(&job.conversion, &src, &dst, span.count * job.src.size)
            close_run(&job.dst, span, scratch + job.dst_staging[0])
        return
    open_run(&job.src, span, True, NULL, &src)
    open_run(&job.dst, span, False, NULL, &dst)
    if (job.conversion.method == MOVE and not dst.planar
            and span.count * job.src.size < WORTH_ALIGNING):  # A call for each row would show.
        swizzle(job.conversion.shuffles, &src, &dst, span.count * job.src.size, job.src.size,
                Rows(bottom - span.y, job.src.pixels.row_stride, job.dst.pixels.row_stride))
        return
    for y in range(span.y, bottom):
        if y > span.y:
            shift_run(&job.src, 1, -head, &src)
            shift_run(&job.dst, 1, -head, &dst)
        if span.count * job.src.size >= WORTH_ALIGNING:
            head = _pixels_to_align(job, &src, &dst)
        if head:
            job.routine(&job.conversion, &src, &dst, VEC_BYTES * job.src.size)
            shift_run(&job.src, 0, head, &src)
            shift_run(&job.dst, 0, head, &dst)
        job.routine(&job.conversion, &src, &dst, (span.count - head) * job.src.size)
    if job.conversion.streams:
        finish_streaming()


cdef inline Py_ssize_t _pixels_to_align(const Job* job, const Run* src,
                                        const Run* dst) noexcept nogil:
    """After so many, the stores stop crossing cache lines; or for cached grey, the loads."""
    cdef bint loads = dst.channels == 1 and not job.conversion.streams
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
    cdef Run chroma = new_run(&job.chroma)
    cdef Run[2] src, dst
    cdef bint to_rgb = job.conversion.method == FROM_420
    cdef int row
    for row in range(2):
        src[row], dst[row] = new_run(&job.src), new_run(&job.dst)
    for halved.y in range(halved.y, min(halved.y + job.band, job.rows)):
        open_run(&job.chroma, halved, to_rgb, scratch + job.chroma_staging, &chroma)
        for row in range(2):
            span.y = 2 * halved.y + row
            open_run(&job.src, span, True, scratch + job.src_staging[row], &src[row])
            open_run(&job.dst, span, False, scratch + job.dst_staging[row], &dst[row])
        if to_rgb:
            from_420(job.conversion.integers, src, chroma, dst, halved.count)
        else:
            to_420(job.conversion.integers, src, dst, chroma, halved.count)
            close_run(&job.chroma, halved, scratch + job.chroma_staging)
        for row in range(2):
            span.y = 2 * halved.y + row
            close_run(&job.dst, span, scratch + job.dst_staging[row])
