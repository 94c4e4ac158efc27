"""The sampler: every warp, remap and rotation is this, fed by other coordinates.

The output is made in *tiles*, small enough that what one reads stays cached at any angle. A tile
goes through a few short loops:

survey   A box round all that it reads. Most tiles lie wholly inside the source, or wholly beyond a
         constant border, and then no pixel is tested.
locate   Source positions, split into the offsets of windows and the fractions that weigh them.
settle   In the other tiles, positions are folded by the border. Pixels that see nothing of the
         source (*voids*) and those whose windows cross its boundary (*edges*) are listed.
blend    The weighted sums, for a vector of pixels at a time. Neighbouring taps come in one load.
edges    Their windows are copied, tap by tap through the border, for `blend` to read. So there is
         one arithmetic, and the same bits, for both.

An `apron` spares some tiles the settling; `tables` and `level` spare some the gathering.

All these ways give a pixel the same bits, so every instruction set and layout rounds alike.
float64 images go one by one through `precise`. Antialiasing finds the `footprints` of the pixels
that it widens, and sums them as `spots`.
"""

from libc.math cimport INFINITY, M_PI, cos, fabs, floor, hypot, isfinite, rint, sin
from libc.stdint cimport (INT16_MAX, INT32_MAX, INT64_MAX, int32_t, int64_t, uint8_t, uint16_t,
                          uint32_t)
from libc.string cimport memcmp, memcpy, memset

from ..common.floats cimport write_floats
from ..common.pixels cimport (CONSTANT, F32, F64, I16, REFLECT, REPLICATE, TRANSPARENT, U8, U16,
                              WRAP, Border, Pixels, Sample, as_light, border_index, data_of,
                              describe, holds, plane_at, read_samples, write_samples)
from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BLOCKS, VEC_BYTES, add_dot_i16, add_f32, add_f64,
                     add_i32, add_weighed_f32, afresh, any_negative_i32, at_least_f32, at_least_f64,
                     at_most_f32, at_most_f64, bit_and, bit_or, bit_xor, div_f32, div_f64, dot_i16,
                     field32, floor_f32, floor_f64, gather32, gather32x2, gather64, gather_blocks,
                     i32_to_f32, less_f32, load, load_blocks, load_f32_as_f64, load_first,
                     load_halves, load_once, load_spread32, load_u16_as_i32, load_u8_as_i32, lookup,
                     lookup_pair, lookup_quad, lowest_bit, max_i16, max_i32, min_i32, mul_add_f32,
                     mul_f32, mul_f64, mul_high_u16, mul_i32, mul_q15, narrow_f64_to_f32,
                     narrow_f64_to_i32, narrow_i16_to_u8, narrow_i32_to_i16, narrow_i32_to_u16,
                     negative_lanes_i32, prefetch_far, round_f32, round_f64, select_bytes,
                     shift_right_i16, shift_right_i32, shuffle_bytes, splat_block, splat_f32,
                     splat_f64, splat_i32, sqrt_f32, store, store_block_starts, store_blocks,
                     store_first, sub_f32, sub_f64, sub_i16, sub_i32, truncate_f32_to_i32, unzip,
                     vec, where_equal, where_negative_i32, where_nonzero_f32, zip_high, zip_low)
from ..common.taps cimport LANCZOS3, LINEAR, Filter, keys_a, polynomial_weight, radius_of
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from ..common.transpose cimport transpose

include "warp_parts/state.pxi"
include "warp_parts/weights.pxi"
include "warp_parts/survey.pxi"
include "warp_parts/apron.pxi"
include "warp_parts/locate.pxi"
include "warp_parts/shortcuts.pxi"
include "warp_parts/settle.pxi"
include "warp_parts/blend.pxi"
include "warp_parts/bytes.pxi"
include "warp_parts/nearest.pxi"
include "warp_parts/tables.pxi"
include "warp_parts/level.pxi"
include "warp_parts/edges.pxi"
include "warp_parts/precise.pxi"
include "warp_parts/spots.pxi"
include "warp_parts/footprints.pxi"
include "warp_parts/backward.pxi"
include "warp_parts/slopes.pxi"


