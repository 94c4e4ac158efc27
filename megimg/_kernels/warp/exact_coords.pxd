# From a tile's matrix or map to cells and fractions, in the precision that they were given in.
#
# `exact_coords` works in float64 and takes any position at all, so it is chosen whenever no quicker
# route applies. It also does the rows again in which those came too near a tie. `map_coords` is
# chosen for a float32 map, and needs its bounds to be known, so that every cell fits 32 bits.

from ..simd cimport (VEC_BYTES, add_f32, add_f64, at_least_f64, div_f64, floor_f32, floor_f64, load,
                     load_f32_as_f64, lowest_bit, mul_f64, narrow_f64_to_f32, narrow_f64_to_i32,
                     round_f32, round_f64, splat_f32, splat_f64, sub_f32, sub_f64,
                     truncate_f32_to_i32, unzip, vec, where_equal)
from .source cimport NEAREST, TIE_SLACK
from .tile cimport FARTHEST, MAP_F32, PERSPECTIVE, VEC_PIXELS, Kind, Tile, point_bytes
from .tile_coords cimport CoordsFormat, TileCoords, store_coords
from .vectors cimport clamp_f64, counting_f64

cdef extern from *:
    const double NOWHERE "(-1.5 * 1073741824.0)"  # the cell of a position that is not finite


# The way along a row of a tile: U, V and W, or the map.
cdef struct Lines:
    vec slopes[3]
    vec shifts[3]
    vec constants[3]
    vec columns
    const char* points
    Kind kind


cdef inline void exact_coords(const Tile* tile, unsigned rows, bint bounded, bint integers,
                              CoordsFormat out, TileCoords* coords) noexcept nogil:
    """`rows` has a bit for each row. Two vectors of float64 make one of pixels."""
    cdef vec[2] u, v, x, y
    cdef Py_ssize_t row, vector, width = tile.padded_width
    cdef Lines lines
    cdef int half
    while rows:
        row, rows = lowest_bit(rows), rows & rows - 1
        lines = lines_of(tile, row, 0)
        for vector in range(width // VEC_PIXELS):
            for half in range(2):
                # In integers, the last bit of a position cannot show.
                next_positions(&lines, integers and bounded, u + half, v + half)
                if not bounded:
                    tame_positions(u + half, v + half)
                x[half], y[half] = _cells_f64(u[half], out), _cells_f64(v[half], out)
            store_coords(coords, row * width + vector * VEC_PIXELS, out,
                         narrow_f64_to_i32(x[0], x[1]), narrow_f64_to_i32(y[0], y[1]),
                         narrow_f64_to_f32(sub_f64(u[0], x[0]), sub_f64(u[1], x[1])),
                         narrow_f64_to_f32(sub_f64(v[0], y[0]), sub_f64(v[1], y[1])))


cdef inline vec _cells_f64(vec positions, CoordsFormat out) noexcept nogil:
    if out.format != NEAREST:
        return floor_f64(positions)
    if not out.ties_up:
        return round_f64(positions)
    cdef vec sizes = at_least_f64(positions, sub_f64(splat_f64(0), positions))
    cdef vec slack = mul_f64(add_f64(sizes, splat_f64(1)), splat_f64(TIE_SLACK))
    return floor_f64(add_f64(add_f64(positions, splat_f64(0.5)), slack))


cdef inline vec _line_at(const Lines* lines, int k) noexcept nogil:
    """Nearest's ties must fall as they do when the formula is read from left to right."""
    return add_f64(add_f64(mul_f64(lines.slopes[k], lines.columns), lines.shifts[k]),
                   lines.constants[k])


cdef inline void tame_positions(vec* u, vec* v) noexcept nogil:
    """Clamp them, or make both NOWHERE if either is not finite."""
    cdef vec poison = add_f64(sub_f64(u[0], u[0]), sub_f64(v[0], v[0]))
    u[0] = at_least_f64(add_f64(clamp_f64(u[0], FARTHEST), poison), splat_f64(NOWHERE))
    v[0] = at_least_f64(add_f64(clamp_f64(v[0], FARTHEST), poison), splat_f64(NOWHERE))


cdef inline Lines lines_of(const Tile* tile, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    cdef const double* m = tile.matrix
    cdef Lines lines
    cdef int k
    lines.kind, lines.columns = tile.kind, add_f64(counting_f64(), splat_f64(tile.left + column))
    lines.points = tile.map + row * tile.map_stride + column * point_bytes(tile.kind)
    for k in range(3):
        lines.slopes[k] = lines.shifts[k] = lines.constants[k] = splat_f64(0)
        if tile.kind < MAP_F32:
            lines.slopes[k], lines.constants[k] = splat_f64(m[3 * k]), splat_f64(m[3 * k + 2])
            lines.shifts[k] = splat_f64(m[3 * k + 1] * (tile.top + row))
    return lines


cdef inline void next_positions(Lines* lines, bint roughly, vec* u, vec* v) noexcept nogil:
    """Half a vector of them. `roughly` spares a division, and may miss the last bit."""
    cdef vec a, b, w
    if lines.kind >= MAP_F32:
        if lines.kind == MAP_F32:
            a, b = load_f32_as_f64(lines.points), load_f32_as_f64(lines.points + VEC_BYTES // 2)
        else:
            a, b = load(lines.points), load(lines.points + VEC_BYTES)
        u[0], v[0] = unzip(a, b, 8, False), unzip(a, b, 8, True)
        lines.points += VEC_PIXELS // 2 * point_bytes(lines.kind)
        return
    u[0], v[0] = _line_at(lines, 0), _line_at(lines, 1)
    if lines.kind == PERSPECTIVE:
        w = _line_at(lines, 2)
        if roughly:
            w = div_f64(splat_f64(1), w)
            u[0], v[0] = mul_f64(u[0], w), mul_f64(v[0], w)
        else:
            u[0], v[0] = div_f64(u[0], w), div_f64(v[0], w)
    lines.columns = add_f64(lines.columns, splat_f64(VEC_PIXELS // 2))


cdef inline void map_coords(const Tile* tile, CoordsFormat out, TileCoords* coords) noexcept nogil:
    """A float32 map loses nothing in float32."""
    cdef Py_ssize_t vector, at = 0, vectors = tile.padded_width // VEC_PIXELS
    cdef Py_ssize_t stride = tile.map_stride
    cdef const char* row = tile.map
    cdef const char* points
    cdef vec a, b, u, v, x, y
    for _ in range(tile.height):
        for vector in range(vectors):
            points = row + 2 * vector * VEC_BYTES
            a, b = load(points), load(points + VEC_BYTES)
            u, v = unzip(a, b, 4, False), unzip(a, b, 4, True)
            x, y = _cells_f32(u, out), _cells_f32(v, out)
            store_coords(coords, at, out, truncate_f32_to_i32(x), truncate_f32_to_i32(y),
                         sub_f32(u, x), sub_f32(v, y))
            at += VEC_PIXELS
        row += stride


cdef inline vec _cells_f32(vec positions, CoordsFormat out) noexcept nogil:
    """No float32 lies within the slack of a tie."""
    if out.format != NEAREST:
        return floor_f32(positions)
    cdef vec cells = round_f32(positions)
    if not out.ties_up:
        return cells
    return add_f32(cells, where_equal(splat_f32(1), sub_f32(positions, cells), splat_f32(0.5), 4))
