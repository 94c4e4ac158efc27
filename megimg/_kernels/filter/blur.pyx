"""A symmetric separable filter: the entry point, and the choice of route.

The taps are the same at every pixel, so unlike a resize this needs no transposing: the horizontal
pass is loads at a few offsets. There are three routes:

- ring.pxd filters rows horizontally into a ring buffer, and that vertically.
- fused.pxd gives the same bits for short kernels, with both passes in registers.
- coarse.pxd filters uint8 by wide kernels, from a fraction of the rows and taps.

The destination may be any rectangle of the filtered source. Neither the route nor any sum depends
on the size of either, so a part of an image gives the same bits as the whole.
"""

from libc.stdint cimport int32_t

from ..common.pixels cimport Border, Pixels, data_of
from .coarse cimport CoarseAxis, filter_coarsely
from .fused cimport MAX_FUSED_RADIUS, filter_fused
from .ring cimport filter_by_ring
from .tiles cimport Images, images_of, threads_for
from .weights cimport Kernel, converted, precise_size


cdef enum Route:
    RING_Q7
    RING_F32
    RING_F64
    FUSED_Q7
    FUSED_F32
    COARSE


# In the order of the enum.
ROUTES = "ring_q7", "ring_f32", "ring_f64", "fused_q7", "fused_f32", "coarse"


def blur(src, dst, vertical, horizontal, Border border, fill, int threads, origin=(0, 0),
         coarse=None):
    """Filter the View `src` into `dst`, whose first pixel lies at the (y, x) of `origin`.

    `vertical` and `horizontal` are float64 weights from the centre outwards. `fill` is float64
    too; only the constant border needs one. `coarse` is a CoarsePlan that stands for the weights,
    and needs packed rows of uint8. Returns the route's name.
    """
    cdef Images images = images_of(src, dst, origin, border, fill)
    cdef Kernel rows = _kernel(vertical), columns = _kernel(horizontal)
    cdef Route route = _choose_route(&images.src, rows, columns, coarse is not None)
    if route == COARSE:
        filter_coarsely(&images, _coarse_axis(coarse.vertical), _coarse_axis(coarse.horizontal),
                        <const int32_t*>data_of(coarse.blends),
                        threads_for(&images.dst, threads, 12))
        return ROUTES[route]

    cdef int size = 1 if route in (RING_Q7, FUSED_Q7) else 8 if route == RING_F64 else 4
    cdef bytearray memory = bytearray(4 * (rows.radius + columns.radius + 2))
    rows = converted(rows, size, <char*>memory)
    columns = converted(columns, size, <char*>memory + 4 * (rows.radius + 1))
    threads = threads_for(&images.dst, threads, (rows.radius + columns.radius + 3) * size)
    if route in (FUSED_Q7, FUSED_F32):
        filter_fused(&images, rows, columns, size, threads)
    else:
        filter_by_ring(&images, rows, columns, size, threads)
    return ROUTES[route]


cdef Route _choose_route(const Pixels* src, Kernel vertical, Kernel horizontal,
                         bint has_coarse_plan) noexcept:
    if has_coarse_plan:
        return COARSE
    cdef int size = precise_size(src, vertical, horizontal)
    if size == 8:
        return RING_F64
    if 1 <= vertical.radius == horizontal.radius <= MAX_FUSED_RADIUS:
        return FUSED_Q7 if size == 1 else FUSED_F32
    return RING_Q7 if size == 1 else RING_F32


cdef Kernel _kernel(weights) except *:
    return Kernel(len(weights) - 1, data_of(weights))


cdef CoarseAxis _coarse_axis(axis) except *:
    return CoarseAxis(axis.step, _kernel(axis.spline), _kernel(axis.taps))
