# From a matrix to the footprints of a vector of output pixels, for antialiasing.
#
# Where a map shrinks, an output pixel covers an ellipse of the source, which the Jacobian J gives.
# Its axes are raised to at least one pixel, and the filter is stretched along them: a source pixel
# at p from the centre weighs K(q.x) K(q.y), where q = A^-1 p and A is the square root of J J^T.
# This is an elliptical weighted average (EWA) with a separable kernel. A pure scale gets resize's
# antialiasing, and as A nears the identity, the plain filter. A large ellipse is read from a
# smaller copy of the source, a *level* of its pyramid, which bounds the cost.
#
# Nothing here reads a pixel, and any matrix is safe.

from libc.math cimport INFINITY, ceil, fabs, floor, hypot, isnan
from libc.stdint cimport int32_t
from libc.string cimport memset

from ..common.pixels cimport CONSTANT, Pixels
from ..simd cimport (add_f32, add_f64, add_i32, at_least_f32, at_most_f32, bit_or, div_f32, div_f64,
                     floor_f32, floor_f64, load, load_f32_as_f64, mul_add_f32, mul_f32, mul_f64,
                     narrow_f64_to_i32, negative_lanes_i32, splat_f32, splat_f64, splat_i32,
                     sqrt_f32, store, sub_f32, sub_f64, sub_i32, truncate_f32_to_i32, vec)
from .source cimport Source, describe_part
from .tile cimport (AFFINE, FARTHEST, TILE_WIDTH, VEC_PIXELS, Box, Mapping, Tile, is_affine_within,
                    matrix_row_at)
from .vectors cimport abs_f32, clamp_f32, clamp_f64, counting_f32, dot_f32, mask_less, narrow_halves

cdef extern from *:
    const double SHRINKING "(1 + 1e-6)"  # a float32 rotation matrix does not count as shrinking
    const float LEEWAY "0.05f"  # past a footprint's edge by this much, no rounding leaves a weight

cdef enum:
    MAX_LEVELS = 28
    MAX_AREA = 32  # of an ellipse's axes, multiplied, before a smaller copy is used
    MAX_STRETCH = 40
    STEEPEST = 1 << 27  # a slope past this spans any image, and its powers still fit float32


# The source or a smaller copy, in which its position u lies at u * scale + shift: for x, then y.
cdef struct Level:
    Pixels pixels
    Box held
    double scale[2]
    double shift[2]


cdef struct Pyramid:
    Level levels[MAX_LEVELS]  # the first is the source
    int count


# Where a vector of pixels reads, in two halves of float64, and J in float32.
cdef struct Centres:
    vec positions[2][2]  # u, then v
    vec ux, uy, vx, vy
    unsigned finite  # a bit for each lane


# Their axes, and the matrix that projects onto the major one.
cdef struct Ellipses:
    vec major, minor, xx, xy


# A vector of output pixels on their way down the pyramid.
cdef struct Descent:
    Centres centres
    Ellipses ellipses
    int level  # the next to be tried
    unsigned waiting  # the pixels that shrink, and have no level yet
    unsigned unseen  # those that see nothing of the source


# The footprints of those pixels that read one level.
cdef struct Footprints:
    vec x, y, dx, dy  # the cell under the centre's column in the first row, and the way to it
    vec xx, xy, yy  # A^-1
    vec stretch  # along a row: 1 / xx
    vec rounding_x, rounding_y  # see weight_at
    vec reach_x, reach_y  # from the centre to the edges
    vec left, right, height  # their first and last columns, and their rows
    const Level* level
    unsigned mask  # the pixels that are meant; the other lanes may hold anything


# The footprints of an affine matrix differ only in their places.
cdef struct Uniform:
    Footprints shape
    bint applies
    double reach[2]
    Py_ssize_t width, height  # in taps if they are upright, and otherwise 0
    int32_t cells[2][TILE_WIDTH]  # from a row's first pixel to each of the others: x, then y
    float fractions[2][TILE_WIDTH]


# Where the first pixel of a tile's row lies in the level: x, then y.
cdef struct UniformRow:
    int32_t cell[2]
    float fraction[2]


cdef inline int describe_pyramid(const Source* src, copies, Pyramid* pyramid) except -1:
    """`copies` are as `warp` takes them."""
    cdef Level* level = pyramid.levels
    pyramid.count = 1 + len(copies)
    level.pixels, level.held = src.pixels, src.held
    level.scale[0] = level.scale[1] = 1
    level.shift[0] = level.shift[1] = 0
    for view, part, *grids in copies:
        level += 1
        if view is None:
            level.pixels.height, level.pixels.width = part[2:]
        else:
            describe_part(view, part, &level.pixels, &level.held)
        for axis, (first, step) in enumerate(grids):
            level.scale[axis], level.shift[axis] = 1 / step, -first / step
    return 0


