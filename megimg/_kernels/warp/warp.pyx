"""The sampler: every warp, remap and rotation is this, fed by other coordinates.

This file has the entry points, and walks the output in tiles. For each tile, `choose_route`
picks from these stages, which have a module each:

classify_tile    A box around all that the tile reads. Most tiles lie wholly inside the source, or
                 wholly beyond a constant border, and then no pixel is tested.
halo             Some of the others read a copy of their box, with the border drawn in.
compute_coords   Source positions, split into the offsets of windows and the weights of their taps.
apply_border     In the remaining tiles, positions are folded by the border, and the pixels that
                 need more care are listed for border_pixels.
blend, nearest   The results, a vector of pixels at a time. On AVX-512, permute_affine and
                 permute_rows replace their gathers for small pixels.

float64 images go through float64.pxd instead, and antialiasing through ewa.pxd. A source that the
sampler cannot read in place is first copied, as far as it is needed, by stand_in.pxd.

A pixel has the same bits on every instruction set, in every layout, and in any region of the
output: a region is made of the whole output's tiles, of which only the wanted part is written.
"""

from libc.string cimport memcpy, memset

from ..common.pixels cimport (CONSTANT, I16, REPLICATE, TRANSPARENT, U16, Border, Pixels,
                              Sample, as_light, border_index, data_of, describe, holds)
from ..common.taps cimport radius_of
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from .blend cimport Blend, choose_blend
from .border_pixels cimport SPARE_BYTES, blend_one_by_one, clear_outside_pixels, copy_border_pixels
from .canvas cimport Transfer, canvas_bytes, canvas_stride, read_canvas, write_canvas, write_changes
from .classify_tile cimport Reach, first_window, narrow_to_seen
from .compute_coords cimport compute_coords
from .ewa cimport Ewa, antialias_tile, plan_ewa
from .ewa_footprints cimport (MAX_LEVELS, Pyramid, Uniform, bound_shrink, describe_pyramid,
                              plan_uniform)
from .fill cimport fill_box
from .float64 cimport sample_float64
from .grad_coords cimport CoordsGradient, grad_coords_task
from .grad_image cimport ImageGradient, choose_scatter, grad_image_task
from .halo cimport fill_halo, halo_bytes, may_use_halo
from .nearest cimport copy_nearest
from .needs cimport grow_needs, hold_a_window
from .permute_affine cimport fill_rows_of_patches, permute_affine
from .permute_rows cimport permute_rows, plan_rows
from .routes cimport (APPLY_BORDER, AXIS_ALIGNED, EWA, EXACT_COORDS, FILL_OUTSIDE, FLOAT64, GATHER,
                      HALO, INCREMENTAL_COORDS, MANY_LANES, MAP_COORDS, PERMUTE_AFFINE,
                      PERMUTE_ROWS, PERSPECTIVE_DELTAS, ROUTE_COUNT, TilePlan, choose_route,
                      plan_result)
from .shuffles cimport fill_shuffles
from .source cimport (FLOATS, NEAREST, Plane, Source, describe_part, describe_sampling,
                      describe_source, nearest_cell, tile_height)
from .stand_in cimport StandIn, copy_band, plan_shuffle
from .tile cimport (TILE_WIDTH, Box, Mapping, Tile, describe_mapping, enter_tile, is_empty, overlap,
                    spare_map_bytes)
from .tile_coords cimport TileCoords
from .windows cimport Windows, windows_of

cdef enum:
    GROUPS_TOGETHER = 4  # planes that share a tile's coordinates; more would crowd the cache
    PANEL_BYTES = 6144  # of an output row; what so much reads stays cached for the tiles below

ROUTES = {
    "fill_outside": FILL_OUTSIDE,
    "halo": HALO,
    "apply_border": APPLY_BORDER,
    "exact_coords": EXACT_COORDS,
    "incremental_coords": INCREMENTAL_COORDS,
    "perspective_deltas": PERSPECTIVE_DELTAS,
    "map_coords": MAP_COORDS,
    "gather": GATHER,
    "permute_affine": PERMUTE_AFFINE,
    "permute_rows": PERMUTE_ROWS,
    "many_lanes": MANY_LANES,
    "float64": FLOAT64,
    "ewa": EWA,
    "axis_aligned": AXIS_ALIGNED,
}

fill_shuffles()
fill_rows_of_patches()


