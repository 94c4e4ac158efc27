"""The sum of a rectangle of uint8 or uint16, exactly, at the same cost for any size.

Each column's sum moves down by adding a row and taking one away. The border is filled in among
these sums. Along the row, a window's sum is the difference of two prefix sums, which may wrap
round. A prefix sum is that of the pixel a vector's length before, plus the pixels between, and
those take two passes of at most four loads. Where look-ups reach across a vector, one channel is
scanned in registers instead.

A narrow window of uint8 is summed directly in uint16 instead, which is three times as quick.
The source must have packed rows. A task is a band of whole rows.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memset

from ..common.floats cimport write_floats
from ..common.pixels cimport U8, border_index, holds
from ..common.reals cimport bytes_of_words
from ..common.tasks cimport Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of
from ..simd cimport (TABLE_BYTES, VEC_BYTES, add_i16, add_i32, bit_and, bit_xor, i32_to_f32, load,
                     load_first, load_u8_as_i16, load_u8_as_i32, load_u16_as_i32, lookup,
                     lookup_or_zero, mul_add_f32, mul_f32, mul_high_u16, mul_i32, narrow_i16_to_u8,
                     narrowed_in_order, prefetch_far, shift_right_i16, shift_right_i32, splat_f32,
                     splat_i32, store, store_first, sub_i16, sub_i32, truncate_f32_to_i32, vec)
from .halo cimport fill_constant
from .tiles cimport Images, Tile, Tiling, output_at, plan_tiling, source_row, tile_of


cdef enum:
    _WORDS = VEC_BYTES // 4


cdef struct Box:
    Py_ssize_t height, width
    bint is_small
    bint compares, invert
    int32_t least, white  # a pixel is white if area * pixel - sum is above `least`


cdef struct BoxJob:
    const Images* images
    Box box
    Tiling tiling
    Py_ssize_t margin  # samples on each side of the columns' sums
    Py_ssize_t columns, partial, prefixes, shown, blanks  # offsets in scratch


cdef inline int sum_boxes(const Images* images, Box box, int threads) except -1:
    cdef BoxJob job
    cdef Py_ssize_t lanes = images.src.lanes, samples = images.src.width * lanes
    job.images, job.box = images, box
    job.tiling = plan_tiling(&images.dst, max(samples, 4 * lanes), 0, box.height // 8, threads)
    job.margin = round_up((box.width // 2 + 2 * _WORDS + 2) * lanes + 2 * VEC_BYTES, 32)
    cdef Py_ssize_t line = 4 * (samples + 2 * job.margin)
    cdef Scratch used = scratch_of(0)
    job.columns, job.partial = reserve(&used, line), reserve(&used, line)
    job.prefixes = reserve(&used, line)
    job.shown = reserve(&used, box.width * lanes * sizeof(Py_ssize_t))
    job.blanks = reserve(&used, 4 * samples)
    return run_tasks(_box_task, &job, job.tiling.tasks, used, threads)


cdef inline void _box_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const BoxJob* job = <const BoxJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    if job.box.is_small:
        _sum_band(job, &tile, scratch, 1, 2)
    elif holds(tile.src, U8):
        _sum_band(job, &tile, scratch, 1, 4)
    else:
        _sum_band(job, &tile, scratch, 2, 4)


cdef inline void _sum_band(const BoxJob* job, const Tile* tile, char* scratch, int size,
                           int wide) noexcept nogil:
    """Samples have `size` bytes, and sums `wide`."""
    cdef Py_ssize_t lanes = tile.src.lanes, samples = tile.src.width * lanes, y, i, x
    cdef Py_ssize_t before = job.box.width // 2 * lanes, margins = (job.box.width - 1) * lanes
    cdef Py_ssize_t first = tile.top - job.box.height // 2
    cdef char* columns = scratch + job.columns + job.margin * wide
    cdef Py_ssize_t* shown = <Py_ssize_t*>(scratch + job.shown)
    cdef char* zeros = scratch + job.blanks
    cdef char* constant = zeros + 2 * samples
    cdef const char* entering
    cdef const char* leaving
    memset(scratch + job.columns, 0, 4 * (samples + 2 * job.margin))
    memset(scratch + job.partial, 0, 4 * (samples + 2 * job.margin))
    memset(scratch + job.prefixes, 0, 4 * (samples + 2 * job.margin))
    memset(zeros, 0, 2 * samples)
    if not source_row(tile, -1):
        fill_constant(tile, tile.src.width, size, constant)
    for i in range(margins):  # A constant border shows itself, and never changes.
        x = i - before if i < before else samples + i - before
        y = border_index((x + before) // lanes - before // lanes, tile.src.width, tile.border)
        shown[i] = y * lanes + i % lanes if y >= 0 else x
        if y < 0:
            _set(columns, x, <int32_t>tile.fill[i % lanes] * <int32_t>job.box.height, wide)

    for y in range(first, tile.bottom + (job.box.height - 1) // 2):
        entering = source_row(tile, y)
        leaving = source_row(tile, y - job.box.height) if y - job.box.height >= first else zeros
        _move_down(columns, entering if entering else constant, leaving if leaving else constant,
                   samples, tile.src.row_stride, size, wide)
        if y - first + 1 < job.box.height:
            continue
        for i in range(before):
            _set(columns, i - before, _get(columns, shown[i], wide), wide)
        for i in range(before, margins):
            _set(columns, samples + i - before, _get(columns, shown[i], wide), wide)
        x, i = tile.left * lanes - before, y - (job.box.height - 1) // 2
        if wide == 2:
            _short_means(job.box, <const uint16_t*>columns + x, lanes, tile.samples,
                         output_at(tile, i))
        else:
            _finish_row(job, tile, <const int32_t*>columns + x, i, scratch, size)


cdef inline int32_t _get(const char* values, Py_ssize_t i, int size) noexcept nogil:
    if size == 4:
        return (<const int32_t*>values)[i]
    return (<const uint16_t*>values)[i] if size == 2 else (<const uint8_t*>values)[i]


cdef inline void _set(char* sums, Py_ssize_t i, int32_t value, int size) noexcept nogil:
    if size == 4:
        (<int32_t*>sums)[i] = value
    else:
        (<uint16_t*>sums)[i] = <uint16_t>value


cdef inline vec _widened(const char* src, int size, int wide) noexcept nogil:
    if wide == 2:
        return load_u8_as_i16(src)
    return load_u8_as_i32(src) if size == 1 else load_u16_as_i32(src)


cdef inline void _move_down(char* columns, const char* entering, const char* leaving,
                            Py_ssize_t count, Py_ssize_t stride, int size, int wide) noexcept nogil:
    cdef Py_ssize_t i, x, step = VEC_BYTES // wide
    cdef int part
    cdef vec a, b, sums
    for i in range(count // (4 * step)):
        prefetch_far(entering + stride + 4 * i * step * size)
        for part in range(4):
            x = (4 * i + part) * step
            a, b = _widened(entering + x * size, size, wide), _widened(leaving + x * size, size,
                                                                       wide)
            sums = load(columns + x * wide)
            store(columns + x * wide,
                  add_i16(sums, sub_i16(a, b)) if wide == 2 else add_i32(sums, sub_i32(a, b)))
    for i in range(count - count % (4 * step), count):
        _set(columns, i, _get(columns, i, wide) + _get(entering, i, size) - _get(leaving, i, size),
             wide)


cdef inline void _store_bytes(char* dst, Py_ssize_t x, Py_ssize_t count, vec v) noexcept nogil:
    if x + VEC_BYTES <= count:
        store(dst + x, v)
    else:
        store_first(dst + x, count - x, v)


cdef inline void _short_means(Box box, const uint16_t* columns, Py_ssize_t lanes, Py_ssize_t count,
                              char* dst) noexcept nogil:
    """Up to an area of 128, a multiplication and a shift divide exactly."""
    cdef int area = box.height * box.width, shift = 0, part
    while 2 << shift < area:
        shift += 1
    cdef vec inverse = splat_i32(<int32_t>(<unsigned>ceil_div(65536 << shift, area) * 0x10001u))
    cdef vec[4] sums
    cdef Py_ssize_t i, x, k
    for i in range(ceil_div(count, 2 * VEC_BYTES)):
        x = 2 * i * VEC_BYTES
        for part in range(4):
            sums[part] = splat_i32(area // 2 * 0x10001)
        for k in range(box.width):
            for part in range(4):
                sums[part] = add_i16(sums[part],
                                     load(columns + x + k * lanes + part * VEC_BYTES // 2))
        for part in range(4):
            sums[part] = shift_right_i16(mul_high_u16(sums[part], inverse), shift)
        for part in range(2):
            if x + part * VEC_BYTES < count:
                _store_bytes(dst, x + part * VEC_BYTES, count, narrowed_in_order(
                    narrow_i16_to_u8(sums[2 * part], sums[2 * part + 1])))


cdef inline void _prefix_sums(const int32_t* columns, Py_ssize_t lanes, Py_ssize_t count,
                              int32_t* partial, int32_t* prefixes) noexcept nogil:
    """Entry i is the sum of the columns of its lane before i, plus a constant for that lane.

    It reads the _WORDS pixels before `columns`, which are what the constants come from.
    """
    cdef Py_ssize_t i, x, phase, group = _WORDS // 4, vectors = ceil_div(count, _WORDS)
    cdef const int32_t* groups = columns - _WORDS * lanes
    cdef vec total, v
    cdef int k
    if group > 1:
        for i in range(vectors + lanes):
            v = load(groups + i * _WORDS)
            for k in range(1, group):
                v = add_i32(v, load(groups + i * _WORDS + k * lanes))
            store(partial + i * _WORDS, v)
        groups = partial
    for phase in range(lanes):
        total, x = _opening(columns - _WORDS * lanes, lanes, phase), phase * _WORDS
        while x < count:
            v = add_i32(load(groups + x), load(groups + x + group * lanes))
            v = add_i32(v, add_i32(load(groups + x + 2 * group * lanes),
                                   load(groups + x + 3 * group * lanes)))
            total = add_i32(total, v)
            store(prefixes + x, total)
            x += _WORDS * lanes


cdef inline void _scan(const int32_t* columns, Py_ssize_t count, int32_t* prefixes) noexcept nogil:
    cdef uint8_t[2 * VEC_BYTES] places
    cdef vec[4] shifts
    cdef vec v, own, total = splat_i32(0), last = splat_i32(0x3f3e3d3c)
    cdef Py_ssize_t i
    cdef int k
    for k in range(2 * VEC_BYTES):
        places[k] = 255 if k < VEC_BYTES else k - VEC_BYTES
    for k in range(4):
        shifts[k] = load(places + VEC_BYTES - min(4 << k, <int>VEC_BYTES))
    for i in range(ceil_div(count, _WORDS)):
        v = own = load(columns + i * _WORDS)
        for k in range(4):
            v = add_i32(v, lookup_or_zero(v, shifts[k]))
        store(prefixes + i * _WORDS, add_i32(total, sub_i32(v, own)))
        total = add_i32(total, lookup(v, last))


cdef inline vec _opening(const int32_t* columns, Py_ssize_t lanes, Py_ssize_t phase) noexcept nogil:
    """Vector `phase` of the prefix sums of a row's first _WORDS pixels."""
    cdef int32_t[16] sums
    cdef Py_ssize_t i, x
    for i in range(<Py_ssize_t>_WORDS):
        x = phase * _WORDS + i - lanes
        if i >= lanes:
            sums[i] = <int32_t>(<unsigned>sums[i - lanes] + <unsigned>columns[x])
            continue
        sums[i] = 0
        while x >= 0:
            sums[i], x = <int32_t>(<unsigned>sums[i] + <unsigned>columns[x]), x - lanes
    return load(sums)


