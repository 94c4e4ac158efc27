"""Copies source rows into *lines*: a tile's row with its halo, in which the border is filled in.

A horizontal sum is loads at a few offsets, so it reads the source itself wherever it can. Lines
serve near the image's sides, and for rows that must be converted. Only the pixels that a line
needs are read. Sums run on to the end of a step, so each line has STEP_BYTES to spare after it.

A line holds samples of `size` bytes, as in weights.pxd. Those of two bytes are uint16 as they are,
or uint8 as Q7 int16. For coarse.pxd a "row" is the middle of a list of rows, which are merged as
they are read.
"""

from libc.stdint cimport int16_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from ..common.floats cimport read_floats
from ..common.pixels cimport F64, REPLICATE, U8, U16, WRAP, Border, border_index, read_samples
from ..common.tasks cimport Scratch, ceil_div, reserve, round_up
from ..simd cimport VEC_BYTES, average_u8_as_q7, load, ready_to_zip, store, vec
from .exact_sum cimport merge_rows
from .tiles cimport Tile, needs_no_conversion, source_row
from .weights cimport Kernel


cdef enum:
    STEP_VECTORS = 4  # that are summed at a time
    STEP_BYTES = STEP_VECTORS * VEC_BYTES
    _GATHERED = 768  # bytes at a time, from a row that is not packed


cdef struct LineFormat:
    Py_ssize_t halo  # pixels on each side
    Py_ssize_t pitch
    int size
    Kernel merge  # for coarse.pxd alone


# A tile's row is taken in `count` steps. Those from `low` to `high` have all their taps in the
# source's row, and need no line.
cdef struct Steps:
    Py_ssize_t low, high, count


# In each of some lines, a run of pixels: all the same one, or going backwards through the line.
cdef struct Copies:
    Py_ssize_t lines, pitch, run
    bint backwards


ctypedef void (*LineFiller)(const Tile*, const LineFormat*, const char**, int, Py_ssize_t,
                            Py_ssize_t, char*) noexcept nogil


cdef inline LineFormat line_format(Py_ssize_t width, Py_ssize_t lanes, Py_ssize_t halo,
                                   int size) noexcept nogil:
    """For tiles `width` pixels wide. An odd number of cache lines spreads lines over all sets."""
    cdef Py_ssize_t margins = 2 * round_up(halo * lanes * size, 64)
    return LineFormat(halo, (round_up(width * lanes * size, 64) + margins + 256) | 64, size,
                      Kernel(0, NULL))


cdef inline Py_ssize_t reserve_lines(Scratch* used, const LineFormat* format, Py_ssize_t lanes,
                                     int count) noexcept nogil:
    """Returns where the first has the tile's first pixel, which is on a cache line."""
    return reserve(used, count * format.pitch) + round_up(format.halo * lanes * format.size, 64)


cdef inline void clear_line_ends(const Tile* tile, const LineFormat* format, char* lines,
                                 int count) noexcept nogil:
    """What follows a line's halo is summed too, and could be slow subnormal floats."""
    cdef Py_ssize_t end = (tile.samples + format.halo * tile.src.lanes) * format.size
    cdef int i
    for i in range(count):
        memset(lines + i * format.pitch + end, 0, STEP_BYTES)


