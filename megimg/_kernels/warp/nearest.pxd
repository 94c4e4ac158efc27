# From the offsets of cells to copies of their pixels.
#
# Chosen for nearest. It only moves bytes, so it keeps any dtype exact. Pixels of the usual sizes
# are gathered 4, 8 or 16 bytes at a time, which may read past a pixel's end. The caller says when
# that could leave the plane, and they are then copied one by one.

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..simd cimport (VEC_BLOCKS, VEC_BYTES, gather32, gather64, gather_blocks, shuffle_bytes,
                     splat_block, store, store_block_starts, vec)
from .shuffles cimport SHUFFLES, load_size
from .tile cimport VEC_PIXELS
from .windows cimport Windows, prefetch_windows


cdef inline void copy_nearest(Windows w, Py_ssize_t size, bint near_end) noexcept nogil:
    if size == 1:
        _move_pixels(w, 1, not near_end)
    elif size == 2:
        _move_pixels(w, 2, not near_end)
    elif size == 3:
        _move_pixels(w, 3, not near_end)
    elif size == 4:
        _move_pixels(w, 4, True)
    elif size == 6:
        _move_pixels(w, 6, not near_end)
    elif size == 8:
        _move_pixels(w, 8, True)
    elif size == 12:
        _move_pixels(w, 12, not near_end)
    elif size == 16:
        _move_pixels(w, 16, True)
    elif size == 24:
        _move_pixels(w, 24, False)
    elif size == 32:
        _move_pixels(w, 32, False)
    else:
        _move_pixels(w, size, False)


cdef inline void _move_pixels(Windows w, Py_ssize_t size, bint gathers) noexcept nogil:
    """A gather loads 4, 8 or 16 bytes of each."""
    cdef Py_ssize_t vector, i, unit = load_size(min(size, 16)), kept = size * 16 // unit
    cdef vec v, order = (splat_block(SHUFFLES.two_of_six) if size == 6
                         else splat_block(SHUFFLES.closed_up[min(size, 3) - 1]))
    cdef const int32_t* offsets
    cdef char* dst
    for vector in range(w.vectors):
        offsets, dst = w.offsets + vector * VEC_PIXELS, w.results + w.starts[vector]
        prefetch_windows(w, vector, min(size, 16))
        if not gathers:
            for i in range(VEC_PIXELS):
                memcpy(dst + i * size, w.base + offsets[i], size)
            continue
        for i in range(unit // 4):
            v = (gather32(w.base, offsets) if unit == 4
                 else gather64(w.base, offsets + i * VEC_PIXELS // 2, 2) if unit == 8
                 else gather_blocks(w.base, offsets + i * VEC_PIXELS // 4, 1))
            if size == unit:
                store(dst + i * VEC_BYTES, v)
            else:
                store_block_starts(dst + i * kept * VEC_BLOCKS, kept,
                                   shuffle_bytes(v, order) if size < 8 else v)
