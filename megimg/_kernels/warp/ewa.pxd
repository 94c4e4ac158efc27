# From a tile to the antialiased values of those pixels at which its matrix shrinks.
#
# Chosen when antialiasing is asked for. It runs alone if an affine matrix shrinks, and under
# perspective it overwrites some of the plain results.
#
# Each lane of a vector sums one pixel's footprint, in columns of runs (see ewa_sums.pxd). A turn or
# a scale has *upright* footprints, which are all alike and have separable weights. Any others are
# weighed tap by tap. Their lanes go through their rows together, each from where its own weights
# start, and as far as the largest needs: the others' weights are exactly zero by then. So a pixel's
# sum depends neither on its neighbours nor on the vector's width.

from libc.stdint cimport int32_t
from libc.string cimport memset

from ..common.pixels cimport F32, F64, U8
from ..common.taps cimport LINEAR, Filter
from ..common.tasks cimport Scratch, ceil_div, reserve, round_up
from ..simd cimport (VEC_BYTES, add_f32, add_i32, i32_to_f32, lowest_bit, mul_add_f32, mul_f32,
                     splat_f32, splat_i32, store, sub_f32, sub_i32, truncate_f32_to_i32, vec)
from .ewa_areas cimport (HALO_BYTES, Area, Reader, area_holds, copy_pitch, copy_runs, find_area,
                         offsets_inside)
from .ewa_bytes cimport antialias_bytes, suits_bytes
from .ewa_footprints cimport (LEEWAY, Descent, Footprints, Pyramid, Uniform, UniformRow, enter_row,
                              largest, next_footprints, next_pixel, place_uniform, start_descent,
                              wanted_lanes)
from .ewa_sums cimport (ROWS, RUN, AddRuns, Runs, choose_add_runs, pack_run, vectors_of_sums,
                        write_means)
from .fill cimport copy_small
from .source cimport Plane, Source, backdrop_of
from .tile cimport ROW_VECTORS, VEC_PIXELS, Box, Tile
from .vectors cimport dot_f32
from .weights cimport weight_at

# The stages are called through pointers, so that each is compiled once.
ctypedef bint (*FindArea)(Reader* reader, Footprints* found) noexcept nogil
ctypedef void (*AddCopies)(const Reader* reader, const Footprints* found, Py_ssize_t start,
                           const Runs* runs, Py_ssize_t top, AddRuns add, vec* sums) noexcept nogil
ctypedef Py_ssize_t (*AntialiasBytes)(const Reader* reader, const Uniform* uniform,
                                      const UniformRow* row, Py_ssize_t column, Py_ssize_t end,
                                      char* results) noexcept nogil
ctypedef void (*WriteFootprints)(Summing* summing, Footprints* found) noexcept nogil
ctypedef vec (*SumFootprints)(const Summing* summing, const Footprints* found) noexcept nogil


cdef struct Ewa:
    Pyramid pyramid
    AddRuns add[2]  # for the source, and for its copies
    SumFootprints sum_upright, sum_slanted
    AntialiasBytes antialias_bytes
    WriteFootprints write_footprints
    FindArea find_area
    AddCopies add_copies
    Py_ssize_t uniform, sums, copies, halo  # offsets in scratch


# The vector of pixels that is being summed.
cdef struct Summing:
    const Ewa* ewa
    const Uniform* uniform
    Reader reader
    bint in_area
    Py_ssize_t start  # of its first result
    vec* sums


cdef inline void plan_ewa(const Source* src, Scratch* used, Ewa* ewa) noexcept:
    ewa.add[0] = choose_add_runs(src.pixels.sample, src.pixels.lanes)
    ewa.add[1] = choose_add_runs(F64 if src.pixels.sample == F64 else F32, src.pixels.lanes)
    ewa.sum_upright = _sum_upright_linear if src.filter == LINEAR else _sum_upright_wider
    ewa.sum_slanted = _sum_slanted_linear if src.filter == LINEAR else _sum_slanted_wider
    ewa.antialias_bytes, ewa.find_area, ewa.add_copies = antialias_bytes, find_area, _add_copies
    ewa.write_footprints = _write_footprints
    ewa.uniform = reserve(used, sizeof(Uniform))
    ewa.sums = reserve(used, vectors_of_sums(src) * VEC_BYTES)
    ewa.copies = reserve(used, VEC_PIXELS * copy_pitch(src))
    ewa.halo = reserve(used, HALO_BYTES)


