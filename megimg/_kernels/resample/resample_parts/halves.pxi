# Exactly half the size, by the mean of four pixels, as for pyramids and mipmaps. Every weight is a
# half and every step alike, so there is no plan to load, and integers need not be widened. The
# results are the same bits as a band's.

cdef enum:
    HALVED_ROWS = 16  # in a task


# How the even pixels are parted from the odd.
cdef enum Parting:
    LOOKED_UP  # in two tables
    SORTED  # to the two halves of each block: faster, where a table is only a block
    LOADED  # a table holds but one


cdef bint _suits_halving(const Job* job) noexcept:
    return (_halves(&job.down) and _halves(&job.across) and holds(&job.src, row_sample(job.route))
            and holds(&job.dst, row_sample(job.route)) and job.dst.pixel_stride <= TABLE_BYTES
            and job.dst.width * job.dst.pixel_stride >= VEC_BYTES)


cdef bint _halves(const TapTable* taps) noexcept:
    cdef Py_ssize_t i, last = taps.outputs - 1
    if taps.span != 2 or taps.advance != 2 or (
            taps.windows[last].first != taps.windows[0].first + 2 * last):
        return False
    for i in range(taps.outputs):
        if taps.f32[3 * i] != 0.5 or taps.f32[3 * i + 1] != 0.5:
            return False
    return True


cdef struct Halving:
    const Job* job
    Parting parting
    Py_ssize_t made  # the bytes of whole pixels in a table
    uint8_t[2][TABLE_BYTES] orders  # the even and the odd pixels of two tables
    uint8_t[TABLE_BYTES] sorting


cdef int _run_halving(Job* job, int threads) except -1:
    cdef Py_ssize_t pixel = job.dst.pixel_stride, planes = job.src.batch * job.src.groups
    cdef Py_ssize_t i, start = 0
    cdef Halving halving
    halving.job, halving.made = job, TABLE_BYTES // pixel * pixel
    memset(halving.orders, 0, sizeof(halving.orders))
    for i in range(halving.made):
        start = i if i == start + pixel else start
        halving.orders[0][i], halving.orders[1][i] = start + i, start + i + pixel
    halving.parting = LOADED if job.route == FLOAT and halving.made == pixel else LOOKED_UP
    if TABLE_BYTES == BLOCK_BYTES and 8 % pixel == 0:
        halving.parting = SORTED
        for i in range(2):
            memcpy(&halving.sorting[8 * i], halving.orders[i], 8)
    job.strips = ceil_div(job.dst.height, HALVED_ROWS)
    threads = threads_worth_waking(threads, 0.1 * planes * job.dst.height * job.dst.width * pixel)
    return run_tasks(_halve_rows, &halving, planes * job.strips, scratch_of(0), threads)


