"""A symmetric separable filter that keeps the image's size.

Its taps are the same at every pixel, so unlike a resize it needs no turn: filtering across is
loads at a few offsets. Each source row is widened into a `line` with its margins, and filtered
across into a ring of rows, which is filtered down. Both passes add a tap to its mirror image
before they multiply. The image is taken in panels narrow enough for the ring to stay cached.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from .floats cimport read_floats, write_floats
from .pixels cimport (F32, F64, I16, I32, U8, U16, U32, Border, Pixels, border_index, data_of,
                      describe, holds, plane_at, read_samples, write_samples)
from .simd cimport (VEC_BYTES, add_f32, add_f64, add_i16, load, load_u8_as_i16, mul_q15,
                    narrow_i16_to_u8, narrowed_in_order, prefetch, shift_left_i16, splat_i32, store,
                    vec)
from .tasks cimport ceil_div, reserve, round_up, run_tasks, threads_worth_waking
from .weigh cimport plus_times, times

# The sums' type. With int16, values are Q6, so that two can be added, and sums are Q7.
ctypedef fused total:
    int16_t
    float
    double

cdef enum:
    STEP = 4 * VEC_BYTES  # bytes of sums made at a time


cdef struct Kernel:
    Py_ssize_t radius
    const void* weights  # from the centre outwards, as `times` takes them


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


def blur(src, dst, down, across, Border border, fill, int threads):
    """Filter the View `src` into `dst`.

    `down` and `across` are float64 weights from the centre outwards. `fill` is float64 too.
    """
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.border, job.fill = border, <const double*>data_of(fill)
    job.down = Kernel(len(down) - 1, data_of(down))
    job.across = Kernel(len(across) - 1, data_of(across))
    job.size = _sum_bytes(&job)
    weights = [_convert(&job.down, job.size), _convert(&job.across, job.size)]

    cdef Py_ssize_t lanes = job.src.lanes, planes = job.src.batch * job.src.groups
    job.slots = min(2 * job.down.radius + 1, job.src.height)
    # A short filter is bound by memory, and likes long rows. A long one wants the first cache.
    cdef Py_ssize_t panel_bytes = max((1 << 17 if job.slots < 10 else 20 << 10) // job.slots, 256)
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

    cdef Py_ssize_t used = 0, row_bytes = round_up(job.panel * lanes * job.size, STEP)
    job.pitch = row_bytes | 64  # an odd number of cache lines spreads the rows over all sets
    job.line = reserve(&used, row_bytes + 2 * job.across.radius * lanes * job.size)
    job.ring = reserve(&used, job.slots * job.pitch)
    job.constant = reserve(&used, row_bytes)
    job.results = reserve(&used, row_bytes)
    job.pointers = reserve(&used, 2 * (2 * job.down.radius + 1) * sizeof(char*))
    run_tasks(_blur_task, &job, planes * job.panels * job.bands, used, threads)
    del weights


cdef int _sum_bytes(const Job* job) noexcept:
    cdef Py_ssize_t pairs = job.down.radius + job.across.radius
    # Each float32 addition may lose 1/500 of a 16-bit level, and in flat areas all lose alike.
    cdef Py_ssize_t float_pairs = 160 if job.src.sample in (U16, I16) else 16384
    if job.src.sample in (U32, I32, F64) or pairs > float_pairs:
        return 8
    # Between the passes Q7 is rounded to Q6, and the final rounding adds half a level.
    if job.src.sample == U8 and _q7_error(&job.down) + _q7_error(&job.across) + 1 < 63:
        return 2
    return 4


cdef double _q7_error(const Kernel* kernel) noexcept:
    """The most that a pass in int16 can lose on any image: in its weights and in its products."""
    cdef double over = 0, under = 0, error
    cdef Py_ssize_t k
    for k in range(kernel.radius + 1):
        error = _q15_weight(kernel, k) - _in_q15(kernel, k)
        over, under = over + max(error, 0.0), under - min(error, 0.0)
    return max(over, under) + 0.5 * (kernel.radius + 1)


cdef inline double _in_q15(const Kernel* kernel, Py_ssize_t k) noexcept:
    """Twice the weight, to make Q7 of Q6. The centre is added to itself instead."""
    return (<const double*>kernel.weights)[k] * (65536 if k else 32768)


cdef inline uint16_t _q15_weight(const Kernel* kernel, Py_ssize_t k) noexcept:
    return <uint16_t>min(_in_q15(kernel, k) + 0.5, 32767.0)


cdef bytearray _convert(Kernel* kernel, int size):
    """Point a float64 kernel at weights for sums of `size` bytes, which the result holds."""
    cdef bytearray memory = bytearray(4 * (kernel.radius + 1))
    cdef char* weights = memory
    cdef Py_ssize_t k
    for k in range(kernel.radius + 1):
        if size == 2:
            (<int32_t*>weights)[k] = _q15_weight(kernel, k) * 0x10001
        else:
            (<float*>weights)[k] = (<const double*>kernel.weights)[k]
    if size < 8:
        kernel.weights = weights
    return memory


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
    cdef Py_ssize_t radius = job.down.radius, taps = 2 * radius + 1, height = job.src.height
    cdef Py_ssize_t y, source, place = 0
    cdef bint whole = job.slots == height
    cdef char* ring = panel.scratch + job.ring
    cdef char* row
    # The window's rows, listed twice over so that it never wraps round.
    cdef const char** rows = <const char**>(panel.scratch + job.pointers)

    if border_index(-1, height, job.border) < 0:
        _filter_row(job, panel, -1, line, panel.scratch + job.constant)
    for y in range(height if whole else 0):
        _filter_row(job, panel, y, line, ring + y * job.pitch)
    for y in range(top - radius, min(top + job.band, height) + radius):
        source = border_index(y, height, job.border)
        row = ring + (source if whole else place) * job.pitch
        if source < 0:
            row = panel.scratch + job.constant
        elif not whole:
            _filter_row(job, panel, source, line, row)
        rows[place] = rows[place + taps] = row
        place = place + 1 if place + 1 < taps else 0
        if y >= top + radius:
            _filter_down(job, panel, rows + place + radius, dst + (y - radius) * job.dst.row_stride,
                         <total*>(panel.scratch + job.results))


cdef void _filter_row(const Job* job, const Panel* panel, Py_ssize_t y, total* line,
                      char* dst) noexcept nogil:
    """Filter the panel's part of source row `y` across; for -1, of a row of the constant."""
    cdef Py_ssize_t radius = job.across.radius, lanes = job.src.lanes, step
    _fill_line(job, panel, y, line)
    cdef Py_ssize_t steps = ceil_div((panel.right - panel.left) * lanes * sizeof(total), STEP)
    cdef const char* centre = <const char*>(line + radius * lanes)
    cdef Kernel kernel = job.across
    cdef vec[4] sums
    cdef int part
    for step in range(steps):
        _sum_step(kernel, Taps(False, NULL, centre, lanes * sizeof(total), step * STEP), sums,
                  sizeof(total))
        for part in range(4):
            if total is int16_t:
                sums[part] = mul_q15(sums[part], splat_i32(0x40004000))
            store(dst + step * STEP + part * VEC_BYTES, sums[part])


