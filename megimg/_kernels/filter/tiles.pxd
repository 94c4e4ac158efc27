"""Cuts a filter's output into tiles, one for each task, and writes their results.

A tile is narrow enough for the rows between the two passes to stay in the cache. It is as tall as
the image, unless threads need more tasks. Tiles are placed in the source's coordinates, and the
destination must lie within the source. No sum depends on where a tile starts.
"""

from libc.string cimport memcpy

from ..common.floats cimport write_floats
from ..common.pixels cimport (F32, F64, U8, Border, Pixels, border_index, data_of, describe, holds,
                              plane_at, write_samples)
from ..common.tasks cimport ceil_div, round_up, threads_worth_waking


cdef enum:
    CACHED_BYTES = 3 << 17  # for the rows between the passes


cdef struct Images:
    Pixels src, dst
    Py_ssize_t top, left  # where the first pixel of `dst` lies in `src`
    Border border
    const double* fill  # the constant border, as (groups, lanes)


cdef struct Tiling:
    Py_ssize_t height, width  # of a tile
    Py_ssize_t rows, columns  # of tiles, in a plane
    Py_ssize_t tasks


cdef struct Tile:
    const Pixels* src
    const Pixels* dst
    const char* src_plane
    char* dst_row  # the start of the destination's row that holds the tile's top
    Py_ssize_t dst_left  # the tile's first pixel in that row
    Py_ssize_t top, bottom, left, right
    Py_ssize_t samples  # in one of its rows
    Border border
    const double* fill  # for each of the plane's lanes


cdef inline Images images_of(src, dst, origin, Border border, fill) except *:
    """Of two Views. `origin` is the (y, x) in `src` of the first pixel of `dst`."""
    cdef Images images
    describe(src, &images.src)
    describe(dst, &images.dst)
    images.top, images.left = origin
    if not (0 <= images.top <= images.src.height - images.dst.height
            and 0 <= images.left <= images.src.width - images.dst.width):
        raise ValueError("the destination must lie within the source")
    images.border, images.fill = border, NULL
    if fill is not None:
        images.fill = <const double*>data_of(fill)
    return images


cdef inline int threads_for(const Pixels* dst, int threads, double effort) noexcept nogil:
    """`effort` is for one sample, in 80ths of a nanosecond."""
    return threads_worth_waking(
        threads, effort * dst.batch * dst.groups * dst.height * dst.width * dst.lanes / 80)


cdef inline Tiling plan_tiling(const Pixels* dst, Py_ssize_t samples, Py_ssize_t halo,
                               Py_ssize_t overlap, int threads) noexcept nogil:
    """Tiles about `samples` wide, which read `halo` pixels on each side and `overlap` more rows."""
    cdef Py_ssize_t planes = dst.batch * dst.groups, rows = 1
    cdef Py_ssize_t columns = ceil_div(dst.width, max(samples // dst.lanes, halo // 32, 4))
    cdef Py_ssize_t width = ceil_div(dst.width, columns)
    width = min(round_up(width, 64) if width > 64 else width, dst.width)
    columns = ceil_div(dst.width, width)
    if threads > 1:
        rows = min(ceil_div(4 * threads, planes * columns),
                   round_up(ceil_div(dst.height, 8 * overlap + 1), threads))
    cdef Py_ssize_t height = max(ceil_div(dst.height, rows), overlap)
    rows = ceil_div(dst.height, height)
    return Tiling(height, width, rows, columns, planes * rows * columns)


cdef inline Tile tile_of(const Images* images, const Tiling* tiling,
                         Py_ssize_t task) noexcept nogil:
    cdef const Pixels* dst = &images.dst
    cdef Py_ssize_t plane = task // tiling.columns // tiling.rows
    cdef Py_ssize_t y = task // tiling.columns % tiling.rows * tiling.height
    cdef Py_ssize_t x = task % tiling.columns * tiling.width
    cdef Tile tile
    tile.src, tile.src_plane = &images.src, plane_at(&images.src, plane)
    tile.dst, tile.dst_row, tile.dst_left = dst, plane_at(dst, plane) + y * dst.row_stride, x
    tile.top, tile.bottom = images.top + y, images.top + min(y + tiling.height, dst.height)
    tile.left, tile.right = images.left + x, images.left + min(x + tiling.width, dst.width)
    tile.samples, tile.border = (tile.right - tile.left) * dst.lanes, images.border
    tile.fill = images.fill + plane % dst.groups * dst.lanes if images.fill else NULL
    return tile


cdef inline const char* source_row(const Tile* tile, Py_ssize_t y) noexcept nogil:
    """The row that stands at `y`, inside the image or not; NULL for the constant border."""
    y = border_index(y, tile.src.height, tile.border)
    return tile.src_plane + y * tile.src.row_stride if y >= 0 else NULL


cdef inline char* output_at(const Tile* tile, Py_ssize_t y) noexcept nogil:
    """Where the tile's row `y` starts in the destination."""
    return (tile.dst_row + (y - tile.top) * tile.dst.row_stride
            + tile.dst_left * tile.dst.pixel_stride)


cdef inline bint needs_no_conversion(const Pixels* pixels, int size) noexcept nogil:
    return holds(pixels, U8 if size == 1 else F32 if size == 4 else F64)


cdef inline void write_results(const Tile* tile, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t done,
                               const char* results, Py_ssize_t pitch, int size) noexcept nogil:
    """Write these rows of the tile from sample `done` on. `results` has a row for each."""
    cdef Py_ssize_t first = tile.dst_left * tile.dst.lanes + done, count = tile.samples - done, y
    cdef char* row
    results += done * size
    for y in range(top, bottom if count else top):
        row = tile.dst_row + (y - tile.top) * tile.dst.row_stride
        if needs_no_conversion(tile.dst, size):
            memcpy(row + first * size, results, count * size)
        elif size == 4:
            write_floats(tile.dst, row, first, count, <const float*>results)
        else:
            write_samples(tile.dst, row, first, count, F64, results)
        results += pitch