cdef inline void antialias_tile(const Source* src, const Ewa* ewa, const Tile* tile, Box wanted,
                                const Plane* plane, char* scratch) noexcept nogil:
    """`wanted` is counted from the tile's corner. `plan_uniform` must have seen its matrix."""
    cdef Py_ssize_t row
    cdef Summing s
    memset(&s, 0, sizeof(s))
    s.ewa, s.uniform = ewa, <const Uniform*>(scratch + ewa.uniform)
    s.sums, s.reader.src, s.reader.tile = <vec*>(scratch + ewa.sums), src, tile
    s.reader.plane, s.reader.halo_pixels = plane, scratch + ewa.halo
    s.reader.copies = scratch + ewa.copies
    memset(s.sums, 0, vectors_of_sums(src) * VEC_BYTES)
    for row in range(wanted.top, wanted.bottom):
        if s.uniform.applies:
            _uniform_row(&s, row, wanted)
        else:
            _varying_row(&s, row, wanted)


cdef inline void _uniform_row(Summing* s, Py_ssize_t row, Box wanted) noexcept nogil:
    cdef const Source* src = s.reader.src
    cdef Py_ssize_t column = wanted.left - wanted.left % VEC_PIXELS
    cdef Py_ssize_t start = row * s.reader.plane.stride
    cdef bint in_registers = suits_bytes(src, s.uniform)
    cdef Footprints found
    cdef UniformRow first
    cdef unsigned mask
    enter_row(s.uniform, s.reader.tile, row, &first)
    while True:
        if in_registers:  # a canvas has room for the pixels that are not wanted
            column = s.ewa.antialias_bytes(&s.reader, s.uniform, &first, column,
                                           round_up(wanted.right, VEC_PIXELS),
                                           s.reader.plane.results + start)
        if column >= wanted.right:
            return
        s.start, found = start + column * src.pixel_bytes, s.uniform.shape
        mask = wanted_lanes(column, wanted)
        found.mask = mask & place_uniform(src, s.uniform, &first, column, s.uniform.width > 0,
                                          &found)
        if found.mask:
            s.ewa.write_footprints(s, &found)
        _show_backdrop(s, mask ^ found.mask)
        column += VEC_PIXELS


cdef inline void _varying_row(Summing* s, Py_ssize_t row, Box wanted) noexcept nogil:
    """Footprints are found for all its vectors first, so that their long divisions overlap."""
    cdef const Source* src = s.reader.src
    cdef Descent[ROW_VECTORS] descents
    cdef Footprints[ROW_VECTORS] found
    cdef Py_ssize_t first = wanted.left // VEC_PIXELS, end = ceil_div(wanted.right, VEC_PIXELS), i
    cdef bint more = True
    for i in range(first, end):
        start_descent(s.reader.tile, i * VEC_PIXELS, row, wanted, descents + i)
    while more:
        for i in range(first, end):
            if not next_footprints(src, &s.ewa.pyramid, descents + i, found + i):
                found[i].mask = 0
        more = False
        for i in range(first, end):
            s.start = row * s.reader.plane.stride + i * VEC_PIXELS * src.pixel_bytes
            if found[i].mask:
                s.ewa.write_footprints(s, found + i)
            _show_backdrop(s, descents[i].unseen)
            descents[i].unseen, more = 0, more or descents[i].waiting


cdef inline void _show_backdrop(const Summing* s, unsigned mask) noexcept nogil:
    cdef const Plane* plane = s.reader.plane
    cdef Py_ssize_t at, size = s.reader.src.pixel_bytes
    while mask:
        at, mask = s.start + lowest_bit(mask) * size, mask & mask - 1
        copy_small(plane.results + at, backdrop_of(plane, at), size)


