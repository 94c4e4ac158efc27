# Getting pixels into registers, a vector for each channel, and out again.
#
# A block holds 16 bytes of one channel, and as many blocks as there are channels hold those same
# pixels interleaved. Any rearrangement between the two is a table of byte shuffles, so one routine
# serves every sample size and channel order.
#
# Three channels have a shorter way. A channel takes each lane in just one of the three blocks, so
# two selections collect it and one shuffle sorts it:
#
#     R0 G0 B0 R1 | G1 B1 R2 G2 | B2 R3 G3 B3   ->   R0 R3 R2 R1   ->   R0 R1 R2 R3
#
# Positions in a run count bytes of one channel.

cdef enum:
    ALPHA = 3  # channels are numbered red, green, blue, alpha, wherever they are stored
    WIDEST_VECTOR = 64
    STAGED_PIXELS = 1024
    PREFETCH_BYTES = 4096  # 1024 left float32 RGB to grey 15% slower


cdef struct Arrangement:
    int channels
    bint planar
    bint reversed  # BGR or BGRA; for chroma, V before U


cdef struct Shuffle:
    uint8_t[4][4][WIDEST_VECTOR] orders  # [result][source]
    uint8_t[4][WIDEST_VECTOR] fills  # the alpha that the source lacks


cdef struct Triples:
    # Counting round, channel c is in lanes[c - k] of block k. Blocks are numbered to make it so:
    # block 1 is at `second`, which is 16 or 32 bytes, and block 2 at the other.
    vec[3] lanes
    vec[3] orders  # by channel
    Py_ssize_t second


# An image that is read or written.
cdef struct Side:
    Pixels pixels
    Arrangement stored
    Sample working  # what its samples are in registers
    Py_ssize_t size  # and their bytes there
    Shuffle shuffle  # between memory and registers
    Triples triples


# Consecutive pixels of a row, in place or in scratch.
cdef struct Run:
    char* planes[4]  # by channel; interleaved pixels have the first alone
    const Shuffle* shuffle
    Triples triples
    int channels
    bint planar


cdef struct Span:
    Py_ssize_t image, y, x, count
    bint is_short  # of less than the kernel takes at a time


cdef inline int _place(Arrangement arrangement, int channel) noexcept nogil:
    """Where a channel is stored; equally, which channel a place holds."""
    if arrangement.reversed and channel < ALPHA:
        return min(arrangement.channels, 3) - 1 - channel
    return channel


