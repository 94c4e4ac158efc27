"""Shrinking with two taps on each axis, as for a model's input, in a single pass.

It is chosen when outputs share few source rows, so that memory is the limit. Each output looks up
both of its rows, and no sum leaves the registers. A few long rows at a time stream faster than a
band's many short ones, which gains 25 to 65% on `bands`, with the same bits. Both images must have
packed rows of the precision's type; `suits_two_tap` checks that.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy

from ..common.pixels cimport plane_at
from ..common.taps cimport weights_at
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport BLOCK_BYTES, TABLE_BYTES, load_tables, lookup, splat_i32, store_tables, vec
from .lookup_plan cimport COLUMN_BYTES, COLUMN_RUNS, EACH, GATHERED, PAIRED, SHARED, Lookups, Reach
from .lookup_sum cimport Half, horizontal_sum, load_column, store_runs
from .precision cimport DOUBLE, FLOAT, FLOAT_U16, SHORT_U8, Precision, sample_bytes, sum_bytes
from .request cimport Request, needs_no_conversion, plane_count, row_length
from .weighted_sum cimport add_product, cell_bytes, must_skip, narrowed, splat_weight

cdef enum:
    BLOCK_ROWS = 4  # they share the loads of the plan; hardware prefetchers follow their sources
    TASK_ROWS = 16
    CACHED_BYTES = 1 << 24  # a larger source is taken to come from main memory
    SPARE_PITCH = 2 * COLUMN_BYTES  # for a column and what its stores spill
    # A source row that is too short to load from has two pixels, so each is under a table.
    PADDED_PITCH = 2 * TABLE_BYTES


# Some columns of the plan, in a few output rows.
cdef struct Block:
    const Lookups* plan
    const uint8_t* narrowed_order
    Py_ssize_t first, last, height
    const char** uppers  # the first source row of each output row
    Py_ssize_t below  # bytes from there to the second
    const char* weights  # vertical: three cells for each output row
    char* dst  # where sample 0 of the top row would go
    Py_ssize_t stride
    int32_t signs


ctypedef void (*BlockFilter)(const Block* block) noexcept nogil


cdef struct TwoTapJob:
    const Request* request
    const Lookups* plan
    BlockFilter filter_block
    Py_ssize_t bands  # a task is a band of rows of a plane
    uint8_t[2 * TABLE_BYTES] narrowed_order  # where narrowing two tables leaves each byte


cdef inline bint suits_two_tap(const Request* request) noexcept nogil:
    cdef double size = (<double>plane_count(&request.src) * request.vertical.inputs
                        * request.horizontal.inputs * request.src.pixel_stride)
    cdef int least_advance = 2 if request.precision >= FLOAT or size > CACHED_BYTES else 3
    return (request.vertical.span == request.horizontal.span == 2 and needs_no_conversion(request)
            and request.vertical.advance >= least_advance)


cdef inline int run_two_tap(const Request* request, const Lookups* plan, int threads) except -1:
    """The plan `narrows` unless the samples are floats."""
    cdef Py_ssize_t planes = plane_count(&request.src)
    cdef int i, half = TABLE_BYTES // 2
    cdef TwoTapJob job
    job.request, job.plan, job.bands = request, plan, ceil_div(request.dst.height, TASK_ROWS)
    job.filter_block = (_filter_u8 if request.precision == SHORT_U8
                        else _filter_u16 if request.precision == FLOAT_U16
                        else _filter_f32 if request.precision == FLOAT else _filter_f64)
    for i in range(2 * TABLE_BYTES):
        job.narrowed_order[i] = i % half // 8 * 16 + i // half * 8 + i % 8 if i < TABLE_BYTES else 0
    threads = threads_worth_waking(threads, 10.0 * planes * request.dst.height * plan.columns)
    return run_tasks(_resample_band, &job, planes * job.bands, scratch_of(TASK_ROWS * SPARE_PITCH),
                     threads)


cdef inline void _resample_band(const void* context, Py_ssize_t task, char* spare) noexcept nogil:
    cdef const TwoTapJob* job = <const TwoTapJob*>context
    cdef const Request* request = job.request
    cdef const Lookups* plan = job.plan
    cdef Py_ssize_t top = task % job.bands * TASK_ROWS, i, y, start, end, column
    cdef Py_ssize_t height = min(<Py_ssize_t>TASK_ROWS, request.dst.height - top)
    cdef Py_ssize_t below = request.src.row_stride, stride = request.dst.row_stride
    cdef const char* src = plane_at(&request.src, task // job.bands)
    cdef char* dst = plane_at(&request.dst, task // job.bands) + top * stride
    cdef const char* weights = <const char*>weights_at(&request.vertical, 3 * top,
                                                       sum_bytes(request.precision))
    cdef const char* uppers[TASK_ROWS]
    cdef char[TASK_ROWS][2][PADDED_PITCH] padded
    for y in range(height):
        uppers[y] = src + request.vertical.windows[top + y].first * below
    if plan.method.length > row_length(&request.src):
        for y in range(height):
            memcpy(padded[y][0], uppers[y], request.src.width * request.src.pixel_stride)
            memcpy(padded[y][1], uppers[y] + below, request.src.width * request.src.pixel_stride)
            uppers[y] = padded[y][0]
        below = PADDED_PITCH

    cdef const uint8_t* order = &job.narrowed_order[0]
    cdef Block block
    for i in range(ceil_div(height, BLOCK_ROWS) if plan.inner else 0):
        y = i * BLOCK_ROWS
        block = Block(plan, order, 0, plan.inner, min(<Py_ssize_t>BLOCK_ROWS, height - y),
                      &uppers[y], below, weights + 3 * y * cell_bytes(request.precision),
                      dst + y * stride, stride, request.signs)
        job.filter_block(&block)
    for column in range(plan.inner, plan.columns):  # their stores would pass the row's end
        start = plan.runs[column * COLUMN_RUNS].target * request.dst.sample_bytes
        end = plan.runs[(column + 1) * COLUMN_RUNS].target * request.dst.sample_bytes
        block = Block(plan, order, column, column + 1, height, &uppers[0], below, weights,
                      spare - start, SPARE_PITCH, request.signs)
        job.filter_block(&block)
        for y in range(height):
            memcpy(dst + y * stride + start, spare + y * SPARE_PITCH, end - start)


cdef inline void _filter_u8(const Block* block) noexcept nogil:
    _by_reach(block[0], SHORT_U8)


cdef inline void _filter_u16(const Block* block) noexcept nogil:
    _by_reach(block[0], FLOAT_U16)


cdef inline void _filter_f32(const Block* block) noexcept nogil:
    _by_reach(block[0], FLOAT)


cdef inline void _filter_f64(const Block* block) noexcept nogil:
    _by_reach(block[0], DOUBLE)


cdef inline void _by_reach(Block block, Precision precision) noexcept nogil:
    cdef Reach reach = block.plan.method.reach
    if reach == PAIRED and TABLE_BYTES > BLOCK_BYTES:
        _filter_block(block, precision, PAIRED)
    elif reach == SHARED:
        _filter_block(block, precision, SHARED)
    elif reach == GATHERED and precision != DOUBLE:
        _filter_block(block, precision, GATHERED)
    else:
        _filter_block(block, precision, EACH)


cdef inline void _filter_block(Block block, Precision precision, Reach reach) noexcept nogil:
    cdef Lookups plan = block.plan[0]
    cdef Py_ssize_t size = sample_bytes(precision), pixel = plan.method.lanes * size, column, y, k
    cdef Py_ssize_t[COLUMN_RUNS] places
    cdef Half[2] halves
    cdef vec[2] totals
    cdef vec v, order = splat_i32(0)
    cdef const char* cell
    cdef const char* upper
    cdef char* dst
    cdef int half, last = COLUMN_RUNS - 2
    for column in range(block.first, block.last):
        load_column(&plan, column, halves, 2, precision < FLOAT, precision, reach)
        for k in range(COLUMN_RUNS):
            places[k] = plan.runs[column * COLUMN_RUNS + k].target * size
        if precision < FLOAT:  # it closes up two runs that were narrowed together
            order = load_tables(block.narrowed_order + TABLE_BYTES // 2 - (places[1] - places[0]),
                                places[1] - places[0] - (places[last + 1] - places[last]))
        dst = block.dst
        for y in range(block.height):
            upper = block.uppers[y]
            totals[0] = totals[1] = splat_i32(0)
            for k in range(2):
                cell = block.weights + (3 * y + k) * cell_bytes(precision)
                for half in range(2):
                    if must_skip(cell, precision):
                        v = splat_i32(0)
                    else:
                        v = horizontal_sum(upper + k * block.below, &halves[half], pixel, 2,
                                           block.signs, precision, reach)
                    totals[half] = add_product(totals[half], v, splat_weight(cell, precision),
                                               k == 0, precision)
            if precision >= FLOAT:
                store_runs(dst, places, totals)
            else:
                store_tables(dst + places[0], places[last] - places[0],
                             lookup(narrowed(totals, block.signs, precision), order))
            dst += block.stride
