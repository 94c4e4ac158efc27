"""PNG's row filters, which stand between its pixels and its deflate stream.

A filter predicts each byte from those of the pixels to its left (a), above it (b) and above the
left one (c), and stores the difference. Each row starts with the number of its filter. """

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memmove, memset

from ..common.pixels cimport data_of
from ..common.tasks cimport (Scratch, ceil_div, reserve, run_tasks, scratch_of,
                             threads_worth_waking)
from ..simd cimport (VEC_BYTES, add_i16, add_i32, add_u8, bit_and, bit_or, bit_xor, dot_i16,
                     equal_u8, load, load_first, max_u8, min_u8, select_bytes, shift_right_i16,
                     splat_i32, store, store_first, sub_u8, vec)

cdef enum:
    NONE, SUB, UP, AVERAGE, PAETH, FILTERS

cdef enum:
    BAND = 16  # rows of a task
    MARGIN = 64  # zeros before a copy of a row, and room after it
    STRETCH = 1 << 20  # bytes whose costs are summed in 32 bits


cdef struct Job:
    const uint8_t* src
    uint8_t* dst
    Py_ssize_t height, length, step  # the bytes of a row, and of a pixel
    Py_ssize_t[2] copies  # offsets in scratch


def filter_rows(src, dst, Py_ssize_t height, Py_ssize_t step, int threads):
    """From contiguous rows with pixels of `step` bytes, to rows that are one byte longer.

    Each gets the filter whose differences are least, as the standard advises.
    """
    cdef Job job
    job.src, job.dst = <const uint8_t*>data_of(src), <uint8_t*>data_of(dst)
    job.height, job.length, job.step = height, src.nbytes // height, step
    cdef Scratch used = scratch_of(0)
    job.copies[0] = reserve(&used, job.length + 2 * MARGIN)
    job.copies[1] = reserve(&used, job.length + 2 * MARGIN)
    threads = threads_worth_waking(threads, 0.5 * height * job.length)
    run_tasks(_filter_band, &job, ceil_div(height, BAND), used, threads)


