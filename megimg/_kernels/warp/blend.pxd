# From the source's type to the routine that blends its windows, chosen once for each call.
#
# Each routine holds a copy of its loops for every count of taps and of lanes, up to four. It is
# called through a pointer, so it is compiled once however many places use it.

from ..common.pixels cimport U16, U8, Pixels
from .blend_alpha cimport blend_by_alpha
from .blend_bytes cimport blend_bytes, blend_linear_bytes
from .blend_floats cimport blend_channels, blend_pixels
from .windows cimport Windows

ctypedef void (*Blend)(const Windows* w, int taps, Py_ssize_t lanes) noexcept nogil


cdef inline Blend choose_blend(const Pixels* src) noexcept nogil:
    if src.sample == U8:
        return _blend_by_alpha if src.premultiply else _blend_uint8
    return _blend_uint16 if src.sample == U16 else _blend_float32


cdef inline void _blend_by_alpha(const Windows* w, int taps, Py_ssize_t lanes) noexcept nogil:
    if taps == 2:
        blend_by_alpha(w[0], 2, True)
    else:
        blend_by_alpha(w[0], taps, False)


cdef inline void _blend_uint8(const Windows* w, int taps, Py_ssize_t lanes) noexcept nogil:
    _choose_lanes(w, taps, 1, lanes)


cdef inline void _blend_uint16(const Windows* w, int taps, Py_ssize_t lanes) noexcept nogil:
    _choose_lanes(w, taps, 2, lanes)


cdef inline void _blend_float32(const Windows* w, int taps, Py_ssize_t lanes) noexcept nogil:
    _choose_lanes(w, taps, 4, lanes)


cdef inline void _choose_lanes(const Windows* w, int taps, int size,
                               Py_ssize_t lanes) noexcept nogil:
    if lanes == 1:
        _choose_taps(w[0], taps, size, 1)
    elif lanes == 2:
        _choose_taps(w[0], taps, size, 2)
    elif lanes == 3:
        _choose_taps(w[0], taps, size, 3)
    else:
        _choose_taps(w[0], taps, size, 4)


cdef inline void _choose_taps(Windows w, int taps, int size, int lanes) noexcept nogil:
    if taps == 2:
        _blend_windows(w, 2, size, lanes, True)
    elif taps == 4:
        _blend_windows(w, 4, size, lanes, False)
    else:
        _blend_windows(w, taps, size, lanes, False)


cdef inline void _blend_windows(Windows w, int taps, int size, int lanes,
                                bint linear) noexcept nogil:
    if size == 1 and linear:
        blend_linear_bytes(w, lanes)
    elif size == 1:
        blend_bytes(w, taps, lanes)
    elif lanes <= 2:
        blend_channels(w, taps, size, lanes, linear)
    else:
        blend_pixels(w, taps, size, lanes, linear)
