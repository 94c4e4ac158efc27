"""Finding a JPEG's markers. It is compiled because a small file decodes in less time than Python
takes over this."""

from libc.string cimport memchr

cdef enum:
    START_OF_SCAN = 0xDA


cpdef Py_ssize_t next_marker(bytes data, Py_ssize_t position) noexcept:
    """Where the next one starts that is not a restart, or the length if there is none.

    In coded data, a byte of 255 is followed by zero.
    """
    cdef const unsigned char* start = data
    cdef const unsigned char* found
    cdef Py_ssize_t length = len(data)
    while 0 <= position < length - 1:
        found = <const unsigned char*>memchr(start + position, 0xFF, length - 1 - position)
        if found == NULL:
            break
        if found[1] not in (0, 0xFF) and not 0xD0 <= found[1] <= 0xD7:
            return found - start
        position = found - start + 1
    return length


def find_segments(bytes data not None):
    """The marker and the body of each before the first scan, and where that starts, or -1."""
    cdef const unsigned char* start = data
    cdef Py_ssize_t length = len(data), position = next_marker(data, 2), end
    cdef list segments = []
    cdef int marker
    while position < length:
        marker, end = start[position + 1], position + 2
        if marker == START_OF_SCAN:
            return segments, position
        if marker >= 0xC0 and marker not in (0xD8, 0xD9) and end + 2 <= length:
            end += start[end] << 8 | start[end + 1]
            segments.append((marker, data[position + 4:end]))
        position = next_marker(data, end)
    return segments, -1
