"""Runs of pixels in any layout, to and from a short plane of floats for each channel.

The planes stay in the first cache, so the work on them can be a row of simple loops. Floats have
`size` bytes. Loops run on to the end of a vector, so planes are cleared before their first use.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..common.floats cimport read_floats, write_floats
from ..common.pixels cimport (F32, F64, U8, Pixels, holds, plane_at, read_samples, write_samples)
from ..common.tasks cimport ceil_div
from ..simd cimport (VEC_BYTES, add_f32, add_i32, field32, i32_to_f32, load, load_blocks,
                     narrow_i16_to_u8, narrow_i32_to_i16, prefetch, shuffle_bytes, splat_block,
                     splat_f32, splat_i32, store, store_block_starts, truncate_f32_to_i32, vec)


cdef enum:
    PLANE_BYTES = 2048
    PLANE_PITCH = PLANE_BYTES + 64
    _TASK_PIXELS = 16384


# Some pixels of a row.
cdef struct Place:
    Py_ssize_t image, y, x, count


# How images are cut into tasks: some whole rows, or a piece of a long one.
cdef struct Pieces:
    Py_ssize_t height, width
    Py_ssize_t rows, bands, columns  # the rows of a task, and the tasks down and across an image
    Py_ssize_t tasks


cdef struct Piece:
    Py_ssize_t image, top, bottom, left, right


cdef inline Py_ssize_t channels_of(const Pixels* pixels) noexcept nogil:
    return pixels.groups * pixels.lanes


cdef inline bint rows_abut(const Pixels* pixels) noexcept nogil:
    return pixels.height == 1 or pixels.row_stride == pixels.width * pixels.pixel_stride


cdef inline void join_rows(Pixels* pixels) noexcept nogil:
    """See rows that abut as one."""
    pixels.width, pixels.height = pixels.width * pixels.height, 1


cdef inline void forget_lanes(Pixels* pixels) noexcept nogil:
    """See each sample of packed rows as a pixel."""
    pixels.width, pixels.lanes = pixels.width * pixels.lanes, 1
    pixels.pixel_stride = pixels.sample_bytes


cdef inline Pieces pieces_of(const Pixels* pixels) noexcept nogil:
    cdef Py_ssize_t rows = max(_TASK_PIXELS // pixels.width, 1)
    cdef Py_ssize_t bands = ceil_div(pixels.height, rows)
    cdef Py_ssize_t columns = ceil_div(pixels.width, _TASK_PIXELS)
    return Pieces(pixels.height, pixels.width, rows, bands, columns, pixels.batch * bands * columns)


cdef inline Piece piece_of(const Pieces* pieces, Py_ssize_t task) noexcept nogil:
    cdef Py_ssize_t top = task // pieces.columns % pieces.bands * pieces.rows
    cdef Py_ssize_t left = task % pieces.columns * _TASK_PIXELS
    return Piece(task // pieces.columns // pieces.bands, top, min(top + pieces.rows, pieces.height),
                 left, min(left + _TASK_PIXELS, pieces.width))


cdef inline bint next_place(Piece piece, int size, Place* place) noexcept nogil:
    """Move on to as many pixels as the planes hold. A place of no pixels starts the piece."""
    if not place.count:
        place[0] = Place(piece.image, piece.top, piece.left, 0)
    place.x += place.count
    if place.x == piece.right:
        place.y, place.x = place.y + 1, piece.left
    place.count = min(piece.right - place.x, <Py_ssize_t>PLANE_BYTES // size)
    return place.y < piece.bottom


cdef inline char* row_at(const Pixels* pixels, Place place, Py_ssize_t group) noexcept nogil:
    """An image that is not a batch stands for every one of a batch."""
    cdef Py_ssize_t plane = (place.image if pixels.batch > 1 else 0) * pixels.groups + group
    return plane_at(pixels, plane) + place.y * pixels.row_stride


# Jobs hold pointers to `read_planes` and `write_planes`, which are then compiled once.
ctypedef void (*Transfer)(const Pixels* pixels, Place place, int size, char* planes,
                          char* spare) noexcept nogil


cdef inline void read_planes(const Pixels* src, Place place, int size, char* planes,
                             char* spare) noexcept nogil:
    """`spare` has room for a plane for each lane."""
    cdef Py_ssize_t lanes = src.lanes, first = place.x * lanes, count = place.count * lanes, group
    cdef const char* row
    cdef char* values
    for group in range(src.groups):
        row, values = row_at(src, place, group), planes if lanes == 1 else spare
        if size == 4 and lanes == 3 and holds(src, U8):
            _read_bytes(row + first, place.count, 3, planes)
        elif size == 4 and lanes == 4 and holds(src, U8):
            _read_bytes(row + first, place.count, 4, planes)
        else:
            if size == 4:
                read_floats(src, row, first, count, <float*>values)
            else:
                read_samples(src, row, first, count, F64, values)
            _rearrange(spare, planes, place.count, lanes, size, True)
        planes += lanes * PLANE_PITCH


cdef inline void write_planes(const Pixels* dst, Place place, int size, char* planes,
                              char* spare) noexcept nogil:
    """Rounded and clamped. For integers, float32 must lie within int32's range."""
    cdef Py_ssize_t lanes = dst.lanes, first = place.x * lanes, count = place.count * lanes, group
    cdef char* row
    cdef char* values
    for group in range(dst.groups):
        row, values = row_at(dst, place, group), planes if lanes == 1 else spare
        if size == 4 and lanes == 3 and holds(dst, U8):
            _write_bytes(row + first, place.count, 3, planes)
        elif size == 4 and lanes == 4 and holds(dst, U8):
            _write_bytes(row + first, place.count, 4, planes)
        else:
            _rearrange(spare, planes, place.count, lanes, size, False)
            if size == 4 and not holds(dst, F32):
                write_floats(dst, row, first, count, <const float*>values)
            else:
                write_samples(dst, row, first, count, F32 if size == 4 else F64, values)
        planes += lanes * PLANE_PITCH


