"""Plans for one axis of a resize: which source pixels each output reads, and with what weights.

A data loader brings a new size with every call, so a plan must take far less time to make than
to run. That is why this is compiled.
"""

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.math cimport M_PI, ceil, cos, fabs, floor, sin
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy

from .pixels cimport CONSTANT, REPLICATE, Border, border_index, data_of

from ..._machine import require_memory

cdef Py_ssize_t INT16_SPAN = 64  # the longest window for which 16-bit sums are ever precise enough
cdef int MAX_SHIFT = 22  # 255 * gain * 2**22 fits int32


cdef class Taps:
    """An immutable TapTable; the functions of this module make them."""

    def __dealloc__(self):
        PyMem_RawFree(self.table.f64)

    def __len__(self):
        return self.table.outputs

    def reads(self, Py_ssize_t start, Py_ssize_t stop):
        """The first source pixel under these outputs' windows, and the one after the last."""
        cdef const TapTable* table = &self.table
        _check_outputs(table, start, stop)
        return table.windows[start].first, table.windows[stop - 1].first + table.span

    def only_copies(self):
        """Whether every output is one source pixel as it stands."""
        cdef const TapTable* table = &self.table
        cdef Py_ssize_t i
        for i in range(table.outputs):
            if (table.windows[i].count > 1
                    or table.f64[i * table.pitch + table.windows[i].skip] != 1):
                return False
        return True

    def fill_copied(self, indices):
        """Write those pixels into `indices`, a contiguous intp array."""
        cdef Py_ssize_t* values = <Py_ssize_t*>data_of(indices)
        cdef Py_ssize_t i
        for i in range(self.table.outputs):
            values[i] = self.table.windows[i].first + self.table.windows[i].skip


def centred(Filter filter, Py_ssize_t n, Py_ssize_t m, double start, double stop, bint antialias):
    """`m` outputs that cover the stretch between the edges `start` and `stop` of `n` pixels."""
    cdef double stretch = max((stop - start) / m, 1.0) if antialias else 1.0
    return _filtered(filter, n, m, (2 * start - 1) * m + (stop - start), 2 * (stop - start),
                     2.0 * m, stretch, CONSTANT if antialias else REPLICATE)


def corner_aligned(Filter filter, Py_ssize_t n, Py_ssize_t m):
    """`m` outputs from the first pixel's centre to the last one's."""
    return _filtered(filter, n, m, 0, n - 1, max(m - 1, 1), 1.0, REPLICATE)


def spaced(Filter filter, Py_ssize_t n, Py_ssize_t m, double first, double step, Border border):
    """`m` outputs from `first` on, with the filter stretched to their `step` of 1 or more.

    The border replicates or reflects. If it reflects, the outputs lie on the source.
    """
    return _filtered(filter, n, m, first, step, 1, step, border)


def area(Py_ssize_t n, Py_ssize_t m, double start, double stop):
    """Each of `m` outputs is the mean over its share of the stretch from `start` to `stop`."""
    cdef Py_ssize_t i, j, low, high, span = 1
    cdef double left, right, length = stop - start
    cdef double* weights
    for i in range(m):
        span = max(span, <Py_ssize_t>(ceil((start * m + (i + 1) * length) / m)
                                      - floor((start * m + i * length) / m)))
    cdef Taps taps = _allocate(m, min(span, n), n)
    for i in range(m):
        left, right = (start * m + i * length) / m, (start * m + (i + 1) * length) / m
        low = min(<Py_ssize_t>left, n - 1)
        high = min(<Py_ssize_t>ceil(right), n)
        weights = _place_window(&taps.table, i, low, n)
        weights[0] = 1  # stands if the share is too thin for float64 to see
        if high - low > 1:
            for j in range(low, high):
                weights[j - low] = min(right, j + 1.0) - max(left, <double>j)
    _complete(&taps.table)
    return taps


