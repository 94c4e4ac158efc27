"""The windows of one axis: which pixels each output reads.

Windows are regular, with a size, a stride and padding, or proportional, as in PyTorch's adaptive
pooling. A job may cover just a part of an axis. Whatever decides the route or the order of a sum is
then still the whole axis's, while the table of windows counts from the part's first pixel.
"""

from libc.stdint cimport int32_t

from ..common.tasks cimport ceil_div


# The pixels from `start` to `end`, without padding.
cdef struct Window:
    int32_t start, end


cdef struct Axis:
    # The whole axis.
    Py_ssize_t inputs, outputs
    Py_ssize_t size, stride, padding  # `size` is the longest window's
    bint regular  # else the windows are proportional, and `stride` is 1
    bint sliding  # they overlap so much that neighbours should share partial results
    # The part.
    Py_ssize_t first_input, first_output
    Py_ssize_t count  # of outputs
    const Window* windows
    Py_ssize_t before, after  # the padding that those reach


cdef inline Axis regular_axis(Py_ssize_t inputs, Py_ssize_t outputs, Py_ssize_t size,
                              Py_ssize_t stride, Py_ssize_t padding) noexcept nogil:
    return Axis(inputs, outputs, size, stride, padding, True, size > max(8, 4 * stride),
                0, 0, 0, NULL, 0, 0)


cdef inline Axis proportional_axis(Py_ssize_t inputs, Py_ssize_t outputs) noexcept nogil:
    cdef Py_ssize_t rest = inputs % outputs
    # A window is rounded outwards at both ends, but by just one pixel in all if `rest` divides.
    cdef Py_ssize_t size = inputs // outputs + (0 if not rest else 2 if outputs % rest else 1)
    return Axis(inputs, outputs, size, 1, 0, False, False, 0, 0, 0, NULL, 0, 0)


cdef inline Window whole_window(const Axis* axis, Py_ssize_t i) noexcept nogil:
    """That of output `i`, with both counted along the whole axis."""
    cdef Py_ssize_t n = axis.inputs, start = i * axis.stride - axis.padding
    if axis.regular:
        return Window(min(max(start, 0), n), min(max(start + axis.size, 0), n))
    return Window(i * n // axis.outputs, ceil_div((i + 1) * n, axis.outputs))


cdef inline bint select_part(Axis* axis, Py_ssize_t first_input, Py_ssize_t inputs,
                             Py_ssize_t first_output, Py_ssize_t count,
                             Window* table) noexcept nogil:
    """List `count` windows in `table`. False unless the inputs start with them and cover them."""
    cdef Py_ssize_t start = first_output * axis.stride - axis.padding, i
    cdef Py_ssize_t span = (count - 1) * axis.stride + axis.size
    cdef Window window
    axis.first_input, axis.first_output = first_input, first_output
    axis.count, axis.windows = count, table
    for i in range(count):
        window = whole_window(axis, first_output + i)
        table[i] = Window(window.start - first_input, window.end - first_input)
    if axis.regular:  # windows that all lie in the padding are put before the pixels
        axis.before = span if start >= axis.inputs else min(first_input - start, span)
        axis.after = max(span - axis.before - inputs, 0)
    return (first_input == min(whole_window(axis, first_output).start, axis.inputs - 1)
            and table[count - 1].end <= inputs)


cdef inline Py_ssize_t count_alike(const Axis* axis, Py_ssize_t i, Py_ssize_t end) noexcept nogil:
    """How many outputs from `i` on have whole windows, evenly spaced; or else 1."""
    cdef const Window* windows = axis.windows
    if not axis.regular or windows[i].end - windows[i].start < axis.size:
        return 1
    while windows[end - 1].end - windows[end - 1].start < axis.size:
        end -= 1
    return end - i


cdef inline bint has_empty_windows(const Axis* axis) noexcept nogil:
    return axis.padding >= axis.size
