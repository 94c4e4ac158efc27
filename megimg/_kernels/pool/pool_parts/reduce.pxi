# The loops that combine runs of samples.

# dst = seed + run 0 + run 1 ..., where + is a sum or a maximum, and the seed may be NULL or dst.
cdef struct Runs:
    const char* src
    Py_ssize_t stride, count
    Py_ssize_t length  # samples; fewer than a vector's are read and written as a whole one
    const char* seed
    char* dst
    Py_ssize_t ahead  # how far beyond each run to prefetch, or 0


# Does so `count` times, moving on by these many bytes; it then has no seed.
cdef struct Repeats:
    Py_ssize_t count, src_step, dst_step
    bint in_order  # each run is read to its end before the next; there are two or more
    bint overlap  # each time starts on a run that the last has read


cdef inline bint _can_load(Sample sample, Sample work) noexcept nogil:
    return sample == work or (work == F32 and sample <= I16) or (work == F64 and sample == F32)


cdef inline vec _load(const char* src, Sample sample, Sample work) noexcept nogil:
    if sample == work:
        return load_once(src)
    return load_as_f32(src, sample) if work == F32 else load_f32_as_f64(src)


cdef inline vec _combine(vec a, vec b, Sample work, bint adds) noexcept nogil:
    if work == F32:
        return add_f32(a, b) if adds else max_f32(a, b)
    if work == F64:
        return add_f64(a, b) if adds else max_f64(a, b)
    if work <= I8:
        return max_u8(a, b) if work == U8 else max_i8(a, b)
    return max_u16(a, b) if work == U16 else max_i16(a, b)


cdef inline vec _neutral(const Job* job) noexcept nogil:
    """What changes nothing that it is combined with."""
    if job.adds and not _has_empty_windows(job):  # whose sums should not be minus zero
        return splat_f32(-0.0) if job.work == F32 else splat_f64(-0.0)
    if job.adds or job.work in (U8, U16):
        return splat_i32(0)
    if job.work <= I16:
        return splat_i32(<int32_t>(0x80808080u if job.work == I8 else 0x80008000u))
    return splat_f32(-INFINITY) if job.work == F32 else splat_f64(-INFINITY)


cdef inline void _fill_neutral(const Job* job, char* dst, Py_ssize_t size) noexcept nogil:
    """Rounded up to whole vectors."""
    cdef vec neutral = _neutral(job)
    cdef Py_ssize_t i
    for i in range(ceil_div(size, VEC_BYTES)):
        store(dst + i * VEC_BYTES, neutral)


cdef inline void _reduce(const Job* job, const Runs* runs, Sample sample) noexcept nogil:
    cdef Repeats once = Repeats(1, 0, 0, False, False)
    _reduce_repeatedly(job, runs, &once, sample)


cdef void _reduce_repeatedly(const Job* job, const Runs* runs, const Repeats* repeats,
                             Sample sample) noexcept nogil:
    """`sample` is the runs' type."""
    if not job.adds:
        if sample == U8:
            _reduce_as(runs[0], repeats[0], U8, U8, False)
        elif sample == I8:
            _reduce_as(runs[0], repeats[0], I8, I8, False)
        elif sample == U16:
            _reduce_as(runs[0], repeats[0], U16, U16, False)
        elif sample == I16:
            _reduce_as(runs[0], repeats[0], I16, I16, False)
        elif sample == F32:
            _reduce_as(runs[0], repeats[0], F32, F32, False)
        else:
            _reduce_as(runs[0], repeats[0], F64, F64, False)
    elif job.work == F64:
        if sample == F32:
            _reduce_as(runs[0], repeats[0], F32, F64, True)
        else:
            _reduce_as(runs[0], repeats[0], F64, F64, True)
    elif sample == F32:
        _reduce_as(runs[0], repeats[0], F32, F32, True)
    elif sample == U8:
        _reduce_as(runs[0], repeats[0], U8, F32, True)
    elif sample == I8:
        _reduce_as(runs[0], repeats[0], I8, F32, True)
    elif sample == U16:
        _reduce_as(runs[0], repeats[0], U16, F32, True)
    else:
        _reduce_as(runs[0], repeats[0], I16, F32, True)


