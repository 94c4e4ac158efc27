# Short copies, and boxes of one colour. They move bytes, so they serve every dtype.

from libc.string cimport memcmp, memcpy, memset


cdef inline void copy_small(char* dst, const char* src, Py_ssize_t size) noexcept nogil:
    """memcpy, without the call for up to 32 bytes."""
    if size == 1:
        dst[0] = src[0]
    elif size < 4:
        _copy_ends(dst, src, size, 2)
    elif size <= 8:
        _copy_ends(dst, src, size, 4)
    elif size <= 16:
        _copy_ends(dst, src, size, 8)
    elif size <= 32:
        _copy_ends(dst, src, size, 16)
    else:
        memcpy(dst, src, size)


cdef inline void _copy_ends(char* dst, const char* src, Py_ssize_t size, int unit) noexcept nogil:
    memcpy(dst, src, unit)
    memcpy(dst + size - unit, src + size - unit, unit)


cdef inline void fill_box(char* dst, Py_ssize_t stride, Py_ssize_t height, Py_ssize_t width,
                          const char* pixel, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t total = width * size, row
    if stride == total:
        total, height = total * height, 1
    if size == 1 or memcmp(pixel, pixel + 1, size - 1) == 0:
        for row in range(height):
            memset(dst + row * stride, pixel[0], total)
        return
    memcpy(dst, pixel, size)
    while size < total:
        memcpy(dst + size, dst, min(size, total - size))
        size *= 2
    for row in range(1, height):
        memcpy(dst + row * stride, dst, total)
