cdef extern from "<common/sanitizer.h>":
    const Py_ssize_t RED_ZONE


cdef enum:
    MAX_BUFFERS = 12


# Where the buffers lie in a thread's scratch, so that AddressSanitizer can watch between them.
cdef struct Scratch:
    Py_ssize_t size, buffers
    Py_ssize_t[MAX_BUFFERS] starts, sizes


# One piece of a job. `scratch` is the running thread's own, and starts on a cache line.
ctypedef void (*Task)(const void* job, Py_ssize_t index, char* scratch) noexcept nogil

cdef int run_tasks(Task task, const void* job, Py_ssize_t count, Scratch layout,
                   int threads) except -1


cdef inline int threads_worth_waking(int threads, double nanoseconds) noexcept nogil:
    """How many of `threads` to use for a job that would take about so long on one."""
    # Waking a sleeping worker and waiting for it costs some 20 microseconds.
    return <int>max(1.0, min(<double>threads, nanoseconds / 20000))


cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t round_up(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return ceil_div(a, b) * b


cdef inline Scratch scratch_of(Py_ssize_t size) noexcept nogil:
    """Scratch that starts with a buffer of `size` bytes, which may be none."""
    cdef Scratch layout
    layout.size = layout.buffers = 0
    if size:
        reserve(&layout, size)
    return layout


cdef inline Py_ssize_t reserve(Scratch* layout, Py_ssize_t size) noexcept nogil:
    """The offset in scratch of a further buffer of `size` bytes, on a cache line of its own."""
    cdef Py_ssize_t offset = layout.size
    if layout.buffers < MAX_BUFFERS:  # a sanitized build would report any use of one past these
        layout.starts[layout.buffers], layout.sizes[layout.buffers] = offset, size
        layout.buffers += 1
    layout.size += round_up(size, 64) + RED_ZONE
    return offset
