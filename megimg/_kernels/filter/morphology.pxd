"""The maximum or minimum under a footprint. Every step is the extreme of a few whole lines.

A rectangle is taken down the columns first, by van Herk's method: three operations for a sample at
any height. Along the row, each pass makes the stretch that a sample stands for four times as long.

Any other footprint is a list of runs along rows, as in Urbach and Wilkinson's method. Each source
row keeps its extremes over 1, 2, 4, ... pixels, and two of those cover a run.

What lies outside the image is left out. A NaN under the footprint gives NaN.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from ..common.tasks cimport Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of
from ..simd cimport VEC_BYTES, load, load_first, store, store_first, vec
from .addresses cimport opaque
from .extremes_3x3 cimport extreme, extremes_3x3, suits_3x3
from .tiles cimport (CACHED_BYTES, Images, Tile, Tiling, output_at, plan_tiling, source_row,
                     tile_of)


cdef enum:
    _FEW = 6  # lines, which are combined directly


cdef struct Run:
    Py_ssize_t y, x, length


cdef struct Footprint:
    Py_ssize_t up, down, left, right
    const Run* runs  # NULL for the whole rectangle
    Py_ssize_t count


# The extreme of some lines of so many bytes. It touches no other byte. `dst` may be one of them.
ctypedef void (*Combine)(const ExtremesJob* job, char* dst, const char** lines, Py_ssize_t count,
                         Py_ssize_t length) noexcept nogil


cdef struct ExtremesJob:
    const Images* images
    Footprint footprint
    bint is_max
    Combine combine  # so that it is compiled once
    Tiling tiling
    Py_ssize_t pitch, levels  # of a line, and the lines that a source row has under runs
    Py_ssize_t lines, kept, pointers  # offsets in scratch


# Where a tile's lines lie. All are in bytes.
cdef struct Stretch:
    Py_ssize_t pixel, length  # of a line, with the halo on both sides
    Py_ssize_t start, inside  # of the part that is in the image
    Py_ssize_t first  # of that part, in a source row


cdef inline int take_extremes(const Images* images, Footprint footprint, bint is_max,
                              int threads) except -1:
    cdef ExtremesJob job
    cdef Py_ssize_t size = images.src.sample_bytes, lanes = images.src.lanes, i
    cdef Py_ssize_t height = footprint.up + footprint.down + 1
    cdef Py_ssize_t halo = footprint.left + footprint.right
    job.images, job.footprint, job.is_max, job.levels = images, footprint, is_max, 1
    job.combine = _combine_any
    for i in range(footprint.count):
        while 2 << (job.levels - 1) <= footprint.runs[i].length:
            job.levels += 1
    cdef Py_ssize_t samples = min(CACHED_BYTES // (height * job.levels), 8192) // size
    job.tiling = plan_tiling(&images.dst, max(samples, 8 * halo * lanes, 1024 // size), 0,
                             height // 2, threads)
    job.pitch = round_up((job.tiling.width + halo) * lanes * size + 64, 64) | 64

    cdef Py_ssize_t kept = height * job.levels if footprint.runs else min(height, job.tiling.height)
    cdef Scratch used = scratch_of(0)
    job.lines, job.kept = reserve(&used, 4 * job.pitch + 64), reserve(&used, kept * job.pitch)
    job.pointers = reserve(&used, (2 * footprint.count + _FEW) * sizeof(char*))
    return run_tasks(_extremes_task, &job, job.tiling.tasks, used, threads)


cdef inline void _extremes_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const ExtremesJob* job = <const ExtremesJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    cdef Py_ssize_t pixel = tile.src.pixel_stride
    cdef Py_ssize_t left = tile.left - job.footprint.left, right = tile.right + job.footprint.right
    cdef Py_ssize_t low = max(left, 0), high = min(right, tile.src.width)
    cdef Stretch stretch = Stretch(pixel, (right - left) * pixel, (low - left) * pixel,
                                   (high - low) * pixel, low * pixel)
    cdef Footprint reach = job.footprint
    if reach.runs:
        _under_runs(job, &tile, stretch, scratch)
    elif reach.up == reach.down == reach.left == reach.right == 1 and suits_3x3(&tile):
        extremes_3x3(&tile, job.is_max)
    else:
        _under_rectangle(job, &tile, stretch, scratch)


cdef inline void _fill_neutral(const ExtremesJob* job, char* line,
                               Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t size = job.images.src.sample_bytes, i
    cdef double neutral = -INFINITY if job.is_max else INFINITY
    if size <= 2:
        memset(line, 0 if job.is_max else 255, length)
    for i in range(length // size if size > 2 else 0):
        if size == 4:
            (<float*>line)[i] = <float>neutral
        else:
            (<double*>line)[i] = neutral


cdef inline void _combine_two(const ExtremesJob* job, char* dst, const char* a, const char* b,
                              Py_ssize_t length) noexcept nogil:
    cdef const char* pair[2]
    pair[0], pair[1] = a, b
    job.combine(job, dst, pair, 2, length)


cdef inline void _under_rectangle(const ExtremesJob* job, const Tile* tile, Stretch stretch,
                                  char* scratch) noexcept nogil:
    """Rows beyond the image are the nearest one again, which changes no extreme."""
    cdef Py_ssize_t up = job.footprint.up, height = up + job.footprint.down + 1
    cdef Py_ssize_t inside = stretch.inside, top = tile.top, count, y, i
    cdef char* line = scratch + job.lines + (-stretch.start & 63)  # aligned inside the image
    cdef char* prefix = scratch + job.lines + 3 * job.pitch + 64
    cdef char* suffixes = scratch + job.kept
    cdef char* suffix
    cdef const char** rows = <const char**>(scratch + job.pointers)
    cdef const char* below
    _fill_neutral(job, line, stretch.length)
    for y in range(top, tile.bottom if height <= _FEW else top):
        for i in range(height):
            rows[i] = source_row(tile, y - up + i) + stretch.first
        job.combine(job, line + stretch.start, rows, height, inside)
        _along_row(job, stretch, line, scratch, output_at(tile, y))

    # The windows of a block of rows all hold one row. Each has a suffix of the rows down to that
    # one, and a prefix of those after it.
    while height > _FEW and top < tile.bottom:
        count = min(height, tile.bottom - top)
        below = source_row(tile, top - up + height - 1) + stretch.first
        for i in range(height - 1, -1, -1):
            suffix = suffixes + min(i, count - 1) * job.pitch
            _combine_two(job, suffix, source_row(tile, top - up + i) + stretch.first, below, inside)
            below = suffix
        below = source_row(tile, top - up + height - 1) + stretch.first
        for i in range(count):
            _combine_two(job, prefix, source_row(tile, top - up + height - 1 + i) + stretch.first,
                         below, inside)
            _combine_two(job, line + stretch.start, suffixes + i * job.pitch, prefix, inside)
            _along_row(job, stretch, line, scratch, output_at(tile, top + i))
            below = prefix
        top += count


cdef inline void _along_row(const ExtremesJob* job, Stretch stretch, const char* line,
                            char* scratch, char* dst) noexcept nogil:
    cdef Py_ssize_t width = job.footprint.left + job.footprint.right + 1, span = 1, turn = 0, i
    cdef const char* parts[_FEW]
    cdef char* longer
    while _FEW * span < width:
        for i in range(4):
            parts[i] = line + i * span * stretch.pixel
        span, turn = 4 * span, 1 - turn
        longer = scratch + job.lines + (1 + turn) * job.pitch + 64
        job.combine(job, longer, parts, 4, stretch.length - (span - 1) * stretch.pixel)
        line = longer
    for i in range(ceil_div(width, span)):
        parts[i] = line + min(i * span, width - span) * stretch.pixel
    job.combine(job, dst, parts, ceil_div(width, span),
                stretch.length - (width - 1) * stretch.pixel)


cdef inline void _under_runs(const ExtremesJob* job, const Tile* tile, Stretch stretch,
                             char* scratch) noexcept nogil:
    cdef Footprint footprint = job.footprint
    cdef Py_ssize_t height = footprint.up + footprint.down + 1, slot = job.levels * job.pitch
    cdef Py_ssize_t ready = max(tile.top - footprint.up, 0), y, i, level, count, first, place
    cdef Py_ssize_t length = tile.samples * tile.src.sample_bytes
    cdef const char** parts = <const char**>(scratch + job.pointers)
    cdef char* line
    cdef Run run
    for i in range(height):
        _fill_neutral(job, scratch + job.kept + i * slot, stretch.length)
    for y in range(tile.top, tile.bottom):
        while ready < min(y + footprint.down + 1, tile.src.height):
            line = scratch + job.kept + (ready + footprint.up) % height * slot
            memcpy(line + stretch.start, source_row(tile, ready) + stretch.first, stretch.inside)
            for level in range(job.levels - 1):
                _combine_two(job, line + job.pitch, line, line + (stretch.pixel << level),
                             stretch.length - ((2 << level) - 1) * stretch.pixel)
                line += job.pitch
            ready += 1
        count, first = 0, y % height + footprint.up
        for i in range(footprint.count):
            run, level = footprint.runs[i], 0
            if not 0 <= y + run.y < tile.src.height:
                continue
            while 2 << level <= run.length:
                level += 1
            place = first + run.y - (height if first + run.y >= height else 0)
            parts[count] = (scratch + job.kept + place * slot + level * job.pitch
                            + (run.x + footprint.left) * stretch.pixel)
            parts[count + 1] = parts[count] + (run.length - (1 << level)) * stretch.pixel
            count += 1 + (run.length > 1 << level)
        if count:
            job.combine(job, output_at(tile, y), parts, count, length)
        else:
            _fill_neutral(job, output_at(tile, y), length)


cdef inline void _combine_any(const ExtremesJob* job, char* dst, const char** lines,
                              Py_ssize_t count, Py_ssize_t length) noexcept nogil:
    if job.is_max:
        _combine_by_size(dst, lines, count, length, job.images.src.sample_bytes, True)
    else:
        _combine_by_size(dst, lines, count, length, job.images.src.sample_bytes, False)


cdef inline void _combine_by_size(char* dst, const char** lines, Py_ssize_t count,
                                  Py_ssize_t length, int size, bint is_max) noexcept nogil:
    if size == 1:
        _combine(dst, lines, count, length, 1, is_max)
    elif size == 2:
        _combine(dst, lines, count, length, 2, is_max)
    elif size == 4:
        _combine(dst, lines, count, length, 4, is_max)
    else:
        _combine(dst, lines, count, length, 8, is_max)


cdef inline void _combine_vectors(char* dst, const char** lines, Py_ssize_t count, Py_ssize_t x,
                                  int parts, int size, bint is_max) noexcept nogil:
    cdef vec[8] v
    cdef const char* line = opaque(lines[0] + x)
    cdef Py_ssize_t i
    cdef int part
    for part in range(parts):
        v[part] = load(line + part * VEC_BYTES)
    for i in range(1, count):
        line = opaque(lines[i] + x)
        for part in range(parts):
            v[part] = extreme(v[part], load(line + part * VEC_BYTES), size, is_max)
    for part in range(parts):
        store(dst + x + part * VEC_BYTES, v[part])


cdef inline void _combine(char* dst, const char** lines, Py_ssize_t count, Py_ssize_t length,
                          int size, bint is_max) noexcept nogil:
    cdef vec[1] v
    cdef Py_ssize_t x = 0, i
    while x + 8 * VEC_BYTES <= length:
        _combine_vectors(dst, lines, count, x, 8, size, is_max)
        x += 8 * VEC_BYTES
    while x < length and length >= 4 * VEC_BYTES:  # the last may overlap the one before
        _combine_vectors(dst, lines, count, min(x, length - 4 * VEC_BYTES), 4, size, is_max)
        x += 4 * VEC_BYTES
    while x < length and length >= VEC_BYTES:
        _combine_vectors(dst, lines, count, min(x, length - VEC_BYTES), 1, size, is_max)
        x += VEC_BYTES
    if length < VEC_BYTES:
        v[0] = load_first(lines[0], length)
        for i in range(1, count):
            v[0] = extreme(v[0], load_first(lines[i], length), size, is_max)
        store_first(dst, length, v[0])
