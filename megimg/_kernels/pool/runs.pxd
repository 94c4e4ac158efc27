"""Combines evenly spaced runs of samples into one run: the loop under both passes of pooling.

For the vertical pass the runs are a window's rows. For the horizontal pass they are one line, at
offsets of a pixel. Runs are always combined in their order, after the seed, so a float sum does not
depend on how they are grouped into calls. A run shorter than a vector must have room for one.
"""

from ..common.pixels cimport F32, F64, I8, I16, U8, U16, Sample, bytes_of
from ..simd cimport VEC_BYTES, load, load_once, prefetch_far, store, vec
from .reducer cimport ADD, MAX, MIN, Operation, Reducer, combine, load_as


cdef enum:
    PREFETCH_BYTES = 16384  # at the least, from a load to its prefetch


# dst = seed + run 0 + run 1 ..., where + is the operation, and the seed may be NULL or dst.
cdef struct Runs:
    const char* src
    Py_ssize_t stride, count
    Py_ssize_t length  # samples; fewer than a vector's are read and written as a whole one
    const char* seed
    char* dst
    Py_ssize_t ahead  # how far beyond each run to prefetch, or 0


# Reduces `count` times, moving on by these many bytes; it then has no seed.
cdef struct Repeats:
    Py_ssize_t count, src_step, dst_step
    bint in_order  # each run is read to its end before the next; there are two or more
    bint overlap  # each time starts on a run that the last has read


ctypedef void (*RunReducer)(const Reducer*, const Runs*, const Repeats*, Sample) noexcept nogil


cdef inline void reduce_runs(const Reducer* reducer, const Runs* runs,
                             Sample sample) noexcept nogil:
    """`sample` is the runs' type, which `can_load` must allow."""
    cdef Repeats once = Repeats(1, 0, 0, False, False)
    reduce_repeatedly(reducer, runs, &once, sample)


cdef inline void reduce_repeatedly(const Reducer* reducer, const Runs* runs, const Repeats* repeats,
                                   Sample sample) noexcept nogil:
    cdef volatile RunReducer reduce = _reduce_any  # so that it is compiled once
    reduce(reducer, runs, repeats, sample)


cdef inline void _reduce_any(const Reducer* reducer, const Runs* runs, const Repeats* repeats,
                             Sample sample) noexcept nogil:
    if reducer.op == MAX:
        _reduce_extremes(runs[0], repeats[0], sample, MAX)
    elif reducer.op == MIN:
        _reduce_extremes(runs[0], repeats[0], sample, MIN)
    elif reducer.work == F64:
        if sample == F32:
            _reduce_as(runs[0], repeats[0], F32, F64, ADD)
        else:
            _reduce_as(runs[0], repeats[0], F64, F64, ADD)
    elif sample == F32:
        _reduce_as(runs[0], repeats[0], F32, F32, ADD)
    elif sample == U8:
        _reduce_as(runs[0], repeats[0], U8, F32, ADD)
    elif sample == I8:
        _reduce_as(runs[0], repeats[0], I8, F32, ADD)
    elif sample == U16:
        _reduce_as(runs[0], repeats[0], U16, F32, ADD)
    else:
        _reduce_as(runs[0], repeats[0], I16, F32, ADD)


cdef inline void _reduce_extremes(Runs runs, Repeats repeats, Sample work,
                                  Operation op) noexcept nogil:
    if work == U8:
        _reduce_as(runs, repeats, U8, U8, op)
    elif work == I8:
        _reduce_as(runs, repeats, I8, I8, op)
    elif work == U16:
        _reduce_as(runs, repeats, U16, U16, op)
    elif work == I16:
        _reduce_as(runs, repeats, I16, I16, op)
    elif work == F32:
        _reduce_as(runs, repeats, F32, F32, op)
    else:
        _reduce_as(runs, repeats, F64, F64, op)


cdef inline void _reduce_as(Runs runs, Repeats repeats, Sample sample, Sample work,
                            Operation op) noexcept nogil:
    cdef Py_ssize_t lanes = VEC_BYTES // bytes_of(work), last = max(runs.length - lanes, 0), x
    cdef vec[4] totals
    cdef vec tail
    cdef int part
    if repeats.in_order:
        _reduce_in_order(runs, repeats, sample, work, op)
        return
    for _ in range(repeats.count):
        # The last vector overlaps the one before, so it must see the seed before that changes.
        reduce_at(runs, last, 1, sample, work, op, &tail)
        x = 0
        while x + 3 * lanes < last:
            reduce_at(runs, x, 4, sample, work, op, totals)
            for part in range(4):
                store(runs.dst + (x + part * lanes) * bytes_of(work), totals[part])
            x += 4 * lanes
        while x < last:
            reduce_at(runs, x, 1, sample, work, op, totals)
            store(runs.dst + x * bytes_of(work), totals[0])
            x += lanes
        store(runs.dst + last * bytes_of(work), tail)
        runs.src, runs.dst = runs.src + repeats.src_step, runs.dst + repeats.dst_step


cdef inline void _reduce_in_order(Runs runs, Repeats repeats, Sample sample, Sample work,
                                  Operation op) noexcept nogil:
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
            store(runs.dst + x * size, combine(load_as(runs.src + x * given, sample, work),
                                               load_as(src + x * given, sample, work), work, op))
            x += lanes
        tail = combine(load_as(runs.src + last * given, sample, work),
                       load_as(src + last * given, sample, work), work, op)
        for _ in range(runs.count - 2):
            src, x = src + runs.stride, 0
            while True:
                prefetch_far(src + ahead + x * given)
                if x >= last:
                    break
                store(runs.dst + x * size,
                      combine(load_once(runs.dst + x * size),
                              load_as(src + x * given, sample, work), work, op))
                x += lanes
            tail = combine(tail, load_as(src + last * given, sample, work), work, op)
        store(runs.dst + last * size, tail)
        runs.src, runs.dst = runs.src + repeats.src_step, runs.dst + repeats.dst_step


cdef inline void reduce_at(Runs runs, Py_ssize_t x, int parts, Sample sample, Sample work,
                           Operation op, vec* totals) noexcept nogil:
    """`parts` vectors of results from sample `x` on. It takes constants, and writes nothing."""
    cdef const char* src = runs.src + x * bytes_of(sample)
    cdef int part, part_bytes = VEC_BYTES // bytes_of(work) * bytes_of(sample)
    prefetch_lines(src, runs.ahead, parts * part_bytes)
    for part in range(parts):
        totals[part] = load_as(src + part * part_bytes, sample, work)
    if runs.seed:
        for part in range(parts):
            totals[part] = combine(load(runs.seed + x * bytes_of(work) + part * VEC_BYTES),
                                   totals[part], work, op)
    for _ in range(runs.count - 1):
        src += runs.stride
        prefetch_lines(src, runs.ahead, parts * part_bytes)
        for part in range(parts):
            totals[part] = combine(totals[part], load_as(src + part * part_bytes, sample, work),
                                   work, op)


cdef inline void prefetch_lines(const char* src, Py_ssize_t ahead, int size) noexcept nogil:
    cdef int line
    if ahead:
        for line in range((size + 63) // 64):
            prefetch_far(src + ahead + 64 * line)
