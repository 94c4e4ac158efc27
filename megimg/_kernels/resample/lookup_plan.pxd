"""Plans a horizontal pass by byte shuffles: a table of short taps in, shuffles and weights out.

The routes `bands` and `two_tap` use it. A row of output samples is cut into *runs*, each as long as
one `lookup` can serve: the lanes of a table, or fewer if the samples that they read lie too far
apart. A run has an *order*, which fetches and widens each lane's first tap, and weights for every
tap. Later taps use the same order, a pixel further on. A *column* is two vectors' worth of runs.

The taps have at most SHORT_SPAN weights. No load passes `Method.length` samples of a row; where the
row is shorter than that, the route reads padded copies.
"""

from libc.stdint cimport INT32_MAX, int16_t, int32_t, uint16_t, uint32_t, uint64_t

from ..common.taps cimport TapTable
from ..common.tasks cimport ceil_div
from ..simd cimport BLOCK_BYTES, TABLE_BYTES, VEC_BYTES, VEC_TABLES, vec
from .precision cimport DOUBLE, FLOAT, FLOAT_U16, SHORT_U8, Precision, sample_bytes, sum_bytes


# What is loaded to look taps up in. Each of the last three gains 20 to 35% at some common scale.
cdef enum Reach:
    EACH  # a table for each tap
    SHARED  # a table for two taps
    PAIRED  # two tables for two taps, where `lookup_pair` is one instruction
    GATHERED  # a table for two taps, made of eight-byte *pieces* from places of their own

cdef enum:
    SHORT_SPAN = 8  # the most taps
    COLUMN_RUNS = 2 * VEC_TABLES
    COLUMN_BYTES = 2 * VEC_BYTES  # of sums


cdef struct Run:
    Py_ssize_t source  # in bytes
    Py_ssize_t target  # in samples


# With a table of taps, all that a plan follows from.
cdef struct Method:
    Precision precision
    Reach reach
    Py_ssize_t lanes, length  # samples in a pixel, and those that may be loaded from a row
    bint narrows  # runs are narrowed in twos, and stored together


cdef struct Lookups:
    Method method
    Py_ssize_t columns
    Py_ssize_t inner  # the columns whose stores stay inside the row
    int32_t next_tap  # added to the lanes of an order, moves it a pixel on
    Run* runs  # and one more, whose target is the row's end
    # For each vector of each column: its order and then its weights; the sources of its pieces.
    vec* tables
    int32_t* pieces


cdef inline int run_in(int half, int table, bint narrows) noexcept nogil:
    """The run of a column that is in a table of one of its vectors. Narrowing interleaves them."""
    return 2 * table + half if narrows else half * VEC_TABLES + table


cdef inline Py_ssize_t _pieces(const Method* method) noexcept nogil:
    """In a run."""
    return TABLE_BYTES // 8 if method.reach == GATHERED else 1


cdef inline Py_ssize_t _room(const Method* method) noexcept nogil:
    """How many samples the first taps of a piece may be spread over."""
    cdef Py_ssize_t samples = TABLE_BYTES // _pieces(method) // sample_bytes(method.precision)
    if method.reach == EACH:
        return samples
    return (2 * samples if method.reach == PAIRED else samples) - method.lanes


cdef inline Py_ssize_t _samples_loaded(const TapTable* taps, const Method* method) noexcept nogil:
    """From the start of a piece's first load to the end of its last."""
    return _room(method) + (taps.span - 1) * method.lanes


