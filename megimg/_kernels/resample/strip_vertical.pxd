"""The first pass of a strip: source rows in, *columns* out.

A chunk of samples is summed vertically for each of the strip's output rows, and those rows of sums
are transposed. A column is then one vector that holds the same sample of every output row.
A `ColumnMaker` may write up to a step of columns before and after those that it is asked for, so
the caller leaves room there.
"""

from ..common.taps cimport TapTable, Window
from ..common.tasks cimport ceil_div, round_up
from ..common.transpose cimport transpose
from ..simd cimport BLOCK_BYTES, VEC_BLOCKS, VEC_BYTES, load_blocks, store, vec
from .precision cimport (DOUBLE, FLOAT, FLOAT_U16, LONG_U8, SHORT_U8, Precision, sample_bytes,
                         sum_bytes)
from .row_pair cimport RowPair, pair_rows, sum_row_pair
from .row_sum cimport RowSum, sum_rows, vertical_weights
from .strip_source cimport Source
from .weighted_sum cimport step_samples, step_vectors


cdef struct Strip:
    const Source* source
    const TapTable* taps
    const char* plane
    Py_ssize_t top, height  # in output rows
    Py_ssize_t chunk  # the most source samples to sum at a time
    char* copies
    char* sums  # a chunk's, for each output row
    Py_ssize_t sums_pitch


# Makes a chunk of columns from sample `start` towards `needed`, and returns where it ends.
ctypedef Py_ssize_t (*ColumnMaker)(const Strip* strip, Py_ssize_t start, Py_ssize_t needed,
                                   vec* columns) noexcept nogil


cdef inline ColumnMaker column_maker(Precision precision) noexcept nogil:
    if precision <= LONG_U8:
        return _short_u8 if precision == SHORT_U8 else _long_u8
    return _float_u16 if precision == FLOAT_U16 else _float if precision == FLOAT else _double


cdef inline Py_ssize_t _short_u8(const Strip* strip, Py_ssize_t start, Py_ssize_t needed,
                                 vec* columns) noexcept nogil:
    return _make_columns(strip, start, needed, columns, SHORT_U8)


cdef inline Py_ssize_t _long_u8(const Strip* strip, Py_ssize_t start, Py_ssize_t needed,
                                vec* columns) noexcept nogil:
    return _make_columns(strip, start, needed, columns, LONG_U8)


cdef inline Py_ssize_t _float_u16(const Strip* strip, Py_ssize_t start, Py_ssize_t needed,
                                  vec* columns) noexcept nogil:
    return _make_columns(strip, start, needed, columns, FLOAT_U16)


cdef inline Py_ssize_t _float(const Strip* strip, Py_ssize_t start, Py_ssize_t needed,
                              vec* columns) noexcept nogil:
    return _make_columns(strip, start, needed, columns, FLOAT)


cdef inline Py_ssize_t _double(const Strip* strip, Py_ssize_t start, Py_ssize_t needed,
                               vec* columns) noexcept nogil:
    return _make_columns(strip, start, needed, columns, DOUBLE)


