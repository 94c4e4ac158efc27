"""The sampler: every warp, remap and rotation is this, fed by other coordinates.

The output is made in *spans* of one row, in panels narrow enough for steep maps to stay cached.
A span goes through three short loops:

locate   Source positions, folded by the border, and split into offsets and float32 weights. The
         pixels are sorted into runs that lie inside the source, on its edge, or beyond it.
blend    A vector holds one channel of several output pixels. Neighbouring taps come in one load.
edges    Windows that cross an edge are first copied, tap by tap through the border, into a patch
         that `blend` then reads. So there is one arithmetic, and the same bits, for both.

float64 images and the pixels that antialiasing widens go one by one through `precise`.
"""

from libc.math cimport M_PI, ceil, cos, fabs, floor, isfinite, rint, sin, sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcmp, memcpy, memset

from .pixels cimport (CONSTANT, F32, F64, I16, REFLECT, REPLICATE, TRANSPARENT, U8, U16, WRAP,
                      Border, Pixels, border_index, data_of, describe, holds, plane_at,
                      read_samples, write_samples)
from .simd cimport (VEC_BYTES, add_f32, add_f64, add_i16, add_i32, any_negative_i32, at_least_f32,
                    at_least_f64, at_most_f32, at_most_f64, bit_and, bit_or, div_f32, div_f64,
                    field32, floor_f32, floor_f64, gather32, gather32x2, gather64, i32_to_f32, load,
                    load_blocks, load_f32_as_f64, load_u16_as_i32, load_u8_as_i32, max_i32, min_i32,
                    mul_add_f32, mul_f32, mul_f64, mul_i32, mul_q15, narrow_f64_to_f32,
                    narrow_f64_to_i32, narrow_i16_to_u8, narrow_i32_to_i16, narrow_i32_to_u16,
                    prefetch, round_f32, round_f64, shift_left_i16, shuffle_bytes, splat_f32,
                    splat_f64, splat_i32, store, store_blocks, sub_f32, sub_f64, sub_i16, sub_i32,
                    truncate_f32_to_i32, unzip, vec, where_negative_i32, where_nonzero_f32,
                    zip_high, zip_low)
from .taps cimport LANCZOS3, LINEAR, Filter, keys_a, polynomial_weight, radius_of
from .tasks cimport (
    Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of, threads_worth_waking
)
from .transpose cimport transpose

cdef enum:
    LANES = VEC_BYTES // 4  # pixels in a vector
    SPAN = 256
    GROUPS_TOGETHER = 4  # planes that share a span's coordinates; more would crowd the cache
    MAX_TAPS = 8
    MAX_LEVELS = 28
    PANEL = 8 * SPAN

cdef enum Source:
    AFFINE
    PERSPECTIVE
    MAP_F32
    MAP_F64


# How positions along one axis are brought near the image; see _tame.
cdef struct Axis:
    double period, per_period, centre, mirror
    double low, high
    int32_t first_cell, last_cell  # windows are moved to lie between these; see _settle
    int32_t void_before, void_after  # windows beyond these cells touch no pixel


cdef struct Job:
    Pixels src, dst
    Pixels levels[MAX_LEVELS]  # src, and ever smaller copies of it for antialiasing
    int level_count
    const char* coordinates
    Py_ssize_t coordinates_stride  # from one result's matrix or map to the next
    Source source
    const Py_ssize_t* images  # the source image of each result
    bint nearest, antialias
    int overread  # bytes that a load may reach past a window's row
    bint huge  # 32-bit offsets cannot reach all of a plane
    Filter filter
    int taps, before  # a window's side, and its taps before the cell that holds the position
    Border border
    const char* fill  # a pixel for each group, in the source's type
    Axis across, down
    Py_ssize_t pixel_bytes, band, bands, bundles  # a task is `band` rows of a bundle of groups
    Py_ssize_t patch, line, under, sums  # offsets in scratch, after the Span


# The cells whose windows can be read in place, and the last offset from which loads that are
# wider than a window's row stay inside the plane.
cdef struct Reach:
    int32_t left, right, top, bottom, last_offset


cdef enum Place:
    INSIDE  # within reach
    EDGE
    CORNER  # all at the very last window, from which wide loads would leave the plane
    VOID  # beyond a constant border, or not finite


# Whole vectors of pixels.
cdef struct Run:
    Place place
    int32_t end


# Where the parts of an output row end: void, edge, inside and edge. The rest is void.
cdef struct Stretches:
    Py_ssize_t ends[4]


# Part of an output row, and where it reads.
cdef struct Span:
    int32_t offsets[SPAN]  # inside: of the cell that holds each position, from the row `origin`
    int32_t x[SPAN]  # on an edge: that cell
    int32_t y[SPAN]
    float across[MAX_TAPS][SPAN]  # weights
    float down[MAX_TAPS][SPAN]
    int32_t step_offsets[SPAN]  # see _plan_steps
    int32_t step_x[SPAN]
    int32_t step_y[SPAN]
    int32_t step_u[SPAN]
    int32_t step_v[SPAN]
    double map_tail[2 * LANES]
    Run runs[SPAN]
    int run_count
    bint has_steps
    Reach reach
    Py_ssize_t left, row, count, origin
    Py_ssize_t ahead  # bytes from what the span reads to what it will read some rows further down
    Source source
    const char* coordinates  # of this result
    const double* matrix
    const char* map_row


