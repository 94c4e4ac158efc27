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

from libc.math cimport hypot

from ..common.pixels cimport CONSTANT, Pixels
from ..simd cimport (add_f32, add_f64, add_i32, at_least_f32, at_most_f32, bit_or, div_f32, div_f64,
                     floor_f32, floor_f64, less_f32, load_f32_as_f64, mul_add_f32, mul_f32, mul_f64,
                     narrow_f64_to_i32, negative_lanes_i32, select_bytes, splat_f32, splat_f64,
                     splat_i32, sqrt_f32, store, sub_f32, sub_f64, sub_i32, truncate_f32_to_i32,
                     vec)
from .source cimport Source, describe_part
from .tile cimport AFFINE, FARTHEST, VEC_PIXELS, Box, Tile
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
    vec left, right, height  # their first and last columns, and their rows
    const Level* level
    unsigned mask  # the pixels that are meant; the other lanes may hold anything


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
    """Only an affine map is known to. The sum is twice J's larger singular value."""
    cdef const double* m = tile.matrix
    return tile.kind == AFFINE and (
        hypot(m[0] + m[4], m[1] - m[3]) + hypot(m[0] - m[4], m[1] + m[3]) > 2 * SHRINKING)


cdef inline void start_descent(const Tile* tile, Py_ssize_t column, Py_ssize_t row, Box wanted,
                               Descent* descent) noexcept nogil:
    """For the vector of pixels from `column` on, as far as they are `wanted`."""
    cdef unsigned mask = (1 << min(wanted.right - column, <Py_ssize_t>VEC_PIXELS)) - 1
    mask &= ~0u << max(wanted.left - column, 0)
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
    cdef int level
    while descent.waiting:
        here, level = descent.waiting, descent.level
        descent.level += 1
        if level < pyramid.count - 1:
            here &= _small_enough(&descent.ellipses, 1 << level)
        if not here:
            continue
        footprints.level = &pyramid.levels[level]
        footprints.mask = here & _place_footprints(src, level, &descent.centres, descent.ellipses,
                                                   footprints)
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


cdef inline unsigned _place_footprints(const Source* src, int depth, const Centres* centres,
                                       Ellipses e, Footprints* found) noexcept nogil:
    """Stretch the filter in a level. Returns the pixels for which it may see the source."""
    cdef const Level* level = found.level
    if depth:
        e = _ellipses(centres, level.scale[0], level.scale[1])
    # A is minor + (major - minor) times the projection.
    cdef vec one = splat_f32(1), major = clamp_f32(e.major, 1, MAX_STRETCH)
    cdef vec per_major = div_f32(one, major), yy = sub_f32(one, e.xx)
    cdef vec minor = at_least_f32(at_most_f32(at_most_f32(e.minor, major),
                                              mul_f32(splat_f32(2 * MAX_AREA), per_major)), one)
    # A circle that only rounding has squeezed is made round again.
    minor = select_bytes(less_f32(mul_f32(major, splat_f32(1 - 5e-7)), minor), major, minor)
    cdef vec per_minor = div_f32(one, minor), narrowing = sub_f32(per_major, per_minor)
    found.xx, found.xy = mul_add_f32(narrowing, e.xx, per_minor), mul_f32(narrowing, e.xy)
    found.yy = mul_add_f32(narrowing, yy, per_minor)

    cdef vec radius = splat_f32(src.taps // 2), excess = sub_f32(major, minor), end
    cdef vec reach_x = mul_f32(radius, mul_add_f32(excess, add_f32(e.xx, abs_f32(e.xy)), minor))
    cdef vec reach_y = mul_f32(radius, mul_add_f32(excess, add_f32(yy, abs_f32(e.xy)), minor))
    cdef vec fraction = _cells_of(centres, level, 0, &found.x)
    found.dx = sub_f32(splat_f32(0), fraction)
    found.left = add_i32(found.x, truncate_f32_to_i32(next_pixel(sub_f32(fraction, reach_x))))
    found.right = add_i32(found.x, truncate_f32_to_i32(floor_f32(add_f32(fraction, reach_x))))
    fraction = _cells_of(centres, level, 1, &found.y)
    cdef vec top = next_pixel(sub_f32(fraction, reach_y))
    end = next_pixel(add_f32(add_f32(fraction, reach_y), splat_f32(LEEWAY)))
    found.y, found.dy = add_i32(found.y, truncate_f32_to_i32(top)), sub_f32(top, fraction)
    found.height = truncate_f32_to_i32(sub_f32(end, top))
    if src.border < CONSTANT:
        return ~0u
    end = sub_i32(add_i32(found.y, found.height), splat_i32(1))
    return ~negative_lanes_i32(bit_or(
        bit_or(found.right, sub_i32(splat_i32(level.pixels.width - 1), found.left)),
        bit_or(end, sub_i32(splat_i32(level.pixels.height - 1), found.y))))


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
