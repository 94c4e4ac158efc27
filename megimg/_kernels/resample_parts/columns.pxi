# Filtering one column of a band: across by the look-ups that lookups.pxi plans, and then down.
# The column's part of the plan stays in registers, and its sums in the nearest cache.

cdef enum:
    NEAR = 128  # bytes: a row is asked for this far ahead of a column
    UNROLL_ALL = VEC_BYTES > BLOCK_BYTES  # the portable build would take twice as long

cdef uint8_t[2 * TABLE_BYTES] NARROWED_ORDER  # where narrowing two tables leaves each byte


cdef void _fill_narrowed_order() noexcept:
    cdef int i, half = TABLE_BYTES // 2
    for i in range(TABLE_BYTES):
        NARROWED_ORDER[i] = i % half // 8 * 16 + i // half * 8 + i % 8


_fill_narrowed_order()


# One vector of a column, as its look-ups keep it in registers.
cdef struct Half:
    Py_ssize_t at, apart  # where its first table is loaded from, and how far on the next is
    const int32_t* pieces
    vec[SHORT_SPAN] orders, weights


# Where a column's results go.
cdef struct Outlet:
    Py_ssize_t[COLUMN_RUNS] places  # of its runs, in bytes from the first
    vec order  # closes up two runs that were narrowed together


cdef inline Py_ssize_t _loaded_with(Py_ssize_t k, Py_ssize_t span, Reach reach) noexcept nogil:
    """The tap from whose place tap k's tables are loaded.

    An odd tap out is the second of two, so that it loads no further than they would.
    """
    return k if reach == EACH else min(k - k % 2, span - 2)