def weighed_windows(starts, ends, weights, Py_ssize_t n):
    """Output i gives each pixel from starts[i] to ends[i] the weight weights[i]. For floats only.

    The arrays are contiguous: intp, intp and float64. Neither end of a window may fall.
    """
    cdef const Py_ssize_t* low = <const Py_ssize_t*>data_of(starts)
    cdef const Py_ssize_t* high = <const Py_ssize_t*>data_of(ends)
    cdef const double* each = <const double*>data_of(weights)
    cdef Py_ssize_t i, j, span = 1, m = len(starts)
    cdef double* row
    for i in range(m):
        span = max(span, high[i] - low[i])
    cdef Taps taps = _allocate(m, span, n)
    for i in range(m):
        row = _place_window(&taps.table, i, low[i], n)
        for j in range(high[i] - low[i]):
            row[j] = each[i]
    _index(&taps.table)
    return taps


def through(kernel, shown, Py_ssize_t step, Py_ssize_t n):
    """Output i weighs the pixels that `shown` names from i * step on, but not -1. For floats only.

    The arrays are contiguous: float64 and intp.
    """
    cdef const double* weights = <const double*>data_of(kernel)
    cdef const Py_ssize_t* pixels = <const Py_ssize_t*>data_of(shown)
    cdef Py_ssize_t i, k, low, high, span = 1, length = len(kernel)
    cdef Py_ssize_t m = (len(shown) - length) // step + 1
    cdef Taps taps = None
    cdef double* row
    for _ in range(2):  # the first round finds the span
        low = n - 1
        for i in reversed(range(m)):  # backwards, so that no window starts after the next
            high = 0
            for k in range(i * step, i * step + length):
                if pixels[k] >= 0:
                    low, high = min(low, pixels[k]), max(high, pixels[k])
            span = max(span, high + 1 - low)
            if taps is not None:
                row = _place_window(&taps.table, i, low, n)
                for k in range(length):
                    if pixels[i * step + k] >= 0:
                        row[pixels[i * step + k] - low] += weights[k]
        if taps is None:
            taps = _allocate(m, span, n)
    _index(&taps.table)
    return taps


