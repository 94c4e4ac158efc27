# A tile's coordinates: the offset and the weights of each pixel's window.
#
# `compute_coords` fills them in once, and every group of channels is blended from them. Pixels are
# numbered along the tile's vectors, row by row, less any vectors that `apply_border` drops.

from libc.stdint cimport int32_t, uint16_t

from ..simd cimport (add_i32, mul_f32, mul_i32, splat_f32, splat_i32, store, sub_i32,
                     truncate_f32_to_i32, vec)
from .classify_tile cimport Reach
from .shuffles cimport pack_pairs
from .source cimport NEAREST, PACKED, Format, Source, tile_height
from .tile cimport AREA, MAX_TAPS, PITCH, VEC_PIXELS, Tile

cdef enum:
    VECTORS = AREA // VEC_PIXELS


cdef struct TileCoords:
    int32_t offsets[PITCH]  # of each pixel's cell, as its Reach counts them
    int32_t x[PITCH]  # that cell, for `apply_border` and the pixels that it lists
    int32_t y[PITCH]
    float horizontal[MAX_TAPS][PITCH]  # weights; PACKED fractions are in horizontal[1]
    float vertical[MAX_TAPS][PITCH]
    Py_ssize_t every_start[VECTORS]  # bytes from the tile's corner to each vector's results
    Py_ssize_t kept_starts[VECTORS]  # the same, less the vectors that lie wholly outside
    uint16_t outside_pixels[AREA]  # those that see nothing of the source
    uint16_t border_pixels[AREA]  # those whose windows cross its boundary
    const Py_ssize_t* starts  # one of the two lists above
    Py_ssize_t vectors, outside_count, border_count
    bint has_gaps  # vectors were dropped
    Py_ssize_t stride_of_starts, width_of_starts  # what `every_start` was made for


# How cells and fractions are stored: for blending if they are final, or else for `apply_border`.
cdef struct CoordsFormat:
    vec row_stride, pixel_bytes, origin
    Format format
    bint final, ties_up


cdef inline void reset_coords(const Source* src, const Tile* tile, Py_ssize_t stride,
                              TileCoords* coords) noexcept nogil:
    """For results whose rows are `stride` apart. `width_of_starts` must be 0 the first time."""
    cdef Py_ssize_t row, i, count = tile.padded_width // VEC_PIXELS
    coords.has_gaps, coords.outside_count, coords.border_count = False, 0, 0
    coords.vectors, coords.starts = count * tile.height, coords.every_start
    if coords.width_of_starts == tile.padded_width and coords.stride_of_starts == stride:
        return
    coords.width_of_starts, coords.stride_of_starts = tile.padded_width, stride
    for row in range(tile_height(src)):
        for i in range(count):
            coords.every_start[row * count + i] = row * stride + i * VEC_PIXELS * src.pixel_bytes


cdef inline CoordsFormat coords_format(const Source* src, const Reach* reach, Format format,
                                       bint final) noexcept nogil:
    cdef CoordsFormat out
    out.row_stride = splat_i32(<int32_t>reach.row_stride)
    out.pixel_bytes = splat_i32(<int32_t>src.pixel_bytes)
    out.origin = splat_i32(<int32_t>reach.origin)
    out.format, out.final, out.ties_up = format, final, src.ties_up
    return out


cdef inline vec offsets_of(CoordsFormat out, vec x, vec y) noexcept nogil:
    """The sums may wrap round on the way, and end right."""
    return add_i32(sub_i32(mul_i32(y, out.row_stride), out.origin), mul_i32(x, out.pixel_bytes))


cdef inline void store_coords(TileCoords* coords, Py_ssize_t i, CoordsFormat out, vec x, vec y,
                              vec u, vec v) noexcept nogil:
    """The cells (x, y) and the fractions (u, v) of a vector of pixels, from pixel `i` on."""
    if out.final:
        store(coords.offsets + i, offsets_of(out, x, y))
    else:
        store(coords.x + i, x)
        store(coords.y + i, y)
    if out.final and out.format == PACKED:
        store(coords.horizontal[1] + i,
              pack_pairs(truncate_f32_to_i32(mul_f32(u, splat_f32(32768))),
                         truncate_f32_to_i32(mul_f32(v, splat_f32(32768)))))
    elif out.format != NEAREST:
        store(coords.horizontal[1] + i, u)
        store(coords.vertical[1] + i, v)


cdef inline Py_ssize_t start_of(const Source* src, const TileCoords* coords,
                                size_t i) noexcept nogil:
    """Bytes from the tile's corner to the result of its pixel `i`."""
    return coords.starts[i // VEC_PIXELS] + <Py_ssize_t>(i % VEC_PIXELS) * src.pixel_bytes
