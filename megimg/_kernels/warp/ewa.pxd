# From a tile to the antialiased values of those pixels at which its matrix shrinks.
#
# Chosen when antialiasing is asked for. It runs alone if an affine matrix shrinks, and under
# perspective it overwrites some of the plain results.
#
# Each lane of a vector sums one pixel's footprint. All go through their rows together, each from
# where its own weights start, and as far as the largest needs: the others' weights are exactly zero
# by then. So a pixel's sum depends neither on its neighbours nor on the vector's width. A row is
# taken a *run* of taps at a time. Each pixel's run is loaded in blocks, which are transposed so
# that a vector holds one sample of every pixel. Runs that leave the held part of a level are first
# copied through the border, so any footprint is safe.

from libc.math cimport fabs
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memcpy, memset

from ..common.pixels cimport F32, F64, U16, U8, Border, Pixels, Sample, plane_at, read_samples
from ..common.tasks cimport Scratch, ceil_div, reserve, round_up
from ..common.transpose cimport transpose
from ..simd cimport (BLOCK_BYTES, VEC_BYTES, add_f32, add_i32, add_weighed_f32, afresh,
                     any_negative_i32, at_most_f32, bit_or, div_f32, field32, gather_blocks,
                     i32_to_f32, load, lowest_bit, mul_add_f32, mul_f32, mul_i32, splat_f32,
                     splat_i32, store, sub_f32, sub_i32, truncate_f32_to_i32, vec)
from .ewa_footprints cimport (LEEWAY, Descent, Footprints, Level, Pyramid, next_footprints,
                              next_pixel, start_descent)
from .fill cimport copy_small
from .source cimport Plane, Source, backdrop_of, held_index
from .tile cimport VEC_PIXELS, Box, Tile
from .vectors cimport abs_f32, clamp_f32, dot_f32, mask_less
from .weights cimport weight_at

cdef enum:
    RUN = 8


cdef struct Ewa:
    Pyramid pyramid
    Py_ssize_t totals, values, runs  # offsets in scratch
    Py_ssize_t overrun  # pixels that the last block of a run may reach beyond it, at most


cdef struct Run:
    vec weights[RUN]
    int32_t offsets[VEC_PIXELS]  # of each pixel's first tap
    const char* base
    Py_ssize_t taps


cdef inline Py_ssize_t _copy_pitch(const Source* src) noexcept nogil:
    return round_up(RUN * src.pixels.lanes * max(src.pixels.sample_bytes, 4), BLOCK_BYTES)


cdef inline void plan_ewa(const Source* src, Scratch* used, Ewa* ewa) noexcept:
    ewa.overrun = ceil_div(BLOCK_BYTES, src.pixel_bytes)
    ewa.totals = reserve(used, (src.pixels.lanes + 1) * VEC_PIXELS * sizeof(double))
    ewa.values = reserve(used, (RUN * src.pixels.lanes + BLOCK_BYTES) * VEC_BYTES)
    ewa.runs = reserve(used, VEC_PIXELS * _copy_pitch(src))