cdef inline vec _rounded_mean(vec sums, int32_t area, vec inverse) noexcept nogil:
    """float32 cannot tell which side of a half a 16-bit mean lies on, but the remainder can."""
    cdef vec below = truncate_f32_to_i32(mul_f32(i32_to_f32(sums), inverse))
    cdef vec rest = sub_i32(sums, mul_i32(below, splat_i32(area)))
    return sub_i32(below, shift_right_i32(sub_i32(splat_i32((area - 1) // 2), rest), 31))


cdef inline void _finish_row(const BoxJob* job, const Tile* tile, const int32_t* columns,
                             Py_ssize_t y, char* scratch, int size) noexcept nogil:
    cdef Py_ssize_t lanes = tile.src.lanes, span = job.box.width * lanes, count = tile.samples, i, x
    cdef int32_t* partial = <int32_t*>(scratch + job.partial)
    cdef int32_t* prefixes = <int32_t*>(scratch + job.prefixes)
    cdef const char* centres = source_row(tile, y) + tile.left * lanes * size
    cdef char* dst = output_at(tile, y)
    cdef int32_t area = job.box.height * job.box.width
    # A little over, so that halves round up.
    cdef vec inverse = splat_f32(<float>((1 + 2.0 ** -23) / area)), sums, above
    cdef vec least = splat_i32(job.box.least), white = splat_i32(job.box.white)
    cdef vec flip = splat_i32(-job.box.invert)
    cdef bint compares = job.box.compares
    cdef vec[4] words
    cdef vec[2] last
    cdef const char* pixels
    cdef int part
    if TABLE_BYTES == 64 and lanes == 1:
        _scan(columns, count + span, prefixes)
    else:
        _prefix_sums(columns, lanes, count + span, partial, prefixes)
    for i in range(ceil_div(count, VEC_BYTES)):
        x, pixels = i * VEC_BYTES, centres + i * VEC_BYTES * size
        if compares and x + VEC_BYTES > count:
            for part in range(size):
                last[part] = load_first(pixels + part * VEC_BYTES, max(
                    min((count - x) * size - part * VEC_BYTES, <Py_ssize_t>VEC_BYTES), 0))
            pixels = <const char*>last
        for part in range(4):
            sums = sub_i32(load(prefixes + x + part * _WORDS + span),
                           load(prefixes + x + part * _WORDS))
            if compares:
                above = mul_i32(_widened(pixels + part * _WORDS * size, size, 4), splat_i32(area))
                above = shift_right_i32(sub_i32(least, sub_i32(above, sums)), 31)
                words[part] = bit_and(bit_xor(above, flip), white)
                if size == 2:
                    words[part] = i32_to_f32(words[part])
            elif size == 1:
                words[part] = truncate_f32_to_i32(
                    mul_add_f32(i32_to_f32(sums), inverse, splat_f32(0.5)))
            else:
                words[part] = i32_to_f32(_rounded_mean(sums, area, inverse))
        if size == 1:
            _store_bytes(dst, x, count, bytes_of_words(words))
        for part in range(4 if size == 2 else 0):
            store(partial + x + part * _WORDS, words[part])
    if size == 2:
        write_floats(tile.dst, dst, 0, count, <const float*>partial)
