# The pixels that are dealt with one by one: those that `apply_border` listed, and all pixels of
# more than four lanes.
#
# An outside pixel gets the backdrop. A border pixel's window is copied, tap by tap through the
# border, and the copy is blended like any other window. So there is one arithmetic, and the same
# bits, for both. `spare` must hold SPARE_BYTES.

from libc.math cimport rint
from libc.stdint cimport int32_t, uint16_t
from libc.string cimport memcpy, memset

from ..common.tasks cimport ceil_div
from ..simd cimport VEC_BYTES
from .blend cimport Blend
from .blend_bytes cimport unpack_bilinear_weights
from .blend_wide cimport blend_wide, suits_wide_blend
from .fill cimport copy_small
from .source cimport PACKED, Plane, Source, backdrop_of, column_of, row_of
from .tile cimport AREA, MAX_TAPS, VEC_PIXELS, WIDEST
from .tile_coords cimport TileCoords, start_of
from .weights cimport stored_weight
from .windows cimport Windows

cdef enum:
    SPARE_ROW = MAX_TAPS * 16  # bytes
    SPARE_BYTES = VEC_PIXELS * MAX_TAPS * SPARE_ROW + 4 * VEC_BYTES  # windows, and their results


cdef inline void clear_outside_pixels(const Source* src, const TileCoords* coords,
                                      const Plane* plane) noexcept nogil:
    cdef Py_ssize_t i, start
    for i in range(coords.outside_count):
        start = start_of(src, coords, coords.outside_pixels[i])
        copy_small(plane.results + start, backdrop_of(plane, start), src.pixel_bytes)


cdef inline void copy_border_pixels(const Source* src, const TileCoords* coords,
                                    const Plane* plane) noexcept nogil:
    """For nearest."""
    cdef const char* pixel
    cdef Py_ssize_t i
    for i in range(coords.border_count):
        find_taps(src, coords, plane, coords.border_pixels[i], True, 1, &pixel)
        copy_small(plane.results + start_of(src, coords, coords.border_pixels[i]), pixel,
                   src.pixel_bytes)


cdef inline void blend_one_by_one(const Source* src, TileCoords* coords, const Plane* plane,
                                  Blend blend, bint on_border, char* spare) noexcept nogil:
    """The border pixels if `on_border`, and otherwise all of the tile's."""
    cdef uint16_t[AREA] every
    cdef const uint16_t* pixels = coords.border_pixels
    cdef Py_ssize_t i, count = coords.border_count
    if not on_border:
        pixels, count = &every[0], coords.vectors * VEC_PIXELS
        for i in range(count):
            every[i] = <uint16_t>i
    if suits_wide_blend(src.pixels.lanes):
        for i in range(count):
            _blend_wide_pixel(src, coords, plane, pixels[i], on_border)
        return
    for i in range(ceil_div(count, VEC_PIXELS)):
        _blend_copies(src, coords, plane, blend, pixels + i * VEC_PIXELS,
                      min(count - i * VEC_PIXELS, VEC_PIXELS), on_border, spare)


cdef inline void find_taps(const Source* src, const TileCoords* coords, const Plane* plane,
                           Py_ssize_t i, bint on_border, int count,
                           const char** taps) noexcept nogil:
    """Point at each pixel in the window of the tile's pixel `i`, row by row."""
    cdef Py_ssize_t[MAX_TAPS] columns
    cdef Py_ssize_t k, j, y
    cdef const char* first
    if not on_border:
        first = plane.windows + coords.offsets[i]
        for k in range(count):
            for j in range(count):
                taps[k * count + j] = first + k * src.pixels.row_stride + j * src.pixel_bytes
        return
    cdef const char* backdrop = backdrop_of(plane, start_of(src, coords, i))
    for j in range(count):
        columns[j] = src.pixel_bytes * column_of(src, coords.x[i] - src.before + j)
    for k in range(count):
        y = row_of(src, coords.y[i] - src.before + k)
        for j in range(count):
            taps[k * count + j] = (backdrop if y | columns[j] < 0
                                   else plane.src + y * src.pixels.row_stride + columns[j])