# The span's pixels of one group.
cdef struct Plane:
    const char* src
    const char* fill
    const char* under  # for transparent, what the destination held
    char* line  # the results; these three are in the source's type
    Py_ssize_t index


include "warp_parts/weights.pxi"
include "warp_parts/runs.pxi"
include "warp_parts/locate.pxi"
include "warp_parts/shortcuts.pxi"
include "warp_parts/blend.pxi"
include "warp_parts/linear_bytes.pxi"
include "warp_parts/edges.pxi"
include "warp_parts/nearest.pxi"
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
    job.level_count = len(levels)
    for level in range(job.level_count):
        describe(levels[level], &job.levels[level])
    _prepare(&job, levels[0], dst, coordinates, images, filter, border)
    job.fill, job.antialias = <const char*>data_of(fill), antialias

    cdef Py_ssize_t line_bytes = min(round_up(job.dst.width, LANES), SPAN) * job.pixel_bytes
    cdef Scratch used = scratch_of(sizeof(Span))
    job.patch = reserve(&used, PATCH_BYTES)
    job.line = reserve(&used, line_bytes + 64)
    job.under = reserve(&used, line_bytes if border == TRANSPARENT else 0)
    job.sums = reserve(&used, job.src.lanes * sizeof(double))
    threads = threads_worth_waking(threads, (
        <double>job.dst.batch * job.dst.groups * job.dst.height * job.dst.width
        * (30 if antialias else 1) * (1 + job.src.lanes * job.taps * job.taps / 8.0)))
    # Tall bands, as each plans its steps and starts with a cold cache.
    job.bands = ceil_div(8 * threads, job.dst.batch * job.bundles) if threads > 1 else 1
    job.band = min(max(ceil_div(job.dst.height, job.bands), 8), 256)
    job.bands = ceil_div(job.dst.height, job.band)
    run_tasks(_warp_band, &job, job.dst.batch * job.bundles * job.bands, used, threads)


cdef int _prepare(Job* job, src, dst, coordinates, images, filter, Border border) except -1:
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.coordinates = <const char*>data_of(coordinates)
    job.coordinates_stride = coordinates.nbytes // len(coordinates) if len(coordinates) > 1 else 0
    job.source = (PERSPECTIVE if coordinates.ndim == 3
                  else MAP_F32 if coordinates.itemsize == 4 else MAP_F64)
    job.images = <const Py_ssize_t*>data_of(images)
    job.nearest, job.antialias, job.border = filter is None, False, border
    job.filter = LINEAR if job.nearest else <Filter>filter
    job.taps = 1 if job.nearest else 2 * radius_of(job.filter)
    job.before = (job.taps - 1) // 2
    job.pixel_bytes = job.src.pixel_stride
    job.overread = _overread(job)
    job.across, job.down = _plan_axis(job, job.src.width), _plan_axis(job, job.src.height)
    job.huge = job.src.height * abs(job.src.row_stride) + job.src.width * job.pixel_bytes > 1 << 30
    job.bundles = ceil_div(job.dst.groups, GROUPS_TOGETHER)
    return 0


cdef int _overread(const Job* job) noexcept:
    cdef Py_ssize_t size = job.pixel_bytes
    if job.nearest:
        return 4 - size if size <= 4 else MAX_OVERREAD if size < 16 else 0
    if job.src.lanes > 4 or job.src.sample != U8:
        return 0
    return 8 - 2 * size if job.taps == 2 and size > 1 else -2 * size & 3


