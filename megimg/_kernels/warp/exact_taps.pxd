# From a position along one axis to its taps in float64: what each reads, its weight, and that
# weight's derivative.
#
# The gradients use it wherever they go pixel by pixel. Taps go through the border, so any finite
# position is safe.

from libc.math cimport M_PI, cos, fabs, floor, sin

from ..common.pixels cimport border_index
from ..common.taps cimport LANCZOS3, Filter, keys_a, radius_of
from .source cimport Source, nearest_cell
from .tile cimport FARTHEST, MAX_TAPS
from .weights cimport exact_weight


cdef struct ExactTaps:
    Py_ssize_t index[MAX_TAPS]  # -1 for the constant
    double weight[MAX_TAPS]
    double slope[MAX_TAPS]


cdef inline void find_exact_taps(const Source* src, double position, Py_ssize_t n, int count,
                                 ExactTaps* taps) noexcept nogil:
    position = min(max(position, -FARTHEST), FARTHEST)
    cdef double cell = nearest_cell(position, src.ties_up) if count == 1 else floor(position)
    cdef double total = 0, slope = 0, d
    cdef int k
    for k in range(count):
        taps.index[k] = border_index(<Py_ssize_t>cell - (count - 1) // 2 + k, n, src.border)
    if count == 1:
        taps.weight[0], taps.slope[0] = 1, 0
    elif count == 2:  # a whole position takes the slope towards the next pixel
        taps.weight[0], taps.weight[1] = 1 - (position - cell), position - cell
        taps.slope[0], taps.slope[1] = -1, 1
    else:
        for k in range(count):
            d = position - cell + src.before - k
            taps.weight[k] = exact_weight(src.filter, fabs(d))
            taps.slope[k] = _weight_slope(src.filter, fabs(d), taps.weight[k])
            taps.slope[k] *= -1 if d < 0 else 1
            total, slope = total + taps.weight[k], slope + taps.slope[k]
        for k in range(count):
            taps.weight[k] /= total
            taps.slope[k] = (taps.slope[k] - taps.weight[k] * slope) / total


cdef inline double _weight_slope(Filter filter, double d, double weight) noexcept nogil:
    cdef double a = keys_a(filter), radius = radius_of(filter), angle = M_PI * d
    if filter < LANCZOS3:
        return (3 * (a + 2) * d - 2 * (a + 3)) * d if d < 1 else a * ((3 * d - 10) * d + 8)
    if d < 1e-4:
        return -M_PI * angle * (1 + 1 / (radius * radius)) / 3
    return (M_PI * (radius * cos(angle) * sin(angle / radius)
                    + sin(angle) * cos(angle / radius)) / (angle * angle) - 2 * weight / d)