cdef inline void _load_halves(const Lookups* plan, Py_ssize_t column, Half* halves,
                              Py_ssize_t span, Route route, Reach reach) noexcept nogil:
    cdef const Run* runs = plan.runs + column * COLUMN_RUNS
    cdef const vec* tables = plan.tables + 2 * column * (span + 1)
    cdef vec order, ones = splat_i32(-1)
    cdef Py_ssize_t k
    cdef int half
    for half in range(2):
        if reach == GATHERED:
            halves[half].pieces = plan.pieces + (2 * column + half) * (VEC_BYTES // 8)
        halves[half].at = runs[_run_in(half, 0, route)].source
        halves[half].apart = runs[_run_in(half, VEC_TABLES - 1, route)].source - halves[half].at
        for k in range(span):
            order, halves[half].weights[k] = load(tables), load(tables + 1 + k)
            if k > _loaded_with(k, span, reach):
                order = add_i32(order, splat_i32(plan.next_tap))
            if route == FLOAT:  # a zero weight must not touch a NaN or an infinity
                order = bit_xor(where_nonzero_f32(bit_xor(order, ones), load(tables + 1 + k)), ones)
            halves[half].orders[k] = order
        tables += span + 1


cdef inline void _load_outlet(const Run* runs, Outlet* outlet, Route route) noexcept nogil:
    cdef Py_ssize_t* places = outlet.places
    cdef int i
    for i in range(COLUMN_RUNS):
        places[i] = (runs[i].target - runs[0].target) * bytes_of(row_sample(route))
    if route != FLOAT:
        outlet.order = load_tables(&NARROWED_ORDER[TABLE_BYTES // 2 - places[1]],
                                   places[1] - places[COLUMN_RUNS - 1] + places[COLUMN_RUNS - 2])


cdef inline void _store_column(char* dst, const Outlet* outlet, const vec* totals,
                               Route route) noexcept nogil:
    """Every store is a whole table, whose spare bytes fall where later runs go."""
    cdef const Py_ssize_t* places = &outlet.places[0]
    cdef vec narrow
    if route == FLOAT:
        store_tables(dst, places[VEC_TABLES - 1], totals[0])
        store_tables(dst + places[VEC_TABLES], places[COLUMN_RUNS - 1] - places[VEC_TABLES],
                     totals[1])
        return
    if route == SHORT_U8:
        narrow = bytes_from_q6(totals[0], totals[1])
    else:
        narrow = narrow_i32_to_u16(round_unsigned(totals[0]), round_unsigned(totals[1]))
    store_tables(dst, places[COLUMN_RUNS - 2], lookup(narrow, outlet.order))


cdef inline void _column_across(const Band* band, const Lookups* plan, Py_ssize_t column,
                                Py_ssize_t span, Route route, Reach reach) noexcept nogil:
    cdef Half[2] halves
    _load_halves(plan, column, halves, span, route, reach)
    cdef Py_ssize_t pixel = plan.method.lanes * bytes_of(row_sample(route)), i
    cdef Py_ssize_t pace = band.src_pace, near = halves[1].at + NEAR
    cdef vec* sums = band.sums
    cdef const char* later = band.later_src
    cdef const char* row
    cdef int half
    for i in range(band.row_count):
        row = band.rows[i]
        for half in range(2):
            store(sums + 2 * i + half, _sum_across(row, &halves[half], pixel, span, route, reach))
        prefetch(row + near)
        prefetch_far(later)
        if reach == PAIRED:
            prefetch(row + near + 64)
        if pace > 64:
            prefetch_far(later + 64)
        later += pace


cdef inline void _columns_direct(const Band* band, const Lookups* plan, Py_ssize_t top,
                                 Py_ssize_t bottom, char* dst, Py_ssize_t stride, Route route,
                                 Reach reach) noexcept nogil:
    """The inner columns of a few rows, for two taps each way. No sum leaves the registers."""
    cdef Py_ssize_t pixel = plan.method.lanes * bytes_of(row_sample(route)), column, y, k
    cdef Py_ssize_t below = band.rows[1] - band.rows[0]
    cdef Half[2] halves
    cdef Outlet outlet
    cdef vec[2] totals
    cdef vec v
    cdef int32_t weight
    cdef const char* row
    cdef char* at
    cdef int half
    for column in range(plan.inner):
        _load_halves(plan, column, halves, 2, route, reach)
        _load_outlet(plan.runs + column * COLUMN_RUNS, &outlet, route)
        at = dst + plan.runs[column * COLUMN_RUNS].target * bytes_of(row_sample(route))
        for y in range(top, bottom):
            row = band.uppers[y]
            totals[0] = totals[1] = splat_i32(0)
            for k in range(2):
                weight = band.taps[2 * y + k].weight
                for half in range(2):
                    if route == FLOAT and weight & INT32_MAX == 0:  # zero must not touch a NaN
                        v = splat_i32(0)
                    else:
                        v = _sum_across(row + k * below, &halves[half], pixel, 2, route, reach)
                    totals[half] = _add_product(totals[half], v, splat_i32(weight), k == 0, route)
            _store_column(at, &outlet, totals, route)
            at += stride


cdef inline vec _sum_across(const char* row, const Half* half, Py_ssize_t pixel,
                            Py_ssize_t span, Route route, Reach reach) noexcept nogil:
    cdef vec[2] window
    cdef vec v, total
    window[0] = window[1] = total = splat_i32(0)
    cdef Py_ssize_t k
    cdef const char* at
    cdef int part
    for k in range(span):
        if reach == EACH or k % 2 == 0:
            for part in range(2 if reach == PAIRED else 1):
                at = row + half.at + _loaded_with(k, span, reach) * pixel + part * TABLE_BYTES
                if reach == GATHERED:
                    v = gather64(row, half.pieces, 2)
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


cdef inline void _column_down(const Band* band, const Run* runs, char* dst, Py_ssize_t stride,
                              Py_ssize_t span, Route route) noexcept nogil:
    cdef Outlet outlet
    _load_outlet(runs, &outlet, route)
    cdef const Tap* taps = &band.taps[0]
    cdef Py_ssize_t k
    cdef const char* sums = <const char*>band.sums
    cdef const char* later = band.later_dst
    cdef Py_ssize_t pace = band.dst_pace
    cdef const char* at
    cdef vec[2] totals
    cdef int half
    for _ in range(band.height):
        totals[0] = totals[1] = splat_i32(0)
        for k in range(span):
            at = sums + (taps[k].place if route == FLOAT else taps[0].place + k * COLUMN_BYTES)
            for half in range(2):
                totals[half] = _add_product(totals[half], load(at + half * VEC_BYTES),
                                            splat_i32(taps[k].weight), k == 0, route)
        for k in range(2 if route == FLOAT and VEC_BYTES == 64 else 1):
            prefetch(dst + NEAR + 64 * k)
            prefetch_far(later + 64 * k)
        later += pace
        _store_column(dst, &outlet, totals, route)
        taps += span
        dst += stride


# The rest picks a copy of each loop in which the route, the reach and the span are constants.

cdef void _filter_direct(const Job* job, const Band* band, Py_ssize_t top, Py_ssize_t bottom,
                         char* dst) noexcept nogil:
    if job.route == SHORT_U8:
        _filter_direct_as(job.lookups, band, top, bottom, dst, job.dst.row_stride, SHORT_U8)
    elif job.route == FLOAT_U16:
        _filter_direct_as(job.lookups, band, top, bottom, dst, job.dst.row_stride, FLOAT_U16)
    else:
        _filter_direct_as(job.lookups, band, top, bottom, dst, job.dst.row_stride, FLOAT)


cdef inline void _filter_direct_as(const Lookups* plan, const Band* band, Py_ssize_t top,
                                   Py_ssize_t bottom, char* dst, Py_ssize_t stride,
                                   Route route) noexcept nogil:
    if plan.method.reach == PAIRED and TABLE_BYTES > BLOCK_BYTES:
        _columns_direct(band, plan, top, bottom, dst, stride, route, PAIRED)
    elif plan.method.reach == SHARED:
        _columns_direct(band, plan, top, bottom, dst, stride, route, SHARED)
    elif plan.method.reach == GATHERED:
        _columns_direct(band, plan, top, bottom, dst, stride, route, GATHERED)
    else:
        _columns_direct(band, plan, top, bottom, dst, stride, route, EACH)


cdef void _filter_column(const Job* job, const Band* band, Py_ssize_t column, char* dst,
                         Py_ssize_t stride) noexcept nogil:
    if job.route == SHORT_U8:
        _filter_column_as(job, band, column, dst, stride, SHORT_U8)
    elif job.route == FLOAT_U16:
        _filter_column_as(job, band, column, dst, stride, FLOAT_U16)
    else:
        _filter_column_as(job, band, column, dst, stride, FLOAT)


cdef inline void _filter_column_as(const Job* job, const Band* band, Py_ssize_t column, char* dst,
                                   Py_ssize_t stride, Route route) noexcept nogil:
    cdef const Lookups* plan = job.lookups
    if plan.method.reach == PAIRED and TABLE_BYTES > BLOCK_BYTES:
        _across_by_span(band, plan, column, job.across.span, route, PAIRED)
    elif plan.method.reach == SHARED:
        _across_by_span(band, plan, column, job.across.span, route, SHARED)
    elif plan.method.reach == GATHERED:
        _column_across(band, plan, column, 2, route, GATHERED)
    else:
        _across_by_span(band, plan, column, job.across.span, route, EACH)

    cdef const Run* runs = plan.runs + column * COLUMN_RUNS
    cdef Py_ssize_t span = job.down.span
    if span == 2:
        _column_down(band, runs, dst, stride, 2, route)
    elif span == 4:
        _column_down(band, runs, dst, stride, 4, route)
    elif span == 3 and UNROLL_ALL:
        _column_down(band, runs, dst, stride, 3, route)
    elif span == 6 and UNROLL_ALL:
        _column_down(band, runs, dst, stride, 6, route)
    elif span == 8 and UNROLL_ALL:
        _column_down(band, runs, dst, stride, 8, route)
    else:
        _column_down(band, runs, dst, stride, span, route)


cdef inline void _across_by_span(const Band* band, const Lookups* plan, Py_ssize_t column,
                                 Py_ssize_t span, Route route, Reach reach) noexcept nogil:
    if span == 2:
        _column_across(band, plan, column, 2, route, reach)
    elif span == 4:
        _column_across(band, plan, column, 4, route, reach)
    elif span == 3 and UNROLL_ALL:
        _column_across(band, plan, column, 3, route, reach)
    elif span == 6 and UNROLL_ALL and reach != PAIRED:
        _column_across(band, plan, column, 6, route, reach)
    elif span == 8 and UNROLL_ALL and reach != PAIRED:
        _column_across(band, plan, column, 8, route, reach)
    else:
        _column_across(band, plan, column, span, route, reach)