cdef inline bint shrinks_everywhere(const Tile* tile) noexcept nogil:
    """Only an affine map is known to."""
    cdef const double* m = tile.matrix
    return tile.kind == AFFINE and _major_axis(m[0], m[1], m[3], m[4]) > SHRINKING


cdef inline double _major_axis(double ux, double uy, double vx, double vy) noexcept nogil:
    return (hypot(ux + vy, uy - vx) + hypot(ux - vy, uy + vx)) / 2


cdef inline double bound_shrink(const double* m, double right, double bottom) noexcept nogil:
    """A bound on the source pixels that a step of one output pixel crosses, anywhere.

    J times W^2 is linear in x and y, so it is largest at a corner.
    """
    cdef double most = 0, least_w = INFINITY, x, y, u, v, w, axis
    cdef int corner
    for corner in range(4):
        x, y = corner % 2 * right, corner // 2 * bottom
        u, v, w = m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5], m[6] * x + m[7] * y + m[8]
        axis = _major_axis(m[0] * w - u * m[6], m[1] * w - u * m[7], m[3] * w - v * m[6],
                           m[4] * w - v * m[7])
        if isnan(axis) or not w * m[8] > 0:  # a horizon
            return INFINITY
        most, least_w = max(most, axis), min(least_w, fabs(w))
    most /= least_w * least_w
    return INFINITY if isnan(most) else most


cdef inline void plan_uniform(const Source* src, const Pyramid* pyramid, const Mapping* mapping,
                              const Tile* tile, Uniform* uniform) noexcept nogil:
    """For all the tiles of a result."""
    memset(uniform, 0, sizeof(Uniform))
    uniform.applies = is_affine_within(mapping, tile, FARTHEST / 4) and shrinks_everywhere(tile)
    if not uniform.applies:
        return
    cdef const double* m = tile.matrix
    cdef Footprints* shape = &uniform.shape
    cdef float[5][VEC_PIXELS] found
    cdef Centres centres
    cdef int depth = 0, axis, i
    cdef double step
    centres.ux, centres.uy = splat_f32(m[0]), splat_f32(m[1])
    centres.vx, centres.vy = splat_f32(m[3]), splat_f32(m[4])
    cdef Ellipses e = _ellipses(&centres, 1, 1)
    while depth < pyramid.count - 1 and not _small_enough(&e, 1 << depth):
        depth += 1
    shape.level = &pyramid.levels[depth]
    _shape_footprints(src, depth, &centres, e, shape)
    store(found[0], shape.reach_x)
    store(found[1], shape.reach_y)
    store(found[2], shape.xx)
    store(found[3], shape.xy)
    store(found[4], shape.yy)
    for axis in range(2):
        uniform.reach[axis] = found[axis][0]
        for i in range(TILE_WIDTH):
            step = m[3 * axis] * shape.level.scale[axis] * i
            uniform.cells[axis][i] = <int32_t>floor(step)
            uniform.fractions[axis][i] = step - floor(step)
    if fabs(found[3][0]) < 3e-7 * min(found[2][0], found[4][0]):  # only rounding slants them
        uniform.width = <Py_ssize_t>ceil(uniform.reach[0] * (2 - 1e-6))
        uniform.height = <Py_ssize_t>ceil(uniform.reach[1] * (2 - 1e-6))


cdef inline void enter_row(const Uniform* uniform, const Tile* tile, Py_ssize_t row,
                           UniformRow* first) noexcept nogil:
    cdef const Level* level = uniform.shape.level
    cdef double position
    cdef int axis
    for axis in range(2):
        position = matrix_row_at(tile, axis, 0, row) * level.scale[axis] + level.shift[axis]
        first.cell[axis] = <int32_t>floor(position)
        first.fraction[axis] = position - floor(position)


cdef inline unsigned place_uniform(const Source* src, const Uniform* uniform, const UniformRow* row,
                                   Py_ssize_t column, bint upright,
                                   Footprints* found) noexcept nogil:
    """`found` has their shape. Returns the pixels that may see the source."""
    cdef vec[2] cells, fractions
    cdef int axis
    for axis in range(2):
        cells[axis] = add_i32(splat_i32(row.cell[axis]), load(uniform.cells[axis] + column))
        fractions[axis] = add_f32(splat_f32(row.fraction[axis]),
                                  load(uniform.fractions[axis] + column))
    _place_footprints(cells, fractions, found)
    if upright:
        found.right = add_i32(found.left, splat_i32(uniform.width - 1))
        found.height = splat_i32(uniform.height)
    return _seeing(src, found)