cdef struct Job:
    Source src
    Pixels dst
    Mapping mapping
    Ewa ewa
    Blend blend
    const Py_ssize_t* images  # the source image of each result
    const char* fill  # a pixel for each group, in the source's type
    int allowed  # see choose_route
    bint converts  # the output has another type than the source
    Box grid  # the part of the whole output whose corner the tiles start from
    Box wanted  # the part of that to be written
    Py_ssize_t left, top  # of the first tile that is wanted
    Py_ssize_t panel  # pixels of a row that are done down a whole band before the next
    Py_ssize_t band, bands, bundles  # a task is `band` rows of a bundle of groups
    Py_ssize_t plan, canvas, under, spare_map, spare, halo  # offsets in scratch, after TileCoords
    char* taken  # for each route, whether a tile took it


# The planes that a task makes.
cdef struct Bundle:
    Py_ssize_t result, first_group, end_group


def warp(src, copies, dst, coordinates, images, filter, bint ties_up, Border border, fill,
         bint antialias, done, int threads, src_part=None, dst_part=None):
    """Sample the View `src` into `dst`. Returns the flags of the ROUTES that its tiles took.

    The source has packed, native rows of uint8, uint16, float32 or float64; for nearest, whose
    `filter` is None, of anything. `coordinates` is contiguous: float64 (n, 3, 3) or a float32 or
    float64 map (n, height, width, 2), with n either 1 or the number of results. `fill` is the
    constant, as (groups, lanes). `done` is None, or a box of the whole output to be left alone.
    With `ties_up`, nearest rounds halves upwards, and otherwise to even. A source that is seen as
    premultiplied must be RGBA in uint8, like `dst` and `fill`, and cannot be antialiased.

    If a View holds only a part of its image, that part is (top, left, height, width): the View's
    corner, and the whole image's size. The source's part must hold what `needs` gives.

    `copies` are the source's halvings, for antialiasing. Each is its View, its part, and the
    (first, step) of its columns and of its rows in the source. One that is not needed has no View.
    """
    cdef Job job
    cdef Box region
    cdef char[ROUTE_COUNT] taken
    describe_source(src, src_part, filter, ties_up, border, &job.src)
    describe_part(dst, dst_part, &job.dst, &region)
    describe_mapping(coordinates, job.dst.height, job.dst.width, &job.mapping)
    job.images, job.fill = <const Py_ssize_t*>data_of(images), <const char*>data_of(fill)
    job.blend, job.taken = choose_blend(&job.src.pixels), taken
    job.converts = job.src.format != NEAREST and not holds(&job.dst, job.src.pixels.sample)
    job.allowed = EWA if antialias else 0
    if not job.src.pixels.premultiply:
        job.allowed |= PERMUTE_AFFINE | PERMUTE_ROWS
    if may_use_halo(&job.src, job.fill):
        job.allowed |= HALO
    if job.src.format != FLOATS or job.dst.sample not in (U16, I16):
        job.allowed |= PERSPECTIVE_DELTAS
    job.bundles = ceil_div(job.dst.groups, GROUPS_TOGETHER)
    cdef Py_ssize_t size = job.src.pixel_bytes, canvas = canvas_bytes(&job.src, &job.mapping)
    job.panel = round_up(ceil_div(PANEL_BYTES, size * min(job.dst.groups, GROUPS_TOGETHER)),
                         TILE_WIDTH)

    cdef Scratch used = scratch_of(round_up(sizeof(TileCoords), 64) + sizeof(TilePlan))
    job.plan, job.canvas = round_up(sizeof(TileCoords), 64), reserve(&used, canvas)
    job.spare_map = reserve(&used, spare_map_bytes(&job.mapping)) if coordinates.ndim == 4 else 0
    job.spare = reserve(&used, SPARE_BYTES)
    job.halo = reserve(&used, halo_bytes(&job.src) if job.allowed & HALO else 0)
    job.under = reserve(&used, canvas if border == TRANSPARENT else 0)
    if antialias:
        describe_pyramid(&job.src, copies, &job.ewa.pyramid)
        plan_ewa(&job.src, &used, &job.ewa)

    cdef Py_ssize_t left, top, right, bottom, width = job.dst.width, height = job.dst.height
    memset(taken, 0, ROUTE_COUNT)
    if done is None:
        _warp_box(&job, Box(0, 0, width, height), region, used, threads)
    else:
        left, top, right, bottom = done
        _warp_box(&job, Box(0, 0, width, top), region, used, threads)
        _warp_box(&job, Box(0, top, left, bottom), region, used, threads)
        _warp_box(&job, Box(right, top, width, bottom), region, used, threads)
        _warp_box(&job, Box(0, bottom, width, height), region, used, threads)
    cdef int i, routes = 0
    for i in range(ROUTE_COUNT):
        routes |= taken[i] << i
    return routes