cdef inline void antialias_tile(const Source* src, const Ewa* ewa, const Tile* tile, Box wanted,
                                const Plane* plane, char* scratch) noexcept nogil:
    """`wanted` is counted from the tile's corner."""
    cdef Py_ssize_t row, vector, start, at
    cdef Descent descent
    cdef Footprints footprints
    memset(&footprints, 0, sizeof(footprints))
    for row in range(wanted.top, wanted.bottom):
        for vector in range(wanted.left // VEC_PIXELS, ceil_div(wanted.right, VEC_PIXELS)):
            start = row * plane.stride + vector * VEC_PIXELS * src.pixel_bytes
            start_descent(tile, vector * VEC_PIXELS, row, wanted, &descent)
            while next_footprints(src, &ewa.pyramid, &descent, &footprints):
                _sum_footprints(src, ewa, plane, &footprints, start, scratch)
            while descent.unseen:
                at = start + lowest_bit(descent.unseen) * src.pixel_bytes
                copy_small(plane.results + at, backdrop_of(plane, at), src.pixel_bytes)
                descent.unseen &= descent.unseen - 1


cdef inline Py_ssize_t _largest(vec counts, unsigned mask) noexcept nogil:
    cdef int32_t[VEC_PIXELS] each
    cdef int32_t most = 0
    cdef int i
    store(each, counts)
    for i in range(VEC_PIXELS):
        most = max(most, each[i] & -<int32_t>(mask >> i & 1))
    return most


cdef inline void _sum_footprints(const Source* src, const Ewa* ewa, const Plane* plane,
                                 const Footprints* footprints, Py_ssize_t start,
                                 char* scratch) noexcept nogil:
    """Write their results, of which the first lane's is at `start`."""
    cdef vec one = splat_f32(1), xx = footprints.xx, xy = footprints.xy, yy = footprints.yy
    cdef vec stretch = div_f32(one, xx), reach = mul_f32(stretch, splat_f32(src.taps // 2))
    cdef vec shear = mul_f32(xy, stretch), vertical = one, dx, dy, skip
    cdef vec rounding_x = at_most_f32(sub_f32(stretch, one), one)
    cdef vec rounding_y = at_most_f32(sub_f32(div_f32(one, yy), one), one)
    cdef Py_ssize_t i, row, first = 0, height = _largest(footprints.height, footprints.mask)
    cdef Py_ssize_t width = _largest(truncate_f32_to_i32(
        mul_add_f32(reach, splat_f32(2), splat_f32(1 + LEEWAY))), footprints.mask)
    # Circles and axis-aligned ellipses have the same horizontal weights in every row.
    cdef bint slants = footprints.mask & mask_less(splat_f32(0), abs_f32(xy)) != 0
    cdef vec[RUN] horizontal
    cdef Run run
    memset(scratch + ewa.totals, 0,
           (src.pixels.lanes + 1) * VEC_PIXELS * max(src.pixels.sample_bytes, 4))
    while first < width:
        run.taps = min(width - first, <Py_ssize_t>RUN)
        for row in range(height):
            dy = add_f32(footprints.dy, splat_f32(row))
            # From the cell to the run's first tap.
            skip = add_f32(splat_f32(first), next_pixel(
                sub_f32(splat_f32(0), add_f32(mul_add_f32(shear, dy, reach), footprints.dx))))
            if not slants:
                vertical = weight_at(src.filter, mul_f32(yy, dy), rounding_y)
            for i in range(run.taps):
                if slants or not row:
                    dx = add_f32(add_f32(skip, splat_f32(i)), footprints.dx)
                    horizontal[i] = weight_at(src.filter, dot_f32(dx, xx, dy, xy), rounding_x)
                    if slants:
                        vertical = weight_at(src.filter, dot_f32(dx, xy, dy, yy), rounding_y)
                run.weights[i] = mul_f32(horizontal[i], vertical)
            _find_run(src, plane, footprints, start, ewa.overrun,
                      add_i32(footprints.x, truncate_f32_to_i32(skip)),
                      add_i32(footprints.y, splat_i32(row)), &run, scratch + ewa.runs)
            if src.pixels.sample == F64:
                _add_run_float64(src, &run, footprints.mask, <double*>(scratch + ewa.totals))
            else:
                _add_run(&footprints.level.pixels, &run, <vec*>(scratch + ewa.values),
                         <vec*>(scratch + ewa.totals))
        first += RUN
    _write_means(src, plane.results + start, footprints.mask, scratch + ewa.totals)


cdef inline void _find_run(const Source* src, const Plane* plane, const Footprints* footprints,
                           Py_ssize_t start, Py_ssize_t overrun, vec x, vec y, Run* run,
                           char* copies) noexcept nogil:
    """In place if every pixel's blocks lie inside its row, and offsets reach them all."""
    cdef const Level* level = footprints.level
    cdef Py_ssize_t size = level.pixels.pixel_stride, stride = level.pixels.row_stride, i
    cdef Py_ssize_t width = level.held.right - level.held.left
    cdef Py_ssize_t height = level.held.bottom - level.held.top
    cdef vec held_x = sub_i32(x, splat_i32(level.held.left))
    cdef vec held_y = sub_i32(y, splat_i32(level.held.top))
    cdef vec outside = bit_or(bit_or(held_x,
                                     sub_i32(splat_i32(width - run.taps - overrun), held_x)),
                              bit_or(held_y, sub_i32(splat_i32(height - 1), held_y)))
    cdef const char* pixels = plane_at(&level.pixels, plane.index)
    if not any_negative_i32(outside) and height * fabs(<double>stride) + width * size < INT32_MAX:
        run.base = pixels + (level.held.top * stride + level.held.left * size)
        store(run.offsets,
              add_i32(mul_i32(held_x, splat_i32(size)), mul_i32(held_y, splat_i32(stride))))
        return
    cdef int32_t[VEC_PIXELS] columns, rows
    store(columns, x)
    store(rows, y)
    for i in range(VEC_PIXELS):
        run.offsets[i] = i * _copy_pitch(src)
        if footprints.mask >> i & 1:
            _copy_run(src, level, pixels, columns[i], rows[i], run.taps,
                      backdrop_of(plane, start + i * src.pixel_bytes), copies + run.offsets[i])
    run.base = copies


cdef inline void _copy_run(const Source* src, const Level* level, const char* pixels, Py_ssize_t x,
                           Py_ssize_t y, Py_ssize_t taps, const char* backdrop,
                           char* copy) noexcept nogil:
    cdef const Pixels* image = &level.pixels
    cdef Box held = level.held
    cdef Border border = src.border
    cdef Py_ssize_t size = image.pixel_stride, width = image.width, i, column = -1
    cdef bint converts = image.sample != src.pixels.sample
    y = held_index(y, image.height, held.top, held.bottom, border)
    pixels += max(y, 0) * image.row_stride
    if y >= 0 and held.left <= x <= held.right - taps:
        memcpy(copy, pixels + x * size, taps * size)
        return
    for i in range(taps):
        if y >= 0:
            column = held_index(x + i, width, held.left, held.right, border)
        if column < 0 and converts:  # once, as the level holds its samples
            read_samples(&src.pixels, backdrop, 0, image.lanes, image.sample, copy + i * size)
            backdrop, converts = copy + i * size, False
        else:
            copy_small(copy + i * size, pixels + column * size if column >= 0 else backdrop, size)


cdef inline void _add_run(const Pixels* level, const Run* run, vec* values,
                          vec* totals) noexcept nogil:
    """`totals` has the weights' and then each channel's."""
    cdef Py_ssize_t lanes = level.lanes, taps = run.taps, i, c
    if level.sample == U8:
        _transpose_run(run, taps * lanes, 1, values)
    elif level.sample == U16:
        _transpose_run(run, taps * lanes, 2, values)
    else:
        _transpose_run(run, taps * lanes, 4, values)
    cdef vec total = splat_f32(0)
    for i in range(taps):
        total = add_f32(total, run.weights[i])
    store(totals, add_f32(load(totals), total))
    if lanes == 3:
        _add_channels(run, values, 3, 3, totals)
        return
    for c in range(lanes // 4):
        _add_channels(run, values + 4 * c, lanes, 4, totals + 4 * c)
    for c in range(lanes & ~3, lanes):
        _add_channels(run, values + c, lanes, 1, totals + c)


cdef inline void _add_channels(const Run* run, const vec* values, Py_ssize_t lanes, int together,
                               vec* totals) noexcept nogil:
    cdef vec[4] sums
    cdef Py_ssize_t i
    cdef int c
    for c in range(together):
        sums[c] = splat_f32(0)
    for i in range(run.taps):
        for c in range(together):
            sums[c] = add_weighed_f32(sums[c], load(values + i * lanes + c), run.weights[i])
    for c in range(together):
        store(totals + 1 + c, add_f32(load(totals + 1 + c), sums[c]))


cdef inline void _transpose_run(const Run* run, Py_ssize_t samples, int size,
                                vec* values) noexcept nogil:
    """A vector of float32 for each sample, and for any others in the last block."""
    cdef vec[4] words
    cdef Py_ssize_t block
    cdef int k, part
    for block in range(ceil_div(samples * size, BLOCK_BYTES)):
        for k in range(4):
            words[k] = gather_blocks(run.base + block * BLOCK_BYTES, afresh(run.offsets + k), 4)
        transpose(words, 4)
        for k in range(4):
            for part in range(4 // size):
                store(values,
                      words[k] if size == 4 else i32_to_f32(field32(words[k], part * size, size)))
                values += 1


cdef inline void _add_run_float64(const Source* src, const Run* run, unsigned wanted,
                                  double* totals) noexcept nogil:
    cdef Py_ssize_t lanes = src.pixels.lanes, pixel, i, c
    cdef float[RUN][VEC_PIXELS] weights
    cdef const double* tap
    memcpy(weights, run.weights, run.taps * VEC_BYTES)
    for i in range(run.taps):
        for pixel in range(VEC_PIXELS):
            if wanted >> pixel & 1 and weights[i][pixel] != 0:  # it must not touch a NaN
                tap = <const double*>(run.base + run.offsets[pixel]) + i * lanes
                totals[pixel] += weights[i][pixel]
                for c in range(lanes):
                    totals[(1 + c) * VEC_PIXELS + pixel] += weights[i][pixel] * tap[c]


cdef inline void _write_means(const Source* src, char* results, unsigned mask,
                              char* totals) noexcept nogil:
    cdef Sample sample = src.pixels.sample
    cdef const double* wide = <const double*>totals
    cdef double[VEC_PIXELS] means
    cdef Py_ssize_t c, i
    cdef char* channel
    cdef vec mean
    for c in range(src.pixels.lanes):
        channel = results + c * src.pixels.sample_bytes
        if sample == F64:
            for i in range(VEC_PIXELS):
                means[i] = wide[(1 + c) * VEC_PIXELS + i] / wide[i]
            _store_masked(<char*>means, mask, channel, src.pixel_bytes, 8)
            continue
        mean = div_f32(load(totals + (1 + c) * VEC_BYTES), load(totals))
        if sample == F32:
            store(means, mean)
            _store_masked(<char*>means, mask, channel, src.pixel_bytes, 4)
            continue
        mean = clamp_f32(add_f32(mean, splat_f32(0.5)), 0, 255 if sample == U8 else 65535)
        store(means, truncate_f32_to_i32(mean))
        if sample == U8:
            _store_masked(<char*>means, mask, channel, src.pixel_bytes, 1)
        else:
            _store_masked(<char*>means, mask, channel, src.pixel_bytes, 2)


cdef inline void _store_masked(const char* values, unsigned mask, char* dst, Py_ssize_t gap,
                               int size) noexcept nogil:
    """The low `size` bytes of each wanted lane."""
    cdef int i
    for i in range(VEC_PIXELS):
        if mask >> i & 1:
            memcpy(dst + i * gap, values + i * max(size, 4), size)