cdef inline unsigned wanted_lanes(Py_ssize_t column, Box wanted) noexcept nogil:
    cdef unsigned mask = (1 << min(wanted.right - column, <Py_ssize_t>VEC_PIXELS)) - 1
    return mask & ~0u << max(wanted.left - column, 0)


cdef inline Py_ssize_t largest(vec counts, unsigned mask) noexcept nogil:
    """Of the lanes in `mask`, or 2 if that is more."""
    cdef int32_t most = 2
    while mask & negative_lanes_i32(sub_i32(splat_i32(most), counts)):
        most += 1
    return most


cdef inline void start_descent(const Tile* tile, Py_ssize_t column, Py_ssize_t row, Box wanted,
                               Descent* descent) noexcept nogil:
    """For the vector of pixels from `column` on, as far as they are `wanted`."""
    cdef unsigned mask = wanted_lanes(column, wanted)
    _find_centres(tile, column, row, &descent.centres)
    descent.ellipses, descent.level = _ellipses(&descent.centres, 1, 1), 0
    descent.waiting = mask & descent.centres.finite
    descent.unseen = mask & ~descent.centres.finite
    if tile.kind != AFFINE:
        descent.waiting &= mask_less(splat_f32(SHRINKING), descent.ellipses.major)


cdef inline bint next_footprints(const Source* src, const Pyramid* pyramid, Descent* descent,
                                 Footprints* footprints) noexcept nogil:
    """Those in the next level that any pixel reads. False once there are no more."""
    cdef unsigned here
    cdef int level, axis
    cdef vec[2] cells, fractions
    while descent.waiting:
        here, level = descent.waiting, descent.level
        descent.level += 1
        if level < pyramid.count - 1:
            here &= _small_enough(&descent.ellipses, 1 << level)
        if not here:
            continue
        footprints.level = &pyramid.levels[level]
        _shape_footprints(src, level, &descent.centres, descent.ellipses, footprints)
        for axis in range(2):
            fractions[axis] = _cells_of(&descent.centres, footprints.level, axis, cells + axis)
        _place_footprints(cells, fractions, footprints)
        footprints.mask = here & _seeing(src, footprints)
        descent.waiting ^= here
        descent.unseen |= here ^ footprints.mask
        if footprints.mask:
            return True
    return False


cdef inline vec next_pixel(vec positions) noexcept nogil:
    """The first pixel past each."""
    return add_f32(floor_f32(positions), splat_f32(1))


cdef inline unsigned _small_enough(const Ellipses* e, float unit) noexcept nogil:
    """For the level whose pixels are `unit` wide."""
    cdef vec area = mul_f32(e.major, at_least_f32(e.minor, splat_f32(unit)))
    return (mask_less(e.minor, splat_f32(4 * unit))
            & ~mask_less(splat_f32(MAX_AREA * unit * unit), area))


