# From the gradient of a warp's output to that of its image, in float32 or float64.
#
# Each output's gradient is added to the pixels that it read. float32 goes through the forward
# pass's `compute_coords`, and so has its very weights. A task owns whole planes and fills them in
# the order of the outputs: there is no race, and the thread count changes nothing. The image's
# gradient must start as zeros, and be held whole.

from libc.math cimport isfinite
from libc.string cimport memset

from ..common.pixels cimport F32, Pixels, plane_at
from ..common.tasks cimport ceil_div
from ..simd cimport load, mul_f32, vec, where_nonzero_f32
from .blend_floats cimport store_channels
from .border_pixels cimport find_taps
from .canvas cimport Transfer, canvas_stride, read_canvas
from .classify_tile cimport Reach, first_window
from .compute_coords cimport compute_coords
from .exact_taps cimport ExactTaps, find_exact_taps
from .routes cimport FILL_OUTSIDE, PERSPECTIVE_DELTAS, TilePlan, choose_route, plan_result
from .source cimport Plane, Source, tile_height
from .tile cimport (AREA, MAX_TAPS, PITCH, TILE_WIDTH, VEC_PIXELS, Box, Mapping, Tile, enter_tile,
                    position_of)
from .tile_coords cimport TileCoords, start_of
from .weights cimport load_weight, stored_weight
from .windows cimport Windows, windows_of

ctypedef void (*Scatter)(const Windows* w, int taps, Py_ssize_t lanes) noexcept nogil


cdef struct ImageGradient:
    Source src  # the image's gradient
    Pixels dy  # the output's
    Mapping mapping
    Scatter scatter
    const Py_ssize_t* images  # the source image of each result
    Py_ssize_t together, bundles  # a task is one bundle of so many groups, of one image
    Py_ssize_t plan, canvas, spare_map, sink  # offsets in scratch, after the TileCoords


cdef inline void grad_image_task(const void* context, Py_ssize_t task,
                                 char* scratch) noexcept nogil:
    cdef const ImageGradient* job = <const ImageGradient*>context
    cdef const Source* src = &job.src
    cdef TilePlan* plan = <TilePlan*>(scratch + job.plan)
    cdef Box rest = Box(0, 0, job.dy.width, job.dy.height)
    cdef Py_ssize_t result, row, column, height = tile_height(src)
    memset(scratch + job.sink, 0, src.pixel_bytes)
    (<TileCoords*>scratch).width_of_starts = 0
    for result in range(job.dy.batch):
        if job.images[result] != task // job.bundles:
            continue
        plan_result(src, &job.mapping, result, 0, plan)
        for row in range(ceil_div(job.dy.height, height)):
            for column in range(ceil_div(job.dy.width, TILE_WIDTH)):
                rest.left, rest.top = column * TILE_WIDTH, row * height
                enter_tile(&job.mapping, rest, height, scratch + job.spare_map, &plan.tile)
                _scatter_groups(job, plan, result, task % job.bundles * job.together, scratch)


cdef inline void _scatter_groups(const ImageGradient* job, TilePlan* plan, Py_ssize_t result,
                                 Py_ssize_t first, char* scratch) noexcept nogil:
    cdef const Source* src = &job.src
    cdef const Tile* tile = &plan.tile
    cdef TileCoords* coords = <TileCoords*>scratch
    cdef Py_ssize_t group, groups = src.pixels.groups
    cdef Plane plane
    cdef Transfer transfer
    cdef int route
    plane.fill, plane.under = scratch + job.sink, NULL  # taps on the constant are dropped there
    plane.results, plane.stride = scratch + job.canvas, canvas_stride(src, &job.mapping)
    transfer.output, transfer.wanted = &job.dy, Box(0, 0, tile.width, tile.height)
    transfer.stride, transfer.converts = plane.stride, False
    if src.pixels.sample == F32:
        route = choose_route(src, PERSPECTIVE_DELTAS, plan)
        if route & FILL_OUTSIDE:
            return
        compute_coords(src, plan, route, plane.stride, coords)
    for group in range(first, min(first + job.together, groups)):
        plane.src = plane_at(&src.pixels, job.images[result] * groups + group)
        transfer.corner = (plane_at(&job.dy, result * groups + group) + tile.top * job.dy.row_stride
                           + tile.left * src.pixel_bytes)
        read_canvas(src, tile, &transfer, plane.results)
        if src.pixels.sample == F32:
            plane.windows = first_window(src, &plan.reach, plane.src)
            _scatter_tile(src, coords, &plan.reach, &plane, job.scatter)
        else:
            _scatter_float64(src, tile, &plane)


cdef inline void _scatter_tile(const Source* src, const TileCoords* coords, const Reach* reach,
                               const Plane* plane, Scatter scatter) noexcept nogil:
    """The output's gradient is on the canvas.

    Outside and border pixels are zeroed there, before all are taken as if they were inside.
    """
    cdef Py_ssize_t i
    for i in range(coords.border_count):
        _scatter_border_pixel(src, coords, plane, coords.border_pixels[i])
        memset(plane.results + start_of(src, coords, coords.border_pixels[i]), 0, src.pixel_bytes)
    for i in range(coords.outside_count):
        memset(plane.results + start_of(src, coords, coords.outside_pixels[i]), 0, src.pixel_bytes)
    cdef Windows w = windows_of(coords, reach, plane, 0)
    if reach.in_place:
        scatter(&w, src.taps, src.pixels.lanes)