cdef inline Py_ssize_t _make_columns(const Strip* strip, Py_ssize_t start, Py_ssize_t needed,
                                     vec* columns, Precision precision) noexcept nogil:
    cdef const Source* source = strip.source
    cdef Py_ssize_t step = step_samples(precision), size = sample_bytes(precision)
    cdef Py_ssize_t past = (<size_t>strip.plane // size + start) % (VEC_BYTES // size)
    cdef bint in_place = source.copy == NULL
    if in_place and source.pixels.row_stride % VEC_BYTES == 0 and past <= start:
        start, columns = start - past, columns - past  # so that no load straddles cache lines
    cdef Py_ssize_t end = min(start + min(round_up(needed - start, step), strip.chunk),
                              source.length)
    if source.gathered:
        end = needed
    elif in_place and end - start < step:  # a whole step must lie inside the row
        columns -= step - (end - start)
        start = end - step
    _sum_chunk(strip, start, end - start, precision)
    _transpose_sums(strip.sums, strip.sums_pitch, max(end - start - step, 0), columns, precision)
    return end


cdef inline void _sum_chunk(const Strip* strip, Py_ssize_t start, Py_ssize_t count,
                            Precision precision) noexcept nogil:
    cdef const Source* source = strip.source
    cdef const TapTable* taps = strip.taps
    cdef const Window* windows = taps.windows + strip.top
    cdef Py_ssize_t size = sample_bytes(precision), y = 0, top, reached = 0, copied = 0
    cdef const char* origin = strip.copies  # the chunk, in the first source row
    cdef RowPair pair
    cdef RowSum rows
    rows.last = max(count - step_samples(precision), 0)
    rows.unit, rows.signs = 1.0 / (1 << taps.shift), source.signs
    rows.stride, rows.ahead = source.pitch, 0
    if source.copy == NULL:
        rows.stride, rows.ahead = source.pixels.row_stride, count * size
        origin = strip.plane + windows[0].first * rows.stride + start * size
        if start + count == source.length:  # next comes the strip below
            top = windows[strip.height - 1].first - windows[0].first + taps.advance
            rows.ahead = top * rows.stride - start * size

    while y < strip.height:
        top = windows[y].first + windows[y].skip - windows[0].first
        if source.copies_each_window:
            source.copy(source, strip.plane, windows + y, 0, start, count, strip.copies)
            rows.src, rows.seen = origin + windows[y].skip * rows.stride, windows[y].count
        else:
            rows.src, rows.seen = origin + top * rows.stride, max(reached - top, 0)
            # Only as they are needed, so that they are still in the nearest cache.
            while source.copy and copied < min(y + 2, strip.height):
                source.copy(source, strip.plane, windows + copied,
                            windows[copied - 1].first + source.window_height if copied else 0,
                            start, count,
                            strip.copies + (windows[copied].first - windows[0].first) * rows.stride)
                copied += 1
        reached = top + windows[y].count
        rows.dst = strip.sums + y * strip.sums_pitch
        rows.weights = vertical_weights(taps, (strip.top + y) * taps.pitch + windows[y].skip,
                                        precision)
        if (not source.copies_each_window and y + 1 < strip.height
                and pair_rows(taps, strip.top + y, &pair, precision)):
            sum_row_pair(rows, pair, strip.sums_pitch, precision)
            y, reached = y + 1, reached + pair.tail
        elif windows[y].count == 2 and precision not in (LONG_U8, DOUBLE):
            sum_rows(rows, 2, precision)
        elif windows[y].count == 4 and precision not in (LONG_U8, DOUBLE):
            sum_rows(rows, 4, precision)
        else:
            sum_rows(rows, windows[y].count, precision)
        y += 1


cdef inline void _transpose_sums(const char* sums, Py_ssize_t pitch, Py_ssize_t last, vec* columns,
                                 Precision precision) noexcept nogil:
    """Make a vector for each sample out of rows of steps, of which the last starts at `last`."""
    cdef vec[8] v
    cdef int size = sum_bytes(precision), side = BLOCK_BYTES // size, step = step_samples(precision)
    cdef int part, block, i
    cdef Py_ssize_t index
    cdef vec* dst
    for index in range(ceil_div(last, step) + 1):
        for part in range(step_vectors(precision)):
            for block in range(VEC_BLOCKS):
                for i in range(side):
                    v[i] = load_blocks(sums + i * pitch, side * pitch)
                sums += BLOCK_BYTES
                transpose(v, size)
                dst = columns + min(index * step, last)
                if precision <= LONG_U8:  # widening bytes left them in this order
                    dst += part // size * VEC_BYTES + part % size * side + block * 16
                else:
                    dst += (part * VEC_BLOCKS + block) * side
                for i in range(side):
                    store(dst + i, v[i])
