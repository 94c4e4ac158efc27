# Filtering across by the look-ups that lookups.pxi plans. A *column* is two vectors' worth of runs.
# Its part of the plan stays in registers while it is taken down the rows of a band.

cdef enum:
    UNROLL_ALL = VEC_BYTES > BLOCK_BYTES  # the portable build would take twice as long


# One vector of a column.
cdef struct Half:
    Py_ssize_t at, apart  # where its first table is loaded from, and how far on the next is
    const int32_t* pieces
    vec[SHORT_SPAN] orders, weights


cdef void _filter_columns(const Job* job, Band* band, Py_ssize_t first,
                          Py_ssize_t last) noexcept nogil:
    """Fill the band's sums from these columns. Route, reach and span become constants."""
    if job.route == SHORT_U8:
        _choose_reach(job, band, first, last, SHORT_U8)
    elif job.route == FLOAT_U16:
        _choose_reach(job, band, first, last, FLOAT_U16)
    else:
        _choose_reach(job, band, first, last, FLOAT)


cdef inline void _choose_reach(const Job* job, Band* band, Py_ssize_t first, Py_ssize_t last,
                               Route route) noexcept nogil:
    cdef Reach reach = job.lookups.method.reach
    if reach == PAIRED and TABLE_BYTES > BLOCK_BYTES:
        _choose_taps(job, band, first, last, route, PAIRED)
    elif reach == SHARED:
        _choose_taps(job, band, first, last, route, SHARED)
    elif reach == GATHERED:
        _columns_across(job, band, first, last, 2, route, GATHERED)
    elif reach == BLOCKS and TABLE_BYTES > BLOCK_BYTES:
        _columns_across(job, band, first, last, 2, route, BLOCKS)
    else:
        _choose_taps(job, band, first, last, route, EACH)


cdef inline void _choose_taps(const Job* job, Band* band, Py_ssize_t first, Py_ssize_t last,
                              Route route, Reach reach) noexcept nogil:
    cdef Py_ssize_t span = job.across.span
    if span == 2:
        _columns_across(job, band, first, last, 2, route, reach)
    elif span == 4:
        _columns_across(job, band, first, last, 4, route, reach)
    elif span == 3 and UNROLL_ALL:
        _columns_across(job, band, first, last, 3, route, reach)
    elif span == 6 and UNROLL_ALL and reach != PAIRED:
        _columns_across(job, band, first, last, 6, route, reach)
    elif span == 8 and UNROLL_ALL and reach != PAIRED:
        _columns_across(job, band, first, last, 8, route, reach)
    else:
        _columns_across(job, band, first, last, span, route, reach)


cdef inline void _columns_across(const Job* job, Band* band, Py_ssize_t first, Py_ssize_t last,
                                 Py_ssize_t span, Route route, Reach reach) noexcept nogil:
    cdef Lookups plan = job.lookups[0]
    cdef Py_ssize_t pixel = plan.method.lanes * bytes_of(row_sample(route)), size = sum_bytes(route)
    cdef Py_ssize_t origin = plan.runs[first * COLUMN_RUNS].target, pitch = job.rows_pitch
    cdef Py_ssize_t pace = band.src_pace, count = band.row_count, column, i, near
    cdef Py_ssize_t[COLUMN_RUNS] places
    cdef const char* later = band.later_src
    cdef const char* row
    cdef char* sums
    cdef Half[2] halves
    cdef vec[2] totals
    cdef int half
    for column in range(first, last):
        _load_halves(&plan, column, halves, span, False, route, reach)
        for i in range(COLUMN_RUNS):
            places[i] = (plan.runs[column * COLUMN_RUNS + i].target - origin) * size
        sums, near = band.sums, halves[1].at + NEAR
        for i in range(count):
            row = band.rows[i]
            for half in range(2):
                totals[half] = _sum_across(row, &halves[half], pixel, span, route, reach)
            _store_runs(sums, places, totals)
            prefetch(row + near)
            prefetch_far(later)
            if reach == PAIRED:
                prefetch(row + near + 64)
            if pace > 64:
                prefetch_far(later + 64)
            sums, later = sums + pitch, later + pace
    band.later_src = later