def needs(size, copies, coordinates, output_size, region, filter, Border border, bint antialias,
          bint roughly=False):
    """The boxes that a region of the output reads: in the source, and then in each of `copies`.

    Sizes are (height, width). Boxes are (left, top, right, bottom), or None where nothing is read.
    The other arguments are those of `warp`, though the copies need no Views. `roughly` is quicker,
    and may give more. Without copies, the source's box then holds a whole window, as `warp` needs.
    """
    cdef Source src
    cdef Mapping mapping
    cdef Pyramid pyramid
    cdef Box[MAX_LEVELS] boxes
    cdef Box wanted
    cdef Py_ssize_t i, results = len(coordinates)
    memset(&src, 0, sizeof(src))
    src.pixels.height, src.pixels.width = size
    src.held = Box(0, 0, src.pixels.width, src.pixels.height)
    describe_sampling(filter, False, border, &src)
    describe_mapping(coordinates, output_size[0], output_size[1], &mapping)
    describe_pyramid(&src, copies, &pyramid)
    wanted.left, wanted.top, wanted.right, wanted.bottom = region
    for i in range(pyramid.count):
        boxes[i] = Box(pyramid.levels[i].pixels.width, pyramid.levels[i].pixels.height, 0, 0)
    with nogil:
        for i in range(results):
            grow_needs(&src, &pyramid if antialias else NULL, &mapping, i, wanted, roughly, boxes)
    if roughly and pyramid.count == 1:
        hold_a_window(&src, boxes)
    return [None if is_empty(boxes[i])
            else (boxes[i].left, boxes[i].top, boxes[i].right,
                  boxes[i].bottom) for i in range(pyramid.count)]


def most_shrink(matrices, Py_ssize_t height, Py_ssize_t width):
    """A bound on the source pixels that a step of one output pixel crosses, under any of them."""
    cdef Py_ssize_t i, count = len(matrices)
    cdef const double* m = <const double*>data_of(matrices) if count else NULL
    cdef double most = 0
    for i in range(count):
        most = max(most, bound_shrink(m + 9 * i, width - 1, height - 1))
    return most


def copy_box(src, Py_ssize_t top, Py_ssize_t left, copy, int threads):
    """Fill the packed View `copy` from `src`, from this corner on.

    It has the source's sample, in either byte order, or is float32 or float64.
    """
    cdef StandIn job
    describe(src, &job.src)
    describe(copy, &job.copy)
    job.src.data += top * job.src.row_stride + left * job.src.pixel_stride
    job.src.height, job.src.width = job.copy.height, job.copy.width
    job.src.swapped = job.src.swapped != job.copy.swapped
    plan_shuffle(&job)
    cdef Py_ssize_t planes = job.copy.batch * job.copy.groups
    threads = threads_worth_waking(threads, <double>planes * job.copy.height * job.copy.width
                                   * job.copy.pixel_stride / 16)
    job.band = ceil_div(job.copy.height, ceil_div(4 * threads, planes) if threads > 1 else 1)
    job.bands = ceil_div(job.copy.height, job.band)
    run_tasks(copy_band, &job, planes * job.bands, scratch_of(0), threads)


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
        found[i] = border_index(<Py_ssize_t>nearest_cell(position, ties_up), n, border)
        if (found[i] >= 0 if not radius
                else border == REPLICATE or radius - 1 <= position <= n - radius):
            first, end = first if end else i, i + 1
    return first, end


