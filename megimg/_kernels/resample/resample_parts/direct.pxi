# Shrinking with two taps each way, as for a model's input. Outputs share few source rows and memory
# is the limit, so each looks up both of its rows, and no sum leaves the registers. A few long rows
# at a time stream twice as fast as a band's many short ones. The sums are the same.

cdef enum:
    DIRECT_ROWS = 4  # they share the loads of the plan; hardware prefetchers follow their sources
    DIRECT_BAND = 16  # rows in a task
    CACHED_BYTES = 1 << 24  # a larger source is taken to come from main memory
    SPARE_PITCH = 2 * COLUMN_BYTES  # for a column and what its stores spill

cdef uint8_t[2 * TABLE_BYTES] NARROWED_ORDER  # where narrowing two tables leaves each byte


cdef void _fill_narrowed_order() noexcept:
    cdef int i, half = TABLE_BYTES // 2
    for i in range(TABLE_BYTES):
        NARROWED_ORDER[i] = i % half // 8 * 16 + i // half * 8 + i % 8


_fill_narrowed_order()


cdef bint _suits_direct(const Job* job) noexcept:
    cdef Py_ssize_t row_bytes = job.src.width * job.src.pixel_stride
    cdef double size = <double>job.src.batch * job.src.groups * job.src.height * row_bytes
    return (job.down.span == job.across.span == 2 and holds(&job.src, row_sample(job.route))
            and holds(&job.dst, row_sample(job.route))
            and row_bytes >= TABLE_BYTES + job.src.pixel_stride
            and job.down.advance >= (2 if job.route == FLOAT or size > CACHED_BYTES else 3))


cdef int _run_direct(Job* job, Taps across, int threads) except -1:
    cdef _Plan plan = _plan_for(across, _choose_method(job, job.route != FLOAT))
    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    job.lookups, job.strips = &plan.lookups, ceil_div(job.dst.height, DIRECT_BAND)
    threads = threads_worth_waking(threads, 10.0 * planes * job.dst.height * plan.lookups.columns)
    return run_tasks(_sample_band, job, planes * job.strips, scratch_of(DIRECT_BAND * SPARE_PITCH),
                     threads)


cdef struct Block:
    const char* src  # the plane
    Py_ssize_t top, bottom, first, last  # rows and columns
    char* dst  # where sample 0 of the top row would go
    Py_ssize_t stride


cdef void _sample_band(const void* context, Py_ssize_t task, char* spare) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const Lookups* plan = job.lookups
    cdef Py_ssize_t top = task % job.strips * DIRECT_BAND, y, start, end, column
    cdef Py_ssize_t bottom = min(top + DIRECT_BAND, job.dst.height), stride = job.dst.row_stride
    cdef const char* src = plane_at(&job.src, task // job.strips)
    cdef char* dst = plane_at(&job.dst, task // job.strips)
    cdef Block block = Block(src, top, top, 0, plan.inner, dst, stride)
    while plan.inner and block.top < bottom:
        block.bottom, block.dst = min(block.top + DIRECT_ROWS, bottom), dst + block.top * stride
        _sample_block(job, &block)
        block.top = block.bottom
    for column in range(plan.inner, plan.columns):
        start = plan.runs[column * COLUMN_RUNS].target * job.dst.sample_bytes
        end = plan.runs[(column + 1) * COLUMN_RUNS].target * job.dst.sample_bytes
        block = Block(src, top, bottom, column, column + 1, spare - start, SPARE_PITCH)
        _sample_block(job, &block)
        for y in range(top, bottom):
            memcpy(dst + y * stride + start, spare + (y - top) * SPARE_PITCH, end - start)


cdef void _sample_block(const Job* job, const Block* block) noexcept nogil:
    if job.route == SHORT_U8:
        _sample_by_reach(job, block, SHORT_U8)
    elif job.route == FLOAT_U16:
        _sample_by_reach(job, block, FLOAT_U16)
    else:
        _sample_by_reach(job, block, FLOAT)


cdef inline void _sample_by_reach(const Job* job, const Block* block, Route route) noexcept nogil:
    cdef Reach reach = job.lookups.method.reach
    if reach == PAIRED and TABLE_BYTES > BLOCK_BYTES:
        _sample_columns(job, block[0], route, PAIRED)
    elif reach == SHARED:
        _sample_columns(job, block[0], route, SHARED)
    elif reach == GATHERED:
        _sample_columns(job, block[0], route, GATHERED)
    elif reach == BLOCKS and TABLE_BYTES > BLOCK_BYTES:
        _sample_columns(job, block[0], route, BLOCKS)
    else:
        _sample_columns(job, block[0], route, EACH)


cdef inline void _sample_columns(const Job* job, Block block, Route route,
                                 Reach reach) noexcept nogil:
    cdef Lookups plan = job.lookups[0]
    cdef Py_ssize_t size = bytes_of(row_sample(route)), pixel = plan.method.lanes * size
    cdef Py_ssize_t below = job.src.row_stride, height = block.bottom - block.top, column, y, k
    cdef const char* weights = <const char*>weights_at(&job.down, 3 * block.top, sum_bytes(route))
    cdef const char* uppers[DIRECT_BAND]
    for y in range(height):
        uppers[y] = block.src + job.down.windows[block.top + y].first * below

    cdef Py_ssize_t[COLUMN_RUNS] places
    cdef Half[2] halves
    cdef vec[2] totals
    cdef vec v, order = splat_i32(0)
    cdef int32_t weight
    cdef char* dst
    cdef int half, last = COLUMN_RUNS - 2
    for column in range(block.first, block.last):
        _load_halves(&plan, column, halves, 2, route != FLOAT, route, reach)
        for k in range(COLUMN_RUNS):
            places[k] = plan.runs[column * COLUMN_RUNS + k].target * size
        if route != FLOAT:  # it closes up two runs that were narrowed together
            order = load_tables(&NARROWED_ORDER[TABLE_BYTES // 2 - (places[1] - places[0])],
                                places[1] - places[0] - (places[last + 1] - places[last]))
        dst = block.dst
        for y in range(height):
            totals[0] = totals[1] = splat_i32(0)
            for k in range(2):
                memcpy(&weight, weights + 4 * (3 * y + k), 4)
                for half in range(2):
                    if route == FLOAT and weight & INT32_MAX == 0:  # zero must not touch a NaN
                        v = splat_i32(0)
                    else:
                        v = _sum_across(uppers[y] + k * below, &halves[half], pixel, 2, route,
                                        reach)
                    totals[half] = _add_product(totals[half], v, splat_i32(weight), k == 0, route)
            if route == FLOAT:
                _store_runs(dst, places, totals)
            else:
                store_tables(dst + places[0], places[last] - places[0],
                             lookup(_narrowed(totals, route), order))
            dst += block.stride