cdef void _filter_band(const void* context, Py_ssize_t band, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t length = job.length, top = band * BAND, y, i, x
    cdef uint8_t* row = <uint8_t*>scratch + job.copies[0] + MARGIN
    cdef uint8_t* above = <uint8_t*>scratch + job.copies[1] + MARGIN
    cdef uint8_t* dst
    cdef int best
    memset(row - MARGIN, 0, length + 2 * MARGIN)
    memset(above - MARGIN, 0, length + 2 * MARGIN)
    if top:
        memcpy(above, job.src + (top - 1) * length, length)
    for y in range(top, min(top + BAND, job.height)):
        memcpy(row, job.src + y * length, length)
        best, dst = _best_filter(row, above, length, job.step), job.dst + y * (length + 1)
        dst[0] = best
        for i in range(ceil_div(length, VEC_BYTES)):
            x = i * VEC_BYTES
            if x + VEC_BYTES <= length:
                store(dst + 1 + x, _filtered(row + x, above + x, job.step, best))
            else:
                store_first(dst + 1 + x, length - x, _filtered(row + x, above + x, job.step, best))
        row, above = above, row


cdef inline int _best_filter(const uint8_t* row, const uint8_t* above, Py_ssize_t length,
                             Py_ssize_t step) noexcept nogil:
    cdef int64_t[FILTERS] costs = [0, 0, 0, 0, 0]
    cdef int32_t[16] lanes
    cdef vec[FILTERS] sums
    cdef vec inside = splat_i32(-1), ones = inside
    cdef Py_ssize_t x = 0, end
    cdef int kind, best = NONE, i
    while x < length:
        end = min(x + STRETCH, length)
        for kind in range(FILTERS):
            sums[kind] = splat_i32(0)
        while x < end:
            if x + VEC_BYTES > length:
                inside = load_first(&ones, length - x)
            for kind in range(FILTERS):
                sums[kind] = add_i32(
                    sums[kind], _sizes(bit_and(_filtered(row + x, above + x, step, kind), inside)))
            x += VEC_BYTES
        for kind in range(FILTERS):
            store(lanes, sums[kind])
            for i in range(VEC_BYTES // 4):
                costs[kind] += lanes[i]
    for kind in range(FILTERS):
        best = kind if costs[kind] < costs[best] else best
    return best


cdef inline vec _sizes(vec differences) noexcept nogil:
    """For each 32-bit lane, the sum of the magnitudes of its signed bytes."""
    cdef vec v = min_u8(differences, sub_u8(splat_i32(0), differences)), low = splat_i32(0x00ff00ff)
    return dot_i16(add_i16(bit_and(v, low), bit_and(shift_right_i16(v, 8), low)),
                   splat_i32(0x00010001))


cdef inline vec _filtered(const uint8_t* row, const uint8_t* above, Py_ssize_t step,
                          int kind) noexcept nogil:
    cdef vec v = load(row), a = load(row - step), b = load(above)
    if kind <= UP:
        return v if kind == NONE else sub_u8(v, a if kind == SUB else b)
    if kind == PAETH:
        return sub_u8(v, _paeth(a, b, load(above - step)))
    cdef vec halves = bit_and(shift_right_i16(bit_xor(a, b), 1), splat_i32(0x7f7f7f7f))
    return sub_u8(v, add_u8(bit_and(a, b), halves))


cdef inline vec _paeth(vec a, vec b, vec c) noexcept nogil:
    """Whichever is nearest to a + b - c. That is never c if a and b lie on one side of it."""
    cdef vec from_a = _distance(b, c), from_b = _distance(a, c), nearer = min_u8(from_a, from_b)
    cdef vec one_side = equal_u8(_is_at_most(c, a), _is_at_most(c, b))
    cdef vec from_c = bit_or(_distance(from_a, from_b), one_side)
    return select_bytes(_is_at_most(nearer, from_c),
                        select_bytes(equal_u8(nearer, from_a), a, b), c)


cdef inline vec _distance(vec a, vec b) noexcept nogil:
    return sub_u8(max_u8(a, b), min_u8(a, b))


cdef inline vec _is_at_most(vec a, vec b) noexcept nogil:
    return equal_u8(min_u8(a, b), a)


def unfilter_rows(rows, Py_ssize_t height, Py_ssize_t step):
    """Undo the filters in place. The pixels end up side by side at the start of `rows`.

    A byte depends on the one before, so this cannot be shared among lanes or threads.
    """
    cdef uint8_t* data = <uint8_t*>data_of(rows)
    cdef Py_ssize_t length = rows.nbytes // height - 1, y
    cdef const uint8_t* src
    cdef uint8_t* dst
    cdef int kind = NONE
    with nogil:
        for y in range(height):
            src, dst = data + y * (length + 1) + 1, data + y * length
            kind = data[y * (length + 1)]
            if kind >= FILTERS:
                break
            if y == 0:
                _unfilter_first(kind, src, dst, length, step)
            elif kind == NONE:
                memmove(dst, src, length)
            elif kind == UP:
                _add_above(src, dst, length)
            elif step == 3:
                _unfilter(kind, src, dst, length, 3)
            elif step == 4:
                _unfilter(kind, src, dst, length, 4)
            elif step == 1:
                _unfilter(kind, src, dst, length, 1)
            else:
                _unfilter(kind, src, dst, length, step)
    if kind >= FILTERS:
        raise ValueError(f"a row has the unknown filter {kind}")


cdef void _unfilter_first(int kind, const uint8_t* src, uint8_t* dst, Py_ssize_t length,
                          Py_ssize_t step) noexcept nogil:
    """All that lies above it is zero."""
    cdef Py_ssize_t x
    cdef int a
    for x in range(length):
        a = dst[x - step] if x >= step and kind != NONE and kind != UP else 0
        dst[x] = src[x] + (a >> 1 if kind == AVERAGE else a)


cdef inline void _add_above(const uint8_t* src, uint8_t* dst, Py_ssize_t length) noexcept nogil:
    """`dst` starts before `src`, so a store spoils only bytes that have been read."""
    cdef Py_ssize_t i, x
    for i in range(length // VEC_BYTES):
        x = i * VEC_BYTES
        store(dst + x, add_u8(load(src + x), load(dst + x - length)))
    for x in range(length - length % VEC_BYTES, length):
        dst[x] = src[x] + dst[x - length]


cdef inline void _unfilter(int kind, const uint8_t* src, uint8_t* dst, Py_ssize_t length,
                           Py_ssize_t step) noexcept nogil:
    if kind == SUB:
        _unfilter_as(SUB, src, dst, length, step)
    elif kind == AVERAGE:
        _unfilter_as(AVERAGE, src, dst, length, step)
    else:
        _unfilter_as(PAETH, src, dst, length, step)


cdef inline void _unfilter_as(int kind, const uint8_t* src, uint8_t* dst, Py_ssize_t length,
                              Py_ssize_t step) noexcept nogil:
    """A pixel's bytes do not depend on each other, so their chains of work overlap."""
    cdef int[8] a = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef const uint8_t* above = dst - length
    cdef Py_ssize_t pixel, i, x
    for i in range(step):
        a[i] = <uint8_t>(src[i] + _predicted(kind, 0, above[i], 0))
        dst[i] = a[i]
    for pixel in range(1, length // step):
        for i in range(step):
            x = pixel * step + i
            a[i] = <uint8_t>(src[x] + _predicted(kind, a[i], above[x], above[x - step]))
            dst[x] = a[i]


cdef inline int _predicted(int kind, int a, int b, int c) noexcept nogil:
    """Paeth's c is nearest only if 3c - a - b lies between a and b. Else it is one of those."""
    if kind != PAETH:
        return a if kind == SUB else (a + b) >> 1
    cdef int low = min(a, b), high = max(a, b), pivot = 3 * c - b - a
    cdef int chosen = c ^ ((c ^ low) & -(high <= pivot))
    return chosen ^ ((chosen ^ high) & -(pivot <= low))