cdef inline void _fill_line(const Job* job, const Panel* panel, Py_ssize_t y,
                            total* line) noexcept nogil:
    cdef Py_ssize_t lanes = job.src.lanes, width = job.src.width, x, source, lane
    cdef Py_ssize_t first = panel.left - job.across.radius, end = panel.right + job.across.radius
    cdef Py_ssize_t low = max(first, 0), high = min(end, width) if y >= 0 else low
    cdef const char* row = panel.src + max(y, 0) * job.src.row_stride
    cdef total* pixel
    if y >= 0:
        _read(job, row, low, high, line + (low - first) * lanes)
    if job.panels > 1 and job.src.packed:
        for x in range(low * job.src.pixel_stride, high * job.src.pixel_stride, 64):
            prefetch(row + 2 * job.src.row_stride + x)

    x = first if first < low else high
    while x < end:
        source = border_index(x, width, job.border) if y >= 0 else -1
        pixel = line + (x - first) * lanes
        if source < 0:
            for lane in range(lanes):
                pixel[lane] = <total>(panel.fill[lane] * (64 if total is int16_t else 1))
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
        for i in range(count // lanes):
            store(values + i * lanes, shift_left_i16(load_u8_as_i16(src + i * lanes), 6))
        for x in range(count // lanes * lanes, count):
            values[x] = src[x] << 6


cdef void _filter_down(const Job* job, const Panel* panel, const char** centre, char* row,
                       total* results) noexcept nogil:
    cdef Py_ssize_t first = panel.left * job.src.lanes, step, done = 0
    cdef Py_ssize_t count = (panel.right - panel.left) * job.src.lanes
    cdef Py_ssize_t samples = STEP // sizeof(total)
    cdef vec one_128th = splat_i32(0x01000100)
    cdef Kernel kernel = job.down
    cdef vec[4] sums
    cdef char* dst
    cdef int part, size = 1 if total is int16_t else sizeof(total)
    # Whole steps that need no converting go straight to the destination.
    if total is int16_t or holds(&job.dst, F32 if total is float else F64):
        done = count // samples * samples

    for step in range(ceil_div(count, samples)):
        _sum_step(kernel, Taps(True, centre, NULL, 0, step * STEP), sums, sizeof(total))
        dst = (row + (first + step * samples) * size if step * samples < done
               else <char*>results + (step * samples - done) * size)
        for part in range(2 if total is int16_t else 4):
            if total is int16_t:
                sums[part] = narrowed_in_order(narrow_i16_to_u8(
                    mul_q15(sums[2 * part], one_128th), mul_q15(sums[2 * part + 1], one_128th)))
            store(dst + part * VEC_BYTES, sums[part])

    if total is float:
        write_floats(&job.dst, row, first + done, count - done, results)
    else:
        write_samples(&job.dst, row, first + done, count - done, U8 if total is int16_t else F64,
                      results)


cdef inline const char* _tap(Taps taps, Py_ssize_t k) noexcept nogil:
    return (taps.rows[k] if taps.listed else taps.centre + k * taps.stride) + taps.offset


cdef inline void _sum_step(Kernel kernel, Taps taps, vec* sums, int size) noexcept nogil:
    if kernel.radius == 1:
        _sum_taps(kernel.weights, 1, taps, sums, size)
    elif kernel.radius == 2:
        _sum_taps(kernel.weights, 2, taps, sums, size)
    else:
        _sum_taps(kernel.weights, kernel.radius, taps, sums, size)


cdef inline void _sum_taps(const void* weights, Py_ssize_t radius, Taps taps, vec* sums,
                           int size) noexcept nogil:
    cdef const char* before = _tap(taps, 0)
    cdef const char* after
    cdef Py_ssize_t k
    cdef int part
    cdef vec v
    for part in range(4):
        v = load(before + part * VEC_BYTES)
        sums[part] = times(add_i16(v, v) if size == 2 else v, weights, 0, size)
    for k in range(1, radius + 1):
        before, after = _tap(taps, -k), _tap(taps, k)
        for part in range(4):
            v = _sum(load(before + part * VEC_BYTES), load(after + part * VEC_BYTES), size)
            sums[part] = plus_times(sums[part], v, weights, k, size)


cdef inline vec _sum(vec a, vec b, int size) noexcept nogil:
    return add_i16(a, b) if size == 2 else add_f32(a, b) if size == 4 else add_f64(a, b)