def scatter(grad_image, grad_output, coordinates, images, filter, bint ties_up, Border border,
            int threads):
    """Add each output's gradient to the pixels that it read, in `grad_image`."""
    cdef ImageGradient job
    describe_source(grad_image, None, filter, ties_up, border, &job.src)
    describe(grad_output, &job.dy)
    describe_mapping(coordinates, job.dy.height, job.dy.width, &job.mapping)
    job.images, job.plan = <const Py_ssize_t*>data_of(images), round_up(sizeof(TileCoords), 64)
    job.scatter = choose_scatter(&job.src)
    cdef Scratch used = scratch_of(job.plan + sizeof(TilePlan))
    job.canvas = reserve(&used, canvas_bytes(&job.src, &job.mapping))
    job.spare_map = reserve(&used, spare_map_bytes(&job.mapping))
    job.sink = reserve(&used, job.src.pixel_bytes)
    cdef Py_ssize_t batch = job.src.pixels.batch, groups = job.src.pixels.groups
    threads = threads_worth_waking(threads,
                                   <double>grad_output.array.size * job.src.taps * job.src.taps)
    job.together = GROUPS_TOGETHER if batch * ceil_div(groups, GROUPS_TOGETHER) >= threads else 1
    job.bundles = ceil_div(groups, job.together)
    run_tasks(grad_image_task, &job, batch * job.bundles, used, threads)


def slopes(src, grad_output, coordinates, images, filter, Border border, fill, result, int threads):
    """The gradient of the coordinates, into the contiguous float64 `result`.

    For maps it is (results, height, width, 2). For matrices it is (results, height, 3, 3), to be
    summed over the rows.
    """
    cdef CoordsGradient job
    describe_source(src, None, filter, False, border, &job.src)
    describe(grad_output, &job.dy)
    describe_mapping(coordinates, job.dy.height, job.dy.width, &job.mapping)
    job.images, job.fill = <const Py_ssize_t*>data_of(images), <const char*>data_of(fill)
    job.result = <double*>data_of(result)
    threads = threads_worth_waking(threads,
                                   <double>grad_output.array.size * job.src.taps * job.src.taps)
    run_tasks(grad_coords_task, &job, job.dy.batch * job.dy.height, scratch_of(0), threads)


cdef int _warp_box(Job* job, Box grid, Box region, Scratch used, int threads) except -1:
    cdef Box wanted = overlap(grid, region)
    cdef Py_ssize_t height = tile_height(&job.src), planes = job.dst.batch * job.bundles
    if is_empty(wanted):
        return 0
    job.grid, job.wanted = grid, wanted
    job.left = wanted.left - (wanted.left - grid.left) % TILE_WIDTH
    job.top = wanted.top - (wanted.top - grid.top) % height
    threads = threads_worth_waking(threads, (
        <double>job.dst.batch * job.dst.groups * (wanted.bottom - wanted.top)
        * (wanted.right - wanted.left) * (10 if job.allowed & EWA else 1)
        * (0.3 + job.src.pixel_bytes * job.src.taps * job.src.taps / 32.0)))
    # Tall bands, as each plans its steps and starts with a cold cache.
    job.bands = ceil_div(8 * threads, planes) if threads > 1 else 1
    job.band = round_up(ceil_div(wanted.bottom - job.top, job.bands), height)
    job.bands = ceil_div(wanted.bottom - job.top, job.band)
    return run_tasks(_warp_band, job, planes * job.bands, used, threads)


cdef void _warp_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t top = job.top + task % job.bands * job.band, height = tile_height(&job.src)
    cdef Py_ssize_t panel, row, left, right
    cdef int i, routes = 0
    cdef Bundle bundle
    bundle.result = task // job.bands // job.bundles
    bundle.first_group = task // job.bands % job.bundles * GROUPS_TOGETHER
    bundle.end_group = min(bundle.first_group + GROUPS_TOGETHER, job.dst.groups)
    (<TileCoords*>scratch).width_of_starts = 0
    plan_result(&job.src, &job.mapping, bundle.result, job.allowed, <TilePlan*>(scratch + job.plan))
    if job.allowed & EWA:
        plan_uniform(&job.src, &job.ewa.pyramid, &job.mapping,
                     &(<TilePlan*>(scratch + job.plan)).tile, <Uniform*>(scratch + job.ewa.uniform))
    for panel in range(ceil_div(job.wanted.right - job.left, job.panel)):
        left = job.left + panel * job.panel
        right = min(left + job.panel, job.wanted.right)
        for row in range(ceil_div(min(job.band, job.wanted.bottom - top), height)):
            routes |= _warp_strip(job, &bundle, left, right, top + row * height, scratch)
    for i in range(ROUTE_COUNT):
        if routes >> i & 1:  # threads only ever write a 1 here, so they need no lock
            job.taken[i] = 1