def warp(src, copies, dst, coordinates, images, filter, bint ties_up, Border border, fill,
         bint antialias, done, int threads):
    """Sample the View `src` into `dst`. `copies` are its smaller ones; see _ops/pyramid.py.

    The source has packed, native rows of uint8, uint16, float32 or float64; for nearest, whose
    `filter` is None, of anything. `coordinates` is contiguous: float64 (n, 3, 3) or a float32 or
    float64 map (n, height, width, 2), with n either 1 or the number of results. `fill` is the
    constant, as (groups, lanes). `done` is None, or a box of the output to be left alone. With
    `ties_up`, nearest rounds halves upwards, and otherwise to even.
    """
    cdef Job job
    cdef Scratch used = _prepare(&job, src, dst, coordinates, images, filter, border)
    job.fill, job.antialias, job.ties_up = <const char*>data_of(fill), antialias, ties_up

    job.panel = round_up(ceil_div(
        PANEL_BYTES, job.pixel_bytes * min(job.dst.groups, GROUPS_TOGETHER)), TILE_WIDTH)
    job.has_apron = _may_have_apron(&job)
    job.spare = reserve(&used, SPARE_BYTES)
    job.apron = reserve(&used, APRON_PIXELS * job.pixel_bytes if job.has_apron else 0)
    job.under = reserve(&used, _canvas_bytes(&job) if border == TRANSPARENT else 0)
    if antialias:
        _plan_levels(&job, [(src, (0, 1), (0, 1)), *copies])
        _plan_spots(&job, &used)
    cdef Py_ssize_t left, top, right, bottom
    if done is None:
        _warp_box(&job, 0, 0, job.dst.width, job.dst.height, used, threads)
        return
    left, top, right, bottom = done
    _warp_box(&job, 0, 0, job.dst.width, top, used, threads)
    _warp_box(&job, 0, top, left, bottom, used, threads)
    _warp_box(&job, right, top, job.dst.width, bottom, used, threads)
    _warp_box(&job, 0, bottom, job.dst.width, job.dst.height, used, threads)


def follow_axis(indices, Py_ssize_t n, double step, double start, filter, bint ties_up,
                Border border):
    """The range of the outputs that need no sampler, if output i reads at step * i + start.

    For nearest, those that see one of the `n` pixels; it is written into the intp `indices`. For a
    filter, those whose windows lie inside, or all under replicate.
    """
    cdef Py_ssize_t* found = <Py_ssize_t*>data_of(indices)
    cdef Py_ssize_t i, first = 0, end = 0, radius = 0 if filter is None else radius_of(filter)
    cdef double position
    for i in range(len(indices)):
        position = step * i + start
        found[i] = border_index(<Py_ssize_t>_nearest(position, ties_up), n, border)
        if (found[i] >= 0 if not radius
                else border == REPLICATE or radius - 1 <= position <= n - radius):
            first, end = first if end else i, i + 1
    return first, end


cdef int _warp_box(Job* job, Py_ssize_t left, Py_ssize_t top, Py_ssize_t right, Py_ssize_t bottom,
                   Scratch used, int threads) except -1:
    if left == right or top == bottom:
        return 0
    job.left, job.top, job.right, job.bottom = left, top, right, bottom
    threads = threads_worth_waking(threads, (
        <double>job.dst.batch * job.dst.groups * (bottom - top) * (right - left)
        * (60 if job.antialias else 1) * (0.3 + job.pixel_bytes * job.taps * job.taps / 32.0)))
    # Tall bands, as each plans its steps and starts with a cold cache.
    job.bands = ceil_div(8 * threads, job.dst.batch * job.bundles) if threads > 1 else 1
    job.band = round_up(ceil_div(bottom - top, job.bands), job.tile_height)
    job.bands = ceil_div(bottom - top, job.band)
    return run_tasks(_warp_band, job, job.dst.batch * job.bundles * job.bands, used, threads)


cdef Scratch _prepare(Job* job, src, dst, coordinates, images, filter, Border border) except *:
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.coordinates = <const char*>data_of(coordinates)
    job.coordinates_stride = coordinates.nbytes // len(coordinates) if len(coordinates) > 1 else 0
    job.source = (PERSPECTIVE if coordinates.ndim == 3
                  else MAP_F32 if coordinates.itemsize == 4 else MAP_F64)
    job.images = <const Py_ssize_t*>data_of(images)
    job.antialias = job.has_apron = job.ties_up = False
    job.border, job.pixel_bytes = border, job.src.pixel_stride
    job.filter = LINEAR if filter is None else <Filter>filter
    job.taps = 1 if filter is None else 2 * radius_of(job.filter)
    job.before = (job.taps - 1) // 2
    job.form = (WHOLE if filter is None
                else PACKED if job.taps == 2 and job.src.sample == U8 else FLOATS)
    job.left, job.top, job.right, job.bottom = 0, 0, job.dst.width, job.dst.height
    _plan_border(job)
    job.bundles = ceil_div(job.dst.groups, GROUPS_TOGETHER)
    job.tile_height = TILE_HEIGHT if job.taps <= 2 else TILE_HEIGHT // 2  # so that weights fit
    job.canvas_stride = min(round_up(job.dst.width, WIDEST), TILE_WIDTH) * job.pixel_bytes

    cdef Scratch used = scratch_of(sizeof(Tile))
    job.canvas = reserve(&used, _canvas_bytes(job))
    job.map = reserve(&used, AREA * _point_bytes(job.source)) if job.source >= MAP_F32 else 0
    return used


