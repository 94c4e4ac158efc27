"""What steps need to know of a whole image: histograms, sums, and where its content lies.

Counts are exact, and floats are summed along each row in order, so no result depends on how the
work was divided.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from ..common.pixels cimport F64, U8, Pixels, holds, plane_at, read_samples
from ..common.reals cimport less, splat
from ..common.tasks cimport ceil_div, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, add_i16, any_negative_i32, bit_and, bit_or, load, min_u8,
                     shift_right_i16, splat_i32, store, sub_u8, vec)
from .lookup cimport splat_u8
from .planes cimport (PLANE_BYTES, PLANE_PITCH, Place, Transfer, channels_of, read_planes)


cdef enum:
    _BATCH = 1024  # samples that are converted at a time
    _WORTH_PAIRING = 1 << 19  # samples


# Each of a plane's `bands` has a task, and a row of the results for each lane.
cdef struct CountJob:
    Pixels src
    Py_ssize_t bands, bins
    const double* edges  # NULL for a bin for each level of packed uint8 or uint16
    int64_t* counts


cdef struct SumJob:
    Pixels src
    Py_ssize_t bands
    double cap
    double* sums


cdef struct ContentJob:
    Pixels src
    const double* bounds  # the least and the greatest value of each channel's background
    int size
    Py_ssize_t* spans  # the first column of content in each row, and the one after the last
    Transfer read


cdef inline int count_values(const CountJob* job, int threads) except -1:
    return run_tasks(_count_task, job, job.src.batch * job.src.groups * job.bands,
                     scratch_of(max(4 * 65536, 4 * 256 * job.src.lanes)), threads)


cdef inline void _count_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const CountJob* job = <const CountJob*>context
    cdef Py_ssize_t lanes = job.src.lanes, band = task % job.bands, y, i, lane
    cdef Py_ssize_t top = band * job.src.height // job.bands, count = job.src.width * lanes
    cdef Py_ssize_t rows = (band + 1) * job.src.height // job.bands - top
    cdef const char* first = plane_at(&job.src, task // job.bands) + top * job.src.row_stride
    cdef int64_t* counts = job.counts + task * lanes * job.bins
    cdef const char* row
    if not job.edges and job.bins == 256 and lanes == 1 and rows * count < 1LL << 32:
        count_bytes(first, job.src.row_stride, rows, count, counts, <uint32_t*>scratch)
        return
    for y in range(rows):
        row = first + y * job.src.row_stride
        if job.edges:
            _count_between_edges(job, row, counts, <double*>scratch)
        elif job.bins == 256 and lanes == 3:
            for i in range(job.src.width):
                for lane in range(3):
                    counts[lane * 256 + <uint8_t>row[3 * i + lane]] += 1
        elif job.bins == 256:
            for i in range(job.src.width):
                for lane in range(lanes):
                    counts[lane * 256 + <uint8_t>row[lanes * i + lane]] += 1
        else:
            for i in range(job.src.width):
                for lane in range(lanes):
                    counts[lane * 65536 + (<const uint16_t*>row)[lanes * i + lane]] += 1


cdef inline void count_bytes(const char* first, Py_ssize_t stride, Py_ssize_t rows,
                             Py_ssize_t count, int64_t* counts, uint32_t* tables) noexcept nogil:
    """Add to 256 counts. `tables` has room for 65,536.

    An increment waits for the last one of the same count. So neighbours go to different tables or,
    where that repays a large table, are counted in pairs, which halves the increments.
    """
    cdef bint in_pairs = rows * count >= _WORTH_PAIRING
    cdef Py_ssize_t y, i, k, used = 256 if in_pairs else 8
    cdef const uint8_t* row
    cdef uint16_t pair
    cdef uint32_t total
    cdef uint32_t[256] columns
    memset(tables, 0, 4 * 256 * used)
    memset(columns, 0, sizeof(columns))
    for y in range(rows):
        row = <const uint8_t*>first + y * stride
        for i in range(count // 8 if in_pairs else 0):
            for k in range(4):
                memcpy(&pair, row + 8 * i + 2 * k, 2)
                tables[pair] += 1
        for i in range(0 if in_pairs else count // 8):
            for k in range(8):
                tables[256 * k + row[8 * i + k]] += 1
        for i in range(count - count % 8, count):
            counts[row[i]] += 1
    for k in range(used):
        total = 0
        for i in range(256):
            total += tables[256 * k + i]
            columns[i] += tables[256 * k + i]
        counts[k] += total * in_pairs
    for i in range(256):
        counts[i] += columns[i]


cdef inline void _count_between_edges(const CountJob* job, const char* row, int64_t* counts,
                                      double* values) noexcept nogil:
    """As NumPy does: a bin holds its lower edge, and the last bin its upper edge too."""
    cdef Py_ssize_t lanes = job.src.lanes, count = job.src.width * lanes, bins = job.bins
    cdef Py_ssize_t done = 0, lane = 0, part, i, place
    cdef double low = job.edges[0], high = job.edges[bins], scale = bins / (high - low), value
    while done < count:
        part = min(count - done, <Py_ssize_t>_BATCH)
        read_samples(&job.src, row, done, part, F64, values)
        for i in range(part):
            value = values[i]
            if low <= value <= high:
                place = min(<Py_ssize_t>((value - low) * scale), bins - 1)
                place += (place + 1 < bins and value >= job.edges[place + 1]) - (
                    value < job.edges[place])
                counts[lane * bins + place] += 1
            lane = lane + 1 if lane + 1 < lanes else 0
        done += part


cdef inline bint sums_bytes(const Pixels* src) noexcept nogil:
    return holds(src, U8) and src.lanes <= 4


cdef inline int sum_capped(const SumJob* job, int threads) except -1:
    """For each band and lane, two sums. For `sums_bytes` they are of min(v, floor(cap)), and of the
    samples above that. Otherwise they are of the values, clamped from 0 to any finite cap, and of
    the NaN that were left out."""
    return run_tasks(_sum_task, job, job.src.batch * job.src.groups * job.bands,
                     scratch_of(8 * _BATCH), threads)


cdef inline void _sum_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const SumJob* job = <const SumJob*>context
    cdef Py_ssize_t lanes = job.src.lanes, band = task % job.bands, count = job.src.width * lanes
    cdef Py_ssize_t top = band * job.src.height // job.bands, y, done, part, lane, i
    cdef Py_ssize_t rows = (band + 1) * job.src.height // job.bands - top
    cdef const char* first = plane_at(&job.src, task // job.bands) + top * job.src.row_stride
    cdef double* sums = job.sums + 2 * task * lanes
    cdef const double* values = <const double*>scratch
    cdef double total, least = 0 if job.cap < INFINITY else -INFINITY
    if sums_bytes(&job.src):
        if job.src.row_stride == count:
            rows, count = 1, rows * count
        for y in range(rows):
            _sum_bytes(<const uint8_t*>first + y * job.src.row_stride, count, lanes,
                       <int>min(job.cap, 255), sums)
        return
    for y in range(rows):
        done = 0
        while done < count:
            part = min(count - done, <Py_ssize_t>_BATCH)
            read_samples(&job.src, first + y * job.src.row_stride, done, part, F64, scratch)
            for lane in range(lanes):
                total, i = sums[2 * lane], (lane + lanes - done % lanes) % lanes
                while i < part:
                    if values[i] == values[i]:
                        total += min(max(values[i], least), job.cap)
                    else:
                        sums[2 * lane + 1] += 1
                    i += lanes
                sums[2 * lane] = total
            done += part


cdef inline void _sum_bytes(const uint8_t* src, Py_ssize_t count, Py_ssize_t lanes, int cap,
                            double* sums) noexcept nogil:
    """Three vectors hold whole pixels. Their even and odd bytes are summed apart, as uint16."""
    cdef vec[3] even, odd, above
    cdef uint16_t[2][32] words
    cdef uint8_t[VEC_BYTES] counted
    cdef int64_t[12][2] totals
    cdef vec v, capped, limit = splat_u8(cap), low = splat_i32(0x00ff00ff)
    cdef Py_ssize_t x = 0, i
    cdef int k
    memset(totals, 0, sizeof(totals))
    while count - x >= 3 * VEC_BYTES:
        for k in range(3):
            even[k] = odd[k] = above[k] = splat_i32(0)
        for _ in range(min((count - x) // (3 * VEC_BYTES), 255)):
            for k in range(3):
                v = load(src + x + k * VEC_BYTES)
                capped = min_u8(v, limit)
                even[k] = add_i16(even[k], bit_and(capped, low))
                odd[k] = add_i16(odd[k], bit_and(shift_right_i16(capped, 8), low))
                above[k] = add_i16(above[k], min_u8(sub_u8(v, capped), splat_u8(1)))
            x += 3 * VEC_BYTES
        for k in range(3):
            store(words[0], even[k])
            store(words[1], odd[k])
            store(counted, above[k])
            for i in range(<Py_ssize_t>VEC_BYTES):
                totals[(k * VEC_BYTES + i) % 12][0] += words[i % 2][i // 2]
                totals[(k * VEC_BYTES + i) % 12][1] += counted[i]
    for i in range(x, count):
        totals[i % 12][0] += min(<int>src[i], cap)
        totals[i % 12][1] += src[i] > cap
    for i in range(24):
        sums[2 * (i // 2 % lanes) + i % 2] += totals[i // 2][i % 2]


cdef inline int find_content(ContentJob* job, int threads) except -1:
    job.read = read_planes
    return run_tasks(_content_task, job, job.src.batch * job.src.height,
                     scratch_of(2 * channels_of(&job.src) * PLANE_PITCH), threads)


cdef inline void _content_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    """A row is searched from each end."""
    cdef const ContentJob* job = <const ContentJob*>context
    cdef Py_ssize_t width = job.src.width, length = PLANE_BYTES // job.size, found = -1
    cdef Place place = Place(task // job.src.height, task % job.src.height, 0, 0)
    cdef Py_ssize_t* span = job.spans + 2 * task
    while found < 0 and place.x + place.count < width:
        place.x += place.count
        place.count = min(width - place.x, length)
        found = _differing(job, place, False, scratch)
    span[0], span[1] = place.x + found if found >= 0 else width, width * (found >= 0)
    place.x, found = width, -1
    while span[1] and found < 0:
        place.count = min(place.x, length)
        place.x -= place.count
        found = _differing(job, place, True, scratch)
        span[1] = place.x + found + 1 if found >= 0 else width


cdef inline Py_ssize_t _differing(const ContentJob* job, Place place, bint last,
                                  char* planes) noexcept nogil:
    """The first or the last of these pixels that is outside the bounds, or -1."""
    cdef Py_ssize_t channels = channels_of(&job.src), channel, i, x
    cdef char* flags = planes + channels * PLANE_PITCH
    cdef int size = job.size
    cdef vec v, low, high, seen = splat_i32(0)
    job.read(&job.src, place, size, planes, flags)
    for channel in range(channels):
        low, high = splat(job.bounds[2 * channel], size), splat(job.bounds[2 * channel + 1], size)
        for i in range(ceil_div(place.count * size, VEC_BYTES)):
            v = load(planes + channel * PLANE_PITCH + i * VEC_BYTES)
            v = bit_or(less(v, low, size), less(high, v, size))
            store(flags + i * VEC_BYTES, bit_or(v, load(flags + i * VEC_BYTES)) if channel else v)
            seen = bit_or(seen, v)
    for i in range(place.count if any_negative_i32(seen) else 0):
        x = place.count - 1 - i if last else i
        if flags[x * size]:
            return x
    return -1
