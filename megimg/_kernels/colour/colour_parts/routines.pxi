# The loop over a run for each method and type, with the constants that specialise it.

cdef Routine _choose_routine(const Job* job) noexcept:
    cdef Sample sample = job.src.working
    if job.method == MOVE:
        return _moving
    if job.src.stored.channels == 1:
        return _spreading_f64 if sample == F64 else _spreading_f32
    if job.method == TO_HSV and sample == U8:
        return _hsv_u8
    if job.method >= TO_HSV:
        return _curving_u8 if sample == U8 else _curving_f32 if sample == F32 else _curving_f64
    if sample == U8 or sample == F32:
        return _weighing_u8 if sample == U8 else _weighing_f32
    return _weighing_u16 if sample == U16 else _weighing_f64


cdef void _moving(const Job* job, const Run* src, const Run* dst,
                  Py_ssize_t length) noexcept nogil:
    _move(job.moves, src, dst, length, job.src.size)


cdef void _spreading_f32(const Job* job, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil:
    _apply_column(&job.reals, src[0], dst[0], length, False)


cdef void _spreading_f64(const Job* job, const Run* src, const Run* dst,
                         Py_ssize_t length) noexcept nogil:
    _apply_column(&job.reals, src[0], dst[0], length, True)


cdef void _hsv_u8(const Job* job, const Run* src, const Run* dst,
                  Py_ssize_t length) noexcept nogil:
    if _is_triples(src):
        _levels_to_hsv(_known_as(src[0], 3, False), _known_as(dst[0], 3, False), length)
    else:
        _levels_to_hsv(_known_as(src[0], 3, True), _known_as(dst[0], 3, True), length)


cdef void _curving_u8(const Job* job, const Run* src, const Run* dst,
                      Py_ssize_t length) noexcept nogil:
    _curve_levels(&job.reals, job.method, src[0], dst[0], length)


cdef void _curving_f32(const Job* job, const Run* src, const Run* dst,
                       Py_ssize_t length) noexcept nogil:
    cdef Reals numbers
    if job.method == TO_HSV and _is_triples(src):
        numbers = job.reals  # a copy, which can stay in registers
        _curve_reals(&numbers, TO_HSV, _known_as(src[0], 3, False), _known_as(dst[0], 3, False),
                     length, 1, False)
    else:
        _curve_reals(&job.reals, job.method, src[0], dst[0], length, GROUPS, False)


cdef void _curving_f64(const Job* job, const Run* src, const Run* dst,
                       Py_ssize_t length) noexcept nogil:
    _curve_reals(&job.reals, job.method, src[0], dst[0], length, GROUPS, True)


cdef void _weighing_u8(const Job* job, const Run* src, const Run* dst,
                       Py_ssize_t length) noexcept nogil:
    _weigh_tuned(job, src[0], dst[0], length, U8)


cdef void _weighing_f32(const Job* job, const Run* src, const Run* dst,
                        Py_ssize_t length) noexcept nogil:
    _weigh_tuned(job, src[0], dst[0], length, F32)


cdef void _weighing_u16(const Job* job, const Run* src, const Run* dst,
                        Py_ssize_t length) noexcept nogil:
    _weigh_tuned(job, src[0], dst[0], length, U16)


cdef void _weighing_f64(const Job* job, const Run* src, const Run* dst,
                        Py_ssize_t length) noexcept nogil:
    _apply_matrix(&job.reals, src[0], dst[0], length, F64, job.streams)


cdef inline void _weigh_tuned(const Job* job, Run src, Run dst, Py_ssize_t length,
                              Sample sample) noexcept nogil:
    """With loops of their own for interleaved channels, the usual case."""
    if src.planar:
        _weigh_run(job, _known_as(src, 3, True), _known_as(dst, dst.channels, True), length, sample)
    elif src.channels == 4:
        _weigh_run(job, _known_as(src, 4, False), _known_as(dst, 1, True), length, sample)
    elif dst.channels == 1:
        _weigh_run(job, _known_as(src, 3, False), _known_as(dst, 1, True), length, sample)
    else:
        _weigh_run(job, _known_as(src, 3, False), _known_as(dst, 3, False), length, sample)


cdef inline void _weigh_run(const Job* job, Run src, Run dst, Py_ssize_t length,
                            Sample sample) noexcept nogil:
    if sample != U8:
        _apply_matrix(&job.reals, src, dst, length, sample, job.streams)
    elif dst.channels == 1 and src.planar:
        _planes_to_grey(job.integers, src, dst, length)
    elif dst.channels == 1:
        _pixels_to_grey(job.integers.rows[0], job.src.stored.reversed, src.planes[0], src.channels,
                        dst.planes[0], length)
    elif job.method == RGB_TO_YUV:
        _levels_to_colour(job.integers, True, src, dst, length)
    else:
        _levels_to_colour(job.integers, False, src, dst, length)
