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

An `apron` spares some tiles the settling, and `tables` locate and blend in one step.

Which way a pixel goes depends on the geometry alone, so every instruction set and layout rounds
alike. float64 images and the pixels that antialiasing widens go one by one through `precise`.
"""

from libc.math cimport INFINITY, M_PI, cos, fabs, floor, isfinite, rint, sin, sqrt
from libc.stdint cimport (INT16_MAX, INT32_MAX, INT64_MAX, int32_t, int64_t, uint8_t, uint16_t,
                          uint32_t)
from libc.string cimport memcmp, memcpy, memset

from .pixels cimport (CONSTANT, F32, F64, I16, REFLECT, REPLICATE, TRANSPARENT, U8, U16, WRAP,
                      Border, Pixels, border_index, data_of, describe, holds, plane_at,
                      read_samples, write_samples)
from .simd cimport (TABLE_BYTES, VEC_BYTES, add_dot_i16, add_f32, add_f64, add_i32,
                    any_negative_i32, at_least_f32, at_least_f64, at_most_f32, at_most_f64, bit_and,
                    bit_or, bit_xor, div_f32, div_f64, dot_i16, field32, floor_f32, floor_f64,
                    gather32, gather32x2, gather64, gather_blocks, i32_to_f32, load, load_blocks,
                    load_f32_as_f64, load_halves, load_spread32, load_u16_as_i32, load_u8_as_i32,
                    lookup_pair, lookup_quad, lowest_bit, max_i16, max_i32, min_i32, mul_add_f32,
                    mul_f32, mul_f64, mul_high_u16, mul_i32, mul_q15, narrow_f64_to_f32,
                    narrow_f64_to_i32, narrow_i16_to_u8, narrow_i32_to_i16, narrow_i32_to_u16,
                    negative_lanes_i32, prefetch, round_f32, round_f64, select_bytes,
                    shift_right_i16, shift_right_i32, shuffle_bytes, splat_block, splat_f32,
                    splat_f64, splat_i32, store, store_block_starts, store_blocks, store_first,
                    sub_f32, sub_f64, sub_i16, sub_i32, truncate_f32_to_i32, unzip, vec,
                    where_negative_i32, where_nonzero_f32, zip_high, zip_low)
from .taps cimport LANCZOS3, LINEAR, Filter, keys_a, polynomial_weight, radius_of
from .tasks cimport (
    Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of, threads_worth_waking
)
from .transpose cimport transpose

cdef enum:
    LANES = VEC_BYTES // 4  # pixels in a vector
    WIDEST = 16  # pixels in the widest vector; tiles are worked on in multiples of it
    TILE_WIDTH = 64
    TILE_HEIGHT = 16
    AREA = TILE_WIDTH * TILE_HEIGHT
    VECTORS = AREA // LANES
    PITCH = AREA + 2 * WIDEST  # of the weights: a tile's, a vector of edges', and a margin
    GROUPS_TOGETHER = 4  # planes that share a tile's coordinates; more would crowd the cache
    PATCH_WIDTH = 8  # of the pixels that share a table; see tables.pxi
    PATCH_HEIGHT = 4
    PATCHES_ACROSS = TILE_WIDTH // PATCH_WIDTH
    MAX_TAPS = 8
    MAX_LEVELS = 28
    PANEL = 32 * TILE_WIDTH  # what so many columns read stays cached for the tiles below

cdef enum Source:
    AFFINE
    PERSPECTIVE
    MAP_F32
    MAP_F64


# How the fractions of positions are kept.
cdef enum Form:
    WHOLE  # not at all, for nearest
    PACKED  # for linear on uint8: both in one word of across[1], in Q15
    FLOATS  # in across[1] and down[1]


cdef enum Place:
    INSIDE  # every window lies in the source
    VOID  # every window lies beyond a constant border
    MIXED


# What the border does to the cells along one axis. A cell is the pixel that holds a position.
cdef struct Axis:
    int32_t first, last  # the cells whose windows lie inside
    int32_t moved_first, moved_last  # those whose windows lie inside, or may be moved there
    int32_t seen_first, seen_last  # those whose windows touch a pixel
    int32_t period, mirror  # a cell shows the same as `mirror` minus it
    float centre, per_period


cdef struct Job:
    Pixels src, dst
    Pixels levels[MAX_LEVELS]  # src, and ever smaller copies of it for antialiasing
    int level_count
    const char* coordinates
    Py_ssize_t coordinates_stride  # from one result's matrix or map to the next
    Source source
    const Py_ssize_t* images  # the source image of each result
    Form form
    bint antialias
    Filter filter
    int taps, before  # a window's side, and its taps before the cell
    Border border
    bint moves  # windows that stick out can be moved inside
    bint has_apron
    const char* fill  # a pixel for each group, in the source's type
    Axis across, down
    Py_ssize_t pixel_bytes, tile_height, canvas_stride
    Py_ssize_t band, bands, bundles  # a task is `band` rows of a bundle of groups
    Py_ssize_t spare, apron, canvas, under, sums, map  # offsets in scratch, after the Tile


# The steps of an affine map along a tile's row: whole cells, and fractions in Q31 and packed.
cdef struct Steps:
    int32_t x[TILE_WIDTH]
    int32_t y[TILE_WIDTH]
    int32_t u[TILE_WIDTH]
    int32_t v[TILE_WIDTH]
    int32_t packed[TILE_WIDTH]


# How the pixels of a patch lie in its table: for the upper two rows, and for the lower two.
cdef struct Patches:
    int32_t places[2][WIDEST]  # in bytes
    int32_t u[2][WIDEST]  # fractions; for linear, both axes' packed
    int32_t v[2][WIDEST]
    # From a strip's first pixel to the corner of each of its tables: the upper ones, then the lower.
    int32_t corner_x[WIDEST]
    int32_t corner_y[WIDEST]
    int32_t corner_u[WIDEST]
    int32_t corner_v[WIDEST]
    bint fit, shared  # whether there is a table at all, and one for all four rows


# Part of the output, and where it reads. Its pixels are numbered along its vectors.
cdef struct Tile:
    int32_t offsets[PITCH]  # of each pixel's cell, from `origin`
    int32_t x[PITCH]  # unless the tile is inside: that cell
    int32_t y[PITCH]
    float across[MAX_TAPS][PITCH]  # weights
    float down[MAX_TAPS][PITCH]
    Steps steps
    Patches patches
    Py_ssize_t every_start[VECTORS]  # bytes from the tile's corner to each vector's results
    Py_ssize_t kept_starts[VECTORS]  # the same, less the vectors that are all void
    uint16_t voids[AREA]
    uint16_t edges[AREA]
    const Py_ssize_t* starts
    Py_ssize_t vectors, void_count, edge_count
    Py_ssize_t left, top, width, height, padded_width
    Py_ssize_t stride, stride_of_starts, width_of_starts  # of the results
    Place place
    bint has_steps, bounded
    bint in_reach  # windows can be read in place; else all pixels are edges or voids
    bint near_end  # a wide load of one pixel might leave the plane
    bint has_gaps  # vectors were left out
    double low[2]  # if bounded, a box round its positions
    double high[2]
    double doubt  # the most by which rounding in float64 may move them
    Py_ssize_t first[2]  # and the first and last cells that it reads in place
    Py_ssize_t last[2]
    bint on_apron, located
    Py_ssize_t origin, row_stride  # of its offsets
    Py_ssize_t ahead  # bytes from what it reads to what the tile two below it will
    Source source
    const char* coordinates  # of this result
    const double* matrix
    const char* map  # at the tile's corner
    Py_ssize_t map_stride


# The tile's pixels of one group.
cdef struct Plane:
    const char* src
    const char* windows  # the first tap of the window at offset 0
    const char* fill
    const char* under  # for transparent, what the destination held
    char* results  # these three are in the source's type
    Py_ssize_t index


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
include "warp_parts/edges.pxi"
include "warp_parts/precise.pxi"
include "warp_parts/backward.pxi"


def warp(levels, dst, coordinates, images, filter, Border border, fill, bint antialias,
         int threads):
    """Sample the View `levels[0]` into `dst`.

    The source has packed, native rows of uint8, uint16, float32 or float64; for nearest, whose
    `filter` is None, of anything. `coordinates` is contiguous: float64 (n, 3, 3) or a float32 or
    float64 map (n, height, width, 2), with n either 1 or the number of results. `fill` is the
    constant, as (groups, lanes).
    """
    cdef Job job
    for level in range(1, len(levels)):
        describe(levels[level], &job.levels[level])
    cdef Scratch used = _prepare(&job, levels[0], dst, coordinates, images, filter, border)
    job.levels[0], job.level_count = job.src, len(levels)
    job.fill, job.antialias = <const char*>data_of(fill), antialias

    job.has_apron = _may_have_apron(&job)
    job.spare = reserve(&used, SPARE_BYTES)
    job.apron = reserve(&used, APRON_PIXELS * job.pixel_bytes if job.has_apron else 0)
    job.under = reserve(&used, _canvas_bytes(&job) if border == TRANSPARENT else 0)
    threads = threads_worth_waking(threads, (
        <double>job.dst.batch * job.dst.groups * job.dst.height * job.dst.width
        * (60 if antialias else 1) * (0.3 + job.pixel_bytes * job.taps * job.taps / 32.0)))
    # Tall bands, as each plans its steps and starts with a cold cache.
    job.bands = ceil_div(8 * threads, job.dst.batch * job.bundles) if threads > 1 else 1
    job.band = round_up(min(ceil_div(job.dst.height, job.bands), 256), job.tile_height)
    job.bands = ceil_div(job.dst.height, job.band)
    run_tasks(_warp_band, &job, job.dst.batch * job.bundles * job.bands, used, threads)


cdef Scratch _prepare(Job* job, src, dst, coordinates, images, filter, Border border) except *:
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.coordinates = <const char*>data_of(coordinates)
    job.coordinates_stride = coordinates.nbytes // len(coordinates) if len(coordinates) > 1 else 0
    job.source = (PERSPECTIVE if coordinates.ndim == 3
                  else MAP_F32 if coordinates.itemsize == 4 else MAP_F64)
    job.images = <const Py_ssize_t*>data_of(images)
    job.antialias = job.has_apron = False
    job.border, job.pixel_bytes = border, job.src.pixel_stride
    job.filter = LINEAR if filter is None else <Filter>filter
    job.taps = 1 if filter is None else 2 * radius_of(job.filter)
    job.before = (job.taps - 1) // 2
    job.form = (WHOLE if filter is None
                else PACKED if job.taps == 2 and job.src.sample == U8 else FLOATS)
    _plan_border(job)
    job.bundles = ceil_div(job.dst.groups, GROUPS_TOGETHER)
    job.tile_height = TILE_HEIGHT if job.taps <= 2 else TILE_HEIGHT // 2  # so that weights fit
    job.canvas_stride = min(round_up(job.dst.width, WIDEST), TILE_WIDTH) * job.pixel_bytes

    cdef Scratch used = scratch_of(sizeof(Tile))
    job.canvas = reserve(&used, _canvas_bytes(job))
    job.sums = reserve(&used, max(job.src.lanes * <Py_ssize_t>sizeof(double), job.pixel_bytes))
    job.map = reserve(&used, AREA * _point_bytes(job.source) if job.source >= MAP_F32 else 0)
    return used


cdef inline Py_ssize_t _canvas_bytes(const Job* job) noexcept:
    """A canvas holds a tile's results where they cannot be written in place."""
    return job.canvas_stride * min(job.dst.height, job.tile_height)


