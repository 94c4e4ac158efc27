# Reordering, copying, adding and dropping channels, from memory to memory.
#
# A step loads a table for each channel. Each table of the result is looked up in those few that
# can hold its pixels, a pair at a time: first two of them, and then that result and the next.

cdef struct Moves:
    vec[4][4] orders  # [result][source]
    vec[4] alphas  # marks the bytes that the source lacks
    bint ready


cdef Moves[4][3][2][2] known_moves  # by size, source channels, alpha in the result, and exchange


cdef inline int _parts(int size) noexcept nogil:
    """A step has so many equal parts, and no pixel lies in two."""
    return 2 if TABLE_BYTES == 16 and size == 8 else 4


cdef inline int _first_feeding(int result, int sources, int results, int parts) noexcept nogil:
    return result * parts // results * sources // parts


cdef inline int _last_feeding(int result, int sources, int results, int parts) noexcept nogil:
    return sources - 1 - _first_feeding(results - 1 - result, sources, results, parts)


cdef const Moves* _moves_for(Arrangement src, Arrangement dst, int size) noexcept:
    src.reversed = src.reversed != dst.reversed
    cdef Moves* moves = &known_moves[_log2(size)][src.channels // 2][dst.channels - 3][src.reversed]
    cdef int i
    if not moves.ready:
        for i in range(dst.channels):
            _plan_result(moves, i, src, dst.channels, size)
        moves.ready = True
    return moves


cdef void _plan_result(Moves* moves, int result, Arrangement src, int results, int size) noexcept:
    cdef int first = _first_feeding(result, src.channels, results, _parts(size))
    cdef uint8_t[TABLE_BYTES] order, alphas
    cdef int source, i, sample, channel, place
    for source in range(src.channels):
        for i in range(<int>TABLE_BYTES):
            sample = (result * TABLE_BYTES + i) // size
            channel = sample % results
            alphas[i] = 255 if channel == ALPHA and src.channels < 4 else 0
            channel = 0 if src.channels == 1 or alphas[i] else _place(src, channel)
            place = (sample // results * src.channels + channel) * size + i % size
            if source > first and place // TABLE_BYTES == source:
                order[i] = TABLE_BYTES + place % TABLE_BYTES
            else:
                order[i] = place % TABLE_BYTES if source <= first + 1 else i
        moves.orders[result][source] = load_tables(order, 0)
    moves.alphas[result] = load_tables(alphas, 0)


cdef void _move(const Moves* moves, const Run* src, const Run* dst, Py_ssize_t length,
                int size) noexcept nogil:
    cdef int channel
    if dst.planar:  # so the source is too
        for channel in range(dst.channels):
            if channel == ALPHA and src.channels < 4:
                _fill(dst.planes[ALPHA], dst.opaque, length)
            else:
                memcpy(dst.planes[channel], src.planes[channel % src.channels], length)
    elif _parts(size) == 2:
        _move_in_parts(moves, src, dst, length, 2)
    else:
        _move_in_parts(moves, src, dst, length, 4)


cdef inline void _fill(char* plane, vec pattern, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at >= 0:
        store(plane + at, pattern)
        at = _advance(at, VEC_BYTES, length)


cdef inline void _move_in_parts(const Moves* moves, const Run* src, const Run* dst,
                                Py_ssize_t length, int parts) noexcept nogil:
    if dst.channels == 3 and src.channels == 1:
        _move_between(moves, src, 1, dst, 3, length, parts)
    elif dst.channels == 3 and src.channels == 3:
        _move_between(moves, src, 3, dst, 3, length, parts)
    elif dst.channels == 3:
        _move_between(moves, src, 4, dst, 3, length, parts)
    elif src.channels == 1:
        _move_between(moves, src, 1, dst, 4, length, parts)
    elif src.channels == 3:
        _move_between(moves, src, 3, dst, 4, length, parts)
    else:
        _move_between(moves, src, 4, dst, 4, length, parts)


cdef inline void _move_between(const Moves* moves, const Run* source, int sources,
                               const Run* target, int results, Py_ssize_t length,
                               int parts) noexcept nogil:
    cdef const char* src = source.planes[0]
    cdef char* dst = target.planes[0]
    cdef vec[4][4] orders  # copies, which can stay in registers
    cdef vec[4] alphas, tables
    cdef vec v, opaque = target.opaque
    cdef Py_ssize_t at = 0
    cdef int i, j, first, last
    for i in range(results):
        alphas[i] = moves.alphas[i]
        for j in range(sources):
            orders[i][j] = moves.orders[i][j]
    while at >= 0:
        for j in range(sources):
            tables[j] = load_tables(src + sources * at + j * TABLE_BYTES, sources * TABLE_BYTES)
        for i in range(results):
            first = _first_feeding(i, sources, results, parts)
            last = _last_feeding(i, sources, results, parts)
            v = tables[first] if first < last else lookup(tables[first], orders[i][first])
            for j in range(sources):
                if first < j <= last:
                    v = lookup_pair(v, tables[j], orders[i][j])
            if sources < results == 4:
                v = select_bytes(alphas[i], opaque, v)
            store_tables(dst + results * at + i * TABLE_BYTES, results * TABLE_BYTES, v)
        at = _advance(at, VEC_BYTES, length)
