# Stored values to and from the amounts of light that are right to blend: colours times alpha,
# and linear intensities for sRGB. Amounts run from 0 to 1 over the type's full scale.

cdef void _to_light(const Pixels* src, const char* row, Py_ssize_t first, Py_ssize_t count,
                    real* values) noexcept nogil:
    """Convert in place `count` stored values, which begin at sample `first` of `row`."""
    cdef Py_ssize_t lanes = src.lanes, start = 0, end = lanes - first % lanes, pixels, i
    cdef real unit = <real>(1 / full_scale(src.sample)), colour_unit = 1 if src.curve else unit
    cdef double stored
    if src.curve:
        _linearise(src, values, count, end - 1)
    while src.premultiply and start < count:
        pixels = (count - start) // lanes if end - start == lanes else 0
        if pixels and lanes == 4:
            _premultiply(values + start, pixels, 4, colour_unit, unit)
        elif pixels:
            _premultiply(values + start, pixels, lanes, colour_unit, unit)
        elif end <= count:  # the end of a pixel
            _premultiply(values + start, 1, end - start, colour_unit, unit)
        else:  # its alpha lies beyond the values
            _read_stored(src, row, first + end - 1, 1, F64, &stored)
            for i in range(start, count):
                values[i] *= colour_unit * (<real>stored * unit)
        start = start + pixels * lanes if pixels else end
        end = start + lanes


cdef inline void _linearise(const Pixels* src, real* values, Py_ssize_t count,
                            Py_ssize_t alpha) noexcept nogil:
    """If pixels have alpha, it stays as stored; the first is at `alpha`."""
    cdef real[LIGHT_BATCH] stored
    cdef Sample sample = F32 if real is float else F64
    cdef Py_ssize_t done = 0, part
    while done < count:
        part = min(count - done, <Py_ssize_t>LIGHT_BATCH)
        if src.premultiply:
            memcpy(stored, values + done, part * sizeof(real))
        src.curve(values + done, values + done, part, sample, full_scale(src.sample), False)
        while src.premultiply and alpha < done + part:
            values[alpha] = stored[alpha - done]
            alpha += src.lanes
        done += part


cdef inline void _premultiply(real* values, Py_ssize_t pixels, Py_ssize_t lanes, real colour_unit,
                              real unit) noexcept nogil:
    cdef real alpha
    cdef Py_ssize_t i
    for _ in range(pixels):  # one kind of product for every lane, so that a pixel is one vector
        alpha = values[lanes - 1] * unit
        for i in range(lanes):
            values[i] *= colour_unit * alpha if i < lanes - 1 else unit
        values += lanes


cdef void _write_light(const Pixels* dst, char* samples, Py_ssize_t count,
                       const real* values) noexcept nogil:
    """Store whole pixels, a batch at a time, so that each stage is a loop with no branch."""
    cdef real[LIGHT_BATCH] stored
    cdef Py_ssize_t lanes = dst.lanes, done = 0, part, i, alpha
    cdef real full = <real>full_scale(dst.sample)
    while done < count:
        part = min(count - done, <Py_ssize_t>LIGHT_BATCH)
        alpha = lanes - 1 - done % lanes  # the first, counted from the batch
        if dst.premultiply and lanes == 4:  # a batch is whole pixels
            for i in range(0, part, 4):
                _unweigh(values + done + i, 4, values[done + i + 3], full, &stored[i])
        elif dst.premultiply:
            i = 0
            while i < part:
                _unweigh(values + done + i, min(alpha + 1, part) - i, values[done + alpha], full,
                         &stored[i])
                i, alpha = alpha + 1, alpha + lanes
            alpha = lanes - 1 - done % lanes
        if dst.curve:
            dst.curve(<const real*>stored if dst.premultiply else values + done, stored, part,
                      F32 if real is float else F64, full, True)
        else:
            for i in range(part):
                stored[i] *= full
        while dst.premultiply and alpha < part:
            stored[alpha] = values[done + alpha] * full
            alpha += lanes
        _narrow(&stored[0], part, samples + done * dst.sample_bytes, dst.sample)
        done += part


cdef inline void _unweigh(const real* values, Py_ssize_t count, real alpha, real full,
                          real* colours) noexcept nogil:
    """Alpha is not yet clamped, so that a filter's overshoot cancels."""
    cdef real gain
    cdef Py_ssize_t i
    if alpha < <real>least_alpha(full):
        memset(colours, 0, count * sizeof(real))
    else:
        gain = 1 / alpha
        for i in range(count):
            colours[i] = values[i] * gain