cdef inline Py_ssize_t _canvas_bytes(const Job* job) noexcept:
    """A canvas holds a tile's results where they cannot be written in place."""
    return job.canvas_stride * min(job.dst.height, job.tile_height)


cdef void _warp_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t result = task // job.bands // job.bundles
    cdef Py_ssize_t first_group = task // job.bands % job.bundles * GROUPS_TOGETHER
    cdef Py_ssize_t first_row = job.top + task % job.bands * job.band, panel, row, left, right
    cdef Tile* tile = <Tile*>scratch
    _enter_result(job, tile, result)
    for panel in range(ceil_div(job.right - job.left, job.panel)):
        left = job.left + panel * job.panel
        right = min(left + job.panel, job.right)
        for row in range(ceil_div(min(job.band, job.bottom - first_row), job.tile_height)):
            _warp_strip(job, tile, left, right, first_row + row * job.tile_height, result,
                        first_group, scratch)


cdef inline void _warp_strip(const Job* job, Tile* tile, Py_ssize_t left, Py_ssize_t right,
                             Py_ssize_t top, Py_ssize_t result, Py_ssize_t first_group,
                             char* scratch) noexcept nogil:
    """A row of tiles. Void ones that follow each other are cleared as one."""
    cdef bint in_vectors = job.form == WHOLE or not (
        job.src.sample == F64 or (job.antialias and _shrinks_everywhere(tile)))
    cdef bint clears = in_vectors and not job.antialias and _keeps_type(job)
    cdef Py_ssize_t seen_from = job.left, seen_to = job.right
    if clears and job.border >= CONSTANT:
        _find_seen(job, tile, top, &seen_from, &seen_to)
        seen_from -= (seen_from - job.left) % TILE_WIDTH
        seen_to = min(job.left + round_up(seen_to - job.left, TILE_WIDTH), job.right)
        if left == job.left:  # the first panel clears for all, in long runs
            _clear_run(job, result, first_group, left, seen_from, top)
            _clear_run(job, result, first_group, seen_to, job.right, top)
    left, right = max(left, seen_from), min(right, seen_to)
    cdef Py_ssize_t void_from = left
    while left < right:
        _enter_tile(job, tile, left, top, scratch + job.map)
        if in_vectors:
            _survey(job, tile)
        if not (clears and tile.place == VOID):
            _clear_run(job, result, first_group, void_from, left, top)
            _warp_tile(job, tile, result, first_group, in_vectors, scratch)
            void_from = left + TILE_WIDTH
        left += TILE_WIDTH
    _clear_run(job, result, first_group, void_from, right, top)


cdef inline bint _keeps_type(const Job* job) noexcept nogil:
    return job.form == WHOLE or holds(&job.dst, job.src.sample)


cdef inline char* _result_at(const Job* job, Py_ssize_t result, Py_ssize_t group, Py_ssize_t left,
                             Py_ssize_t top) noexcept nogil:
    return (job.dst.data + result * job.dst.batch_stride + group * job.dst.group_stride
            + top * job.dst.row_stride + left * job.dst.pixel_stride)


cdef inline void _clear_run(const Job* job, Py_ssize_t result, Py_ssize_t first_group,
                            Py_ssize_t left, Py_ssize_t right, Py_ssize_t top) noexcept nogil:
    cdef Py_ssize_t group
    if left < right and job.border != TRANSPARENT:
        for group in range(first_group, min(first_group + GROUPS_TOGETHER, job.dst.groups)):
            _fill_box(_result_at(job, result, group, left, top), job.dst.row_stride,
                      min(job.bottom - top, job.tile_height), right - left,
                      job.fill + group * job.pixel_bytes, job.pixel_bytes)