cdef inline Scatter choose_scatter(const Source* src) noexcept nogil:
    """The routine for windows of float32 that lie inside the image."""
    if src.taps == 2 and src.pixels.lanes == 1:
        return _scatter_planar
    return _scatter_interleaved


cdef inline void _scatter_interleaved(const Windows* w, int taps, Py_ssize_t lanes) noexcept nogil:
    if taps == 2:
        _scatter_windows(w[0], 2, lanes)
    else:
        _scatter_windows(w[0], taps, lanes)


cdef inline void _scatter_windows(Windows w, int taps, Py_ssize_t lanes) noexcept nogil:
    cdef const float* gradient
    cdef Py_ssize_t k, j
    cdef size_t i
    for i in range(<size_t>w.vectors * VEC_PIXELS):
        gradient = <const float*>(w.results + w.starts[i // VEC_PIXELS]) + i % VEC_PIXELS * lanes
        for k in range(taps):
            for j in range(taps):
                _add_share(<float*>(w.base + w.offsets[i] + k * w.stride) + j * lanes, gradient,
                           lanes, stored_weight(w.horizontal + MAX_TAPS * PITCH + i, k, taps),
                           stored_weight(w.horizontal + i, j, taps))


cdef inline void _add_share(float* pixel, const float* gradient, Py_ssize_t lanes, float vertical,
                            float horizontal) noexcept nogil:
    cdef Py_ssize_t c
    if vertical != 0 and horizontal != 0:
        for c in range(lanes):
            pixel[c] += gradient[c] * vertical * horizontal


cdef inline void _scatter_planar(const Windows* windows, int taps, Py_ssize_t lanes) noexcept nogil:
    """Linear on one lane: the shares are worked out in vectors, and added a pair at a time.

    Every fourth pixel goes first, as a load that straddles a recent store has to wait for it.
    """
    cdef Windows w = windows[0]
    cdef float[2][2 * AREA] shares
    cdef Py_ssize_t vector, i, j, first
    cdef vec row
    cdef vec[2] sides
    cdef float* pair
    cdef int k
    for vector in range(w.vectors):
        i = vector * VEC_PIXELS
        for k in range(2):
            row = _share(load(w.results + w.starts[vector]),
                         load_weight(w.horizontal + MAX_TAPS * PITCH + i, k, True, 0))
            for j in range(2):
                sides[j] = _share(row, load_weight(w.horizontal + i, j, True, 0))
            store_channels(<char*>(shares[k] + 2 * i), sides[0], sides[1], 4, 2)
    for first in range(4):
        for j in range(w.vectors * (VEC_PIXELS // 4)):
            i = 4 * j + first
            for k in range(2):
                pair = <float*>(w.base + k * w.stride + w.offsets[i])
                pair[0] += shares[k][2 * i]
                pair[1] += shares[k][2 * i + 1]


cdef inline vec _share(vec gradients, vec weights) noexcept nogil:
    """As in the forward pass, a weight of zero passes on no NaN or infinity."""
    return where_nonzero_f32(mul_f32(gradients, weights), weights)


cdef inline void _scatter_border_pixel(const Source* src, const TileCoords* coords,
                                       const Plane* plane, Py_ssize_t i) noexcept nogil:
    cdef const float* gradient = <const float*>(plane.results + start_of(src, coords, i))
    cdef const char* taps[MAX_TAPS * MAX_TAPS]
    cdef Py_ssize_t k, j
    cdef int count = src.taps
    find_taps(src, coords, plane, i, True, count, taps)
    for k in range(count):
        for j in range(count):
            _add_share(<float*>taps[k * count + j], gradient, src.pixels.lanes,
                       stored_weight(coords.vertical[0] + i, k, count),
                       stored_weight(coords.horizontal[0] + i, j, count))


cdef inline void _scatter_float64(const Source* src, const Tile* tile,
                                  const Plane* plane) noexcept nogil:
    cdef Py_ssize_t row, i, k, j, c, lanes = src.pixels.lanes
    cdef const double* gradient
    cdef ExactTaps columns, rows
    cdef double u, v
    cdef double* pixel
    for row in range(tile.height):
        gradient = <const double*>(plane.results + row * plane.stride)
        for i in range(tile.width):
            position_of(tile, i, row, &u, &v)
            if not (isfinite(u) and isfinite(v)):
                continue
            find_exact_taps(src, u, src.pixels.width, src.taps, &columns)
            find_exact_taps(src, v, src.pixels.height, src.taps, &rows)
            for k in range(src.taps):
                for j in range(src.taps):
                    if rows.weight[k] == 0 or columns.weight[j] == 0:
                        continue
                    pixel = <double*>_tap_at(src, plane, rows.index[k], columns.index[j])
                    for c in range(lanes):
                        pixel[c] += gradient[i * lanes + c] * rows.weight[k] * columns.weight[j]


cdef inline const char* _tap_at(const Source* src, const Plane* plane, Py_ssize_t y,
                                Py_ssize_t x) noexcept nogil:
    if y | x < 0:
        return plane.fill
    return plane.src + y * src.pixels.row_stride + x * src.pixel_bytes