def spline(Py_ssize_t m, Py_ssize_t step):
    """`m` outputs on the cubic B-spline of inputs that lie `step` apart, from output -step on."""
    cdef Py_ssize_t i, n = (m - 1) // step + 4
    cdef Taps taps = _allocate(m, 4, n)
    cdef double t, u
    cdef double* row
    for i in range(m):
        row, t = _place_window(&taps.table, i, i // step, n), <double>(i % step) / step
        u = 1 - t
        row[0], row[3] = u * u * u, t * t * t
        row[1], row[2] = 4 + t * t * (3 * t - 6), 4 + u * u * (3 * u - 6)
    _complete(&taps.table)
    return taps


def transposed(Taps forward not None, Py_ssize_t n):
    """The table of the gradient of `forward`, which reads `n` pixels. For floats only."""
    cdef const TapTable* table = &forward.table
    cdef const Window* windows = table.windows
    cdef Py_ssize_t i, j, low = 0, high = 0, span = 1, m = table.outputs
    cdef Taps taps = None
    cdef double* row
    for _ in range(2):  # the first round finds the span
        low = high = 0
        for j in range(n):  # the outputs from `low` to `high` read pixel j
            while low < m and windows[low].first + table.span <= j:
                low += 1
            while high < m and windows[high].first <= j:
                high += 1
            span = max(span, high - low)
            if taps is not None:
                row = _place_window(&taps.table, j, low, m)
                for i in range(low, high):
                    row[i - low] = table.f64[i * table.pitch + j - windows[i].first]
        if taps is None:
            taps = _allocate(n, span, m)
    _index(&taps.table)
    return taps


def part(Taps whole not None, Py_ssize_t start, Py_ssize_t stop):
    """The outputs from `start` to `stop`, for a source that holds just `whole.reads(start, stop)`.

    They keep all that kernels choose their route and precision from, and so their bits.
    """
    cdef const TapTable* source = &whole.table
    _check_outputs(source, start, stop)
    cdef Taps taps = _allocate(stop - start, source.span, source.inputs)
    cdef TapTable* table = &taps.table
    cdef Py_ssize_t i, first = start * source.pitch, cells = table.outputs * source.pitch
    for i in range(table.outputs):
        table.windows[i] = source.windows[start + i]
        table.windows[i].first -= source.windows[start].first
        _place_abutting(table, i)
    memcpy(table.f64, source.f64 + first, cells * sizeof(double))
    memcpy(table.f32, source.f32 + first, cells * sizeof(float))
    memcpy(table.fixed, source.fixed + first, cells * sizeof(int16_t))
    if table.twice:
        memcpy(table.twice, source.twice + first, cells * sizeof(int32_t))
    table.advance, table.mean_advance = source.advance, source.mean_advance
    table.halves, table.shift = source.halves, source.shift
    table.gain, table.q14_error = source.gain, source.q14_error
    return taps


cdef int _check_outputs(const TapTable* table, Py_ssize_t start, Py_ssize_t stop) except -1:
    if not 0 <= start < stop <= table.outputs:
        raise ValueError(f"outputs {start} to {stop} are not some of the {table.outputs} there are")
    return 0


def fill_nearest(indices, Py_ssize_t n, double start, double stop, bint exact):
    """Write the source pixel of each output into `indices`, a contiguous intp array."""
    cdef Py_ssize_t* values = <Py_ssize_t*>data_of(indices)
    cdef Py_ssize_t i, m = len(indices)
    # For whole edges the numerator is an integer under 2**53, so no rounding can cross a pixel.
    for i in range(m):
        values[i] = min(<Py_ssize_t>((2 * start * m + (2 * i + exact) * (stop - start)) / (2 * m)),
                        n - 1)


cdef Taps _filtered(Filter filter, Py_ssize_t n, Py_ssize_t m, double origin, double step,
                    double divisor, double stretch, Border border):
    """Output i is at (origin + i * step) / divisor: a fraction, so whole positions are exact.

    Taps outside the source fold back in by the border, or under CONSTANT do not count.
    """
    cdef int radius = radius_of(filter)
    cdef double x, weight, reach = radius * stretch, shrink = 1 / stretch
    cdef Py_ssize_t i, j, low, high, inside, span = <Py_ssize_t>ceil(2 * reach)
    cdef Taps taps = _allocate(m, min(span, n), n)
    cdef double* weights
    cdef bint lanczos = filter >= LANCZOS3
    # Lanczos needs sin(pi d) and sin(pi d / radius), which turn by a fixed angle from tap to tap.
    cdef Turn fast = Turn(0, 1), slow = fast
    cdef Turn fast_step = _turn(M_PI * shrink), slow_step = _turn(M_PI * shrink / radius)

    for i in range(m):
        x = (origin + i * step) / divisor
        low = <Py_ssize_t>(x - reach)
        low += low <= x - reach  # one past the floor
        high = low + span
        inside = min(max(low, 0), n - 1)
        weights = _place_window(&taps.table, i, inside, n)
        if border == CONSTANT:
            low, high = inside, min(high, n)
        if lanczos:
            fast = _turn(M_PI * (low - x) * shrink)
            slow = _turn(M_PI * (low - x) * shrink / radius)
        for j in range(low, high):
            if lanczos:
                weight = _lanczos(fabs(j - x) * shrink, fast.sin * slow.sin, radius)
                fast, slow = _turn_by(fast, fast_step), _turn_by(slow, slow_step)
            else:
                weight = polynomial_weight(filter, fabs(j - x) * shrink)
            weights[border_index(j, n, border) - inside] += weight
    _complete(&taps.table)
    return taps


cdef struct Turn:
    double sin, cos


cdef inline Turn _turn(double angle) noexcept nogil:
    return Turn(sin(angle), cos(angle))


cdef inline Turn _turn_by(Turn a, Turn b) noexcept nogil:
    return Turn(a.sin * b.cos + a.cos * b.sin, a.cos * b.cos - a.sin * b.sin)


cdef inline double _lanczos(double d, double sines, int radius) noexcept nogil:
    cdef double angle = M_PI * d
    if d < 1e-3:  # the quotient would magnify the sines' last bits
        return 1 - angle * angle * (1 + 1.0 / (radius * radius)) / 6 + angle ** 4 * (
            (1 + 1.0 / radius ** 4) / 120 + 1.0 / (36 * radius * radius))
    if d >= radius or d == <int>d:
        return 0
    return radius * sines / (angle * angle)


cdef Taps _allocate(Py_ssize_t outputs, Py_ssize_t span, Py_ssize_t inputs):
    """A table of zero weights."""
    cdef Taps taps = Taps.__new__(Taps)
    cdef TapTable* table = &taps.table
    table.outputs, table.span, table.inputs = outputs, span, inputs
    table.pitch = span + 1  # kernels that take taps in pairs may read one more
    cdef Py_ssize_t cells = outputs * table.pitch, twice = cells if span <= INT16_SPAN else 0
    cdef Py_ssize_t size = cells * 14 + twice * 4 + 2 * outputs * sizeof(Window)
    require_memory(size, "the table of filter weights")
    table.f64 = <double*>PyMem_RawCalloc(size, 1)
    if table.f64 == NULL:
        raise MemoryError(f"cannot allocate {size} bytes of filter weights")
    table.f32 = <float*>(table.f64 + cells)
    table.twice = <int32_t*>(table.f32 + cells) if twice else NULL
    table.windows = <Window*>(table.f32 + cells + twice)
    table.abutting = table.windows + outputs
    table.fixed = <int16_t*>(table.abutting + outputs)
    return taps


cdef inline double* _place_window(TapTable* table, Py_ssize_t output, Py_ssize_t low,
                                  Py_ssize_t n) noexcept nogil:
    """Fit a window that starts at pixel `low` inside the source; returns where its weight goes."""
    cdef Py_ssize_t first = min(low, n - table.span)
    table.windows[output].first = <int32_t>first
    return table.f64 + output * table.pitch + (low - first)


cdef void _complete(TapTable* table) noexcept nogil:
    """Make each window's weights sum to one, and derive the rest of the table from them."""
    cdef Py_ssize_t i, k
    cdef double total, absolute, largest = 0
    cdef double* weights
    for i in range(table.outputs):
        weights = table.f64 + i * table.pitch
        total = absolute = 0
        for k in range(table.span):
            total += weights[k]
            absolute += fabs(weights[k])
        if total != 1:
            absolute /= total
            for k in range(table.span):
                weights[k] /= total
        table.gain = max(table.gain, absolute)
        for k in range(table.span):
            largest = max(largest, fabs(weights[k]))
    _index(table)

    table.shift = MAX_SHIFT
    while largest * (1 << table.shift) > 32767:
        table.shift -= 1
    cdef double unit = 1 << table.shift
    for k in range(table.outputs * table.pitch):
        table.fixed[k] = _to_int16(table.f64[k] * unit)
    if table.twice:
        _fill_twice(table)


cdef void _index(TapTable* table) noexcept nogil:
    """Fill in the windows, their spacing and the float32 weights. Zeros alone keep one tap."""
    cdef Py_ssize_t i, k, low, high
    cdef const double* weights
    cdef float narrow
    table.halves = table.span == 2
    for i in range(table.outputs):
        weights, low, high = table.f64 + i * table.pitch, 0, table.span
        while low < high - 1 and weights[low] == 0:
            low += 1
        while low < high - 1 and weights[high - 1] == 0:
            high -= 1
        table.windows[i].skip, table.windows[i].count = <int32_t>low, <int32_t>(high - low)
        for k in range(table.span):  # -0 times 0 changes no sum, not even its sign
            narrow = <float>weights[k]
            table.f32[i * table.pitch + k] = narrow if narrow or k == low else -0.0
        _place_abutting(table, i)
        if i:
            table.advance = max(table.advance, table.windows[i].first - table.windows[i - 1].first)
        table.halves = (table.halves and table.windows[i].first == table.windows[0].first + 2 * i
                        and <float>weights[0] == <float>weights[1] == 0.5)
    table.halves &= table.advance == 2
    table.mean_advance = (
        <double>(table.windows[table.outputs - 1].first - table.windows[0].first) / table.outputs)


cdef inline void _place_abutting(TapTable* table, Py_ssize_t output) noexcept nogil:
    table.abutting[output] = table.windows[output]
    table.abutting[output].first = <int32_t>(output * table.span)  # fits whenever gathering pays


cdef void _fill_twice(TapTable* table) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef int16_t weight
    cdef double error
    for i in range(table.outputs):
        error = 0
        for k in range(i * table.pitch, i * table.pitch + table.span):
            weight = _to_int16(table.f64[k] * 16384)
            table.twice[k] = <int32_t>(<uint32_t><uint16_t>weight * 0x10001u)
            error += fabs(weight / 16384.0 - table.f64[k])
        table.q14_error = max(table.q14_error, error)


cdef inline int16_t _to_int16(double value) noexcept nogil:
    return <int16_t>(<int32_t>(value + 32768.5) - 32768)
