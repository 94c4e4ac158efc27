"""Giving each pixel the index of a palette's colour, with or without Floyd-Steinberg dithering.

Colours are four bytes, and the nearest is exact: the colour space is cut into cells, and a cell's
list of the entries that can be nearest within it is made when a pixel first falls there. An error
passes from each pixel to the next, so the loop is scalar, and in integers.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    CELL_BITS = 4
    CELLS = 1 << 4 * CELL_BITS
    SIDE = 256 >> CELL_BITS

# Of each channel's squared difference. `_files/palettes.py` reads them.
cdef int[4] weights = [3, 5, 2, 4]
WEIGHTS = tuple(weights)


cdef struct Search:
    const uint8_t* colours
    int count
    int32_t* starts  # of each cell's list, or 0 until it is made
    int16_t* lists  # each ends in -1
    int32_t used


cdef void _list_cell(Search* search, int cell) noexcept nogil:
    cdef int[256] nearest
    cdef int i, k, low, value, near, far, least_far = 1 << 30
    for i in range(search.count):
        nearest[i] = far = 0
        for k in range(4):
            low, value = (cell >> CELL_BITS * k & SIDE - 1) * SIDE, search.colours[4 * i + k]
            near = max(low - value, value - low - SIDE + 1, 0)
            nearest[i] += weights[k] * near * near
            near = max(value - low, low + SIDE - 1 - value)
            far += weights[k] * near * near
        least_far = min(least_far, far)
    search.starts[cell] = search.used
    for i in range(search.count):
        search.lists[search.used] = i
        search.used += nearest[i] <= least_far
    search.lists[search.used] = -1
    search.used += 1


cdef inline int _nearest(Search* search, const int* colour, int* distance) noexcept nogil:
    cdef int cell = 0, best = 1 << 30, total, k, difference
    for k in range(4):
        cell |= colour[k] // SIDE << CELL_BITS * k
    if not search.starts[cell]:
        _list_cell(search, cell)
    cdef const int16_t* entry = search.lists + search.starts[cell]
    while entry[0] >= 0:
        total = 0
        for k in range(4):
            difference = colour[k] - search.colours[4 * entry[0] + k]
            total += weights[k] * difference * difference
        best = min(best, total << 8 | entry[0])
        entry += 1
    distance[0] = best >> 8
    return best & 255


def indices(const uint8_t[:, :, ::1] pixels, const uint8_t[:, ::1] palette, bint dithers):
    """Also returns, for each entry, the sums of its pixels' colours, and their number."""
    cdef Py_ssize_t height = pixels.shape[0], width = pixels.shape[1], y, x, step
    chosen, totals = np.empty((height, width), np.uint8), np.zeros((len(palette), 5), np.int64)
    cdef uint8_t[:, ::1] result = chosen
    cdef int64_t[:, ::1] sums = totals
    cdef int32_t[::1] starts = np.zeros(CELLS, np.int32)
    cdef int16_t[::1] lists = np.empty(min(CELLS, 2 * height * width) * 257 + 2, np.int16)
    cdef int32_t[:, :, ::1] errors = np.zeros((2, width + 2, 4), np.int32)  # in sixteenths
    cdef Search search = Search(&palette[0, 0], len(palette), &starts[0], &lists[0], 1)
    cdef int[4] colour
    cdef int32_t* here
    cdef int32_t* below
    cdef int k, error, index, own = -1, distance = 0
    cdef uint32_t word, last = 0
    with nogil:
        for y in range(height):
            memset(&errors[~y & 1, 0, 0], 0, 16 * (width + 2))
            step, x = 1 - 2 * (y & 1), (y & 1) * (width - 1)
            while 0 <= x < width:
                memcpy(&word, &pixels[y, x, 0], 4)
                for k in range(4):
                    colour[k] = pixels[y, x, k]
                if word != last or own < 0:
                    own, last = _nearest(&search, colour, &distance), word
                index = own
                # A colour that the palette has stays clean, whatever its neighbours lacked.
                if dithers and distance:
                    here, below = &errors[y & 1, x + 1, 0], &errors[~y & 1, x + 1, 0]
                    for k in range(4):
                        colour[k] = min(max(colour[k] + (here[k] + 8 >> 4), 0), 255)
                    index = _nearest(&search, colour, &error)
                    for k in range(4):
                        error = colour[k] - palette[index, k]
                        here[4 * step + k] += 7 * error
                        below[k - 4 * step] += 3 * error
                        below[k] += 5 * error
                        below[k + 4 * step] += error
                result[y, x] = index
                for k in range(4):
                    sums[index, k] += pixels[y, x, k]
                sums[index, 4] += 1
                x += step
    return chosen, totals
