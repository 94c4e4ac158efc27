"""Exactly half the size, by the mean of four pixels, as for pyramids and mipmaps.

It is chosen when every weight on both axes is a half and the windows abut. Every step is then
alike, so there is no plan to load, and integers need not be widened: that is 1.3 to 2.7 times as
fast as the other routes, with the same bits as `bands`. Both images must have packed rows of the
precision's type, and a pixel must fit in a table; `suits_halving` checks all this.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from ..common.pixels cimport plane_at
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BYTES, VEC_TABLES, add_i16, average_u16,
                     average_u8_as_q7, bit_and, bit_or, bit_xor, load, load_once, load_tables,
                     lookup, lookup_pair, max_i16, min_i16, mul_q15, narrow_i16_to_u8,
                     narrowed_in_order, splat_f32, splat_f64, splat_i32, store, store_tables,
                     sub_i16, vec, zip_high, zip_low)
from .precision cimport DOUBLE, FLOAT, FLOAT_U16, SHORT_U8, Precision
from .request cimport Request, needs_no_conversion, plane_count
from .weighted_sum cimport add_product

cdef enum:
    HALVED_ROWS = 16  # in a task


# How the even pixels are separated from the odd. The last two gain a third on AVX2.
cdef enum Split:
    LOOKED_UP  # in two tables
    SORTED  # to the two halves of each block, where a table is only a block
    LOADED  # by where they are loaded from, where a table holds only one pixel


cdef inline bint suits_halving(const Request* request) noexcept nogil:
    return (request.vertical.halves and request.horizontal.halves and needs_no_conversion(request)
            and request.dst.pixel_stride <= TABLE_BYTES)


cdef struct Halving:
    const Request* request
    Py_ssize_t bands  # a task is a band of rows of a plane
    Split split
    Py_ssize_t made  # the bytes of whole pixels in a table
    uint8_t[2][TABLE_BYTES] orders  # the even and the odd pixels of two tables
    uint8_t[TABLE_BYTES] sorting


cdef inline int run_halving(const Request* request, int threads) except -1:
    cdef Py_ssize_t pixel = request.dst.pixel_stride, planes = plane_count(&request.src)
    cdef Py_ssize_t i, start = 0
    cdef Halving halving
    halving.request, halving.made = request, TABLE_BYTES // pixel * pixel
    memset(halving.orders, 0, sizeof(halving.orders))
    for i in range(halving.made):
        start = i if i == start + pixel else start
        halving.orders[0][i], halving.orders[1][i] = start + i, start + i + pixel
    halving.split = LOADED if request.precision >= FLOAT and halving.made == pixel else LOOKED_UP
    if TABLE_BYTES == BLOCK_BYTES and 8 % pixel == 0:
        halving.split = SORTED
        for i in range(2):
            memcpy(&halving.sorting[8 * i], halving.orders[i], 8)
    halving.bands = ceil_div(request.dst.height, HALVED_ROWS)
    threads = threads_worth_waking(threads,
                                   0.1 * planes * request.dst.height * request.dst.width * pixel)
    return run_tasks(_halve_rows, &halving, planes * halving.bands, scratch_of(0), threads)


cdef inline void _halve_rows(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Halving* halving = <const Halving*>context
    if halving.request.precision == SHORT_U8:
        _by_split(halving, task, SHORT_U8)
    elif halving.request.precision == FLOAT_U16:
        _by_split(halving, task, FLOAT_U16)
    elif halving.request.precision == FLOAT:
        _by_split(halving, task, FLOAT)
    else:
        _by_split(halving, task, DOUBLE)


cdef inline void _by_split(const Halving* halving, Py_ssize_t task,
                           Precision precision) noexcept nogil:
    if halving.split == SORTED and TABLE_BYTES == BLOCK_BYTES:
        _halve_rows_as(halving, task, precision, SORTED)
    elif halving.split == LOADED and precision >= FLOAT:
        _halve_rows_as(halving, task, precision, LOADED)
    else:
        _halve_rows_as(halving, task, precision, LOOKED_UP)


cdef inline void _halve_rows_as(const Halving* halving, Py_ssize_t task, Precision precision,
                                Split split) noexcept nogil:
    cdef const Request* request = halving.request
    cdef Py_ssize_t top = task % halving.bands * HALVED_ROWS, made = halving.made, x
    cdef Py_ssize_t below = request.src.row_stride, stride = request.dst.row_stride
    cdef Py_ssize_t size = request.dst.width * request.dst.pixel_stride
    cdef Py_ssize_t last = size - (VEC_TABLES - 1) * made - TABLE_BYTES  # where a step may start
    cdef const char* src = (
        plane_at(&request.src, task // halving.bands) + request.vertical.windows[top].first * below
        + request.horizontal.windows[0].first * request.src.pixel_stride)
    cdef char* dst = plane_at(&request.dst, task // halving.bands) + top * stride
    cdef vec[2] orders
    cdef int signs = request.signs
    cdef char[5 * VEC_BYTES] spare  # the ends of two rows, and their result
    orders[0], orders[1] = load_tables(halving.orders[0], 0), load_tables(halving.orders[1], 0)
    if split == SORTED:
        orders[0] = load_tables(halving.sorting, 0)
    memset(spare, 0, sizeof(spare))
    for _ in range(min(HALVED_ROWS, request.dst.height - top)):
        x = 0
        while x <= last:
            _halve(src + 2 * x, below, dst + x, made, orders, signs, precision, split)
            x += VEC_TABLES * made
        if x < size and made == TABLE_BYTES and last >= 0:
            _halve(src + 2 * last, below, dst + last, made, orders, signs, precision, split)
        elif x < size:  # what is left is shorter than a step's stores
            memcpy(spare, src + 2 * x, 2 * (size - x))
            memcpy(&spare[2 * VEC_BYTES], src + below + 2 * x, 2 * (size - x))
            _halve(spare, 2 * VEC_BYTES, &spare[4 * VEC_BYTES], made, orders, signs, precision,
                   split)
            memcpy(dst + x, &spare[4 * VEC_BYTES], size - x)
        src, dst = src + 2 * below, dst + stride


cdef inline void _halve(const char* src, Py_ssize_t below, char* dst, Py_ssize_t made,
                        const vec* orders, int signs, Precision precision,
                        Split split) noexcept nogil:
    cdef vec[4] v
    cdef vec[2] tables
    cdef const char* at
    cdef int row, i
    for row in range(2):
        for i in range(2):
            at = src + row * below
            if split == SORTED:
                tables[i] = lookup(load(at + i * VEC_BYTES), orders[0])
            else:
                at += i * (made if split == LOADED else TABLE_BYTES)
                tables[i] = load_once(at) if VEC_TABLES == 1 else load_tables(at, 2 * made)
        for i in range(2):
            if split == SORTED:
                v[2 * row + i] = (zip_high(tables[0], tables[1], 8) if i
                                  else zip_low(tables[0], tables[1], 8))
            else:
                v[2 * row + i] = (tables[i] if split == LOADED
                                  else lookup_pair(tables[0], tables[1], orders[i]))
    cdef vec mean = (_signed_mean(v, signs) if precision == FLOAT_U16 and signs
                     else _mean_of_four(v, precision))
    if split == SORTED:
        store(dst, narrowed_in_order(mean))
    else:
        store_tables(dst, made, mean)


cdef inline vec _signed_mean(const vec* v, int signs) noexcept nogil:
    """Halves round away from zero: up as they are, and down with every bit inverted."""
    cdef vec[4] offset
    cdef vec[2] means
    cdef int way, i
    for way in range(2):
        for i in range(4):
            offset[i] = bit_xor(v[i], splat_i32(signs ^ -way))
        means[way] = bit_xor(_mean_of_four(offset, FLOAT_U16), splat_i32(signs ^ -way))
    return add_i16(max_i16(means[0], splat_i32(0)), min_i16(means[1], splat_i32(0)))


cdef inline vec _halfway(vec a, vec b, vec half, Precision precision) noexcept nogil:
    return add_product(add_product(a, a, half, True, precision), b, half, False, precision)


cdef inline vec _mean_of_four(const vec* v, Precision precision) noexcept nogil:
    cdef vec[2] parts
    cdef vec half = splat_f64(0.5) if precision == DOUBLE else splat_f32(0.5), odd
    cdef int i
    if precision == SHORT_U8:
        for i in range(2):
            parts[i] = mul_q15(average_u16(average_u8_as_q7(v[0], v[1], i),
                                           average_u8_as_q7(v[2], v[3], i)), splat_i32(0x01000100))
        return narrow_i16_to_u8(parts[0], parts[1])
    if precision >= FLOAT:
        for i in range(2):
            parts[i] = _halfway(v[2 * i], v[2 * i + 1], half, precision)
        return _halfway(parts[0], parts[1], half, precision)
    # Averaging the averages is one too high just where both stages round up.
    parts[0], parts[1] = average_u16(v[0], v[1]), average_u16(v[2], v[3])
    odd = bit_and(bit_or(bit_xor(v[0], v[1]), bit_xor(v[2], v[3])), bit_xor(parts[0], parts[1]))
    return sub_i16(average_u16(parts[0], parts[1]), bit_and(odd, splat_i32(0x00010001)))
