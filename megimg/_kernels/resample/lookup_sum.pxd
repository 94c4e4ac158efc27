"""Horizontal sums by byte shuffles: a source row and one column of a plan in, two vectors out.

The routes `bands` and `two_tap` load a column's orders and weights into registers once, and then
sum that column of several rows. A row must be as long as the plan's `Method.length`. Callers pass
the span, the precision and the reach as constants.
"""

from libc.stdint cimport int32_t

from ..simd cimport (TABLE_BYTES, VEC_BYTES, VEC_TABLES, add_i32, bit_or, bit_xor, gather64,
                     i32_to_f32, load, load_once, load_tables, lookup_or_zero, lookup_pair_or_zero,
                     splat_i32, store_tables, vec, where_equal)
from .lookup_plan cimport (COLUMN_RUNS, EACH, GATHERED, PAIRED, SHORT_SPAN, Lookups, Reach, Run,
                           run_in)
from .precision cimport FLOAT, FLOAT_U16, SHORT_U8, Precision, sum_bytes
from .weighted_sum cimport add_product, flip_sign_bits


# One vector of a column.
cdef struct Half:
    Py_ssize_t at, apart  # where its first table is loaded from, and how far on the next is
    const int32_t* pieces
    vec[SHORT_SPAN] orders, weights


cdef inline void store_runs(char* dst, const Py_ssize_t* places, const vec* totals) noexcept nogil:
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
    return k if reach == EACH else min(k - k % 2, span - 2)


cdef inline void load_column(const Lookups* plan, Py_ssize_t column, Half* halves, Py_ssize_t span,
                             bint narrows, Precision precision, Reach reach) noexcept nogil:
    cdef const Run* runs = plan.runs + column * COLUMN_RUNS
    cdef const vec* tables = plan.tables + 2 * column * (span + 1)
    cdef vec order, ones = splat_i32(-1)
    cdef Py_ssize_t k
    cdef int half
    for half in range(2):
        if reach == GATHERED:
            halves[half].pieces = plan.pieces + (2 * column + half) * (VEC_BYTES // 8)
        halves[half].at = runs[run_in(half, 0, narrows)].source
        halves[half].apart = runs[run_in(half, VEC_TABLES - 1, narrows)].source - halves[half].at
        for k in range(span):
            order, halves[half].weights[k] = load(tables), load(tables + 1 + k)
            if k > _loaded_with(k, span, reach):
                order = add_i32(order, splat_i32(plan.next_tap))
            if precision >= FLOAT:  # a zero weight must not touch a NaN or an infinity
                order = bit_or(order, where_equal(ones, load(tables + 1 + k), splat_i32(0),
                                                  sum_bytes(precision)))
            halves[half].orders[k] = order
        tables += span + 1


cdef inline vec horizontal_sum(const char* row, const Half* half, Py_ssize_t pixel, Py_ssize_t span,
                               int32_t signs, Precision precision, Reach reach) noexcept nogil:
    cdef vec[2] window
    cdef vec v, total
    cdef Py_ssize_t k
    cdef const char* at
    cdef int part
    window[0] = window[1] = total = splat_i32(0)
    for k in range(span):
        if reach == EACH or k % 2 == 0:
            for part in range(2 if reach == PAIRED else 1):
                at = row + half.at + _loaded_with(k, span, reach) * pixel + part * TABLE_BYTES
                if reach == GATHERED:
                    v = gather64(row, half.pieces, 2)
                else:
                    v = load_once(at) if VEC_TABLES == 1 else load_tables(at, half.apart)
                v = bit_xor(v, splat_i32(signs)) if precision == FLOAT_U16 else v
                window[part] = flip_sign_bits(v) if precision == SHORT_U8 else v
        v = (lookup_pair_or_zero(window[0], window[1], half.orders[k]) if reach == PAIRED
             else lookup_or_zero(window[0], half.orders[k]))
        v = i32_to_f32(v) if precision == FLOAT_U16 else v
        total = add_product(total, v, half.weights[k], k == 0, precision)
    return total