cdef inline void _write_footprints(Summing* s, Footprints* found) noexcept nogil:
    cdef SumFootprints add_up = s.ewa.sum_upright if s.uniform.width else s.ewa.sum_slanted
    s.in_area = area_holds(&s.reader.area, found) or s.ewa.find_area(&s.reader, found)
    write_means(s.reader.src, add_up(s, found), s.sums, found.mask,
                s.reader.plane.results + s.start)


cdef inline vec _sum_upright_linear(const Summing* s, const Footprints* found) noexcept nogil:
    return _sum_upright(s, found, LINEAR)


cdef inline vec _sum_upright_wider(const Summing* s, const Footprints* found) noexcept nogil:
    return _sum_upright(s, found, s.reader.src.filter)


cdef inline vec _sum_slanted_linear(const Summing* s, const Footprints* found) noexcept nogil:
    return _sum_slanted(s, found, LINEAR)


cdef inline vec _sum_slanted_wider(const Summing* s, const Footprints* found) noexcept nogil:
    return _sum_slanted(s, found, s.reader.src.filter)


cdef inline vec _sum_upright(const Summing* s, const Footprints* found,
                             Filter filter) noexcept nogil:
    """Returns the total of the weights."""
    cdef Py_ssize_t width = s.uniform.width, height = s.uniform.height, top = 0, first, i
    cdef Py_ssize_t size = found.level.pixels.pixel_stride
    cdef vec total = splat_f32(0), down, dy = found.dy, xx = found.xx, yy = found.yy
    cdef vec rounding_x = found.rounding_x, rounding_y = found.rounding_y
    cdef vec dx = add_f32(i32_to_f32(sub_i32(found.left, found.x)), found.dx)
    cdef int32_t[VEC_PIXELS] offsets
    cdef vec[RUN] horizontal
    cdef vec[ROWS] vertical
    cdef Runs runs
    runs.offsets, runs.horizontal, runs.vertical, runs.step = offsets, horizontal, vertical, 0
    runs.stride = s.reader.area.stride
    if s.in_area:
        store(offsets, offsets_inside(&s.reader.area, found.left, found.y, width, height))
    while top < height:
        runs.rows, down, first = min(height - top, <Py_ssize_t>ROWS), splat_f32(0), 0
        for i in range(runs.rows):
            vertical[i] = weight_at(filter, mul_f32(dy, yy), rounding_y)
            down, dy = add_f32(down, vertical[i]), add_f32(dy, splat_f32(1))
        while first < width:
            runs.taps = min(width - first, <Py_ssize_t>RUN)
            _clear_run(horizontal)
            for i in range(runs.taps):
                horizontal[i] = weight_at(filter, mul_f32(add_f32(dx, splat_f32(first + i)), xx),
                                          rounding_x)
            total = mul_add_f32(_finish_run(found, horizontal), down, total)
            if s.in_area:
                runs.base = s.reader.area.corner + (top * runs.stride + first * size)
            else:
                store(offsets, add_i32(found.left, splat_i32(first)))
            _add(s, found, &runs, top)
            first += RUN
        top += ROWS
    return total


