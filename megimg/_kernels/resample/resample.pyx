"""Separable resampling: an image and a table of taps for each axis in, the filtered image out.

A vertical pass is easy to vectorise, since whole rows are multiplied by one weight. A horizontal
pass is not, as the taps shift from pixel to pixel. Long filters get round that by transposing, and
short ones by planned byte shuffles. `_choose_route` picks one of:

    strips         vertical first, then transposed     any taps and dtype      strips.pxd
    sparse_strips  the same, on gathered windows       windows far apart       strips.pxd
    bands          horizontal first, by shuffles       short filters           bands.pxd
    two_tap        both passes in registers            bilinear shrinks        two_tap.pxd
    halving        the mean of four, with no plan      exactly half the size   halving.pxd

The order of the passes and the precision decide the bits. They and the route follow from the pixel
format and from the fields that `taps.part` keeps from the whole table, never from the size of the
images. So a region of the output has the same bits as that part of the whole.
"""

cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.stdint cimport int32_t

from ..common.pixels cimport F32, I16, U8, U16, as_light, describe
from ..common.taps cimport Taps
from .bands cimport is_short, run_bands
from .halving cimport run_halving, suits_halving
from .lookup_plan cimport Lookups, Method, choose_method, fill_plan, measure_plan
from .precision cimport FLOAT, FLOAT_U16, LONG_U8, Precision, choose_precision
from .request cimport Request, row_length
from .strips cimport run_strips, suits_sparse_strips
from .two_tap cimport run_two_tap, suits_two_tap

from ..._machine import require_memory

cdef enum Route:
    STRIPS
    SPARSE_STRIPS
    BANDS
    TWO_TAP
    HALVING

cdef tuple ROUTE_NAMES = ("strips", "sparse_strips", "bands", "two_tap", "halving")

cdef enum:
    CACHED_PLANS = 8
    CACHED_PLAN_BYTES = 1 << 20


def resample(src, dst, Taps vertical not None, Taps horizontal not None, int threads):
    """Filter the View `src` into `dst`, whose sides are the two tables' output counts.

    They have one type, or one of them is floats. Returns the name of the route that ran.
    """
    cdef Request request
    cdef _LookupPlan plan
    describe(src, &request.src)
    describe(dst, &request.dst)
    request.vertical, request.horizontal = vertical.table, horizontal.table
    cdef Route route = _choose_route(&request)
    if route == HALVING:
        run_halving(&request, threads)
    elif route == TWO_TAP:
        plan = _lookup_plan(&request, horizontal, request.precision < FLOAT)
        run_two_tap(&request, &plan.lookups, threads)
    elif route == BANDS:
        plan = _lookup_plan(&request, horizontal, False)
        run_bands(&request, &plan.lookups, threads)
    else:
        run_strips(&request, route == SPARSE_STRIPS, threads)
    return ROUTE_NAMES[<int>route]


cdef Route _choose_route(Request* request) noexcept:
    """It sets the request's precision too."""
    cdef bint widens = request.src.sample in (U8, U16, I16) and request.dst.sample == F32
    if is_short(&request.vertical) and is_short(&request.horizontal) and not widens:
        _set_precision(request,
                       choose_precision(&request.src, &request.horizontal, &request.vertical))
        if request.precision != LONG_U8:
            if suits_halving(request):
                return HALVING
            return TWO_TAP if suits_two_tap(request) else BANDS
        return SPARSE_STRIPS if suits_sparse_strips(request) else STRIPS
    cdef Precision precision = choose_precision(&request.src, &request.vertical,
                                                &request.horizontal)
    if widens and request.src.sample == U8 and _sums_bytes(request):
        precision = LONG_U8
    elif widens and (precision <= LONG_U8 or (precision == FLOAT_U16
                                              and request.src.sample == I16)):
        precision = FLOAT
    _set_precision(request, precision)
    return SPARSE_STRIPS if suits_sparse_strips(request) else STRIPS


cdef void _set_precision(Request* request, Precision precision) noexcept:
    """Weights add up to one, so int16 can be filtered with an offset that makes it uint16."""
    request.precision, request.signs = precision, 0
    if precision == FLOAT_U16 and request.src.sample == I16:
        request.src.sample = request.dst.sample = U16
        request.signs = <int32_t>0x80008000u


cdef bint _sums_bytes(const Request* request) noexcept:
    """A table for floats only has no weights in fixed point."""
    return request.vertical.shift != 0 and not as_light(&request.src)


@cython.final
cdef class _LookupPlan:
    """Owns the memory of a plan, and keeps alive the taps by which the cache knows it."""

    cdef Lookups lookups
    cdef Taps taps
    cdef char* memory

    def __dealloc__(self):
        PyMem_RawFree(self.memory)


cdef list _cached_plans = []


cdef _LookupPlan _lookup_plan(const Request* request, Taps taps, bint narrows):
    """A plan costs as much as filtering dozens of rows, so the last few are cached."""
    cdef Method method = choose_method(&taps.table, request.precision, request.src.lanes,
                                       row_length(&request.src), narrows)
    cdef _LookupPlan plan
    cdef const Method* cached
    for plan in _cached_plans:
        cached = &plan.lookups.method
        if (plan.taps is taps and cached.precision == method.precision
                and cached.reach == method.reach and cached.lanes == method.lanes
                and cached.length == method.length and cached.narrows == method.narrows):
            return plan

    plan = _LookupPlan.__new__(_LookupPlan)
    plan.taps, plan.lookups.method = taps, method
    cdef Py_ssize_t size = measure_plan(&taps.table, &plan.lookups)
    if size > CACHED_PLAN_BYTES:
        require_memory(size, "the plan of a row")
    plan.memory = <char*>PyMem_RawCalloc(size, 1)
    if plan.memory == NULL:
        raise MemoryError(f"cannot allocate {size} bytes for the plan of a row")
    fill_plan(&taps.table, &plan.lookups, plan.memory)
    if size <= CACHED_PLAN_BYTES:
        _cached_plans.insert(0, plan)
        del _cached_plans[CACHED_PLANS:]
    return plan
