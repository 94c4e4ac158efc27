"""How much fine detail a picture has. The compiler vectorises the one loop."""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.string cimport memset

from .pixels cimport Pixels, describe

cdef enum:
    STRAND = 48  # samples that are summed side by side: whole vectors, and whole pixels


def neighbour_energy(src):
    """For each channel, the mean squared difference between neighbours, down plus across.

    `src` is one HWC image of uint8, with packed rows of at most 65,536 pixels of 1 or 3 channels.
    The sums are exact, so every machine gives the same.
    """
    cdef Pixels pixels
    describe(src, &pixels)
    cdef Py_ssize_t lanes = pixels.lanes, count = pixels.width * lanes, y, i
    cdef const uint8_t* row
    cdef int64_t[STRAND] totals
    memset(totals, 0, sizeof(totals))
    with nogil:
        for y in range(pixels.height):
            row = <const uint8_t*>pixels.data + y * pixels.row_stride
            _add_squares(row, row + lanes, count - lanes, totals)
            if y:
                _add_squares(row, row - pixels.row_stride, count, totals)
    area = pixels.height * pixels.width
    return [sum([totals[i] for i in range(lane, STRAND, lanes)]) / area for lane in range(lanes)]


cdef inline void _add_squares(const uint8_t* a, const uint8_t* b, Py_ssize_t count,
                              int64_t* totals) noexcept nogil:
    cdef int32_t[STRAND] sums
    cdef Py_ssize_t i
    cdef int16_t change
    for i in range(STRAND):
        sums[i] = 0
    for _ in range(count // STRAND):
        for i in range(STRAND):
            change = a[i] - b[i]
            sums[i] += change * change
        a, b = a + STRAND, b + STRAND
    for i in range(count % STRAND):
        sums[i] += (a[i] - b[i]) * (a[i] - b[i])
    for i in range(STRAND):
        totals[i] += sums[i]