cdef inline int _warp_strip(const Job* job, const Bundle* bundle, Py_ssize_t left, Py_ssize_t right,
                            Py_ssize_t top, char* scratch) noexcept nogil:
    """A row of tiles. Those outside the source that follow each other are cleared as one."""
    cdef const Source* src = &job.src
    cdef TilePlan* plan = <TilePlan*>(scratch + job.plan)
    cdef bint clears = not (job.allowed & EWA or job.converts)
    cdef Py_ssize_t seen_from = job.left, seen_to = job.wanted.right
    cdef int route, routes = 0
    if clears and src.border >= CONSTANT:
        narrow_to_seen(src, &plan.tile, top, &seen_from, &seen_to)
        seen_from -= (seen_from - job.left) % TILE_WIDTH
        seen_to = min(job.left + round_up(seen_to - job.left, TILE_WIDTH), job.wanted.right)
        if left == job.left:  # the first panel clears for all, in long runs
            routes |= _clear_run(job, bundle, left, seen_from, top)
            routes |= _clear_run(job, bundle, seen_to, job.wanted.right, top)
    left, right = max(left, seen_from), min(right, seen_to)
    cdef Py_ssize_t outside_from = left
    while left < right:
        enter_tile(&job.mapping, Box(left, top, job.grid.right, job.grid.bottom), tile_height(src),
                   scratch + job.spare_map, &plan.tile)
        route = choose_route(src, job.allowed, plan)
        if not (clears and route & FILL_OUTSIDE):
            if outside_from < left:
                routes |= _clear_run(job, bundle, outside_from, left, top)
            routes |= _warp_tile(job, bundle, route, scratch)
            outside_from = left + TILE_WIDTH
        left += TILE_WIDTH
    return routes | _clear_run(job, bundle, outside_from, right, top)


cdef inline char* _result_at(const Job* job, Py_ssize_t result, Py_ssize_t group, Py_ssize_t left,
                             Py_ssize_t top) noexcept nogil:
    return job.dst.data + (result * job.dst.batch_stride + group * job.dst.group_stride
                           + top * job.dst.row_stride + left * job.dst.pixel_stride)


cdef int _clear_run(const Job* job, const Bundle* bundle, Py_ssize_t left, Py_ssize_t right,
                    Py_ssize_t top) noexcept nogil:
    cdef Box box = overlap(Box(left, top, right, top + tile_height(&job.src)), job.wanted)
    cdef Py_ssize_t group, size = job.src.pixel_bytes
    if is_empty(box):
        return 0
    if job.src.border != TRANSPARENT:
        for group in range(bundle.first_group, bundle.end_group):
            fill_box(_result_at(job, bundle.result, group, box.left, box.top), job.dst.row_stride,
                     box.bottom - box.top, box.right - box.left, job.fill + group * size, size)
    return FILL_OUTSIDE


cdef int _warp_tile(const Job* job, const Bundle* bundle, int route, char* scratch) noexcept nogil:
    """Returns the route that it took in the end."""
    cdef const Source* src = &job.src
    cdef const Tile* tile = &(<TilePlan*>(scratch + job.plan)).tile
    cdef Py_ssize_t group, image = job.images[bundle.result]
    cdef Box wanted = overlap(Box(0, 0, tile.width, tile.height), Box(
        job.wanted.left - tile.left, job.wanted.top - tile.top, job.wanted.right - tile.left,
        job.wanted.bottom - tile.top))
    cdef bint in_place = (not job.converts and src.border != TRANSPARENT
                          and wanted.right - wanted.left == tile.padded_width
                          and wanted.bottom - wanted.top == tile.height)
    cdef bint has_coords = False
    cdef Transfer transfer
    cdef Plane plane
    transfer.output, transfer.wanted, transfer.converts = &job.dst, wanted, job.converts
    transfer.stride = canvas_stride(src, &job.mapping)
    plane.stride = job.dst.row_stride if in_place else transfer.stride
    plane.under = scratch + job.under if src.border == TRANSPARENT else NULL
    for group in range(bundle.first_group, bundle.end_group):
        transfer.corner = _result_at(job, bundle.result, group, tile.left, tile.top)
        plane.index = image * src.pixels.groups + group
        plane.src = src.pixels.data + (image * src.pixels.batch_stride
                                       + group * src.pixels.group_stride)
        plane.fill = job.fill + group * src.pixel_bytes
        plane.results = transfer.corner if in_place else scratch + job.canvas
        if plane.under:
            read_canvas(src, tile, &transfer, scratch + job.under)
        if route & FILL_OUTSIDE:
            _clear_tile(src, tile, &plane)
        elif route & FLOAT64:
            _sample_float64(src, <TilePlan*>(scratch + job.plan), wanted, &plane)
        elif route != EWA:
            route = _sample_tile(job, route, &has_coords, &plane, scratch)
        if route & EWA:
            _antialias_tile(src, &job.ewa, tile, wanted, &plane, scratch)
        if plane.under and as_light(&job.dst):
            write_changes(src, &transfer, plane.results, plane.under)
        elif not in_place:
            write_canvas(src, &transfer, plane.results)
    return route