cdef void _halve_rows(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Halving* halving = <const Halving*>context
    if halving.job.route == SHORT_U8:
        _choose_parting(halving, task, SHORT_U8)
    elif halving.job.route == FLOAT_U16:
        _choose_parting(halving, task, FLOAT_U16)
    else:
        _choose_parting(halving, task, FLOAT)


cdef inline void _choose_parting(const Halving* halving, Py_ssize_t task,
                                 Route route) noexcept nogil:
    if halving.parting == SORTED and TABLE_BYTES == BLOCK_BYTES:
        _halve_rows_as(halving, task, route, SORTED)
    elif halving.parting == LOADED and route == FLOAT:
        _halve_rows_as(halving, task, route, LOADED)
    else:
        _halve_rows_as(halving, task, route, LOOKED_UP)


cdef inline void _halve_rows_as(const Halving* halving, Py_ssize_t task, Route route,
                                Parting parting) noexcept nogil:
    cdef const Job* job = halving.job
    cdef Py_ssize_t top = task % job.strips * HALVED_ROWS, made = halving.made, x
    cdef Py_ssize_t below = job.src.row_stride, stride = job.dst.row_stride
    cdef Py_ssize_t size = job.dst.width * job.dst.pixel_stride
    cdef Py_ssize_t last = size - (VEC_TABLES - 1) * made - TABLE_BYTES  # where a step may start
    cdef const char* src = (
        plane_at(&job.src, task // job.strips) + job.down.windows[top].first * below
        + job.across.windows[0].first * job.src.pixel_stride)
    cdef char* dst = plane_at(&job.dst, task // job.strips) + top * stride
    cdef vec[2] orders
    cdef char[5 * VEC_BYTES] spare  # the ends of two rows, and their result
    orders[0], orders[1] = load_tables(halving.orders[0], 0), load_tables(halving.orders[1], 0)
    if parting == SORTED:
        orders[0] = load_tables(halving.sorting, 0)
    memset(spare, 0, sizeof(spare))
    for _ in range(min(HALVED_ROWS, job.dst.height - top)):
        x = 0
        while x <= last:
            _halve(src + 2 * x, below, dst + x, made, orders, route, parting)
            x += VEC_TABLES * made
        if x < size and made == TABLE_BYTES:
            _halve(src + 2 * last, below, dst + last, made, orders, route, parting)
        elif x < size:  # what is left is shorter than a step's stores
            memcpy(spare, src + 2 * x, 2 * (size - x))
            memcpy(&spare[2 * VEC_BYTES], src + below + 2 * x, 2 * (size - x))
            _halve(spare, 2 * VEC_BYTES, &spare[4 * VEC_BYTES], made, orders, route, parting)
            memcpy(dst + x, &spare[4 * VEC_BYTES], size - x)
        src, dst = src + 2 * below, dst + stride


cdef inline void _halve(const char* src, Py_ssize_t below, char* dst, Py_ssize_t made,
                        const vec* orders, Route route, Parting parting) noexcept nogil:
    cdef vec[4] v
    cdef vec[2] tables
    cdef const char* at
    cdef int row, i
    for row in range(2):
        for i in range(2):
            at = src + row * below
            if parting == SORTED:
                tables[i] = lookup(load(at + i * VEC_BYTES), orders[0])
            else:
                at += i * (made if parting == LOADED else TABLE_BYTES)
                tables[i] = load_once(at) if VEC_TABLES == 1 else load_tables(at, 2 * made)
        for i in range(2):
            if parting == SORTED:
                v[2 * row + i] = (zip_high(tables[0], tables[1], 8) if i
                                  else zip_low(tables[0], tables[1], 8))
            else:
                v[2 * row + i] = (tables[i] if parting == LOADED
                                  else lookup_pair(tables[0], tables[1], orders[i]))
    if parting == SORTED:
        store(dst, narrowed_in_order(_mean_of_four(v, route)))
    else:
        store_tables(dst, made, _mean_of_four(v, route))


cdef inline vec _mean_of_four(const vec* v, Route route) noexcept nogil:
    cdef vec[2] parts
    cdef vec half = splat_f32(0.5), odd
    cdef int i
    if route == SHORT_U8:
        for i in range(2):
            parts[i] = mul_q15(average_u16(average_u8_as_q7(v[0], v[1], i),
                                           average_u8_as_q7(v[2], v[3], i)), splat_i32(0x01000100))
        return narrow_i16_to_u8(parts[0], parts[1])
    if route == FLOAT:
        for i in range(2):
            parts[i] = mul_add_f32(v[2 * i + 1], half, mul_f32(v[2 * i], half))
        return mul_add_f32(parts[1], half, mul_f32(parts[0], half))
    # Averaging the averages is one too high just where both stages round up.
    parts[0], parts[1] = average_u16(v[0], v[1]), average_u16(v[2], v[3])
    odd = bit_and(bit_or(bit_xor(v[0], v[1]), bit_xor(v[2], v[3])), bit_xor(parts[0], parts[1]))
    return sub_i16(average_u16(parts[0], parts[1]), bit_and(odd, splat_i32(0x00010001)))
