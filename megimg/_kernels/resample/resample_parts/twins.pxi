# Filtering two output rows down at once. Antialiased windows overlap by half or more, and loading
# and widening a row takes as long as weighing it, so the rows that both read are widened once.
# The sums are the same as they would be apart.

cdef struct Twins:
    # In rows: those that only the upper reads, then both, then only the lower.
    Py_ssize_t head, shared, tail
    const char* weights[2]  # of the first row that each reads
    Py_ssize_t pitch  # from the upper's sums to the lower's


cdef inline bint _make_twins(const Job* job, Py_ssize_t y, Twins* twins,
                             Route route) noexcept nogil:
    """Whether output row y and the next share enough rows."""
    cdef const Window* windows = job.down.windows + y
    cdef Py_ssize_t early, cell, i
    twins.head = windows[1].first + windows[1].skip - windows[0].first - windows[0].skip
    # LONG_U8 takes rows in pairs. The weight before a window is zero, like the one after.
    early = twins.head & 1 if route == LONG_U8 else 0
    twins.head -= early
    twins.shared = windows[0].count - twins.head
    twins.tail = windows[1].count + early - twins.shared
    twins.pitch = job.rows_pitch
    for i in range(2):
        cell = (y + i) * job.down.pitch + windows[i].skip - i * early
        twins.weights[i] = <const char*>(job.down.fixed + cell if route == LONG_U8
                                         else weights_at(&job.down, cell, sum_bytes(route)))
    return twins.head >= 0 and twins.shared >= 3 and twins.tail >= 0


cdef inline void _twins_down(Pass down, Twins twins, Route route) noexcept nogil:
    cdef vec[2][4] sums
    cdef int i, part, half, step_bytes = step_samples(route) * bytes_of(row_sample(route))
    cdef Py_ssize_t x = 0, last = down.last * bytes_of(row_sample(route))
    while True:
        for half in range(step_vectors(route) // 4):
            for i in range(2):
                for part in range(4):  # for floats it is -0, which changes no sum
                    sums[i][part] = splat_i32(0 if route <= LONG_U8 else -INT32_MAX - 1)
            if route == LONG_U8:
                _twins_step_exactly(down.src + x + half * VEC_BYTES, &down, &twins, sums)
            else:
                _twins_step(down.src + x, &down, &twins, sums, route)
            for i in range(2):
                for part in range(4):
                    store(down.dst + i * twins.pitch + part * VEC_BYTES, sums[i][part])
            down.dst += 4 * VEC_BYTES
        if x == last:
            break
        x = min(x + step_bytes, last)


cdef inline void _twins_step(const char* src, const Pass* down, const Twins* twins, vec[2][4] sums,
                             Route route) noexcept nogil:
    cdef int i, part, size = sum_bytes(route)
    cdef Py_ssize_t k
    cdef vec v
    for k in range(twins.head):
        for part in range(4):
            sums[0][part] = plus_times(sums[0][part], load_part(src, part, route),
                                       twins.weights[0], k, size)
        src += down.stride
    for k in range(twins.shared):
        if k >= twins.shared - twins.head:
            _ask(src + down.ahead, route)
        for part in range(4):
            v = load_once(src + part * VEC_BYTES) if route == FLOAT else load_part(src, part, route)
            for i in range(2):
                sums[i][part] = plus_times(sums[i][part], v, twins.weights[i],
                                           k if i else twins.head + k, size)
        src += down.stride
    for k in range(twins.shared, twins.shared + twins.tail):
        _ask(src + down.ahead, route)
        for part in range(4):
            sums[1][part] = plus_times(sums[1][part], load_part(src, part, route),
                                       twins.weights[1], k, size)
        src += down.stride


cdef inline void _ask(const char* at, Route route) noexcept nogil:
    cdef int line
    for line in range(0, step_samples(route) * bytes_of(row_sample(route)), 64):
        prefetch_far(at + line)


cdef inline void _twins_step_exactly(const char* src, const Pass* down, const Twins* twins,
                                     vec[2][4] sums) noexcept nogil:
    cdef const int16_t* upper = <const int16_t*>twins.weights[0]
    cdef const int16_t* lower = <const int16_t*>twins.weights[1]
    cdef Py_ssize_t stride = down.stride, rows = twins.shared + twins.tail, k = 0
    cdef vec[2] pair
    cdef int i, part
    for _ in range(twins.head // 2):
        _load_pair(src, stride, 0, pair)
        accumulate_u8_pair(sums[0], pair[0], pair[1], upper)
        src, upper = src + 2 * stride, upper + 2
    while k < twins.shared:  # an odd row out is paired with itself, at a weight of zero
        _load_pair(src, stride if k + 1 < rows else 0,
                   down.ahead if k >= twins.shared - twins.head else 0, pair)
        accumulate_u8_pair(sums[0], pair[0], pair[1], upper + k)
        accumulate_u8_pair(sums[1], pair[0], pair[1], lower + k)
        src, k = src + 2 * stride, k + 2
    while k < rows:
        _load_pair(src, stride if k + 1 < rows else 0, down.ahead, pair)
        accumulate_u8_pair(sums[1], pair[0], pair[1], lower + k)
        src, k = src + 2 * stride, k + 2
    for i in range(2):
        for part in range(4):
            sums[i][part] = mul_f32(i32_to_f32(sums[i][part]), splat_f32(down.unit))


cdef inline void _load_pair(const char* src, Py_ssize_t stride, Py_ssize_t ahead,
                            vec* pair) noexcept nogil:
    """So many rows do not stay in the nearest cache from one output to the next."""
    cdef int i
    for i in range(2):
        pair[i] = load_once(src + i * stride)
        prefetch(src + i * stride + NEAR)
        if ahead:
            prefetch_far(src + i * stride + ahead)