cdef inline vec _sum_slanted(const Summing* s, const Footprints* found,
                             Filter filter) noexcept nogil:
    """Returns the total of the weights."""
    cdef vec one = splat_f32(1), xx = found.xx, xy = found.xy, yy = found.yy, total = splat_f32(0)
    cdef vec reach = mul_f32(found.stretch, splat_f32(s.reader.src.taps // 2))
    cdef vec shear = mul_f32(xy, found.stretch), dx, dy, x
    cdef vec rounding_x = found.rounding_x, rounding_y = found.rounding_y
    cdef Area area = s.reader.area
    cdef Py_ssize_t i, row, first, top = 0, height = largest(found.height, found.mask)
    cdef Py_ssize_t width = largest(truncate_f32_to_i32(
        mul_add_f32(reach, splat_f32(2), splat_f32(1 + LEEWAY))), found.mask)
    cdef int32_t[ROWS][VEC_PIXELS] offsets
    cdef vec[ROWS][RUN] weights
    cdef vec[ROWS] ones, downs
    cdef vec[ROWS] skips  # from the cell to a run's first tap
    cdef Runs runs
    runs.offsets, runs.horizontal, runs.vertical, runs.step = offsets[0], weights[0], ones, 1
    runs.base, runs.stride = s.reader.area.corner, 0
    while top < height:
        runs.rows, first = min(height - top, <Py_ssize_t>ROWS), 0
        while first < width:
            runs.taps = min(width - first, <Py_ssize_t>RUN)
            # In three loops, since the rounds of one would be too long to overlap.
            for row in range(runs.rows):
                downs[row], ones[row] = add_f32(found.dy, splat_f32(top + row)), one
                skips[row] = add_f32(splat_f32(first), next_pixel(sub_f32(
                    splat_f32(0), add_f32(mul_add_f32(shear, downs[row], reach), found.dx))))
                x = add_i32(found.x, truncate_f32_to_i32(skips[row]))
                if s.in_area:
                    x = offsets_inside(&area, x, add_i32(found.y, splat_i32(top + row)), 1, 1)
                store(offsets[row], x)
                _clear_run(weights[row])
            for i in range(runs.taps):
                for row in range(runs.rows):
                    dx, dy = add_f32(add_f32(skips[row], splat_f32(i)), found.dx), downs[row]
                    weights[row][i] = mul_f32(
                        weight_at(filter, dot_f32(dx, xx, dy, xy), rounding_x),
                        weight_at(filter, dot_f32(dx, xy, dy, yy), rounding_y))
            for row in range(runs.rows):
                total = add_f32(total, _finish_run(found, weights[row]))
            _add(s, found, &runs, top)
            first += RUN
        top += ROWS
    return total


cdef inline void _clear_run(vec* weights) noexcept nogil:
    cdef int i
    for i in range(1, RUN):
        weights[i] = splat_f32(0)


cdef inline vec _finish_run(const Footprints* found, vec* weights) noexcept nogil:
    """Give them the form that the level's sums take, and return their total."""
    if found.level.pixels.sample == U8:
        return pack_run(weights)
    return add_f32(add_f32(weights[0], weights[1]), add_f32(weights[2], weights[3]))


cdef inline void _add(const Summing* s, const Footprints* found, const Runs* runs,
                      Py_ssize_t top) noexcept nogil:
    """Outside an area, the runs' offsets are their first columns."""
    cdef AddRuns add = s.ewa.add[found.level != &s.ewa.pyramid.levels[0]]
    if s.in_area:
        add(runs, s.reader.src.pixels.lanes, s.sums)
    else:
        s.ewa.add_copies(&s.reader, found, s.start, runs, top, add, s.sums)


cdef inline void _add_copies(const Reader* reader, const Footprints* found, Py_ssize_t start,
                             const Runs* runs, Py_ssize_t top, AddRuns add,
                             vec* sums) noexcept nogil:
    cdef int32_t[VEC_PIXELS] offsets, y
    cdef Py_ssize_t row, i, pitch = copy_pitch(reader.src)
    cdef Runs one = runs[0]
    for i in range(VEC_PIXELS):  # the lanes that are not meant read what another does
        offsets[i] = <int32_t>((i if found.mask >> i & 1 else lowest_bit(found.mask)) * pitch)
    one.base, one.offsets, one.rows = reader.copies, offsets, 1
    for row in range(runs.rows):
        store(y, add_i32(found.y, splat_i32(top + row)))
        copy_runs(reader, found, start, runs.offsets + row * runs.step * VEC_PIXELS, y, runs.taps)
        one.horizontal, one.vertical = runs.horizontal + row * runs.step * RUN, runs.vertical + row
        add(&one, reader.src.pixels.lanes, sums)
