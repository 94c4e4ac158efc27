# From runs of taps and their weights to the sums of antialiasing, a pixel in each lane.
#
# A *run* is four taps side by side. Each pixel's run is loaded in blocks, which are transposed so
# that a vector holds one sample of every pixel. The last block may reach up to 16 bytes past the
# run. A run is summed from left to right, and then added to the totals with its row's weight. For
# uint8 the runs' weights are pairs of Q14, whose sums are exact in int32 and in float32 alike, so
# every count of lanes gives the same bits.

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from ..common.pixels cimport F32, U16, U8, Sample
from ..common.tasks cimport ceil_div
from ..common.transpose cimport transpose
from ..simd cimport (BLOCK_BYTES, VEC_BYTES, add_dot_i16, add_weighed_f32, afresh, div_f32,
                     dot_i16, field32, gather_blocks, i32_to_f32, load, lowest_bit, mul_add_f32,
                     select_bytes, splat_block, splat_f32, splat_i32, store, truncate_f32_to_i32,
                     vec)
from .blend_bytes cimport load_pairs, q14, store_bytes
from .shuffles cimport SHUFFLES
from .source cimport Source
from .tile cimport VEC_PIXELS
from .vectors cimport clamp_f32

cdef enum:
    RUN = 4
    ROWS = 16  # of runs that are weighed before they are added
    EVERY_LANE = (1 << VEC_PIXELS) - 1


# Runs that lie one below the other.
cdef struct Runs:
    const char* base
    Py_ssize_t stride, rows
    Py_ssize_t taps  # the others of each run weigh nothing
    const int32_t* offsets  # of each pixel's first tap
    const vec* horizontal  # RUN of them
    const vec* vertical
    Py_ssize_t step  # 1 if each row has its own offsets and horizontal weights, and otherwise 0


# `sums` has a vector for each channel. For float64 it has two, after two for the weights.
ctypedef void (*AddRuns)(const Runs* runs, Py_ssize_t lanes, vec* sums) noexcept nogil


cdef inline AddRuns choose_add_runs(Sample sample, Py_ssize_t lanes) noexcept nogil:
    if sample == U8:
        return _add_uint8 if lanes <= 4 else _add_wide_uint8
    if sample == U16:
        return _add_uint16
    return _add_float32 if sample == F32 else _add_float64


cdef inline void _add_uint8(const Runs* runs, Py_ssize_t lanes, vec* sums) noexcept nogil:
    if lanes == 3 and runs.taps > 2:
        _add_bytes(runs[0], 4, 3, sums)
    elif lanes == 3:
        _add_bytes(runs[0], 2, 3, sums)
    elif lanes == 1:
        _add_bytes(runs[0], 4, 1, sums)
    elif lanes == 2:
        _add_bytes(runs[0], 4, 2, sums)
    else:
        _add_bytes(runs[0], 4, 4, sums)


cdef inline void _add_wide_uint8(const Runs* runs, Py_ssize_t lanes, vec* sums) noexcept nogil:
    _add_wide(runs[0], 1, lanes, sums)


cdef inline void _add_uint16(const Runs* runs, Py_ssize_t lanes, vec* sums) noexcept nogil:
    _choose_lanes(runs, 2, lanes, sums)


cdef inline void _add_float32(const Runs* runs, Py_ssize_t lanes, vec* sums) noexcept nogil:
    _choose_lanes(runs, 4, lanes, sums)


cdef inline void _choose_lanes(const Runs* runs, int size, Py_ssize_t lanes,
                               vec* sums) noexcept nogil:
    if lanes == 1:
        _add_floats(runs[0], size, 1, sums)
    elif lanes == 3:
        _add_floats(runs[0], size, 3, sums)
    elif lanes == 4 and size == 2:
        _add_floats(runs[0], size, 4, sums)
    else:
        _add_wide(runs[0], size, lanes, sums)


cdef inline void _next_row(Runs* runs) noexcept nogil:
    runs.base += runs.stride
    runs.offsets += runs.step * VEC_PIXELS
    runs.horizontal += runs.step * RUN
    runs.vertical += 1


