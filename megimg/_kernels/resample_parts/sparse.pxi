# Linear shrinking of 8-bit colour by three or so and more, as for a model's input. Both taps of
# a row fit in eight bytes, and most pixels are never read, so each output pixel is worked out on
# its own while memory streams by. That takes half the time of picking. The sums are the same.

cdef enum:
    GROUP = 4 * VEC_BLOCKS  # pixels made at a time: four in each block


# The pixels of a group come in two halves, so that narrowing them leaves them in order:
# half 0 is pixels 0 1 | 4 5 ..., and half 1 is 2 3 | 6 7 ...
cdef struct HalfGroup:
    int32_t offsets[2 * VEC_BLOCKS]
    int16_t weights[2][8 * VEC_BLOCKS]  # of the left and the right taps, four lanes a pixel


cdef struct SparseJob:
    const Job* job
    const HalfGroup* halves
    # Two windows to their left or right taps, in Q8:  r g b R G B . .  ->  0r 0g 0b 0.
    uint8_t[2][16] taps_order
    uint8_t[16] pixels_order  # drops the spare lane of RGB


cdef bint _suits_sparse(const Job* job) noexcept:
    cdef Py_ssize_t lanes = job.src.lanes
    return (job.route == SHORT_U8 and holds(&job.src, U8) and lanes in (3, 4)
            and job.down.span == job.across.span == 2 and job.across.advance * lanes >= 8
            and job.across.windows[job.dst.width - 1].first * lanes + 8 <= job.src.width * lanes)


cdef int _run_sparse(Job* job, int threads) except -1:
    cdef Py_ssize_t groups = ceil_div(job.dst.width, GROUP), lanes = job.src.lanes
    cdef HalfGroup* halves = <HalfGroup*>PyMem_RawCalloc(2 * groups, sizeof(HalfGroup))
    if halves == NULL:
        raise MemoryError("cannot allocate the plan of a row")
    cdef SparseJob sparse
    sparse.job, sparse.halves = job, halves

    cdef Py_ssize_t x, slot, tap, i
    cdef HalfGroup* half
    for x in range(job.dst.width):
        half, slot = halves + x // GROUP * 2 + x // 2 % 2, x % GROUP // 4 * 2 + x % 2
        half.offsets[slot] = <int32_t>(job.across.windows[x].first * lanes)
        for tap in range(2):
            for i in range(4):
                half.weights[tap][4 * slot + i] = <int16_t>job.across.twice[3 * x + tap]
    for i in range(16):
        for tap in range(2):
            sparse.taps_order[tap][i] = i // 8 * 8 + tap * lanes + i // 2 % 4 if i % 2 else 255
        sparse.pixels_order[i] = (i // lanes * 4 + i % lanes) % 16

    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    job.strips = ceil_div(job.dst.height, BAND)
    threads = threads_worth_waking(threads, 1.5 * planes * job.dst.height * job.dst.width)
    try:
        return run_tasks(_sample_band, &sparse, planes * job.strips,
                         scratch_of((groups + 1) * VEC_BYTES), threads)
    finally:
        PyMem_RawFree(halves)


cdef void _sample_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const SparseJob* sparse = <const SparseJob*>context
    cdef const Job* job = sparse.job
    cdef const char* src = plane_at(&job.src, task // job.strips)
    cdef char* dst = plane_at(&job.dst, task // job.strips)
    cdef Py_ssize_t y, group, top = task % job.strips * BAND, lanes = job.src.lanes
    cdef const HalfGroup* halves = sparse.halves
    cdef vec left = load_blocks(sparse.taps_order[0], 0)
    cdef vec right = load_blocks(sparse.taps_order[1], 0)
    cdef vec pixels_order = load_blocks(sparse.pixels_order, 0), pixels
    cdef const char* upper
    cdef const char* lower
    cdef int32_t[2] down
    for y in range(top, min(top + BAND, job.dst.height)):
        upper = src + job.down.windows[y].first * job.src.row_stride
        lower = upper + job.src.row_stride
        memcpy(down, job.down.twice + 3 * y, sizeof(down))
        for group in range(ceil_div(job.dst.width, GROUP)):
            pixels = bytes_from_q6(
                _sample_half(upper, lower, down, halves + 2 * group, left, right),
                _sample_half(upper, lower, down, halves + 2 * group + 1, left, right))
            store_blocks(scratch + group * GROUP * lanes, 4 * lanes,
                         shuffle_bytes(pixels, pixels_order))
        memcpy(dst + y * job.dst.row_stride, scratch, job.dst.width * lanes)


cdef inline vec _sample_half(const char* upper, const char* lower, const int32_t* down,
                             const HalfGroup* half, vec left, vec right) noexcept nogil:
    cdef vec a = flip_sign_bits(gather64(upper, half.offsets, 2))
    cdef vec b = flip_sign_bits(gather64(lower, half.offsets, 2))
    left = _blend_down(a, b, left, down)
    right = _blend_down(a, b, right, down)
    return add_i16(mul_q15(left, load(half.weights[0])), mul_q15(right, load(half.weights[1])))


cdef inline vec _blend_down(vec upper, vec lower, vec order, const int32_t* down) noexcept nogil:
    cdef vec total = times(shuffle_bytes(upper, order), down, 0, 2)
    return plus_times(total, shuffle_bytes(lower, order), down, 1, 2)
