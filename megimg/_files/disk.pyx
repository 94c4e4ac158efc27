"""File access that Python lacks, or would do in too many calls: each takes the GIL back."""

from cpython.exc cimport PyErr_SetFromErrno
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.errno cimport EINTR, errno
from libc.stdint cimport int64_t
from libc.string cimport memcpy

cdef extern from *:
    """
    #ifdef _WIN32
    #define pread(descriptor, buffer, length, offset) (errno = ENOSYS, -1)
    #else
    #include <fcntl.h>
    #include <unistd.h>
    #endif
    #ifndef __linux__
    #define fallocate(descriptor, mode, offset, length) 0
    #endif
    """
    Py_ssize_t pread(int descriptor, void* buffer, size_t length, int64_t offset) nogil
    int fallocate(int descriptor, int mode, int64_t offset, int64_t length) nogil

cdef enum:
    _BUFFER = 1 << 18  # bytes, which stay in the cache

cdef enum Outcome:
    READ
    ENDED
    FAILED

cdef struct Block:
    int64_t offset, pitch, top, left, height, width


def set_aside(int descriptor, int64_t offset, int64_t length):
    """Have Linux find room for these bytes at once, which is quicker than as they are written.

    `os.posix_fallocate` would write to every block of a file system that cannot do that.
    """
    with nogil:
        fallocate(descriptor, 0, offset, length)


def read_blocks(int descriptor, unsigned char[:, ::1] rows, const int64_t[:, ::1] blocks,
                int64_t worth_skipping):
    """As `Ranges.fill_blocks`. False if the file ends first."""
    cdef char* buffer = <char*>PyMem_RawMalloc(_BUFFER)
    if buffer == NULL:
        raise MemoryError
    cdef Outcome outcome = READ
    cdef Py_ssize_t i
    try:
        with nogil:
            for i in range(blocks.shape[0]):
                if outcome == READ:
                    outcome = _read_block(descriptor, <const Block*>&blocks[i, 0],
                                          <char*>&rows[0, 0], rows.shape[1], worth_skipping, buffer)
        if outcome == FAILED:
            PyErr_SetFromErrno(OSError)
    finally:
        PyMem_RawFree(buffer)
    return outcome == READ


cdef Outcome _read_block(int descriptor, const Block* block, char* rows, int64_t row_bytes,
                         int64_t worth_skipping, char* buffer) noexcept nogil:
    cdef char* place = rows + block.top * row_bytes + block.left
    if block.pitch == block.width == row_bytes:
        return _read(descriptor, place, block.height * row_bytes, block.offset)
    cdef bint is_direct = block.pitch - block.width >= worth_skipping or 8 * block.pitch > _BUFFER
    cdef int64_t y = 0, count, k
    cdef Outcome outcome = READ
    while y < block.height and outcome == READ:
        count = 1 if is_direct else min(_BUFFER // block.pitch, block.height - y)
        outcome = _read(descriptor, place + y * row_bytes if is_direct else buffer,
                        (count - 1) * block.pitch + block.width, block.offset + y * block.pitch)
        for k in range(0 if is_direct else count):
            memcpy(place + (y + k) * row_bytes, buffer + k * block.pitch, block.width)
        y += count
    return outcome


cdef Outcome _read(int descriptor, char* place, int64_t length, int64_t offset) noexcept nogil:
    cdef Py_ssize_t count
    while length:
        count = pread(descriptor, place, min(length, 1 << 30), offset)
        if count > 0:
            place, length, offset = place + count, length - count, offset + count
        elif count == 0 or errno != EINTR:
            return FAILED if count else ENDED
    return READ