cdef inline void _rearrange(char* pixels, char* planes, Py_ssize_t count, Py_ssize_t lanes,
                            int size, bint to_planes) noexcept nogil:
    cdef Py_ssize_t x, lane
    if lanes == 3 and size == 4:  # with a constant stride, compilers make shuffles of it
        for x in range(count):
            for lane in range(3):
                _move(pixels + 4 * (3 * x + lane), planes + lane * PLANE_PITCH + 4 * x, 4,
                      to_planes)
        return
    for lane in range(lanes if lanes > 1 else 0):
        for x in range(count):
            _move(pixels + size * (lanes * x + lane), planes + lane * PLANE_PITCH + size * x, size,
                  to_planes)


cdef inline void _move(char* sample, char* entry, int size, bint to_planes) noexcept nogil:
    cdef char* dst = entry if to_planes else sample
    cdef const char* src = sample if to_planes else entry
    if size == 4:
        (<float*>dst)[0] = (<const float*>src)[0]
    else:
        (<double*>dst)[0] = (<const double*>src)[0]


cdef inline void _read_bytes(const char* src, Py_ssize_t count, int lanes,
                             char* planes) noexcept nogil:
    """A block holds four pixels. The last are read from a copy, so that no load passes them."""
    cdef uint8_t[16] spread = [0, 255, 255, 255, 3, 255, 255, 255, 6, 255, 255, 255, 9, 255, 255,
                               255]
    cdef char[2 * VEC_BYTES + 16] last
    cdef Py_ssize_t i, step = VEC_BYTES // 4 * lanes
    cdef Py_ssize_t whole = max(count * lanes - (4 if lanes == 3 else 0), 0) // step
    cdef vec v, order = splat_block(spread)
    cdef int lane
    for i in range(ceil_div(count, VEC_BYTES // 4)):
        if i == whole:
            for lane in range(2):
                store(last + lane * VEC_BYTES, splat_i32(0))
            src = <const char*>memcpy(last, src, count * lanes - whole * step)
        prefetch(src + PLANE_BYTES // 4 * lanes)  # the next place's, which the work will hide
        v = load_blocks(src, 12) if lanes == 3 else load(src)
        for lane in range(lanes):
            store(planes + lane * PLANE_PITCH + i * VEC_BYTES, i32_to_f32(
                field32(v, lane, 1) if lanes == 4 else
                shuffle_bytes(v, add_i32(order, splat_i32(lane)))))
        src += step


cdef inline void _write_bytes(char* dst, Py_ssize_t count, int lanes,
                              const char* planes) noexcept nogil:
    cdef uint8_t[16] places
    cdef char[VEC_BYTES] last
    cdef Py_ssize_t i, step = VEC_BYTES // 4 * lanes, whole = count * lanes // step
    cdef vec[4] words
    cdef int lane
    for lane in range(16):
        places[lane] = lane % lanes * 4 + lane // lanes % 4
    cdef vec v, order = splat_block(places)
    for i in range(ceil_div(count, VEC_BYTES // 4)):
        for lane in range(lanes):
            words[lane] = truncate_f32_to_i32(
                add_f32(load(planes + lane * PLANE_PITCH + i * VEC_BYTES), splat_f32(0.5)))
        v = shuffle_bytes(narrow_i16_to_u8(narrow_i32_to_i16(words[0], words[1]),
                                           narrow_i32_to_i16(words[2], words[lanes - 1])), order)
        prefetch(dst + i * step + PLANE_BYTES // 4 * lanes)
        if lanes == 3:
            store_block_starts(dst + i * step if i < whole else &last[0], 12, v)
        else:
            store(dst + i * step if i < whole else &last[0], v)
    if count * lanes > whole * step:
        memcpy(dst + whole * step, last, count * lanes - whole * step)
