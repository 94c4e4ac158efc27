# Antialiasing: which pixels it widens, and how.
#
# Where a map shrinks, an output pixel covers an ellipse of the source, which the Jacobian J gives.
# Its axes are raised to at least one pixel, and the filter is stretched along them: a source pixel
# at p from the centre weighs K(q.x) K(q.y), where q = A^-1 p and A is the square root of J J^T.
# So a pure scale gets resize's antialiasing, and as A nears the identity, the plain filter.
# A large ellipse is read from a smaller copy of the source, which bounds the cost.

cdef double SHRINKING = 1 + 1e-6  # a float32 rotation matrix does not count as shrinking
cdef enum:
    MAX_AREA = 32  # of an ellipse's axes, multiplied, before a smaller copy is used
    MAX_STRETCH = 40
    STEEPEST = 1 << 27  # a slope past this spans any image, and its powers still fit float32


# Where a vector of pixels reads, in two halves of float64, and J in float32.
cdef struct Centres:
    vec positions[2][2]  # u, then v
    vec ux, uy, vx, vy
    unsigned finite  # a bit for each lane


# Their axes, and the matrix that projects onto the major one.
cdef struct Ellipses:
    vec major, minor, xx, xy


cdef int _plan_levels(Job* job, list levels) except -1:
    cdef Level* level = job.levels
    job.level_count = len(levels)
    for view, *grids in levels:
        describe(view, &level.pixels)
        for axis, (first, step) in enumerate(grids):
            level.scale[axis], level.shift[axis] = 1 / step, -first / step
        level += 1
    return 0


cdef inline bint _shrinks_everywhere(const Tile* tile) noexcept nogil:
    """Only an affine map is known to. The sum is twice J's larger singular value."""
    cdef const double* m = tile.matrix
    return tile.source == AFFINE and (
        hypot(m[0] + m[4], m[1] - m[3]) + hypot(m[0] - m[4], m[1] + m[3]) > 2 * SHRINKING)


cdef void _antialias(const Job* job, const Tile* tile, const Plane* plane,
                     char* scratch) noexcept nogil:
    """Write the pixels of a tile at which the map shrinks."""
    if tile.source == AFFINE and not _shrinks_everywhere(tile):
        return
    cdef Py_ssize_t row, vector, column, start
    cdef unsigned waiting, here, unseen
    cdef int level
    cdef Centres centres
    cdef Ellipses e
    cdef Spots spots
    for row in range(tile.height):
        for vector in range(ceil_div(tile.width, LANES)):
            column = vector * LANES
            _find_centres(tile, column, row, &centres)
            e = _ellipses(&centres, 1, 1)
            waiting = (1 << min(tile.width - column, <Py_ssize_t>LANES)) - 1
            waiting, unseen = waiting & centres.finite, waiting & ~centres.finite
            if tile.source != AFFINE:
                waiting &= _lanes_under(splat_f32(SHRINKING), e.major)
            spots.start = row * tile.stride + column * job.pixel_bytes
            level = 0
            while waiting:
                here = waiting
                if level < job.level_count - 1:
                    here &= _small_enough(&e, 1 << level)
                if here:
                    spots.lanes = here & _place_spots(job, &job.levels[level], &centres, e, &spots)
                    waiting, unseen = waiting ^ here, unseen | (here ^ spots.lanes)
                    if spots.lanes:
                        _weigh_spots(job, plane, &spots, scratch)
                level += 1
            while unseen:
                start = spots.start + lowest_bit(unseen) * job.pixel_bytes
                _copy_small(plane.results + start, _backdrop(plane, start), job.pixel_bytes)
                unseen &= unseen - 1


cdef inline unsigned _lanes_under(vec a, vec b) noexcept nogil:
    return negative_lanes_i32(less_f32(a, b))


cdef inline unsigned _small_enough(const Ellipses* e, float unit) noexcept nogil:
    """For the level whose pixels are `unit` wide."""
    cdef vec area = mul_f32(e.major, at_least_f32(e.minor, splat_f32(unit)))
    return (_lanes_under(e.minor, splat_f32(4 * unit))
            & ~_lanes_under(splat_f32(MAX_AREA * unit * unit), area))