cdef void _plan_shuffle(Shuffle* shuffle, Arrangement src, Arrangement dst, int size,
                        const uint8_t* opaque) noexcept nogil:
    cdef int channel, pixel, byte, source, block, start, end
    memset(shuffle.orders, 255, sizeof(shuffle.orders))
    memset(shuffle.fills, 0, sizeof(shuffle.fills))
    for channel in range(dst.channels):
        source = 0 if src.channels == 1 and channel != ALPHA else channel
        for pixel in range(BLOCK_BYTES // size):
            for byte in range(size):
                start = _position(src, source, pixel, size) + byte
                end = _position(dst, channel, pixel, size) + byte
                for block in range(VEC_BLOCKS):
                    if source < src.channels:
                        shuffle.orders[end >> 4][start >> 4][16 * block + (end & 15)] = start & 15
                    else:
                        shuffle.fills[end >> 4][16 * block + (end & 15)] = opaque[byte]


cdef void _plan_triples(Triples* triples, Arrangement stored, int size,
                        bint reading) noexcept nogil:
    cdef uint8_t[3][16] lanes, orders
    cdef int channel, byte, place
    memset(lanes, 0, sizeof(lanes))
    for channel in range(3):
        for byte in range(BLOCK_BYTES):
            place = _position(stored, channel, byte // size, size) + byte % size
            if place < BLOCK_BYTES:
                lanes[channel][place] = 255
            elif channel and lanes[channel - 1][place & 15]:
                triples.second = place & ~15
            if reading:
                orders[channel][byte] = place & 15
            else:
                orders[channel][place & 15] = byte
        triples.lanes[channel] = load_blocks(lanes[channel], 0)
        triples.orders[channel] = load_blocks(orders[channel], 0)


cdef inline Py_ssize_t _block_offset(const Triples* triples, int block) noexcept nogil:
    return 0 if block == 0 else triples.second if block == 1 else 3 * BLOCK_BYTES - triples.second


cdef inline int _position(Arrangement arrangement, int channel, int pixel, int size) noexcept nogil:
    if arrangement.planar:
        return channel * BLOCK_BYTES + pixel * size
    return (pixel * arrangement.channels + _place(arrangement, channel)) * size


cdef inline void _shuffle(const Shuffle* shuffle, const vec* src, int sources, vec* dst,
                          int results) noexcept nogil:
    cdef int i, j
    for i in range(results):
        dst[i] = shuffle_bytes(src[0], load(shuffle.orders[i][0]))
        for j in range(1, sources):
            dst[i] = bit_or(dst[i], shuffle_bytes(src[j], load(shuffle.orders[i][j])))
        if sources < results == 4:
            dst[i] = bit_or(dst[i], load(shuffle.fills[i]))


cdef inline void _look_ahead(const char* place, int vectors) noexcept nogil:
    """Ask early for the memory that a later step of so many vectors will use."""
    cdef int line
    for line in range(ceil_div(vectors * VEC_BYTES, 64)):
        prefetch(place + PREFETCH_BYTES + 64 * line)


# In what follows, the blocks of a vector are `gap` blocks apart in their channel.

cdef inline void _load_triples(const Run* run, Py_ssize_t at, int gap, vec* v) noexcept nogil:
    cdef const char* src = run.planes[0] + 3 * at
    cdef vec[3] blocks
    cdef int i
    _look_ahead(src, 3 * gap)
    for i in range(3):
        blocks[i] = load_blocks(src + _block_offset(&run.triples, i), 3 * gap * BLOCK_BYTES)
    for i in range(3):
        v[i] = select_bytes(run.triples.lanes[(i + 2) % 3], blocks[1], blocks[0])
        v[i] = select_bytes(run.triples.lanes[(i + 1) % 3], blocks[2], v[i])
        v[i] = shuffle_bytes(v[i], run.triples.orders[i])


cdef inline void _store_triples(const Run* run, Py_ssize_t at, int gap,
                                const vec* v) noexcept nogil:
    cdef char* dst = run.planes[0] + 3 * at
    cdef vec[3] placed
    cdef vec block
    cdef int i
    _look_ahead(dst, 3 * gap)
    for i in range(3):
        placed[i] = shuffle_bytes(v[i], run.triples.orders[i])
    for i in range(3):
        block = select_bytes(run.triples.lanes[(4 - i) % 3], placed[1], placed[0])
        block = select_bytes(run.triples.lanes[(5 - i) % 3], placed[2], block)
        store_blocks(dst + _block_offset(&run.triples, i), 3 * gap * BLOCK_BYTES, block)


cdef inline void _load_as_stored(const Run* run, Py_ssize_t at, int gap, int channels, bint planar,
                                 vec* v) noexcept nogil:
    cdef int i
    for i in range(channels):
        if not planar:
            v[i] = load_blocks(run.planes[0] + at * channels + i * BLOCK_BYTES,
                               gap * channels * BLOCK_BYTES)
        elif gap == 1:
            v[i] = load(run.planes[i] + at)
        else:
            v[i] = load_blocks(run.planes[i] + at, gap * BLOCK_BYTES)


cdef inline void _store_as_stored(const Run* run, Py_ssize_t at, int gap, int channels, bint planar,
                                  const vec* v) noexcept nogil:
    cdef int i
    for i in range(channels):
        if not planar:
            store_blocks(run.planes[0] + at * channels + i * BLOCK_BYTES,
                         gap * channels * BLOCK_BYTES, v[i])
        elif gap == 1:
            store(run.planes[i] + at, v[i])
        else:
            store_blocks(run.planes[i] + at, gap * BLOCK_BYTES, v[i])


cdef inline void _load_channels(const Run* run, Py_ssize_t at, int gap, int count,
                                vec* v) noexcept nogil:
    """The first `count` channels, which are all but alpha."""
    cdef vec[4] stored
    if count == 1 or run.planar:
        _load_as_stored(run, at, gap, count, True, v)
    elif count == 2:
        _load_as_stored(run, at, gap, 2, False, stored)
        _shuffle(run.shuffle, stored, 2, v, 2)
    elif run.channels == 3:
        _load_triples(run, at, gap, v)
    else:
        _look_ahead(run.planes[0] + 4 * at, 4 * gap)
        _load_as_stored(run, at, gap, 4, False, stored)
        _shuffle(run.shuffle, stored, 4, v, 3)


cdef inline void _store_channels(const Run* run, Py_ssize_t at, int gap, int count, bint has_alpha,
                                 vec* v) noexcept nogil:
    """`v` has `count` channels, and room for one more if the run `has_alpha`."""
    cdef vec[4] stored
    if count == 1 or run.planar:
        if has_alpha:
            v[ALPHA] = load(run.shuffle.fills[ALPHA])
            _store_as_stored(run, at, gap, 4, True, v)
        else:
            _store_as_stored(run, at, gap, count, True, v)
    elif has_alpha:
        _shuffle(run.shuffle, v, 3, stored, 4)
        _store_as_stored(run, at, gap, 4, False, stored)
    elif count == 2:
        _shuffle(run.shuffle, v, 2, stored, 2)
        _store_as_stored(run, at, gap, 2, False, stored)
    else:
        _store_triples(run, at, gap, v)


cdef inline bint _is_triples(const Run* run) noexcept nogil:
    return run.channels == 3 and not run.planar


cdef inline Run _known_as(Run run, int channels, bint planar) noexcept nogil:
    """The same run, with constants that take the branches out of a loop over it."""
    run.channels, run.planar = channels, planar
    return run


cdef inline Py_ssize_t _advance(Py_ssize_t at, Py_ssize_t step, Py_ssize_t length) noexcept nogil:
    """The next position, or -1. The last step overlaps the one before, to end with the run."""
    return min(at + step, length - step) if at + step < length else -1


cdef inline Py_ssize_t _staging_bytes(const Side* side) noexcept nogil:
    return STAGED_PIXELS * side.stored.channels * side.size


cdef inline bint _is_staged(const Side* side, Span span) noexcept nogil:
    return span.is_short or not holds(&side.pixels, side.working)


cdef inline char* _row(const Side* side, Span span, int group) noexcept nogil:
    return (side.pixels.data + span.image * side.pixels.batch_stride
            + group * side.pixels.group_stride + span.y * side.pixels.row_stride)


cdef Run _open(const Side* side, Span span, bint reading, char* staging) noexcept nogil:
    """A span's pixels: in place if the kernels can use them there, and otherwise in `staging`."""
    cdef Run run
    cdef Py_ssize_t lanes = side.pixels.lanes
    cdef int group
    cdef char* plane
    run.shuffle, run.channels, run.planar = &side.shuffle, side.stored.channels, side.stored.planar
    run.triples = side.triples
    for group in range(side.pixels.groups):
        if _is_staged(side, span):
            plane = staging + group * STAGED_PIXELS * side.size
            if reading:
                read_samples(&side.pixels, _row(side, span, group), span.x * lanes,
                             span.count * lanes, side.working, plane)
        else:
            plane = _row(side, span, group) + span.x * side.pixels.pixel_stride
        run.planes[_place(side.stored, group) if run.planar else 0] = plane
    return run


cdef void _close(const Side* side, Span span, const char* staging) noexcept nogil:
    """Hand over what was written to a run."""
    cdef Py_ssize_t lanes = side.pixels.lanes
    cdef int group
    if _is_staged(side, span):
        for group in range(side.pixels.groups):
            write_samples(&side.pixels, _row(side, span, group), span.x * lanes, span.count * lanes,
                          side.working, staging + group * STAGED_PIXELS * side.size)