cdef inline void _find_centres(const Tile* tile, Py_ssize_t column, Py_ssize_t row,
                               Centres* centres) noexcept nogil:
    cdef const double* m = tile.matrix
    cdef float[VEC_PIXELS] steps
    cdef vec[3] lines
    cdef vec[5][2] wide  # J's four, and zero or NaN
    cdef vec x, position, per_w
    cdef int half, i, k
    store(steps, counting_f32())
    for half in range(2):
        x = add_f64(load_f32_as_f64(steps + half * VEC_PIXELS // 2), splat_f64(tile.left + column))
        for i in range(3):
            lines[i] = add_f64(add_f64(mul_f64(splat_f64(m[3 * i]), x),
                                       splat_f64(m[3 * i + 1] * (tile.top + row))),
                               splat_f64(m[3 * i + 2]))
        per_w = div_f64(splat_f64(1), lines[2])
        wide[4][half] = splat_f64(0)
        for i in range(2):
            position = div_f64(lines[i], lines[2])
            wide[4][half] = mul_f64(wide[4][half], position)
            for k in range(2):
                wide[2 * i + k][half] = clamp_f64(mul_f64(per_w, sub_f64(
                    splat_f64(m[3 * i + k]), mul_f64(position, splat_f64(m[6 + k])))), STEEPEST)
            centres.positions[i][half] = clamp_f64(position, FARTHEST)
    centres.ux, centres.uy = narrow_halves(wide[0]), narrow_halves(wide[1])
    centres.vx, centres.vy = narrow_halves(wide[2]), narrow_halves(wide[3])
    centres.finite = mask_less(narrow_halves(wide[4]), splat_f32(1))


cdef inline Ellipses _ellipses(const Centres* centres, float scale_x, float scale_y) noexcept nogil:
    """In the pixels of a level that is scaled so."""
    cdef vec half = splat_f32(0.5), least = splat_f32(1e-15)
    cdef vec by_x = splat_f32(scale_x), by_y = splat_f32(scale_y)
    cdef vec ux = mul_f32(centres.ux, by_x), uy = mul_f32(centres.uy, by_x)
    cdef vec vx = mul_f32(centres.vx, by_y), vy = mul_f32(centres.vy, by_y)
    cdef vec xx = dot_f32(ux, ux, uy, uy), xy = dot_f32(ux, vx, uy, vy)
    cdef vec yy = dot_f32(vx, vx, vy, vy)
    cdef vec lean = mul_f32(sub_f32(xx, yy), half)
    cdef vec spread = at_least_f32(sqrt_f32(dot_f32(lean, lean, xy, xy)), least)
    cdef vec per_spread = div_f32(half, spread)
    cdef Ellipses e
    e.major = sqrt_f32(mul_add_f32(add_f32(xx, yy), half, spread))
    e.minor = div_f32(abs_f32(sub_f32(mul_f32(ux, vy), mul_f32(uy, vx))), e.major)
    e.xx, e.xy = mul_add_f32(lean, per_spread, half), mul_f32(xy, per_spread)
    return e


cdef inline void _shape_footprints(const Source* src, int depth, const Centres* centres, Ellipses e,
                                   Footprints* found) noexcept nogil:
    """Stretch the filter in a level."""
    cdef const Level* level = found.level
    if depth:
        e = _ellipses(centres, level.scale[0], level.scale[1])
    # A is minor + (major - minor) times the projection.
    cdef vec one = splat_f32(1), major = clamp_f32(e.major, 1, MAX_STRETCH)
    cdef vec per_major = div_f32(one, major), yy = sub_f32(one, e.xx)
    cdef vec minor = at_least_f32(at_most_f32(at_most_f32(e.minor, major),
                                              mul_f32(splat_f32(2 * MAX_AREA), per_major)), one)
    cdef vec per_minor = div_f32(one, minor), narrowing = sub_f32(per_major, per_minor)
    found.xx, found.xy = mul_add_f32(narrowing, e.xx, per_minor), mul_f32(narrowing, e.xy)
    found.yy = mul_add_f32(narrowing, yy, per_minor)
    found.stretch = div_f32(one, found.xx)
    found.rounding_x = at_most_f32(sub_f32(found.stretch, one), one)
    found.rounding_y = at_most_f32(sub_f32(div_f32(one, found.yy), one), one)
    cdef vec radius = splat_f32(src.taps // 2), excess = sub_f32(major, minor)
    found.reach_x = mul_f32(radius, mul_add_f32(excess, add_f32(e.xx, abs_f32(e.xy)), minor))
    found.reach_y = mul_f32(radius, mul_add_f32(excess, add_f32(yy, abs_f32(e.xy)), minor))


cdef inline void _place_footprints(const vec* cells, const vec* fractions,
                                   Footprints* found) noexcept nogil:
    cdef vec x = cells[0], u = fractions[0], v = fractions[1]
    cdef vec top = next_pixel(sub_f32(v, found.reach_y))
    cdef vec end = next_pixel(add_f32(add_f32(v, found.reach_y), splat_f32(LEEWAY)))
    found.x, found.dx = x, sub_f32(splat_f32(0), u)
    found.left = add_i32(x, truncate_f32_to_i32(next_pixel(sub_f32(u, found.reach_x))))
    found.right = add_i32(x, truncate_f32_to_i32(floor_f32(add_f32(u, found.reach_x))))
    found.y, found.dy = add_i32(cells[1], truncate_f32_to_i32(top)), sub_f32(top, v)
    found.height = truncate_f32_to_i32(sub_f32(end, top))


cdef inline unsigned _seeing(const Source* src, const Footprints* found) noexcept nogil:
    """The pixels whose footprints may see the source."""
    cdef const Pixels* image = &found.level.pixels
    if src.border < CONSTANT:
        return ~0u
    cdef vec last = sub_i32(add_i32(found.y, found.height), splat_i32(1))
    return ~negative_lanes_i32(bit_or(
        bit_or(found.right, sub_i32(splat_i32(image.width - 1), found.left)),
        bit_or(last, sub_i32(splat_i32(image.height - 1), found.y))))


cdef inline vec _cells_of(const Centres* centres, const Level* level, int axis,
                          vec* cells) noexcept nogil:
    """Into the cells of a level; returns the fractions."""
    cdef vec[2] whole, parts
    cdef vec position
    cdef int half
    for half in range(2):
        position = add_f64(mul_f64(centres.positions[axis][half], splat_f64(level.scale[axis])),
                           splat_f64(level.shift[axis]))
        whole[half] = floor_f64(position)
        parts[half] = sub_f64(position, whole[half])
    cells[0] = narrow_f64_to_i32(whole[0], whole[1])
    return narrow_halves(parts)
