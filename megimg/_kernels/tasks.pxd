# One piece of a job. `scratch` is the running thread's own, and starts on a cache line.
ctypedef void (*Task)(const void* job, Py_ssize_t index, char* scratch) noexcept nogil

cdef int run_tasks(Task task, const void* job, Py_ssize_t count, Py_ssize_t scratch_bytes,
                   int threads) except -1


cdef inline int threads_worth_waking(int threads, double nanoseconds) noexcept nogil:
    """How many of `threads` to use for a job that would take about so long on one."""
    # Waking a sleeping worker and waiting for it costs some 20 microseconds.
    return <int>max(1.0, min(<double>threads, nanoseconds / 20000))


cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t round_up(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return ceil_div(a, b) * b


cdef inline Py_ssize_t reserve(Py_ssize_t* used, Py_ssize_t size) noexcept nogil:
    """The offset in scratch of a further buffer of `size` bytes, on a cache line of its own."""
    cdef Py_ssize_t offset = used[0]
    used[0] += round_up(size, 64)
    return offset