cdef inline double _cost(const TapTable* taps, const Method* method) noexcept nogil:
    """The time for each output sample, in no unit."""
    cdef double pixels = _room(method) // method.lanes, piece = _room(method)
    cdef double moved = taps.windows[taps.outputs - 1].first - taps.windows[0].first
    if pixels:
        piece = method.lanes * max(1.0, (pixels - 0.5) * taps.outputs / (moved + 1) + 0.5)
    cdef double run = min(piece * _pieces(method), TABLE_BYTES // sum_bytes(method.precision))
    if method.reach == GATHERED:
        return (1.0 if VEC_TABLES > 1 else 1.6) / run
    return (0.8 if method.reach == SHARED else 0.99 if method.reach == PAIRED else 1) / run


cdef inline Method choose_method(const TapTable* taps, Precision precision, Py_ssize_t lanes,
                                 Py_ssize_t length, bint narrows) noexcept nogil:
    """The reach that takes least time. If the row is too short for any, `length` is longer."""
    cdef Method best = Method(precision, EACH, lanes, length, narrows), other = best
    cdef double cost, least = _cost(taps, &best)
    cdef int reach
    for reach in range(<int>SHARED, GATHERED + 1):
        other.reach = <Reach>reach
        if (taps.span == 1 or _room(&other) < 1 or _samples_loaded(taps, &other) > length
                or (reach == PAIRED and TABLE_BYTES == BLOCK_BYTES)
                or (reach == GATHERED and (taps.span > 2 or length > INT32_MAX // 4))):
            continue
        cost = _cost(taps, &other)
        if cost < least:
            best, least = other, cost
    best.length = max(length, _samples_loaded(taps, &best))
    return best


cdef inline Py_ssize_t measure_plan(const TapTable* taps, Lookups* plan) noexcept nogil:
    """Count the columns of a plan whose method is set, and return the bytes that it needs."""
    cdef Py_ssize_t each = COLUMN_RUNS * _pieces(&plan.method)
    plan.columns = ceil_div(_cut_row(taps, &plan.method, NULL), each)
    return (64 + 2 * plan.columns * (taps.span + 1) * VEC_BYTES
            + (plan.columns * each + 1) * (sizeof(Run) + 4))


cdef inline Py_ssize_t _cut_row(const TapTable* taps, const Method* method,
                                Run* cuts) noexcept nogil:
    """Count the pieces, and place them unless `cuts` is NULL."""
    cdef Py_ssize_t lanes = method.lanes, room = _room(method), samples = taps.outputs * lanes
    cdef Py_ssize_t most = TABLE_BYTES // sum_bytes(method.precision) // _pieces(method), count = 0
    cdef Py_ssize_t latest = method.length - _samples_loaded(taps, method)
    cdef Py_ssize_t done = 0, x = 0, lane = 0, start, end, low, high, at, taken
    while done < samples:
        start, end = done, min(done + most, samples)
        low = high = taps.windows[x].first * lanes + lane
        while done < end:  # as much of each pixel as fits
            at = taps.windows[x].first * lanes + lane
            taken = min(lanes - lane, end - done, min(low, at) + room - at)
            if taken <= 0 or high - at >= room:
                break
            low, high = min(low, at), max(high, at + taken - 1)
            done, lane = done + taken, lane + taken
            if lane == lanes:
                x, lane = x + 1, 0
        if cuts:
            cuts[count] = Run(min(low, latest) * sample_bytes(method.precision), start)
        count += 1
    return count


cdef inline void fill_plan(const TapTable* taps, Lookups* plan, char* memory) noexcept nogil:
    """`memory` holds as many zeros as `measure_plan` asked for."""
    cdef Precision precision = plan.method.precision
    cdef Py_ssize_t i, samples = taps.outputs * plan.method.lanes, pieces = _pieces(&plan.method)
    cdef Py_ssize_t size = sample_bytes(precision), count = plan.columns * COLUMN_RUNS
    plan.tables = <vec*>(memory + (-<size_t>memory & 63))
    plan.runs = <Run*>(plan.tables + 2 * plan.columns * (taps.span + 1))
    plan.pieces = <int32_t*>(plan.runs + count * pieces + 1)
    # `runs` holds every piece until the tables are filled.
    for i in range(_cut_row(taps, &plan.method, plan.runs), count * pieces + 1):
        plan.runs[i] = Run(plan.runs[i - 1].source, samples)
    if precision == SHORT_U8:
        _fill_tables(taps, plan, SHORT_U8)
    elif precision == FLOAT_U16:
        _fill_tables(taps, plan, FLOAT_U16)
    elif precision == FLOAT:
        _fill_tables(taps, plan, FLOAT)
    else:
        _fill_tables(taps, plan, DOUBLE)
    for i in range(count + 1):
        plan.runs[i] = plan.runs[i * pieces]

    plan.next_tap = <int32_t>(plan.method.lanes * size % 128) * (
        0x1010101 if precision >= FLOAT else 0x1000100 if precision == SHORT_U8 else 0x101)
    cdef const Run* last_stored = plan.runs + COLUMN_RUNS - (2 if plan.method.narrows else 1)
    plan.inner = plan.columns
    while plan.inner and (last_stored[(plan.inner - 1) * COLUMN_RUNS].target + TABLE_BYTES // size
                          > samples):
        plan.inner -= 1


cdef inline void _fill_tables(const TapTable* taps, const Lookups* plan,
                              Precision precision) noexcept nogil:
    cdef Py_ssize_t lanes = plan.method.lanes, size = sample_bytes(precision)
    cdef Py_ssize_t most = TABLE_BYTES // sum_bytes(precision), pieces = _pieces(&plan.method)
    cdef Py_ssize_t x = 0, lane = 0, i, piece, slot, vector, table, origin
    cdef const Run* cut = plan.runs
    for i in range(plan.columns * COLUMN_RUNS):
        vector = i // COLUMN_RUNS * 2 + i % 2 if plan.method.narrows else i // VEC_TABLES
        table = (i // 2 if plan.method.narrows else i) % VEC_TABLES
        slot = table * most
        if plan.method.narrows and i % 2 == 0:  # it ends where the next run begins
            slot += most - (cut[pieces].target - cut.target)
        for piece in range(pieces):
            if pieces > 1:
                plan.pieces[(vector * VEC_TABLES + table) * pieces + piece] = <int32_t>cut.source
            origin = cut.source - TABLE_BYTES // pieces * piece
            for _ in range(cut[1].target - cut.target):
                _fill_lane(taps, x, (taps.windows[x].first * lanes + lane) * size - origin,
                           plan.tables + vector * (taps.span + 1), slot, precision)
                slot, lane = slot + 1, lane + 1
                if lane == lanes:
                    x, lane = x + 1, 0
            cut += 1


cdef inline void _fill_lane(const TapTable* taps, Py_ssize_t x, Py_ssize_t byte, vec* tables,
                            Py_ssize_t slot, Precision precision) noexcept nogil:
    """Have a lane fetch the sample at `byte` of its table, and weigh it as output pixel x does."""
    cdef Py_ssize_t k, cell = x * taps.pitch
    cdef uint32_t index = <uint32_t>byte
    if precision == SHORT_U8:
        (<uint16_t*>tables)[slot] = <uint16_t>(index << 8 | 255)
        for k in range(taps.span):
            (<int16_t*>(tables + 1 + k))[slot] = <int16_t>taps.twice[cell + k]
        return
    if precision == DOUBLE:
        (<uint64_t*>tables)[slot] = index * 0x101010101010101ull + 0x706050403020100ull
        for k in range(taps.span):
            (<double*>(tables + 1 + k))[slot] = taps.f64[cell + k]
        return
    (<uint32_t*>tables)[slot] = (index * 0x1010101u + 0x3020100u if precision == FLOAT
                                 else index * 0x101u + 0xffff0100u)
    for k in range(taps.span):
        (<float*>(tables + 1 + k))[slot] = taps.f32[cell + k]
