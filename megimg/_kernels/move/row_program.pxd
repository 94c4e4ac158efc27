"""Compiles a row's rearrangement: a list of source columns in, byte shuffles and copies out.

take.pyx runs the code on every row that it cannot simply copy or mirror. Output bytes are collected
from left to right for as long as one shuffle can reach all their sources, and long runs become
copies. The columns must lie inside the row; no shuffle then loads from outside it.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from ..simd cimport BLOCK_BYTES, TABLE_BYTES

cdef enum:
    LONG_RUN = 4  # shuffles' worth of bytes from which a copy beats them


# Offsets are in bytes from the start of a row.
cdef struct Piece:
    Py_ssize_t src, dst, size


# A shuffle reads `reach` bytes: a block, a table or two tables. It writes a whole block or table,
# spoiling the bytes after its own. So shuffles run first, from left to right, and then the copies.
cdef struct Code:
    int reach
    Piece* shuffles
    uint8_t* orders
    Piece* copies
    Py_ssize_t shuffle_count, copy_count
    Py_ssize_t whole_count  # the later shuffles would write past the row, so must be cut short


# All that a program depends on, beside its columns.
cdef struct Rows:
    Py_ssize_t width, lanes, pixel_stride, lane_stride, sample_bytes, new_width


# As `realloc`, but it raises if the memory cannot be had.
ctypedef void* (*Reallocate)(void* items, Py_ssize_t size) except NULL


# The state of the compiler: the bytes that wait for the next shuffle.
cdef struct Pending:
    Py_ssize_t[TABLE_BYTES] offsets
    Py_ssize_t count, low, high
    Py_ssize_t written, row_bytes  # of the output row: before them, and in all
    Py_ssize_t row_low, row_high  # the bytes that a source row spans
    Reallocate reallocate


cdef inline Py_ssize_t shuffle_width(int reach) noexcept nogil:
    """The bytes that a shuffle writes."""
    return min(reach, <int>TABLE_BYTES)


cdef inline int _best_reach(Rows rows, const Py_ssize_t* columns, Py_ssize_t span) noexcept:
    """A longer reach costs more loads, and pays if the pixels that are taken lie close enough."""
    cdef double pixel = rows.lanes * rows.sample_bytes, distance = 0, taken, most = 0
    cdef int[3] reaches = [BLOCK_BYTES, TABLE_BYTES, 2 * TABLE_BYTES]
    cdef int i, best = BLOCK_BYTES
    cdef Py_ssize_t x, step
    if TABLE_BYTES == BLOCK_BYTES:
        return best
    for x in range(1, rows.new_width):
        step = columns[x] - columns[x - 1] if columns else 1
        distance += min(abs(step * rows.pixel_stride), 4 * TABLE_BYTES)
    distance = max(distance / max(rows.new_width - 1, 1), 1e-9)
    for i in range(3):
        taken = min(<double>shuffle_width(reaches[i]),
                    pixel * (1 + max(reaches[i] - pixel, 0.0) / distance)) / (1 + i)
        if reaches[i] <= span and taken > most:
            best, most = reaches[i], taken
    return best


cdef inline int compile_row(Code* code, Rows rows, const Py_ssize_t* columns,
                            Reallocate reallocate) except -1:
    """`code` starts as zeros, and `columns` may be NULL, for all in order."""
    cdef Py_ssize_t along = (rows.width - 1) * rows.pixel_stride
    cdef Py_ssize_t through = (rows.lanes - 1) * rows.lane_stride
    cdef Pending pending
    pending.reallocate = reallocate
    pending.count = pending.written = pending.low = pending.high = 0
    pending.row_bytes = rows.new_width * rows.lanes * rows.sample_bytes
    pending.row_low = min(along, 0) + min(through, 0)
    pending.row_high = max(along, 0) + max(through, 0) + rows.sample_bytes
    code.reach = _best_reach(rows, columns, pending.row_high - pending.row_low)

    # Whole pixels if their samples lie together, else sample by sample; joined into runs.
    cdef Py_ssize_t parts = 1 if rows.lane_stride == rows.sample_bytes else rows.lanes
    cdef Py_ssize_t size = rows.lanes * rows.sample_bytes // parts
    cdef Py_ssize_t x, part, offset, start = 0, length = 0
    for x in range(rows.new_width):
        for part in range(parts):
            offset = (columns[x] if columns else x) * rows.pixel_stride + part * rows.lane_stride
            if offset != start + length:
                _add_run(code, &pending, start, length)
                start, length = offset, 0
            length += size
    _add_run(code, &pending, start, length)
    return _flush(code, &pending)


cdef inline int _add_run(Code* code, Pending* pending, Py_ssize_t start,
                         Py_ssize_t length) except -1:
    cdef Py_ssize_t offset, width = shuffle_width(code.reach)
    if length >= LONG_RUN * width:
        _flush(code, pending)
        return _add_copy(code, pending, start, length)
    for offset in range(start, start + length):
        if pending.count and (pending.count == width or
                              max(pending.high, offset) - min(pending.low, offset) >= code.reach):
            _flush(code, pending)
        pending.low = min(pending.low, offset) if pending.count else offset
        pending.high = max(pending.high, offset) if pending.count else offset
        pending.offsets[pending.count] = offset
        pending.count += 1
    return 0


cdef inline int _flush(Code* code, Pending* pending) except -1:
    """Turn the pending bytes into a shuffle, or into copies if a source row is too short."""
    cdef Py_ssize_t i, count = pending.count, width = shuffle_width(code.reach)
    pending.count = 0
    if not count or pending.row_high - pending.row_low < code.reach:
        for i in range(count):
            _add_copy(code, pending, pending.offsets[i], 1)
        return 0

    cdef Py_ssize_t src = min(pending.low, pending.row_high - code.reach)
    code.shuffles = <Piece*>_with_room(pending, code.shuffles, code.shuffle_count, sizeof(Piece))
    code.orders = <uint8_t*>_with_room(pending, code.orders, code.shuffle_count, width)
    code.shuffles[code.shuffle_count] = Piece(src, pending.written, count)
    cdef uint8_t* order = code.orders + code.shuffle_count * width
    memset(order, 0, width)
    for i in range(count):
        order[i] = <uint8_t>(pending.offsets[i] - src)
    code.shuffle_count += 1
    code.whole_count += pending.written + width <= pending.row_bytes
    pending.written += count
    return 0


cdef inline int _add_copy(Code* code, Pending* pending, Py_ssize_t start,
                          Py_ssize_t length) except -1:
    code.copies = <Piece*>_with_room(pending, code.copies, code.copy_count, sizeof(Piece))
    code.copies[code.copy_count] = Piece(start, pending.written, length)
    code.copy_count += 1
    pending.written += length
    return 0


cdef inline void* _with_room(const Pending* pending, void* items, Py_ssize_t count,
                             Py_ssize_t size) except NULL:
    """The list, with room for one more. It holds 64 at first, and doubles."""
    if count == 0 or (count >= 64 and count & (count - 1) == 0):
        return pending.reallocate(items, max(2 * count, 64) * size)
    return items
