"""A symmetric separable filter that keeps the image's size.

Its taps are the same at every pixel, so unlike a resize it needs no turn: filtering across is
loads at a few offsets. Each source row is widened into a `line` with its margins, and filtered
across into a ring of rows, which is filtered down. Both passes add a tap to its mirror image
before they multiply. The image is taken in panels narrow enough for the ring to stay cached.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from .floats cimport read_floats, write_floats
from .pixels cimport (F32, F64, I16, I32, U8, U16, U32, Border, Pixels, as_light, border_index,
                      data_of, describe, holds, plane_at, read_samples, write_samples)
from .simd cimport (VEC_BYTES, add_f32, add_f64, add_i16, average_u16, load, load_u8_as_i16,
                    mul_q15, narrow_i16_to_u8, narrowed_in_order, prefetch, shift_left_i16,
                    splat_i32, store, vec)
from .tasks cimport (
    Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of, threads_worth_waking
)
from .weigh cimport plus_times, times

# The sums' type. With int16, values are Q7, and mirrored taps are averaged rather than added.
ctypedef fused total:
    int16_t
    float
    double

cdef enum:
    PARTS = 8  # vectors of sums made at a time
    STEP = PARTS * VEC_BYTES
    TOGETHER = 4  # output rows, of which only the first goes past the nearest cache for its loads
    RING_BYTES = 1 << 18
    BOOST = 8


cdef struct Kernel:
    Py_ssize_t radius
    const void* weights  # from the centre outwards, as `times` takes them
    # A long int16 kernel is summed in chunks whose weights are BOOST times too large, which makes
    # each rounding worth less. These are the taps at which the chunks end, or NULL.
    const int32_t* chunk_ends


cdef struct Job:
    Pixels src, dst
    Kernel down, across
    Border border
    const double* fill  # the constant border, as (groups, lanes)
    int size  # of a sum
    Py_ssize_t panel, panels, band, bands  # a task is a band of rows of a panel of a plane
    Py_ssize_t slots  # rows in the ring; if as many as the image has, they are simply its rows
    Py_ssize_t line, ring, pitch, constant, pointers, results  # offsets in scratch


# A panel of a plane.
cdef struct Panel:
    const char* src
    const double* fill
    Py_ssize_t left, right
    char* scratch


# Where a step's taps are: `offset` bytes into rows that are listed, or evenly spaced.
cdef struct Taps:
    bint listed
    const char** rows
    const char* centre
    Py_ssize_t stride, offset


include "blur_parts/weights.pxi"
include "blur_parts/sums.pxi"


def blur(src, dst, down, across, Border border, fill, int threads):
    """Filter the View `src` into `dst`.

    `down` and `across` are float64 weights from the centre outwards. `fill` is float64 too.
    """
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.border, job.fill = border, <const double*>data_of(fill)
    job.down = Kernel(len(down) - 1, data_of(down), NULL)
    job.across = Kernel(len(across) - 1, data_of(across), NULL)
    job.size = _sum_bytes(&job)
    weights = [_convert(&job.down, job.size), _convert(&job.across, job.size)]

    cdef Py_ssize_t lanes = job.src.lanes, planes = job.src.batch * job.src.groups
    job.slots = min(2 * job.down.radius + TOGETHER, job.src.height)
    cdef Py_ssize_t panel_bytes = max(RING_BYTES // job.slots, 512)
    job.panel = max(round_up(panel_bytes, STEP) // (lanes * job.size), 4,
                    job.across.radius // 32)
    job.panel = min(job.panel, job.src.width)
    job.panels = ceil_div(job.src.width, job.panel)
    threads = threads_worth_waking(
        threads, <double>planes * job.src.height * job.src.width * lanes * job.size
        * (job.down.radius + job.across.radius + 5) / 60)
    job.bands = ceil_div(4 * threads, planes * job.panels) if threads > 1 else 1
    job.band = max(ceil_div(job.src.height, job.bands), 8 * job.down.radius)  # bands overlap
    job.bands = ceil_div(job.src.height, job.band)

    cdef Scratch used = scratch_of(0)
    cdef Py_ssize_t row_bytes = round_up(job.panel * lanes * job.size, STEP)
    job.pitch = row_bytes | 64  # an odd number of cache lines spreads the rows over all sets
    cdef Py_ssize_t margin = job.across.radius * lanes * job.size
    job.line = reserve(&used, row_bytes + 2 * margin + 64) + (-margin & 63)  # its centre is aligned
    job.ring = reserve(&used, job.slots * job.pitch)
    job.constant = reserve(&used, row_bytes)
    job.results = reserve(&used, TOGETHER * job.pitch)
    job.pointers = reserve(&used, 2 * (2 * job.down.radius + TOGETHER) * sizeof(char*))
    run_tasks(_blur_task, &job, planes * job.panels * job.bands, used, threads)
    del weights


cdef void _blur_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t plane = task // job.panels // job.bands
    cdef Py_ssize_t top = task // job.panels % job.bands * job.band
    cdef Py_ssize_t left = task % job.panels * job.panel
    cdef Panel panel = Panel(plane_at(&job.src, plane),
                             job.fill + plane % job.src.groups * job.src.lanes,
                             left, min(left + job.panel, job.src.width), scratch)
    cdef char* dst = plane_at(&job.dst, plane)
    # The end of a line's last step is summed too, and stray floats could be slow subnormals.
    memset(scratch + job.line, 0, job.ring - job.line)
    if job.size == 2:
        _blur_band(job, &panel, top, dst, <int16_t*>(scratch + job.line))
    elif job.size == 4:
        _blur_band(job, &panel, top, dst, <float*>(scratch + job.line))
    else:
        _blur_band(job, &panel, top, dst, <double*>(scratch + job.line))


cdef void _blur_band(const Job* job, const Panel* panel, Py_ssize_t top, char* dst,
                     total* line) noexcept nogil:
    cdef Py_ssize_t radius = job.down.radius, height = job.src.height
    cdef Py_ssize_t listed = 2 * radius + TOGETHER
    cdef Py_ssize_t y, source, count, place = 0, oldest = 0, bottom = min(top + job.band, height)
    cdef bint whole = job.slots == height
    cdef char* ring = panel.scratch + job.ring
    cdef char* row
    # The window's rows, listed twice over so that it never wraps round.
    cdef const char** rows = <const char**>(panel.scratch + job.pointers)

    if border_index(-1, height, job.border) < 0:
        _filter_row(job, panel, -1, line, panel.scratch + job.constant)
    for y in range(height if whole else 0):
        _filter_row(job, panel, y, line, ring + y * job.pitch)
    for y in range(top - radius, bottom + radius):
        source = border_index(y, height, job.border)
        row = ring + (source if whole else place) * job.pitch
        if source < 0:
            row = panel.scratch + job.constant
        elif not whole:
            _filter_row(job, panel, source, line, row)
        rows[place] = rows[place + listed] = row
        place = place + 1 if place + 1 < listed else 0
        count = y - radius + 1 - top  # output rows that can now be made
        if count == TOGETHER or top + count == bottom:
            _filter_down(job, panel, rows + oldest + radius, count, dst + top * job.dst.row_stride,
                         panel.src + (y + 1) * job.src.row_stride,
                         <total*>(panel.scratch + job.results))
            top, oldest = top + count, (oldest + count) % listed


cdef void _filter_row(const Job* job, const Panel* panel, Py_ssize_t y, total* line,
                      char* dst) noexcept nogil:
    """Filter the panel's part of source row `y` across; for -1, of a row of the constant."""
    cdef Py_ssize_t radius = job.across.radius, lanes = job.src.lanes
    cdef Py_ssize_t samples = STEP // sizeof(total), first = panel.left * lanes
    cdef Py_ssize_t steps = ceil_div((panel.right - panel.left) * lanes, samples)
    cdef const total* centre = line + radius * lanes
    cdef const total* row = <const total*>(panel.src + max(y, 0) * job.src.row_stride) + first
    # The steps from `low` to `high` have all their taps in the row, and need no line.
    cdef Py_ssize_t low = min(ceil_div(max(radius - panel.left, 0) * lanes, samples), steps)
    cdef Py_ssize_t high = min(((job.src.width - radius) * lanes - first) // samples, steps)
    if total is int16_t or not (y >= 0 and low < high
                                and holds(&job.src, F32 if total is float else F64)):
        _fill_line(job, panel, y, panel.left, panel.right, line)
        _filter_across(job, centre, 0, steps, dst)
    else:
        if low:
            _fill_line(job, panel, y, panel.left, panel.left + ceil_div(low * samples, lanes), line)
            _filter_across(job, centre, 0, low, dst)
        _filter_across(job, row, low, high, dst)
        if high < steps:
            _fill_line(job, panel, y, panel.left + high * samples // lanes, panel.right, line)
            _filter_across(job, centre, high, steps, dst)


cdef void _filter_across(const Job* job, const total* centre, Py_ssize_t first, Py_ssize_t end,
                         char* dst) noexcept nogil:
    cdef Py_ssize_t step, stride = job.src.lanes * sizeof(total)
    cdef Kernel kernel = job.across
    cdef vec[PARTS] sums
    cdef int part
    for step in range(first, end):
        _sum_step(kernel, Taps(False, NULL, <const char*>centre, stride, step * STEP), sums,
                  sizeof(total))
        for part in range(PARTS):
            store(dst + step * STEP + part * VEC_BYTES, sums[part])


cdef void _fill_line(const Job* job, const Panel* panel, Py_ssize_t y, Py_ssize_t left,
                     Py_ssize_t right, total* line) noexcept nogil:
    """Put into the panel's line what its pixels from `left` to `right` read."""
    cdef Py_ssize_t lanes = job.src.lanes, width = job.src.width, x, source, lane
    cdef Py_ssize_t first = left - job.across.radius
    cdef Py_ssize_t end = min(right, panel.right) + job.across.radius
    cdef Py_ssize_t low = max(first, 0), high = min(end, width) if y >= 0 else low
    cdef const char* row = panel.src + max(y, 0) * job.src.row_stride
    cdef total* pixel
    line += (left - panel.left) * lanes
    if y >= 0:
        _read(job, row, low, high, line + (low - first) * lanes)

    x = first if first < low else high
    while x < end:
        source = border_index(x, width, job.border) if y >= 0 else -1
        pixel = line + (x - first) * lanes
        if source < 0:
            for lane in range(lanes):
                pixel[lane] = <total>(panel.fill[lane] * (128 if total is int16_t else 1))
        elif low <= source < high:
            memcpy(pixel, line + (source - first) * lanes, lanes * sizeof(total))
        else:
            _read(job, row, source, source + 1, pixel)
        x = high if x + 1 == low else x + 1


cdef inline void _read(const Job* job, const char* row, Py_ssize_t left, Py_ssize_t right,
                       total* values) noexcept nogil:
    cdef Py_ssize_t first = left * job.src.lanes, count = (right - left) * job.src.lanes
    cdef Py_ssize_t i, x, lanes = VEC_BYTES // 2
    cdef const uint8_t* src = <const uint8_t*>row + first
    if total is float:
        read_floats(&job.src, row, first, count, values)
    elif total is double:
        read_samples(&job.src, row, first, count, F64, values)
    else:
        if not job.src.packed:  # into the second half, which widening reaches last
            src = <const uint8_t*>values + count
            read_samples(&job.src, row, first, count, U8, <uint8_t*>values + count)
        for i in range(count // (4 * lanes)):
            for x in range(4):
                store(values + (4 * i + x) * lanes,
                      shift_left_i16(load_u8_as_i16(src + (4 * i + x) * lanes), 7))
        for x in range(count // (4 * lanes) * 4 * lanes, count):
            values[x] = src[x] << 7


cdef void _filter_down(const Job* job, const Panel* panel, const char** centres, Py_ssize_t rows,
                       char* dst, const char* upcoming, total* results) noexcept nogil:
    """Write some output rows, which share their loads, and meanwhile fetch the `upcoming` ones."""
    cdef Py_ssize_t first = panel.left * job.src.lanes, samples = STEP // sizeof(total)
    cdef Py_ssize_t count = (panel.right - panel.left) * job.src.lanes
    cdef Py_ssize_t direct = 0, done = 0, step, y
    cdef Py_ssize_t src_stride = job.src.row_stride, dst_stride = job.dst.row_stride, stride
    cdef Py_ssize_t src_step = samples * job.src.sample_bytes
    cdef Block block
    cdef Kernel kernel = job.down
    cdef vec[PARTS] sums
    cdef char* target
    cdef int part, size = 1 if total is int16_t else sizeof(total)
    upcoming += (panel.left + job.across.radius * (job.panels > 1)) * job.src.pixel_stride
    # Whole steps that need no converting go straight to the destination.
    if total is int16_t or holds(&job.dst, F32 if total is float else F64):
        direct = count // samples * samples

    if rows == TOGETHER and 1 <= kernel.radius <= 3 and total is not double:
        done = direct // samples
        block = Block(centres, kernel.weights, dst + first * size, dst_stride, upcoming,
                      src_stride, direct * size)
        if kernel.radius == 1:
            _filter_down_short(block, 1, sizeof(total))
        elif kernel.radius == 2:
            _filter_down_short(block, 2, sizeof(total))
        else:
            _filter_down_short(block, 3, sizeof(total))

    for step in range(done, ceil_div(count, samples)):
        target, stride = dst + (first + step * samples) * size, dst_stride
        if step * samples >= direct:
            target, stride = <char*>results + (step * samples - direct) * size, job.pitch
        for y in range(rows):
            for part in range(0, samples * size, 64):
                prefetch(upcoming + y * src_stride + step * src_step + part)
                prefetch(target + rows * stride + part)
            _sum_step(kernel, Taps(True, centres + y, NULL, 0, step * STEP), sums, sizeof(total))
            for part in range(PARTS // 2 if total is int16_t else PARTS):
                if total is int16_t:
                    sums[part] = _bytes_from_q7(sums[2 * part], sums[2 * part + 1])
                store(target + part * VEC_BYTES, sums[part])
            target += stride

    for y in range(rows if direct < count else 0):
        target = <char*>results + y * job.pitch
        if total is float:
            write_floats(&job.dst, dst + y * dst_stride, first + direct, count - direct,
                         <float*>target)
        else:
            write_samples(&job.dst, dst + y * dst_stride, first + direct, count - direct,
                          U8 if total is int16_t else F64, target)