cdef inline void _reduce_as(Runs runs, Repeats repeats, Sample sample, Sample work,
                            bint adds) noexcept nogil:
    cdef Py_ssize_t lanes = VEC_BYTES // bytes_of(work), last = max(runs.length - lanes, 0), x
    cdef vec[4] totals
    cdef vec tail
    cdef int part
    if repeats.in_order:
        _reduce_in_order(runs, repeats, sample, work, adds)
        return
    for _ in range(repeats.count):
        # The last vector overlaps the one before, so it must see the seed before that changes.
        _reduce_at(runs, last, 1, sample, work, adds, &tail)
        x = 0
        while x + 3 * lanes < last:
            _reduce_at(runs, x, 4, sample, work, adds, totals)
            for part in range(4):
                store(runs.dst + (x + part * lanes) * bytes_of(work), totals[part])
            x += 4 * lanes
        while x < last:
            _reduce_at(runs, x, 1, sample, work, adds, totals)
            store(runs.dst + x * bytes_of(work), totals[0])
            x += lanes
        store(runs.dst + last * bytes_of(work), tail)
        runs.src, runs.dst = runs.src + repeats.src_step, runs.dst + repeats.dst_step


cdef inline void _reduce_in_order(Runs runs, Repeats repeats, Sample sample, Sample work,
                                  bint adds) noexcept nogil:
    """The last vector overlaps the one before, so its total stays in a register."""
    cdef Py_ssize_t given = bytes_of(sample), size = bytes_of(work), lanes = VEC_BYTES // size
    cdef Py_ssize_t last = runs.length - lanes, ahead = runs.ahead, x
    cdef const char* src
    cdef vec tail
    for _ in range(repeats.count):
        src, x = runs.src + runs.stride, 0
        while True:
            if not repeats.overlap:  # else the first run has been fetched as a later one
                prefetch_far(runs.src + ahead + x * given)
            prefetch_far(src + ahead + x * given)
            if x >= last:
                break
            store(runs.dst + x * size, _combine(_load(runs.src + x * given, sample, work),
                                                _load(src + x * given, sample, work), work, adds))
            x += lanes
        tail = _combine(_load(runs.src + last * given, sample, work),
                        _load(src + last * given, sample, work), work, adds)
        for _ in range(runs.count - 2):
            src, x = src + runs.stride, 0
            while True:
                prefetch_far(src + ahead + x * given)
                if x >= last:
                    break
                store(runs.dst + x * size,
                      _combine(load_once(runs.dst + x * size), _load(src + x * given, sample, work),
                               work, adds))
                x += lanes
            tail = _combine(tail, _load(src + last * given, sample, work), work, adds)
        store(runs.dst + last * size, tail)
        runs.src, runs.dst = runs.src + repeats.src_step, runs.dst + repeats.dst_step


cdef inline void _reduce_at(Runs runs, Py_ssize_t x, int parts, Sample sample, Sample work,
                            bint adds, vec* totals) noexcept nogil:
    cdef const char* src = runs.src + x * bytes_of(sample)
    cdef int part, part_bytes = VEC_BYTES // bytes_of(work) * bytes_of(sample)
    _prefetch_lines(src, runs.ahead, parts * part_bytes)
    for part in range(parts):
        totals[part] = _load(src + part * part_bytes, sample, work)
    if runs.seed:
        for part in range(parts):
            totals[part] = _combine(load(runs.seed + x * bytes_of(work) + part * VEC_BYTES),
                                    totals[part], work, adds)
    for _ in range(runs.count - 1):
        src += runs.stride
        _prefetch_lines(src, runs.ahead, parts * part_bytes)
        for part in range(parts):
            totals[part] = _combine(totals[part], _load(src + part * part_bytes, sample, work),
                                    work, adds)


cdef inline void _prefetch_lines(const char* src, Py_ssize_t ahead, int size) noexcept nogil:
    cdef int line
    if ahead:
        for line in range((size + 63) // 64):
            prefetch_far(src + ahead + 64 * line)


cdef inline vec _divided(vec v, double divisor, Sample work) noexcept nogil:
    return div_f32(v, splat_f32(divisor)) if work == F32 else div_f64(v, splat_f64(divisor))