cdef inline void _find_centres(const Tile* tile, Py_ssize_t column, Py_ssize_t row,
                               Centres* centres) noexcept nogil:
    cdef const double* m = tile.matrix
    cdef float[LANES] steps
    cdef vec[3] lines
    cdef vec[5][2] wide  # J's four, and zero or NaN
    cdef vec x, position, per_w
    cdef int half, i, k
    store(steps, _counting())
    for half in range(2):
        x = add_f64(load_f32_as_f64(steps + half * LANES // 2), splat_f64(tile.left + column))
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
                wide[2 * i + k][half] = _clamped_f64(mul_f64(per_w, sub_f64(
                    splat_f64(m[3 * i + k]), mul_f64(position, splat_f64(m[6 + k])))), STEEPEST)
            centres.positions[i][half] = _clamped_f64(position, FARTHEST)
    centres.ux, centres.uy = _narrow_both(wide[0]), _narrow_both(wide[1])
    centres.vx, centres.vy = _narrow_both(wide[2]), _narrow_both(wide[3])
    centres.finite = _lanes_under(_narrow_both(wide[4]), splat_f32(1))


cdef inline vec _narrow_both(const vec* halves) noexcept nogil:
    return narrow_f64_to_f32(halves[0], halves[1])


cdef inline Ellipses _ellipses(const Centres* centres, float scale_x, float scale_y) noexcept nogil:
    """In the pixels of a level that is scaled so."""
    cdef vec half = splat_f32(0.5), least = splat_f32(1e-15)
    cdef vec across = splat_f32(scale_x), down = splat_f32(scale_y)
    cdef vec ux = mul_f32(centres.ux, across), uy = mul_f32(centres.uy, across)
    cdef vec vx = mul_f32(centres.vx, down), vy = mul_f32(centres.vy, down)
    cdef vec xx = _dot(ux, ux, uy, uy), xy = _dot(ux, vx, uy, vy), yy = _dot(vx, vx, vy, vy)
    cdef vec lean = mul_f32(sub_f32(xx, yy), half)
    cdef vec spread = at_least_f32(sqrt_f32(_dot(lean, lean, xy, xy)), least)
    cdef vec per_spread = div_f32(half, spread)
    cdef Ellipses e
    e.major = sqrt_f32(mul_add_f32(add_f32(xx, yy), half, spread))
    e.minor = div_f32(_magnitude(sub_f32(mul_f32(ux, vy), mul_f32(uy, vx))), e.major)
    e.xx, e.xy = mul_add_f32(lean, per_spread, half), mul_f32(xy, per_spread)
    return e


cdef inline vec _dot(vec a, vec b, vec c, vec d) noexcept nogil:
    return mul_add_f32(a, b, mul_f32(c, d))


cdef inline vec _magnitude(vec v) noexcept nogil:
    return bit_and(v, splat_i32(INT32_MAX))


cdef inline unsigned _place_spots(const Job* job, const Level* level, const Centres* centres,
                                  Ellipses e, Spots* spots) noexcept nogil:
    """Stretch the filter in a level. Returns the lanes where it may see the source."""
    spots.level = &level.pixels
    if level != job.levels:
        e = _ellipses(centres, level.scale[0], level.scale[1])
    # A is minor + (major - minor) times the projection.
    cdef vec one = splat_f32(1), major = _clamped_f32(e.major, 1, MAX_STRETCH)
    cdef vec per_major = div_f32(one, major), yy = sub_f32(one, e.xx)
    cdef vec minor = at_least_f32(at_most_f32(at_most_f32(e.minor, major),
                                              mul_f32(splat_f32(2 * MAX_AREA), per_major)), one)
    # A circle that only rounding has squeezed is made round again.
    minor = select_bytes(less_f32(mul_f32(major, splat_f32(1 - 5e-7)), minor), major, minor)
    cdef vec per_minor = div_f32(one, minor), narrowing = sub_f32(per_major, per_minor)
    spots.xx, spots.xy = mul_add_f32(narrowing, e.xx, per_minor), mul_f32(narrowing, e.xy)
    spots.yy = mul_add_f32(narrowing, yy, per_minor)

    cdef vec radius = splat_f32(job.taps // 2), excess = sub_f32(major, minor), left, right, end
    cdef vec reach_x = mul_f32(radius, mul_add_f32(excess, add_f32(e.xx, _magnitude(e.xy)), minor))
    cdef vec reach_y = mul_f32(radius, mul_add_f32(excess, add_f32(yy, _magnitude(e.xy)), minor))
    cdef vec fraction = _cells_of(centres, level, 0, &spots.x)
    spots.dx = sub_f32(splat_f32(0), fraction)
    left = add_i32(spots.x, truncate_f32_to_i32(_after(sub_f32(fraction, reach_x))))
    right = add_i32(spots.x, truncate_f32_to_i32(floor_f32(add_f32(fraction, reach_x))))
    fraction = _cells_of(centres, level, 1, &spots.y)
    cdef vec top = _after(sub_f32(fraction, reach_y))
    end = _after(add_f32(add_f32(fraction, reach_y), splat_f32(LEEWAY)))
    spots.y, spots.dy = add_i32(spots.y, truncate_f32_to_i32(top)), sub_f32(top, fraction)
    spots.height = truncate_f32_to_i32(sub_f32(end, top))
    if job.border < CONSTANT:
        return ~0u
    end = sub_i32(add_i32(spots.y, spots.height), splat_i32(1))
    return ~negative_lanes_i32(bit_or(
        bit_or(right, sub_i32(splat_i32(spots.level.width - 1), left)),
        bit_or(end, sub_i32(splat_i32(spots.level.height - 1), spots.y))))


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
    return _narrow_both(parts)