cdef void _warp_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t result = task // job.bands // job.bundles
    cdef Py_ssize_t first_group = task // job.bands % job.bundles * GROUPS_TOGETHER
    cdef Py_ssize_t top = task % job.bands * job.band, panel, right, y
    cdef Span* span = <Span*>scratch
    cdef Stretches stretches
    _enter_result(job, span, result)

    for panel in range(ceil_div(job.dst.width, PANEL)):
        right = min((panel + 1) * PANEL, job.dst.width)
        for y in range(top, min(top + job.band, job.dst.height)):
            span.left = panel * PANEL
            _enter_row(job, span, y, (span.left + right) // 2)
            stretches = _plan_row(job, span)
            while span.left < right:
                span.count = min(right - span.left, SPAN)
                _warp_span(job, span, &stretches, result, first_group, scratch)
                span.left += SPAN


cdef inline void _enter_coordinates(const Job* job, Span* span, Py_ssize_t result) noexcept nogil:
    span.coordinates = job.coordinates + result * job.coordinates_stride
    span.source, span.matrix = job.source, <const double*>span.coordinates
    if job.source == PERSPECTIVE and span.matrix[6] == span.matrix[7] == 0 and span.matrix[8] == 1:
        span.source = AFFINE


cdef void _enter_result(const Job* job, Span* span, Py_ssize_t result) noexcept nogil:
    _enter_coordinates(job, span, result)
    _plan_reach(job, span, 0)
    _plan_steps(job, span)


cdef inline void _enter_row(const Job* job, Span* span, Py_ssize_t y, Py_ssize_t x) noexcept nogil:
    """Move the span to row `y`, and see from column `x` how far ahead to prefetch."""
    cdef double[2] u, v
    cdef int i
    for i in range(2):
        span.row = y if i else min(y + max(4, 32 // job.pixel_bytes), job.dst.height - 1)
        if job.source >= MAP_F32:
            span.map_row = span.coordinates + span.row * job.dst.width * _point_bytes(job.source)
        _position(span, x, u + i, v + i)
    span.ahead = 0
    if fabs(u[0] - u[1]) + fabs(v[0] - v[1]) < 1000:
        span.ahead = (<Py_ssize_t>(u[0] - u[1]) * job.pixel_bytes
                      + <Py_ssize_t>(v[0] - v[1]) * job.src.row_stride)


cdef inline void _warp_span(const Job* job, Span* span, const Stretches* stretches,
                            Py_ssize_t result, Py_ssize_t first_group,
                            char* scratch) noexcept nogil:
    cdef Py_ssize_t group, first = span.left * job.src.lanes, count = span.count * job.src.lanes
    cdef bint in_vectors = job.nearest or not (
        job.src.sample == F64 or (job.antialias and _shrinks_everywhere(span)))
    cdef bint same_type = job.nearest or holds(&job.dst, job.src.sample)
    # Stores may spoil 16 bytes after a span, which the next one overwrites.
    cdef bint in_place = (same_type and job.border != TRANSPARENT
                          and (job.dst.width - span.left - span.count) * job.pixel_bytes >= 16)
    cdef Plane plane
    cdef char* row
    plane.under = scratch + job.under
    if in_vectors:
        _locate(job, span, stretches)

    for group in range(first_group, min(first_group + GROUPS_TOGETHER, job.dst.groups)):
        row = (job.dst.data + result * job.dst.batch_stride + group * job.dst.group_stride
               + span.row * job.dst.row_stride)
        plane.index = job.images[result] * job.src.groups + group
        plane.src = (job.src.data + job.images[result] * job.src.batch_stride
                     + group * job.src.group_stride)
        plane.fill = job.fill + group * job.pixel_bytes
        plane.line = row + span.left * job.pixel_bytes if in_place else scratch + job.line
        if job.border == TRANSPARENT and same_type:
            memcpy(scratch + job.under, row + span.left * job.pixel_bytes,
                   span.count * job.pixel_bytes)
        elif job.border == TRANSPARENT:
            read_samples(&job.dst, row, first, count, job.src.sample, scratch + job.under)

        if in_vectors:
            _sample_runs(job, span, &plane, scratch + job.patch)
        if job.antialias or not in_vectors:
            _sample_precisely(job, span, &plane, <double*>(scratch + job.sums))

        if not same_type:
            write_samples(&job.dst, row, first, count, job.src.sample, plane.line)
        elif not in_place:
            memcpy(row + span.left * job.pixel_bytes, plane.line, span.count * job.pixel_bytes)


cdef inline void _sample_runs(const Job* job, Span* span, const Plane* plane,
                              char* patch) noexcept nogil:
    cdef Py_ssize_t vector, index, i, first = 0, lanes = job.src.lanes
    cdef Run run
    for index in range(span.run_count):
        run = span.runs[index]
        if run.place == INSIDE and job.pixel_bytes * job.taps > 3:  # else it gains nothing
            _fetch_ahead(job, span, plane, first, run.end)
        if run.place == VOID and job.border == TRANSPARENT:
            memcpy(plane.line + first * job.pixel_bytes, _backdrop(job, plane, first),
                   (run.end - first) * job.pixel_bytes)
        elif run.place == VOID:
            _repeat_pixel(job, plane, plane.fill, first, run.end)
        elif run.place == CORNER:
            _sample_corner(job, span, plane, first, run.end, patch)
        elif job.nearest:
            _copy_nearest(job, span, plane, first, run)
        elif lanes > 4 and lanes >= LANES:
            _blend_wide_pixels(job, span, plane, first, run)
        elif lanes > 4 or run.place == EDGE:
            for vector in range(first // LANES, ceil_div(run.end, LANES)):
                i = vector * LANES
                _blend_through_patch(job, span, plane, i, run.place, patch)
        else:
            _blend(job, span, _window_base(job, span, plane), job.src.row_stride,
                   span.offsets + first, first, run.end - first, lanes,
                   plane.line + first * job.pixel_bytes)
        first = run.end


cdef inline void _fetch_ahead(const Job* job, const Span* span, const Plane* plane,
                              Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    """A cache line of the source serves several rows, so each asks for a different few pixels."""
    cdef const char* src = plane.src + span.origin * job.src.row_stride + span.ahead
    cdef int step = 15 if job.pixel_bytes <= 4 else 3
    first += span.row & step
    while first < end:
        prefetch(src + span.offsets[first])
        first += step