cdef inline vec pack_run(vec* weights) noexcept nogil:
    """Turn a run's weights into two pairs of Q14, and return their total."""
    cdef int i
    for i in range(2):
        weights[i] = select_bytes(splat_i32(0xffff), q14(weights[2 * i]), q14(weights[2 * i + 1]))
    return i32_to_f32(add_dot_i16(dot_i16(weights[0], splat_i32(0x10001)), weights[1],
                                  splat_i32(0x10001)))


cdef inline void add_byte_run(const char* base, const int32_t* offsets, const vec* horizontal,
                              vec vertical, int taps, int lanes, vec* sums) noexcept nogil:
    cdef vec[8] pairs
    cdef vec run
    cdef int c
    load_pairs(base, offsets, splat_block(SHUFFLES.pairs[taps // 4][lanes - 1][0]), taps, lanes,
               pairs)
    for c in range(lanes):
        run = dot_i16(pairs[taps // 2 * c], horizontal[0])
        if taps == 4:
            run = add_dot_i16(run, pairs[2 * c + 1], horizontal[1])
        sums[c] = mul_add_f32(i32_to_f32(run), vertical, sums[c])


cdef inline void _add_bytes(Runs runs, int taps, int lanes, vec* sums) noexcept nogil:
    cdef vec[4] totals
    cdef int c
    for c in range(lanes):
        totals[c] = load(sums + c)
    for _ in range(runs.rows):
        add_byte_run(runs.base, runs.offsets, runs.horizontal, runs.vertical[0], taps, lanes,
                     totals)
        _next_row(&runs)
    for c in range(lanes):
        store(sums + c, totals[c])


cdef inline void _load_words(const char* base, const int32_t* offsets, vec* words) noexcept nogil:
    cdef int k
    for k in range(4):
        words[k] = gather_blocks(base, afresh(offsets + k), 4)
    transpose(words, 4)


cdef inline vec _sample_of(const vec* words, int i, int size) noexcept nogil:
    if size == 4:
        return words[i]
    return i32_to_f32(field32(words[i * size // 4], i * size % 4, size))


cdef inline void _add_floats(Runs runs, int size, int lanes, vec* sums) noexcept nogil:
    cdef vec[4] totals, run
    cdef int c
    for c in range(lanes):
        totals[c] = load(sums + c)
    for _ in range(runs.rows):
        for c in range(lanes):
            run[c] = splat_f32(0)
        _add_block(&runs, 0, size, lanes, run)
        _add_block(&runs, 1, size, lanes, run)
        _add_block(&runs, 2, size, lanes, run)
        for c in range(lanes):
            totals[c] = add_weighed_f32(totals[c], run[c], load(runs.vertical))
        _next_row(&runs)
    for c in range(lanes):
        store(sums + c, totals[c])


cdef inline void _add_block(const Runs* runs, int block, int size, int lanes,
                            vec* run) noexcept nogil:
    cdef int i, first = block * BLOCK_BYTES // size
    cdef vec[4] words
    if first < RUN * lanes and first < runs.taps * lanes:
        _load_words(runs.base + block * BLOCK_BYTES, runs.offsets, words)
        for i in range(first, min(first + BLOCK_BYTES // size, RUN * lanes)):
            run[i % lanes] = add_weighed_f32(run[i % lanes], _sample_of(words, i - first, size),
                                             load(runs.horizontal + i // lanes))


cdef inline void _add_wide(Runs runs, int size, Py_ssize_t lanes, vec* sums) noexcept nogil:
    """Any count of lanes, four at a time."""
    cdef vec[4] words, run
    cdef vec weight
    cdef Py_ssize_t group, tap
    cdef int c
    for _ in range(runs.rows):
        for group in range(ceil_div(lanes, 4)):
            for c in range(4):
                run[c] = splat_f32(0)
            for tap in range(runs.taps):
                _load_words(runs.base + (tap * lanes + 4 * group) * size, runs.offsets, words)
                weight = load(runs.horizontal + tap) if size > 1 else i32_to_f32(
                    dot_i16(load(runs.horizontal + tap // 2), splat_i32(1 << tap % 2 * 16)))
                for c in range(4):
                    run[c] = add_weighed_f32(run[c], _sample_of(words, c, size), weight)
            for c in range(4):
                if 4 * group + c < lanes:
                    store(sums + 4 * group + c,
                          add_weighed_f32(load(sums + 4 * group + c), run[c], load(runs.vertical)))
        _next_row(&runs)


cdef inline void _add_float64(const Runs* given, Py_ssize_t lanes, vec* sums) noexcept nogil:
    """It sums the weights too, so that a flat image stays flat to the last bits."""
    cdef Runs runs = given[0]
    cdef double* totals = <double*>sums
    cdef float[2][VEC_PIXELS] factors
    cdef const double* tap
    cdef Py_ssize_t pixel, i, c
    cdef double weight
    for _ in range(runs.rows):
        store(factors[0], load(runs.vertical))
        for i in range(runs.taps):
            store(factors[1], load(runs.horizontal + i))
            for pixel in range(VEC_PIXELS):
                weight = <double>factors[0][pixel] * factors[1][pixel]
                if weight != 0:  # it must not touch a NaN
                    tap = <const double*>(runs.base + runs.offsets[pixel]) + i * lanes
                    totals[pixel] += weight
                    for c in range(lanes):
                        totals[(1 + c) * VEC_PIXELS + pixel] += weight * tap[c]
        _next_row(&runs)


cdef inline void write_means(const Source* src, vec total, vec* sums, unsigned mask,
                             char* results) noexcept nogil:
    """Those of the pixels in `mask`, whose weights come to `total`. It clears the `sums`."""
    cdef Py_ssize_t lanes = src.pixels.lanes
    if src.pixels.sample != U8 or lanes > 4 or lanes == 2 or mask != EVERY_LANE:
        _write_channels(src, total, sums, mask, results)
    elif lanes == 3:
        write_bytes(total, sums, 3, results)
    elif lanes == 1:
        write_bytes(total, sums, 1, results)
    else:
        write_bytes(total, sums, 4, results)
    memset(sums, 0, vectors_of_sums(src) * VEC_BYTES)


cdef inline vec _rounded_mean(vec total, vec weighted) noexcept nogil:
    return mul_add_f32(weighted, div_f32(splat_f32(1), total), splat_f32(0.5))


cdef inline void write_bytes(vec total, const vec* sums, int lanes, char* results) noexcept nogil:
    cdef vec[4] channels
    cdef int c
    for c in range(lanes):
        channels[c] = truncate_f32_to_i32(_rounded_mean(total, sums[c]))
    store_bytes(results, channels, lanes)


cdef inline void _write_channels(const Source* src, vec total, vec* sums, unsigned mask,
                                 char* results) noexcept nogil:
    cdef Py_ssize_t c, i, gap = src.pixel_bytes, size = src.pixels.sample_bytes
    cdef double* wide = <double*>sums
    cdef double[VEC_PIXELS] means
    for c in range(src.pixels.lanes):
        if size == 8:
            for i in range(VEC_PIXELS):
                means[i] = wide[(1 + c) * VEC_PIXELS + i] / wide[i]
            _store_masked(<char*>means, mask, results + 8 * c, gap, 8)
        elif size == 4:
            store(means, div_f32(load(sums + c), total))
            _store_masked(<char*>means, mask, results + 4 * c, gap, 4)
        else:
            store(means, truncate_f32_to_i32(
                clamp_f32(_rounded_mean(total, load(sums + c)), 0, 255 if size == 1 else 65535)))
            if size == 1:
                _store_masked(<char*>means, mask, results + c, gap, 1)
            else:
                _store_masked(<char*>means, mask, results + 2 * c, gap, 2)


cdef inline Py_ssize_t vectors_of_sums(const Source* src) noexcept nogil:
    return 2 * src.pixels.lanes + 2 if src.pixels.sample_bytes == 8 else src.pixels.lanes


cdef inline void _store_masked(const char* values, unsigned mask, char* dst, Py_ssize_t gap,
                               int size) noexcept nogil:
    """The low `size` bytes of each wanted lane."""
    cdef int i
    while mask:
        i, mask = lowest_bit(mask), mask & mask - 1
        memcpy(dst + i * gap, values + i * max(size, 4), size)
