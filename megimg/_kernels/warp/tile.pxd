# A tile of the output, and the source positions that its matrix or map gives it.
#
# Every route works on one tile at a time: 64 by 16 pixels, so that what it reads stays cached at
# any angle. Some routes round positions relative to the tile's corner. Tiles therefore lie on a
# grid that the whole output fixes, even when only a region of it is wanted.

from libc.math cimport fabs
from libc.string cimport memcpy

from ..common.pixels cimport data_of
from ..common.tasks cimport round_up
from ..simd cimport VEC_BYTES
from .fill cimport copy_small

cdef extern from *:
    const double FARTHEST "1073741824.0"  # 2**30; finite positions are clamped to it

cdef enum:
    VEC_PIXELS = VEC_BYTES // 4
    WIDEST = 16  # pixels in the widest vector; tiles are worked on in multiples of it
    TILE_WIDTH = 64
    TILE_HEIGHT = 16
    ROW_VECTORS = TILE_WIDTH // VEC_PIXELS
    AREA = TILE_WIDTH * TILE_HEIGHT
    MAX_TAPS = 8
    PITCH = AREA + 2 * WIDEST  # of a row of weights: a tile's, a vector of border pixels', a margin

cdef enum Kind:
    AFFINE
    PERSPECTIVE
    MAP_F32
    MAP_F64


cdef struct Box:
    Py_ssize_t left, top, right, bottom


# The matrices or maps of all results.
cdef struct Mapping:
    const char* data
    Py_ssize_t stride  # from one result's to the next
    Kind kind  # matrices count as PERSPECTIVE until `enter_result` has seen them
    Py_ssize_t height, width  # of the whole output


cdef struct Tile:
    Py_ssize_t left, top, width, height
    Py_ssize_t padded_width  # rounded up to WIDEST
    Kind kind
    const double* matrix
    const char* whole_map
    const char* map  # at the tile's corner
    Py_ssize_t map_stride


cdef inline Box overlap(Box a, Box b) noexcept nogil:
    return Box(max(a.left, b.left), max(a.top, b.top), min(a.right, b.right),
               min(a.bottom, b.bottom))


cdef inline bint is_empty(Box box) noexcept nogil:
    return box.left >= box.right or box.top >= box.bottom


cdef inline int describe_mapping(coordinates, Py_ssize_t height, Py_ssize_t width,
                                 Mapping* mapping) except -1:
    mapping.data, mapping.height, mapping.width = <const char*>data_of(coordinates), height, width
    mapping.stride = coordinates.nbytes // len(coordinates) if len(coordinates) > 1 else 0
    mapping.kind = (PERSPECTIVE if coordinates.ndim == 3 else MAP_F32 if coordinates.itemsize == 4
                    else MAP_F64)
    return 0


cdef inline int point_bytes(Kind kind) noexcept nogil:
    return 8 if kind == MAP_F32 else 16


cdef inline Py_ssize_t spare_map_bytes(const Mapping* mapping) noexcept nogil:
    return AREA * point_bytes(mapping.kind) if mapping.kind >= MAP_F32 else 0


cdef inline void enter_result(const Mapping* mapping, Py_ssize_t result, Tile* tile) noexcept nogil:
    tile.whole_map = mapping.data + result * mapping.stride
    tile.map, tile.map_stride = tile.whole_map, mapping.width * point_bytes(mapping.kind)
    tile.kind, tile.matrix = mapping.kind, <const double*>tile.whole_map
    if tile.kind == PERSPECTIVE and tile.matrix[6] == tile.matrix[7] == 0 and tile.matrix[8] == 1:
        tile.kind = AFFINE


cdef inline void move_tile(const Mapping* mapping, Py_ssize_t left, Py_ssize_t top,
                           Tile* tile) noexcept nogil:
    tile.left, tile.top = left, top
    if mapping.kind >= MAP_F32:
        tile.map_stride = mapping.width * point_bytes(mapping.kind)
        tile.map = tile.whole_map + top * tile.map_stride + left * point_bytes(mapping.kind)


cdef inline void enter_tile(const Mapping* mapping, Box rest, Py_ssize_t height, char* spare_map,
                            Tile* tile) noexcept nogil:
    """The tile in the upper left corner of `rest`, at most `height` high.

    A map that ends inside a vector is copied to `spare_map`, with its last column repeated.
    """
    cdef Py_ssize_t row, i, size = point_bytes(mapping.kind)
    cdef char* points
    move_tile(mapping, rest.left, rest.top, tile)
    tile.width = min(rest.right - rest.left, TILE_WIDTH)
    tile.height = min(rest.bottom - rest.top, height)
    tile.padded_width = round_up(tile.width, WIDEST)
    if mapping.kind < MAP_F32 or tile.width == tile.padded_width:
        return
    for row in range(tile.height):
        points = spare_map + row * TILE_WIDTH * size
        memcpy(points, tile.map + row * tile.map_stride, tile.width * size)
        for i in range(tile.width, tile.padded_width):
            copy_small(points + i * size, points + (tile.width - 1) * size, size)
    tile.map, tile.map_stride = spare_map, TILE_WIDTH * size


cdef inline double matrix_row_at(const Tile* tile, int line, Py_ssize_t column,
                                 Py_ssize_t row) noexcept nogil:
    """U, V or W (`line` 0, 1 or 2), at a pixel of the tile."""
    cdef const double* m = tile.matrix + 3 * line
    return m[0] * (tile.left + column) + m[1] * (tile.top + row) + m[2]


cdef inline void position_of(const Tile* tile, Py_ssize_t column, Py_ssize_t row, double* u,
                             double* v) noexcept nogil:
    """Where a pixel of the tile reads."""
    cdef const char* points
    cdef double w
    if tile.kind >= MAP_F32:
        points = tile.map + row * tile.map_stride
        if tile.kind == MAP_F32:
            u[0], v[0] = (<const float*>points)[2 * column], (<const float*>points)[2 * column + 1]
        else:
            u[0] = (<const double*>points)[2 * column]
            v[0] = (<const double*>points)[2 * column + 1]
        return
    u[0], v[0] = matrix_row_at(tile, 0, column, row), matrix_row_at(tile, 1, column, row)
    if tile.kind == PERSPECTIVE:
        w = matrix_row_at(tile, 2, column, row)
        u[0], v[0] = u[0] / w, v[0] / w


cdef inline bint is_affine_within(const Mapping* mapping, const Tile* tile,
                                  double most) noexcept nogil:
    """Whether the tile's matrix is affine, and keeps every term of every position under `most`."""
    cdef const double* m = tile.matrix
    return tile.kind == AFFINE and most > (
        (fabs(m[0]) + fabs(m[3])) * (mapping.width + TILE_WIDTH) + fabs(m[2]) + fabs(m[5])
        + (fabs(m[1]) + fabs(m[4])) * mapping.height)


cdef inline double sum_of_terms(const double* line, double x, double y) noexcept nogil:
    """A sum loses digits in proportion to its terms, however small it comes out."""
    return fabs(line[0]) * x + fabs(line[1]) * y + fabs(line[2])
