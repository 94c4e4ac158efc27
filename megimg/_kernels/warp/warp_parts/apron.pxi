# A tile that straddles a constant or wrapping border may read an *apron*: a copy of its box, made
# through the border. Then it is inside, and gets the bits that its edges would have had.

cdef enum:
    APRON_PIXELS = 5 * AREA


cdef bint _may_have_apron(const Job* job) noexcept:
    cdef Py_ssize_t i
    if job.pixel_bytes > 16 or job.src.lanes > 4 or job.border not in (CONSTANT, WRAP):
        return False
    if job.border == CONSTANT and job.form == FLOATS and job.src.sample == F32:
        for i in range(job.src.groups * job.pixel_bytes):  # only zeros blend to exactly themselves
            if job.fill[i]:
                return False
    return True


cdef inline bint _plan_apron(const Job* job, Tile* tile, const double* first,
                             const double* last) noexcept nogil:
    """The box has room to spare for tables, and for loads that are too wide."""
    cdef double width = last[0] - first[0] + job.taps, height = last[1] - first[1] + job.taps
    if not width * (height + TABLE_ROWS) + 32 <= APRON_PIXELS:
        return False
    cdef int axis
    for axis in range(2):
        tile.first[axis], tile.last[axis] = <Py_ssize_t>first[axis], <Py_ssize_t>last[axis]
    tile.row_stride = <Py_ssize_t>width * job.pixel_bytes
    tile.origin = tile.first[1] * tile.row_stride + tile.first[0] * job.pixel_bytes
    tile.place, tile.on_apron, tile.in_reach, tile.near_end = INSIDE, True, True, False
    return True


cdef void _fill_apron(const Job* job, const Tile* tile, const Plane* plane,
                      char* apron) noexcept nogil:
    cdef Py_ssize_t size = job.pixel_bytes, stride = tile.row_stride, width = job.src.width * size
    cdef Py_ssize_t left = tile.first[0] - job.before, top = tile.first[1] - job.before
    cdef Py_ssize_t rows = tile.last[1] - tile.first[1] + job.taps, row, start, done, count
    cdef const char* src
    if job.border == CONSTANT:
        _fill_box(apron, stride, rows, stride // size, plane.fill, size)
        start, done = max(left, 0) * size, max(-left, 0) * size
        count = min(stride - done, width - start)
        for row in range(max(-top, 0), min(rows, job.src.height - top)):
            _copy_small(apron + row * stride + done,
                        plane.src + (top + row) * job.src.row_stride + start, count)
        return
    left, top = border_index(left, job.src.width, WRAP), border_index(top, job.src.height, WRAP)
    for row in range(rows):
        src, start, done = plane.src + top * job.src.row_stride, left * size, 0
        while done < stride:
            count = min(stride - done, width - start)
            _copy_small(apron + row * stride + done, src + start, count)
            start, done = 0, done + count
        top = top + 1 if top + 1 < job.src.height else 0
