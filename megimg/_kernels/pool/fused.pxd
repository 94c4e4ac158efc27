"""Both passes of a small window in one loop, straight from the source to the destination.

Chosen when both images have packed rows of the work type, no window is empty or longer than
MAX_FUSED_WINDOW, and all sums have one divisor. Each column of a window is reduced before the
columns are combined, so the bits are those of the two passes apart.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from ..common.pixels cimport F32, F64, I8, I16, U8, U16, Pixels, Sample
from ..simd cimport (TABLE_BYTES, VEC_BYTES, Span, add_i32, load, load_span, lookup_pair,
                     prefetch_far, span_of, splat_i32, store, store_first, vec)
from .reducer cimport ADD, MAX, MIN, Operation, Reducer, combine, divided, neutral
from .routes cimport MAX_FUSED_WINDOW
from .runs cimport PREFETCH_BYTES, Runs, prefetch_lines, reduce_at
from .windows cimport Axis, Window, count_alike


cdef struct Fused:
    const Pixels* src
    const Pixels* dst
    const Reducer* reducer
    const Axis* vertical
    const Axis* horizontal
    double divisor  # of every sum, or 0
    Py_ssize_t ahead  # how far beyond the source's rows to prefetch
    # For narrow pixels.
    Py_ssize_t rows  # of output, that are made at a time
    Py_ssize_t step  # windows to a vector; 0 for wide pixels
    uint8_t[64] starts  # for each byte of those, where its window has the first


# Output rows whose windows are alike: `count` of them, each `rows` high.
cdef struct Block:
    const char* src
    char* dst
    Py_ssize_t count, rows


cdef inline void plan_narrow_pixels(Fused* fused) noexcept nogil:
    cdef Py_ssize_t size = fused.src.pixel_stride, stride = fused.horizontal.stride, x, i
    cdef Py_ssize_t within_reach = (2 * VEC_BYTES // size - fused.horizontal.size) // stride + 1
    fused.step = min(VEC_BYTES // size, within_reach)
    memset(fused.starts, 0, sizeof(fused.starts))
    for x in range(fused.step):
        for i in range(size):
            fused.starts[x * size + i] = x * stride * size + i


cdef inline void pool_fused(const Fused* fused, const char* src, Py_ssize_t top, Py_ssize_t bottom,
                            char* dst) noexcept nogil:
    """The output rows from `top` to `bottom` of one plane."""
    cdef Sample work = fused.reducer.work
    cdef Operation op = fused.reducer.op
    if op == MAX:
        _pool_extremes(fused, src, top, bottom, dst, work, MAX)
    elif op == MIN:
        _pool_extremes(fused, src, top, bottom, dst, work, MIN)
    elif work == F32:
        _pool_as(fused, src, top, bottom, dst, F32, ADD)
    else:
        _pool_as(fused, src, top, bottom, dst, F64, ADD)


cdef inline void _pool_extremes(const Fused* fused, const char* src, Py_ssize_t top,
                                Py_ssize_t bottom, char* dst, Sample work,
                                Operation op) noexcept nogil:
    if work == U8:
        _pool_as(fused, src, top, bottom, dst, U8, op)
    elif work == I8:
        _pool_as(fused, src, top, bottom, dst, I8, op)
    elif work == U16:
        _pool_as(fused, src, top, bottom, dst, U16, op)
    elif work == I16:
        _pool_as(fused, src, top, bottom, dst, I16, op)
    elif work == F32:
        _pool_as(fused, src, top, bottom, dst, F32, op)
    else:
        _pool_as(fused, src, top, bottom, dst, F64, op)


cdef inline void _pool_as(const Fused* fused, const char* src, Py_ssize_t top, Py_ssize_t bottom,
                          char* dst, Sample work, Operation op) noexcept nogil:
    if TABLE_BYTES == 64 and fused.step:
        _pool_narrow(fused, src, top, bottom, dst, work, op)
    else:
        _pool_wide(fused, src, top, bottom, dst, work, op)


cdef inline void _pool_narrow(const Fused* fused, const char* src, Py_ssize_t y, Py_ssize_t bottom,
                              char* dst, Sample work, Operation op) noexcept nogil:
    cdef const Axis* vertical = fused.vertical
    cdef Py_ssize_t columns = fused.horizontal.size
    cdef Window window
    cdef Block block
    while y < bottom:
        window = vertical.windows[y]
        block = Block(src + window.start * fused.src.row_stride, dst + y * fused.dst.row_stride,
                      count_alike(vertical, y, min(y + fused.rows, bottom)),
                      window.end - window.start)
        if vertical.stride == 2 and block.rows == columns == 2:
            _pool_block(fused, block, 2, 2, 2, work, op)
        elif vertical.stride == 2 and block.rows == columns == 3:
            _pool_block(fused, block, 3, 3, 2, work, op)
        else:
            _pool_block(fused, block, block.rows, columns, vertical.stride, work, op)
        y += block.count


cdef inline void _pool_block(const Fused* fused, Block block, Py_ssize_t rows, Py_ssize_t columns,
                             Py_ssize_t stride, Sample work, Operation op) noexcept nogil:
    """Reduces two vectors' worth of columns, from which look-ups pick each window's."""
    cdef Py_ssize_t size = fused.src.pixel_stride, ahead = fused.ahead, done = 0, room
    cdef Py_ssize_t src_bytes = fused.src.width * size, dst_bytes = fused.dst.width * size
    cdef Py_ssize_t src_stride = fused.src.row_stride, dst_stride = fused.dst.row_stride
    cdef Py_ssize_t x = -fused.horizontal.before * size, step = fused.step * size
    cdef vec padding = neutral(fused.reducer), total
    cdef vec[MAX_FUSED_WINDOW] orders
    cdef vec[2] pair
    cdef Span[2] spans
    cdef double divisor = fused.divisor
    cdef const char* src
    cdef char* dst
    cdef int k, part
    for k in range(MAX_FUSED_WINDOW):
        orders[k] = add_i32(load(fused.starts), splat_i32(<int32_t>(k * size * 0x01010101)))
    while done < dst_bytes:
        src, dst, room = block.src + x, block.dst + done, min(dst_bytes - done, step)
        for part in range(2):
            spans[part] = span_of(-x - part * VEC_BYTES, src_bytes - x - part * VEC_BYTES)
        for _ in range(block.count):
            for k in range(MAX_FUSED_WINDOW):
                if k and k >= rows:
                    break
                for part in range(2):
                    if k < stride:
                        prefetch_far(src + k * src_stride + part * VEC_BYTES + ahead)
                    total = load_span(src + k * src_stride + part * VEC_BYTES, spans[part], padding)
                    pair[part] = combine(pair[part], total, work, op) if k else total
            total = lookup_pair(pair[0], pair[1], orders[0])
            for k in range(1, MAX_FUSED_WINDOW):
                if k >= columns:
                    break
                total = combine(total, lookup_pair(pair[0], pair[1], orders[k]), work, op)
            prefetch_far(dst + PREFETCH_BYTES // 4)
            if op == ADD and divisor:
                total = divided(total, divisor, work)
            store_first(dst, room, total)
            src, dst = src + stride * src_stride, dst + dst_stride
        x, done = x + step * fused.horizontal.stride, done + step


cdef inline void _pool_wide(const Fused* fused, const char* src, Py_ssize_t top, Py_ssize_t bottom,
                            char* dst, Sample work, Operation op) noexcept nogil:
    """For pixels that fill a vector or more."""
    cdef Py_ssize_t size = fused.src.pixel_stride, width = fused.dst.width, x, y, done
    cdef const Window* windows = fused.horizontal.windows
    cdef Runs column = Runs(NULL, fused.src.row_stride, 0, 0, NULL, NULL, fused.ahead)
    cdef double divisor = fused.divisor
    cdef const char* first
    cdef char* pixel
    for y in range(top, bottom):
        first = src + fused.vertical.windows[y].start * column.stride
        column.count = fused.vertical.windows[y].end - fused.vertical.windows[y].start
        pixel = dst + y * fused.dst.row_stride
        for x in range(width):
            done = 0
            while done + 4 * VEC_BYTES <= size:
                column.src = first + done
                _pool_window(column, windows[x], size, 4, work, op, divisor, pixel + done)
                done += 4 * VEC_BYTES
            while done < size:
                done = min(done, size - VEC_BYTES)
                column.src = first + done
                _pool_window(column, windows[x], size, 1, work, op, divisor, pixel + done)
                done += VEC_BYTES
            pixel += size


cdef inline void _pool_window(Runs column, Window window, Py_ssize_t size, int parts, Sample work,
                              Operation op, double divisor, char* dst) noexcept nogil:
    cdef vec[4] totals, more
    cdef int part
    column.src += window.start * size
    reduce_at(column, 0, parts, work, work, op, totals)
    for _ in range(window.end - window.start - 1):
        column.src += size
        reduce_at(column, 0, parts, work, work, op, more)
        for part in range(parts):
            totals[part] = combine(totals[part], more[part], work, op)
    prefetch_lines(dst, PREFETCH_BYTES // 4, parts * VEC_BYTES)
    for part in range(parts):
        store(dst + part * VEC_BYTES,
              divided(totals[part], divisor, work) if op == ADD and divisor else totals[part])