cdef inline Steps plan_steps(const Tile* tile, const LineFormat* format,
                             Py_ssize_t samples) noexcept nogil:
    """For steps of so many samples."""
    cdef Py_ssize_t lanes = tile.src.lanes, whole = tile.samples // samples
    cdef Py_ssize_t low = ceil_div(max(format.halo - tile.left, 0) * lanes, samples)
    cdef Py_ssize_t high = min((tile.src.width - format.halo - tile.left) * lanes // samples, whole)
    if low >= high or not needs_no_conversion(tile.src, format.size):
        low = high = whole
    return Steps(low, high, ceil_div(tile.samples, samples))


cdef inline void fill_for_steps(const Tile* tile, const LineFormat* format, Steps steps,
                                Py_ssize_t samples, const char** rows, int count,
                                char* lines) noexcept nogil:
    """Put into the lines what the steps that need them read."""
    cdef Py_ssize_t lanes = tile.src.lanes, left = tile.left
    if steps.low == steps.high:
        fill_lines(tile, format, rows, count, left, tile.right, lines)
        return
    if steps.low:
        fill_lines(tile, format, rows, count, left, left + ceil_div(steps.low * samples, lanes),
                   lines)
    if steps.high < steps.count:
        fill_lines(tile, format, rows, count, left + steps.high * samples // lanes, tile.right,
                   lines)


cdef inline void fill_line(const Tile* tile, const LineFormat* format, Py_ssize_t y,
                           char* line) noexcept nogil:
    """The whole line of the row that stands at `y`, inside the image or not."""
    cdef const char* row = source_row(tile, y)
    fill_lines(tile, format, &row, 1, tile.left, tile.right, line)


cdef inline void fill_lines(const Tile* tile, const LineFormat* format, const char** rows,
                            int count, Py_ssize_t left, Py_ssize_t right,
                            char* lines) noexcept nogil:
    """Put into a line for each of `count` rows what the pixels from `left` to `right` read."""
    cdef volatile LineFiller fill = _fill_lines  # so that it is compiled once, not into each caller
    fill(tile, format, rows, count, left, right, lines)


cdef inline void _fill_lines(const Tile* tile, const LineFormat* format, const char** rows,
                             int count, Py_ssize_t left, Py_ssize_t right,
                             char* lines) noexcept nogil:
    cdef Py_ssize_t width = tile.src.width, pixel_bytes = tile.src.lanes * format.size
    cdef Py_ssize_t first = left - format.halo, end = right + format.halo, x, source, run, i
    cdef Py_ssize_t low = max(first, 0), high = min(end, width)
    cdef Py_ssize_t pitch = format.pitch, origin = tile.left
    cdef Border border = tile.border
    for i in range(count):
        _read(tile, format, rows + i if rows[i] else NULL, low, high - low,
              lines + i * pitch + (low - origin) * pixel_bytes)

    x = first if first < low else high
    while x < end:
        source, run = border_index(x, width, border), (low if x < low else end) - x
        if border != WRAP and low <= source < high:
            if border != REPLICATE:  # the first mirror image runs backwards
                run = min(run, source - low + 1) if -width < x < 2 * width - 1 else 1
            _copy_pixels(lines + (x - origin) * pixel_bytes,
                         lines + (source - origin) * pixel_bytes, pixel_bytes,
                         Copies(count, pitch, run, border != REPLICATE))
        else:
            if source >= 0:
                run = min(run, width - source) if border == WRAP else 1
            for i in range(count):
                _read(tile, format, rows + i if rows[i] and source >= 0 else NULL, source, run,
                      lines + i * pitch + (x - origin) * pixel_bytes)
        x = high if x + run == low else x + run


cdef inline void _copy_pixels(char* dst, const char* src, Py_ssize_t size,
                              Copies copies) noexcept nogil:
    if size > 16:
        _copy_in_units(dst, src, size, copies, size)
    elif size >= 8:
        _copy_in_units(dst, src, size, copies, 8)
    elif size >= 4:
        _copy_in_units(dst, src, size, copies, 4)
    elif size >= 2:
        _copy_in_units(dst, src, size, copies, 2)
    else:
        _copy_in_units(dst, src, 1, copies, 1)


cdef inline void _copy_in_units(char* dst, const char* src, Py_ssize_t size, Copies copies,
                                Py_ssize_t unit) noexcept nogil:
    """Two moves of a fixed size, which may overlap, beat a call to memcpy."""
    cdef Py_ssize_t i
    for _ in range(copies.run):
        for i in range(copies.lines):
            memcpy(dst + i * copies.pitch, src + i * copies.pitch, unit)
            if size > unit:
                memcpy(dst + i * copies.pitch + size - unit, src + i * copies.pitch + size - unit,
                       unit)
        dst, src = dst + size, src - size * copies.backwards


cdef inline void _read(const Tile* tile, const LineFormat* format, const char** row,
                       Py_ssize_t left, Py_ssize_t pixels, char* values) noexcept nogil:
    """Some pixels of a row, or of the constant border if that is NULL."""
    cdef Py_ssize_t first = left * tile.src.lanes, count = pixels * tile.src.lanes, done = 0, part
    cdef int size = format.size
    cdef uint8_t[_GATHERED] gathered
    if not row:
        fill_constant(tile, pixels, size, values)
    elif format.merge.weights:
        merge_rows(row, format.merge, first, count, <int16_t*>values)
    elif size == 2 and needs_no_conversion(tile.src, 1):
        _widen_to_q7(<const uint8_t*>row[0] + first, count, <int16_t*>values)
    elif size == 2 and tile.src.sample == U8:
        while done < count:
            part = min(count - done, <Py_ssize_t>_GATHERED)
            read_samples(tile.src, row[0], first + done, part, U8, gathered)
            _widen_to_q7(gathered, part, <int16_t*>values + done)
            done += part
    elif size == 2:
        read_samples(tile.src, row[0], first, count, U16, values)
    elif needs_no_conversion(tile.src, size):
        memcpy(values, row[0] + first * size, count * size)
    elif size == 4:
        read_floats(tile.src, row[0], first, count, <float*>values)
    else:
        read_samples(tile.src, row[0], first, count, U8 if size == 1 else F64, values)


cdef inline void _widen_to_q7(const uint8_t* src, Py_ssize_t count, int16_t* dst) noexcept nogil:
    cdef Py_ssize_t i, x
    cdef vec v
    for x in range(count if count < VEC_BYTES else 0):
        dst[x] = src[x] << 7
    for i in range(0 if count < VEC_BYTES else ceil_div(count, VEC_BYTES)):
        x = min(i * VEC_BYTES, count - VEC_BYTES)
        v = ready_to_zip(load(src + x))
        store(dst + x, average_u8_as_q7(v, v, False))
        store(dst + x + VEC_BYTES // 2, average_u8_as_q7(v, v, True))


cdef inline void fill_constant(const Tile* tile, Py_ssize_t pixels, int size,
                               char* values) noexcept nogil:
    """So many pixels of the constant border."""
    cdef Py_ssize_t lanes = tile.src.lanes, lane, x
    cdef double value
    for lane in range(lanes):
        value = tile.fill[lane]
        for x in range(pixels):
            if size == 1:
                (<uint8_t*>values)[x * lanes + lane] = <uint8_t>value
            elif size == 2:
                (<uint16_t*>values)[x * lanes + lane] = <uint16_t>(
                    128 * value if tile.src.sample == U8 else value)
            elif size == 4:
                (<float*>values)[x * lanes + lane] = <float>value
            else:
                (<double*>values)[x * lanes + lane] = value
