"""Deinterleaving: a run of pixels in, a vector for each channel out; and back.

Every conversion that mixes channels loads and stores through these. A table of one channel's
samples comes from as many tables of interleaved pixels as there are channels. Two channels are
split into even and odd samples, and four by doing that twice.

Of three channels, each takes a lane in just one of the three tables, so two selections collect it
and one look-up sorts it:

    R0 G0 B0 R1 | G1 B1 R2 G2 | B2 R3 G3 B3   ->   R0 R3 R2 R1   ->   R0 R1 R2 R3

Positions in a run count bytes of one channel. A run must hold at least one whole step of its loop.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from ..simd cimport (TABLE_BYTES, VEC_BYTES, load, load_tables, lookup, lookup_pair, pick32,
                     select_bytes, store, store_tables, vec)

cdef enum:
    ALPHA = 3  # channels are numbered red, green, blue, alpha, wherever they are stored


cdef struct Arrangement:
    int channels
    bint planar
    bint reversed  # BGR or BGRA; for chroma, V before U


# For reading, or for writing, samples of one size.
cdef struct Orders:
    # Counting round, channel c is in lanes[c - k] of table k. Tables are numbered to make it so:
    # table 1 is at `second`, which is one or two tables on, and table 2 at the other.
    vec[3] lanes
    vec[3] triples  # by channel
    Py_ssize_t second
    bint reversed
    vec[2] pairs
    vec[2] outer_pairs  # for the two channels that a reversed arrangement exchanges


# Consecutive pixels of a row, in place or in scratch.
cdef struct Run:
    char* planes[4]  # by channel; interleaved pixels have the first alone
    Orders orders
    vec opaque
    int channels
    bint planar


cdef inline int place_of(Arrangement arrangement, int channel) noexcept nogil:
    """Where a channel is stored; equally, which channel a place holds."""
    if arrangement.reversed and channel < ALPHA:
        return min(arrangement.channels, 3) - 1 - channel
    return channel


cdef inline void plan_orders(Orders* orders, int size, bint reversed, bint reading) noexcept:
    orders.reversed = reversed
    _plan_pairs(orders, size, reversed, reading)
    _plan_triples(orders, size, reversed, reading)


cdef inline void _plan_pairs(Orders* orders, int size, bint reversed, bint reading) noexcept:
    cdef uint8_t[TABLE_BYTES] plain, outer
    cdef int half, byte, sample
    for half in range(2):
        for byte in range(<int>TABLE_BYTES):
            sample = byte // size
            if reading:
                plain[byte] = (2 * sample + half) * size + byte % size
                outer[byte] = plain[byte] ^ reversed * size
            else:
                plain[byte] = ((2 * (sample % 2) + half) * (TABLE_BYTES // 2)
                               + sample // 2 * size + byte % size)
                outer[byte] = plain[byte] ^ reversed * TABLE_BYTES
        orders.pairs[half], orders.outer_pairs[half] = load_tables(plain, 0), load_tables(outer, 0)


cdef inline void _plan_triples(Orders* orders, int size, bint reversed, bint reading) noexcept:
    cdef uint8_t[3][TABLE_BYTES] lanes, triples
    cdef int channel, byte, place, lane
    memset(lanes, 0, sizeof(lanes))
    for channel in range(3):
        for byte in range(<int>TABLE_BYTES):
            place = (byte // size * 3 + (2 - channel if reversed else channel)) * size + byte % size
            lane = place % TABLE_BYTES
            if place < TABLE_BYTES:
                lanes[channel][lane] = 255
            elif channel and lanes[channel - 1][lane]:
                orders.second = place - lane
            if reading:
                triples[channel][byte] = lane
            else:
                triples[channel][lane] = byte
        orders.lanes[channel] = load_tables(lanes[channel], 0)
        orders.triples[channel] = load_tables(triples[channel], 0)


cdef inline Py_ssize_t _table_offset(const Orders* orders, int table) noexcept nogil:
    return 0 if table == 0 else orders.second if table == 1 else 3 * TABLE_BYTES - orders.second


cdef inline void _load_triples(const Run* run, Py_ssize_t at, vec* v) noexcept nogil:
    cdef const char* src = run.planes[0] + 3 * at
    cdef vec[3] tables
    cdef int i
    for i in range(3):
        tables[i] = load_tables(src + _table_offset(&run.orders, i), 3 * TABLE_BYTES)
    for i in range(3):
        v[i] = select_bytes(run.orders.lanes[(i + 2) % 3], tables[1], tables[0])
        v[i] = select_bytes(run.orders.lanes[(i + 1) % 3], tables[2], v[i])
        v[i] = lookup(v[i], run.orders.triples[i])


cdef inline void _store_triples(const Run* run, Py_ssize_t at, const vec* v) noexcept nogil:
    cdef char* dst = run.planes[0] + 3 * at
    cdef vec[3] placed
    cdef vec table
    cdef int i
    for i in range(3):
        placed[i] = lookup(v[i], run.orders.triples[i])
    for i in range(3):
        table = select_bytes(run.orders.lanes[(4 - i) % 3], placed[1], placed[0])
        table = select_bytes(run.orders.lanes[(5 - i) % 3], placed[2], table)
        store_tables(dst + _table_offset(&run.orders, i), 3 * TABLE_BYTES, table)


cdef inline void _deinterleave(vec a, vec b, const vec* orders, vec* first,
                               vec* second) noexcept nogil:
    """Split two tables into even and odd samples or, with the orders for writing, join them."""
    first[0], second[0] = lookup_pair(a, b, orders[0]), lookup_pair(a, b, orders[1])


cdef inline void _load_even(const Run* run, Py_ssize_t at, int channels, vec* v) noexcept nogil:
    """Two channels, or three of four."""
    cdef const char* src = run.planes[0] + channels * at
    cdef vec[4] t
    cdef int i
    for i in range(channels):
        t[i] = load_tables(src + i * TABLE_BYTES, channels * TABLE_BYTES)
    if channels == 2:
        _deinterleave(t[0], t[1], run.orders.outer_pairs, &v[0], &v[1])
        return
    _deinterleave(t[0], t[1], run.orders.pairs, &t[0], &t[1])
    _deinterleave(t[2], t[3], run.orders.pairs, &t[2], &t[3])
    _deinterleave(t[0], t[2], run.orders.outer_pairs, &v[0], &v[2])
    v[1] = lookup_pair(t[1], t[3], run.orders.pairs[0])


cdef inline void _store_even(const Run* run, Py_ssize_t at, int channels,
                             const vec* v) noexcept nogil:
    """Two channels, or three and an opaque alpha."""
    cdef char* dst = run.planes[0] + channels * at
    cdef vec[4] t
    cdef int i
    if channels == 2:
        _deinterleave(v[0], v[1], run.orders.outer_pairs, &t[0], &t[1])
    else:
        _deinterleave(v[0], v[2], run.orders.outer_pairs, &t[0], &t[2])
        _deinterleave(v[1], run.opaque, run.orders.pairs, &t[1], &t[3])
        _deinterleave(t[0], t[1], run.orders.pairs, &t[0], &t[1])
        _deinterleave(t[2], t[3], run.orders.pairs, &t[2], &t[3])
    for i in range(channels):
        store_tables(dst + i * TABLE_BYTES, channels * TABLE_BYTES, t[i])


cdef inline void load_channels(const Run* run, Py_ssize_t at, int count, vec* v) noexcept nogil:
    """The first `count` channels, which are all but alpha."""
    cdef int i
    if count == 1 or run.planar:
        for i in range(count):
            v[i] = load(run.planes[i] + at)
    elif count == 2:
        _load_even(run, at, 2, v)
    elif run.channels == 3:
        _load_triples(run, at, v)
    else:
        _load_even(run, at, 4, v)


cdef inline void store_channels(const Run* run, Py_ssize_t at, int count, bint has_alpha,
                                const vec* v) noexcept nogil:
    cdef int i
    if count == 1 or run.planar:
        for i in range(count):
            store(run.planes[i] + at, v[i])
        if has_alpha:
            store(run.planes[ALPHA] + at, run.opaque)
    elif has_alpha:
        _store_even(run, at, 4, v)
    elif count == 2:
        _store_even(run, at, 2, v)
    else:
        _store_triples(run, at, v)


# AVX2 has too few registers for a conversion's numbers and the orders too. For float32 it can do
# with shuffles whose order is in the instruction.

cdef inline void load_colours(const Run* run, Py_ssize_t at, int size, vec* v) noexcept nogil:
    """Three channels, of samples whose size is a constant."""
    if VEC_BYTES != 32 or size != 4 or run.planar:
        load_channels(run, at, 3, v)
        return
    cdef vec[4] t
    cdef int i
    if run.channels == 3:
        for i in range(3):
            t[i] = load_tables(run.planes[0] + 3 * at + i * TABLE_BYTES, 3 * TABLE_BYTES)
        t[3] = pick32(t[1], t[2], 2, 3, 1, 2)  # R2 G2 R3 G3
        t[1] = pick32(t[0], t[1], 1, 2, 0, 1)  # G0 B0 G1 B1
        v[0], v[1] = pick32(t[0], t[3], 0, 3, 0, 2), pick32(t[1], t[3], 0, 2, 1, 3)
        v[2] = pick32(t[1], t[2], 1, 3, 0, 3)
    else:
        for i in range(4):
            t[i] = load_tables(run.planes[0] + 4 * at + i * TABLE_BYTES, 4 * TABLE_BYTES)
        v[0], v[1] = pick32(t[0], t[1], 0, 1, 0, 1), pick32(t[2], t[3], 0, 1, 0, 1)
        t[0], t[2] = pick32(t[0], t[1], 2, 2, 2, 2), pick32(t[2], t[3], 2, 2, 2, 2)
        v[0], v[1] = pick32(v[0], v[1], 0, 2, 0, 2), pick32(v[0], v[1], 1, 3, 1, 3)
        v[2] = pick32(t[0], t[2], 0, 2, 0, 2)
    if run.orders.reversed:
        v[0], v[2] = v[2], v[0]


cdef inline void store_colours(const Run* run, Py_ssize_t at, int size,
                               const vec* v) noexcept nogil:
    if VEC_BYTES != 32 or size != 4 or run.planar:
        store_channels(run, at, 3, False, v)
        return
    cdef vec first = v[0], last = v[2]
    cdef vec[3] t
    cdef int i
    if run.orders.reversed:
        first, last = last, first
    t[0] = pick32(first, v[1], 0, 2, 0, 2)  # R0 R2 G0 G2
    t[1] = pick32(v[1], last, 1, 3, 1, 3)  # G1 G3 B1 B3
    t[2] = pick32(last, first, 0, 2, 1, 3)  # B0 B2 R1 R3
    t[0], t[1], t[2] = (pick32(t[0], t[2], 0, 2, 0, 2), pick32(t[1], t[0], 0, 2, 1, 3),
                        pick32(t[2], t[1], 1, 3, 1, 3))
    for i in range(3):
        store_tables(run.planes[0] + 3 * at + i * TABLE_BYTES, 3 * TABLE_BYTES, t[i])


cdef inline bint is_triples(const Run* run) noexcept nogil:
    return run.channels == 3 and not run.planar


cdef inline Run known_as(Run run, int channels, bint planar) noexcept nogil:
    """The same run, with constants that take the branches out of a loop over it."""
    run.channels, run.planar = channels, planar
    return run


cdef inline Py_ssize_t next_step(Py_ssize_t at, Py_ssize_t step, Py_ssize_t length) noexcept nogil:
    """The next position, or -1. The last step overlaps the one before, to end with the run."""
    return min(at + step, length - step) if at + step < length else -1