cdef inline int _sample_tile(const Job* job, int route, bint* has_coords, Plane* plane,
                             char* scratch) noexcept nogil:
    """One plane, in vectors. The first that needs the tile's coordinates computes them for all."""
    cdef const Source* src = &job.src
    cdef const TilePlan* plan = <TilePlan*>(scratch + job.plan)
    cdef const Reach* reach = &plan.reach
    cdef TileCoords* coords = <TileCoords*>scratch
    if route & HALO:
        plane.windows = scratch + job.halo
        fill_halo(src, reach, plane, scratch + job.halo)
    else:
        plane.windows = first_window(src, reach, plane.src)
    if route & PERMUTE_AFFINE:
        if _permute_affine(src, plan, plane):
            return route
        route ^= PERMUTE_AFFINE | GATHER
    if not has_coords[0]:
        has_coords[0] = True
        _compute_coords(src, plan, route, plane.stride, coords)
        if route & PERMUTE_ROWS and not plan_rows(src.pixel_bytes, reach.row_stride, coords):
            route ^= PERMUTE_ROWS | GATHER
    if coords.has_gaps:
        _clear_tile(src, &plan.tile, plane)
    cdef Windows w = windows_of(coords, reach, plane, plan.tile.height)
    if reach.in_place and coords.vectors:
        if src.format == NEAREST:
            _copy_nearest(&w, src.pixel_bytes, reach.near_end)
        elif route & PERMUTE_ROWS:
            _permute_rows(&w, src.pixels.sample, src.pixels.lanes)
        elif route & MANY_LANES:
            _blend_one_by_one(src, coords, plane, job.blend, False, scratch + job.spare)
        else:
            job.blend(&w, src.taps, src.pixels.lanes)
    if coords.border_count and src.format == NEAREST:
        copy_border_pixels(src, coords, plane)
    elif coords.border_count:
        _blend_one_by_one(src, coords, plane, job.blend, True, scratch + job.spare)
    clear_outside_pixels(src, coords, plane)
    return route


cdef void _clear_tile(const Source* src, const Tile* tile, const Plane* plane) noexcept nogil:
    if plane.under:
        memcpy(plane.results, plane.under,
               (tile.height - 1) * plane.stride + tile.padded_width * src.pixel_bytes)
    else:
        fill_box(plane.results, plane.stride, tile.height, tile.padded_width, plane.fill,
                 src.pixel_bytes)


# Whatever a .pxd defines is always inlined. These make each large stage a function of its own, so
# that it is compiled once and has the registers to itself.

cdef void _compute_coords(const Source* src, const TilePlan* plan, int route, Py_ssize_t stride,
                          TileCoords* coords) noexcept nogil:
    compute_coords(src, plan, route, stride, coords)


cdef bint _permute_affine(const Source* src, const TilePlan* plan,
                          const Plane* plane) noexcept nogil:
    return permute_affine(src, &plan.tile, &plan.reach, &plan.patches, plane)


cdef void _permute_rows(const Windows* w, Sample sample, Py_ssize_t lanes) noexcept nogil:
    permute_rows(w[0], sample, lanes)


cdef void _copy_nearest(const Windows* w, Py_ssize_t size, bint near_end) noexcept nogil:
    copy_nearest(w[0], size, near_end)


cdef void _blend_one_by_one(const Source* src, TileCoords* coords, const Plane* plane, Blend blend,
                            bint on_border, char* spare) noexcept nogil:
    blend_one_by_one(src, coords, plane, blend, on_border, spare)


cdef void _sample_float64(const Source* src, const TilePlan* plan, Box wanted,
                          const Plane* plane) noexcept nogil:
    sample_float64(src, &plan.tile, &plan.reach, wanted, plane)


cdef void _antialias_tile(const Source* src, const Ewa* ewa, const Tile* tile, Box wanted,
                          const Plane* plane, char* scratch) noexcept nogil:
    antialias_tile(src, ewa, tile, wanted, plane, scratch)