cdef inline void _blend_copies(const Source* src, TileCoords* coords, const Plane* plane,
                               Blend blend, const uint16_t* pixels, Py_ssize_t count,
                               bint on_border, char* spare) noexcept nogil:
    """Up to a vector of pixels, four lanes at a time. Their weights go after the tile's."""
    cdef int32_t[WIDEST] offsets
    cdef char* blended = spare + VEC_PIXELS * MAX_TAPS * SPARE_ROW
    cdef Py_ssize_t size = src.pixels.sample_bytes, start = 0, lane, i, k, part, pixel
    cdef int taps = src.taps
    cdef Windows w
    memset(&w, 0, sizeof(w))
    memset(offsets, 0, sizeof(offsets))
    w.base, w.stride, w.vectors, w.offsets = spare, SPARE_ROW, 1, offsets
    w.horizontal, w.results, w.starts = coords.horizontal[0] + AREA, blended, &start
    for i in range(VEC_PIXELS):
        pixel = pixels[min(i, count - 1)]  # the last one fills the vector
        offsets[i] = <int32_t>(min(i, count - 1) * taps * SPARE_ROW)
        for k in range(taps == 2, taps):
            memcpy(&coords.horizontal[k][AREA + i], &coords.horizontal[k][pixel], 4)
            memcpy(&coords.vertical[k][AREA + i], &coords.vertical[k][pixel], 4)
    for lane in range(0, src.pixels.lanes, 4):
        part = min(src.pixels.lanes - lane, 4) * size
        for i in range(count):
            if taps == 2:
                _copy_window(src, coords, plane, pixels[i], on_border, 2, lane * size, part,
                             spare + offsets[i])
            else:
                _copy_window(src, coords, plane, pixels[i], on_border, taps, lane * size, part,
                             spare + offsets[i])
        blend(&w, taps, part // size)
        for i in range(count):
            copy_small(plane.results + start_of(src, coords, pixels[i]) + lane * size,
                       blended + i * part, part)


cdef inline void _copy_window(const Source* src, const TileCoords* coords, const Plane* plane,
                              Py_ssize_t i, bint on_border, int count, Py_ssize_t skip,
                              Py_ssize_t size, char* spare) noexcept nogil:
    """`size` bytes of each tap, after its first `skip`."""
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    find_taps(src, coords, plane, i, on_border, count, taps)
    if size == 1:
        _copy_taps(taps, count, skip, 1, spare)
    elif size == 4:
        _copy_taps(taps, count, skip, 4, spare)
    else:
        _copy_taps(taps, count, skip, size, spare)


cdef inline void _copy_taps(const char** taps, int count, Py_ssize_t skip, Py_ssize_t size,
                            char* spare) noexcept nogil:
    cdef Py_ssize_t k, j
    for k in range(count):
        for j in range(count):
            copy_small(spare + k * SPARE_ROW + j * size, taps[k * count + j] + skip, size)


cdef inline void _blend_wide_pixel(const Source* src, const TileCoords* coords, const Plane* plane,
                                   Py_ssize_t i, bint on_border) noexcept nogil:
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef float[MAX_TAPS] horizontal, vertical
    cdef char* dst = plane.results + start_of(src, coords, i)
    cdef Py_ssize_t k, size = src.pixels.sample_bytes
    if src.format == PACKED:
        unpack_bilinear_weights(coords.horizontal[1] + i, horizontal)
    else:
        for k in range(src.taps):
            horizontal[k] = stored_weight(coords.horizontal[0] + i, k, src.taps)
            vertical[k] = stored_weight(coords.vertical[0] + i, k, src.taps)
            if size == 1:
                horizontal[k] = rint(horizontal[k] * 16384) / 16384
    if src.taps == 2:
        find_taps(src, coords, plane, i, on_border, 2, taps)
        blend_wide(taps, horizontal, vertical, 2, src.pixels.lanes, dst, size)
    else:
        find_taps(src, coords, plane, i, on_border, src.taps, taps)
        blend_wide(taps, horizontal, vertical, src.taps, src.pixels.lanes, dst, size)
