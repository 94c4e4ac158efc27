# From sums to means, where windows differ in area or the result is cut towards zero.

cdef bytearray _plan_widths(Job* job):
    cdef bytearray memory = _table(job.dst.width * job.pixel_bytes + VEC_BYTES)
    cdef char* widths = memory
    cdef Py_ssize_t x, i, width, lanes = job.src.lanes
    for x in range(job.dst.width):
        width = job.across.windows[x].end - job.across.windows[x].start
        for i in range(x * lanes, (x + 1) * lanes):
            if job.work == F32:
                (<float*>widths)[i] = width
            else:
                (<double*>widths)[i] = width
    job.widths = widths
    return memory


cdef inline void _divide(const Job* job, Py_ssize_t height, char* sums,
                         Py_ssize_t count) noexcept nogil:
    if job.work == F32:
        _divide_as(job, height, sums, count, 4)
    else:
        _divide_as(job, height, sums, count, 8)


cdef inline void _divide_as(const Job* job, Py_ssize_t height, char* sums, Py_ssize_t count,
                            int size) noexcept nogil:
    cdef bint by_area = job.reduction == MEAN and job.down.regular, shifted = job.zero_point != 0
    cdef bint truncate = job.truncate, single = size == 4
    cdef double area = <double>job.down.size * job.across.size
    cdef vec areas = splat_f32(area) if single else splat_f64(area)
    cdef vec heights = splat_f32(height) if single else splat_f64(height)
    cdef vec zeros = splat_f32(job.zero_point) if single else splat_f64(job.zero_point)
    cdef const char* widths = job.widths
    cdef vec v, pixels
    cdef Py_ssize_t i
    for i in range(ceil_div(count * size, VEC_BYTES)):
        v, pixels = load(sums + i * VEC_BYTES), load(widths + i * VEC_BYTES)
        pixels = mul_f32(pixels, heights) if single else mul_f64(pixels, heights)
        if by_area and shifted:
            v = (add_f32(v, mul_f32(sub_f32(areas, pixels), zeros)) if single
                 else add_f64(v, mul_f64(sub_f64(areas, pixels), zeros)))
        if by_area:
            pixels = areas
        v = div_f32(v, pixels) if single else div_f64(v, pixels)
        if truncate:
            v = i32_to_f32(truncate_f32_to_i32(v)) if single else _truncate_f64(v)
        store(sums + i * VEC_BYTES, v)


cdef inline vec _truncate_f64(vec v) noexcept nogil:
    cdef vec zero = splat_f64(0)
    return sub_f64(floor_f64(at_least_f64(v, zero)),
                   floor_f64(at_least_f64(sub_f64(zero, v), zero)))
