"""Stored values to and from the amounts of light that are right to blend, in scalar code.

Light is colour times alpha for `premultiply`, and linear intensity where there is an sRGB curve. It
runs from 0 to 1 over the type's full scale. pixels.pyx applies these to the rows of an image that
is seen as light; floats.pxd has vector code for RGBA with the same bits. Alpha is the last lane.
"""

from libc.string cimport memcpy, memset

from .pixels cimport F32, F64, LIGHT_BATCH, Pixels, Sample, full_scale, least_alpha

ctypedef fused real:
    float
    double


cdef inline void to_light(const Pixels* src, Py_ssize_t first, Py_ssize_t count, real* values,
                          double last_alpha) noexcept nogil:
    """Convert in place `count` stored values, which begin at sample `first` of a row.

    If they end inside a pixel, `last_alpha` is that pixel's alpha as it is stored.
    """
    cdef Py_ssize_t lanes = src.lanes, start = 0, end = lanes - first % lanes, pixels, i
    cdef real unit = <real>(1 / full_scale(src.sample)), colour_unit = 1 if src.curve else unit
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
            for i in range(start, count):
                values[i] *= colour_unit * (<real>last_alpha * unit)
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


cdef inline void from_light(const Pixels* dst, const real* values, Py_ssize_t first,
                            Py_ssize_t count, real* stored) noexcept nogil:
    """Convert `count` values from number `first` on, out of `values`, which are whole pixels.

    `first` is a multiple of LIGHT_BATCH. Each stage is a loop with no branch.
    """
    cdef Py_ssize_t lanes = dst.lanes, i = 0, first_alpha = lanes - 1 - first % lanes
    cdef Py_ssize_t alpha = first_alpha
    cdef real full = <real>full_scale(dst.sample)
    values += first
    if dst.premultiply and lanes == 4:  # a batch is whole pixels
        for i in range(0, count, 4):
            _unpremultiply(values + i, 4, values[i + 3], full, stored + i)
    elif dst.premultiply:
        while i < count:
            _unpremultiply(values + i, min(alpha + 1, count) - i, values[alpha], full, stored + i)
            i, alpha = alpha + 1, alpha + lanes
    if dst.curve:
        dst.curve(<const real*>stored if dst.premultiply else values, stored, count,
                  F32 if real is float else F64, full, True)
    else:
        for i in range(count):
            stored[i] *= full
    alpha = first_alpha
    while dst.premultiply and alpha < count:
        stored[alpha] = values[alpha] * full
        alpha += lanes


cdef inline void _unpremultiply(const real* values, Py_ssize_t count, real alpha, real full,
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