cdef void _warp_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t result = task // job.bands // job.bundles
    cdef Py_ssize_t first_group = task // job.bands % job.bundles * GROUPS_TOGETHER
    cdef Py_ssize_t top = task % job.bands * job.band, panel, row, column
    cdef Py_ssize_t rows = ceil_div(min(job.band, job.dst.height - top), job.tile_height)
    cdef Tile* tile = <Tile*>scratch
    _enter_result(job, tile, result)
    for panel in range(ceil_div(job.dst.width, PANEL)):
        for row in range(rows):
            for column in range(ceil_div(min(job.dst.width - panel * PANEL, PANEL), TILE_WIDTH)):
                _enter_tile(job, tile, panel * PANEL + column * TILE_WIDTH,
                            top + row * job.tile_height, scratch + job.map)
                _warp_tile(job, tile, result, first_group, scratch)


cdef inline void _warp_tile(const Job* job, Tile* tile, Py_ssize_t result, Py_ssize_t first_group,
                            char* scratch) noexcept nogil:
    cdef bint in_vectors = job.form == WHOLE or not (
        job.src.sample == F64 or (job.antialias and _shrinks_everywhere(tile)))
    cdef bint same_type = job.form == WHOLE or holds(&job.dst, job.src.sample)
    cdef bint in_place = same_type and job.border != TRANSPARENT and tile.width == tile.padded_width
    cdef Py_ssize_t group
    cdef Plane plane
    cdef char* corner
    tile.stride, plane.under = job.dst.row_stride if in_place else job.canvas_stride, NULL
    if in_vectors:
        _survey(job, tile)
        if tile.place == VOID and job.border == TRANSPARENT and not job.antialias:
            return

    for group in range(first_group, min(first_group + GROUPS_TOGETHER, job.dst.groups)):
        corner = (job.dst.data + result * job.dst.batch_stride + group * job.dst.group_stride
                  + tile.top * job.dst.row_stride + tile.left * job.dst.pixel_stride)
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
        if job.antialias or not in_vectors:
            _sample_precisely(job, tile, &plane, <double*>(scratch + job.sums))
        if not in_place:
            _move_canvas(job, tile, corner, plane.results, same_type, True)


cdef void _move_canvas(const Job* job, const Tile* tile, char* corner, char* canvas, bint same_type,
                       bint outwards) noexcept nogil:
    """To the destination, or from it."""
    cdef Py_ssize_t count = tile.width * job.src.lanes, size = tile.width * job.pixel_bytes
    for _ in range(tile.height):
        if same_type:
            memcpy(corner if outwards else canvas, canvas if outwards else corner, size)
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
    if tile.has_gaps:
        _clear_tile(job, tile, plane)
    if tile.in_reach and tile.vectors:
        if job.form == WHOLE:
            _copy_nearest(job, _windows(tile, plane), tile.near_end)
        elif job.src.lanes <= 4:
            _blend(job, _windows(tile, plane), job.src.lanes)
        else:
            _blend_many_lanes(job, tile, plane, scratch + job.spare)
    if tile.edge_count:
        _sample_edges(job, tile, plane, scratch + job.spare)
    if tile.void_count:
        _clear_voids(job, tile, plane)
