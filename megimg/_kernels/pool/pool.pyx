"""Extremes, sums and means of windows, and the gradients of maxima: the entry points.

The rows of a window are reduced into one line (vertical.pxd), which has the padding at its ends.
The line is then reduced horizontally (horizontal.pxd). Small windows mostly need no line at all
(fused.pxd). routes.pxd chooses among those, and forward.pxd runs them.

The order of a float sum follows from the whole image's windows alone. So layouts, threads and
instruction sets agree, and a part of the output has the same bits as the whole.
"""

from libc.stdint cimport int32_t

from ..common.pixels cimport Sample, bytes_of, describe, holds
from ..simd cimport VEC_BYTES
from .argmax_gradient cimport ArgmaxJob, plan_argmax, scatter_to_argmax
from .forward cimport Pooling, run_pooling
from .maxima_gradient cimport MaximaJob, Spread, count_layers, count_spreads, scatter_to_maxima
from .means cimport Mean, list_widths
from .reducer cimport ADD, MAX, MIN, Operation, work_type
from .routes cimport DENSE, FUSED, choose_route
from .windows cimport Axis, Window, has_empty_windows, proportional_axis, regular_axis, select_part

from ..._machine import require_memory


cpdef enum Reduction:
    MAXIMUM
    MINIMUM
    MEAN  # padding counts, as the zero point
    MEAN_OF_PIXELS
    SUM


# In the order of their enums.
VERTICAL_ROUTES = "fused", "sliding", "row_by_row", "rows_together"
HORIZONTAL_ROUTES = ("wide_pixels", "narrow_pixels", "dense", "sliding", "subsampled", "blocks",
                     "per_window")
MAXIMA_ROUTES = "per_pixel", "shuffled", "copied"


def pool(src, dst, vertical, horizontal, Reduction reduction, double zero_point, bint truncate,
         int threads, rows=None, columns=None):
    """Pool the View `src` into `dst`. Returns the names of the vertical and the horizontal route.

    An axis is (window, stride, padding), or None for proportional windows. Means of 32-bit
    integers are exact up to an area of 2**19; with `truncate` they are cut towards zero.

    If the Views are parts of larger images, `rows` and `columns` each give the whole input's and
    the whole output's length, and where `src` and `dst` start in those.
    """
    cdef Pooling job
    cdef Axis* y = &job.vertical
    cdef Axis* x = &job.horizontal
    describe(src, &job.src)
    describe(dst, &job.dst)
    tables = [_plan_axis(y, vertical, job.src.height, job.dst.height, rows),
              _plan_axis(x, horizontal, job.src.width, job.dst.width, columns)]
    cdef Operation op = MAX if reduction == MAXIMUM else MIN if reduction == MINIMUM else ADD
    cdef bint means = op == ADD and reduction != SUM
    cdef Sample work = work_type(job.src.sample, op, y, x)
    job.reducer.work, job.reducer.op = work, op
    job.reducer.has_empty_windows = has_empty_windows(y) or has_empty_windows(x)
    job.reducer.lanes, job.reducer.pixel_bytes = job.src.lanes, job.src.lanes * bytes_of(work)

    cdef double area = <double>y.size * x.size
    cdef bint padded = y.padding or x.padding
    cdef bint one_divisor = (y.regular and x.regular and not truncate
                             and not (padded and (reduction != MEAN or zero_point)))
    job.route = choose_route(&job.reducer, y, x, holds(&job.src, work) and holds(&job.dst, work)
                             and (one_divisor or not means))

    cdef Mean mean
    cdef bytearray widths
    job.divisor, job.mean = 0, NULL
    if means and one_divisor and (job.route.vertical == FUSED or job.route.horizontal == DENSE):
        job.divisor = area
    elif means:
        widths = _table(job.dst.width * job.reducer.pixel_bytes + VEC_BYTES)
        list_widths(&job.reducer, x, widths)
        mean = Mean(area if reduction == MEAN and y.regular else 0, zero_point, truncate, widths)
        job.mean = &mean
    run_pooling(&job, threads)
    del tables
    return VERTICAL_ROUTES[job.route.vertical], HORIZONTAL_ROUTES[job.route.horizontal]


def route_to_maxima(src, maxima, grad_output, grad_image, vertical, horizontal, int threads):
    """Give each window's gradient to all its maxima. Returns the route's name.

    All four Views have packed rows of one type, float32 or float64.
    """
    cdef MaximaJob job
    describe(src, &job.src)
    describe(maxima, &job.maxima)
    describe(grad_output, &job.grad_output)
    describe(grad_image, &job.grad_image)
    tables = [_plan_axis(&job.vertical, vertical, job.src.height, job.maxima.height),
              _plan_axis(&job.horizontal, horizontal, job.src.width, job.maxima.width)]
    job.layers = count_layers(&job.horizontal)
    cdef bytearray owners = _table(job.layers * job.src.width * sizeof(int32_t))
    cdef bytearray spreads = _table(count_spreads(&job.src, job.layers) * sizeof(Spread))
    job.owners, job.spreads = <int32_t*><char*>owners, <Spread*><char*>spreads
    scatter_to_maxima(&job, threads)
    del tables
    return MAXIMA_ROUTES[job.route]


def route_to_argmax(src, grad_output, grad_image, vertical, horizontal, int threads):
    """Give each window's gradient to one pixel, as PyTorch does. Returns the vertical route's name.

    All three Views have packed rows of one type, float32 or float64.
    """
    cdef ArgmaxJob job
    describe(src, &job.src)
    describe(grad_output, &job.grad_output)
    describe(grad_image, &job.grad_image)
    tables = [_plan_axis(&job.vertical, vertical, job.src.height, job.grad_output.height),
              _plan_axis(&job.horizontal, horizontal, job.src.width, job.grad_output.width)]
    if not plan_argmax(&job):
        raise ValueError(
            f"the window is too tall for a gradient: {job.vertical.size} rows of "
            f"{job.src.width * job.src.pixel_stride} bytes; pool twice with smaller windows"
        )
    scatter_to_argmax(&job, threads)
    del tables
    return "sliding" if job.vertical.sliding else "rows_together"


cdef bytearray _table(Py_ssize_t size):
    require_memory(size, "the table of windows")
    return bytearray(size)


cdef bytearray _plan_axis(Axis* axis, windows, Py_ssize_t inputs, Py_ssize_t outputs, part=None):
    """For Views of these lengths. Returns the memory that holds its windows."""
    cdef Py_ssize_t all_inputs = inputs, all_outputs = outputs, first_input = 0, first_output = 0
    cdef Py_ssize_t size, stride, padding
    if part is not None:
        all_inputs, all_outputs, first_input, first_output = part
    if windows is None:
        axis[0] = proportional_axis(all_inputs, all_outputs)
    else:
        size, stride, padding = windows
        axis[0] = regular_axis(all_inputs, all_outputs, size, stride, padding)
    cdef bytearray memory = _table(outputs * sizeof(Window))
    if not select_part(axis, first_input, inputs, first_output, outputs, <Window*><char*>memory):
        raise ValueError("the source must be the part of the image that the windows read")
    return memory