cdef inline void _store_runs(char* dst, const Py_ssize_t* places, const vec* totals) noexcept nogil:
    """Every store is a whole table, whose spare bytes fall where later runs go."""
    cdef int half, first
    for half in range(2):
        first = half * VEC_TABLES
        store_tables(dst + places[first], places[first + VEC_TABLES - 1] - places[first],
                     totals[half])


cdef inline Py_ssize_t _loaded_with(Py_ssize_t k, Py_ssize_t span, Reach reach) noexcept nogil:
    """The tap from whose place tap k's tables are loaded.

    An odd tap out is the second of two, so that it loads no further than they would.
    """
    return k if reach in (EACH, BLOCKS) else min(k - k % 2, span - 2)


cdef inline void _load_halves(const Lookups* plan, Py_ssize_t column, Half* halves, Py_ssize_t span,
                              bint narrowed, Route route, Reach reach) noexcept nogil:
    cdef const Run* runs = plan.runs + column * COLUMN_RUNS
    cdef const vec* tables = plan.tables + 2 * column * (span + 1)
    cdef vec order, ones = splat_i32(-1)
    cdef Py_ssize_t k
    cdef int half
    for half in range(2):
        if reach >= GATHERED:
            halves[half].pieces = plan.pieces + (2 * column + half) * (
                VEC_BLOCKS if reach == BLOCKS else VEC_BYTES // 8)
        halves[half].at = runs[_run_in(half, 0, narrowed)].source
        halves[half].apart = runs[_run_in(half, VEC_TABLES - 1, narrowed)].source - halves[half].at
        for k in range(span):
            order, halves[half].weights[k] = load(tables), load(tables + 1 + k)
            if k > _loaded_with(k, span, reach):
                order = add_i32(order, splat_i32(plan.next_tap))
            if route == FLOAT:  # a zero weight must not touch a NaN or an infinity
                order = bit_xor(where_nonzero_f32(bit_xor(order, ones), load(tables + 1 + k)), ones)
            halves[half].orders[k] = order
        tables += span + 1


cdef inline vec _sum_across(const char* row, const Half* half, Py_ssize_t pixel, Py_ssize_t span,
                            Route route, Reach reach) noexcept nogil:
    cdef vec[2] window
    cdef vec v, total
    cdef Py_ssize_t k
    cdef const char* at
    cdef int part
    window[0] = window[1] = total = splat_i32(0)
    for k in range(span):
        if reach in (EACH, BLOCKS) or k % 2 == 0:
            for part in range(2 if reach == PAIRED else 1):
                at = row + half.at + _loaded_with(k, span, reach) * pixel + part * TABLE_BYTES
                if reach == GATHERED:
                    v = gather64(row, half.pieces, 2)
                elif reach == BLOCKS:
                    v = gather_blocks(row + k * pixel, half.pieces, 1)
                else:
                    v = load_once(at) if VEC_TABLES == 1 else load_tables(at, half.apart)
                window[part] = flip_sign_bits(v) if route == SHORT_U8 else v
        v = (lookup_pair_or_zero(window[0], window[1], half.orders[k]) if reach == PAIRED
             else lookup_or_zero(window[0], half.orders[k]))
        v = i32_to_f32(v) if route == FLOAT_U16 else v
        total = _add_product(total, v, half.weights[k], k == 0, route)
    return total


cdef inline vec _add_product(vec total, vec v, vec weights, bint first, Route route) noexcept nogil:
    if route == SHORT_U8:
        return mul_q15(v, weights) if first else add_i16(total, mul_q15(v, weights))
    return mul_f32(v, weights) if first else mul_add_f32(v, weights, total)