cdef inline void _warp_tile(const Job* job, Tile* tile, Py_ssize_t result, Py_ssize_t first_group,
                            bint in_vectors, char* scratch) noexcept nogil:
    cdef bint same_type = _keeps_type(job)
    cdef bint in_place = same_type and job.border != TRANSPARENT and tile.width == tile.padded_width
    cdef Py_ssize_t group
    cdef Plane plane
    cdef char* corner
    tile.stride, plane.under = job.dst.row_stride if in_place else job.canvas_stride, NULL
    for group in range(first_group, min(first_group + GROUPS_TOGETHER, job.dst.groups)):
        corner = _result_at(job, result, group, tile.left, tile.top)
        plane.index = job.images[result] * job.src.groups + group
        plane.src = (job.src.data + job.images[result] * job.src.batch_stride
                     + group * job.src.group_stride)
        plane.fill = job.fill + group * job.pixel_bytes
        plane.results = corner if in_place else scratch + job.canvas
        if job.border == TRANSPARENT:
            plane.under = scratch + job.under
            _move_canvas(job, tile, corner, scratch + job.under, same_type, False)
        if in_vectors:
            _sample_tile(job, tile, &plane, scratch)
        elif not (job.antialias and _shrinks_everywhere(tile)):
            _sample_precisely(job, tile, &plane)
        if job.antialias:
            _antialias(job, tile, &plane, scratch)
        if plane.under and as_light(&job.dst):
            _write_changes(job, tile, corner, &plane)
        elif not in_place:
            _move_canvas(job, tile, corner, plane.results, same_type, True)


cdef void _write_changes(const Job* job, const Tile* tile, char* corner,
                         const Plane* plane) noexcept nogil:
    """Only what was drawn on: a pixel need not come back from light as it was."""
    cdef Py_ssize_t size = job.pixel_bytes, lanes = job.src.lanes, row, x, start
    cdef const char* drawn
    cdef const char* under
    for row in range(tile.height):
        drawn, under = plane.results + row * tile.stride, plane.under + row * tile.stride
        start = 0
        for x in range(tile.width + 1):
            if x < tile.width and memcmp(drawn + x * size, under + x * size, size):
                continue
            if start < x:
                write_samples(&job.dst, corner + row * job.dst.row_stride, start * lanes,
                              (x - start) * lanes, job.src.sample, drawn + start * size)
            start = x + 1


cdef void _move_canvas(const Job* job, const Tile* tile, char* corner, char* canvas, bint same_type,
                       bint outwards) noexcept nogil:
    """To the destination, or from it."""
    cdef Py_ssize_t count = tile.width * job.src.lanes, size = tile.width * job.pixel_bytes
    for _ in range(tile.height):
        if same_type:
            memcpy(corner if outwards else canvas, canvas if outwards else corner, size)
        elif outwards and job.dst.premultiply and job.src.sample == F32:
            write_floats(&job.dst, corner, 0, count, <const float*>canvas)
        elif outwards:
            write_samples(&job.dst, corner, 0, count, job.src.sample, canvas)
        else:
            read_samples(&job.dst, corner, 0, count, job.src.sample, canvas)
        if not outwards:
            memset(canvas + size, 0, tile.padded_width * job.pixel_bytes - size)
        corner, canvas = corner + job.dst.row_stride, canvas + job.canvas_stride


cdef inline void _sample_tile(const Job* job, Tile* tile, Plane* plane,
                              char* scratch) noexcept nogil:
    if tile.place == VOID:
        _clear_tile(job, tile, plane)
        return
    plane.windows = _first_window(job, tile, plane)
    if tile.on_apron:
        plane.windows = scratch + job.apron
        _fill_apron(job, tile, plane, scratch + job.apron)
    if not tile.located:
        if _sample_by_tables(job, tile, plane):
            return
        _locate(job, tile)
        tile.is_level = _plan_level(job, tile)
    if tile.has_gaps:
        _clear_tile(job, tile, plane)
    if tile.in_reach and tile.vectors:
        if job.form == WHOLE:
            _copy_nearest(job, _windows(tile, plane), tile.near_end)
        elif tile.is_level:
            _blend_level(job, _windows(tile, plane))
        elif job.src.lanes <= 4:
            _blend(job, _windows(tile, plane), job.src.lanes)
        else:
            _blend_many_lanes(job, tile, plane, scratch + job.spare)
    if tile.edge_count:
        _sample_edges(job, tile, plane, scratch + job.spare)
    if tile.void_count:
        _clear_voids(job, tile, plane)
