"""The parallel loop under every kernel.

A kernel describes its job as numbered tasks that write apart from each other and whose results do
not depend on which thread runs them. This module finds their scratch memory, releases the GIL
and deals them out. It is the only one linked to OpenMP.
"""

from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from cython.parallel cimport prange, threadid

cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #define HAS_OPENMP 1
    #else
    #define HAS_OPENMP 0
    #endif

    /* Other runtimes than libgomp see to forks themselves. */
    #if defined(_OPENMP) && defined(_LIBGOMP_OMP_LOCK_DEFINED) && __GNUC__ >= 9
    #define end_team() omp_pause_resource_all(omp_pause_soft)
    #else
    #define end_team() ((void)0)
    #endif
    """
    bint HAS_OPENMP
    void end_team() nogil


def has_openmp():
    return HAS_OPENMP


def dismiss_workers():
    """End the calling thread's team; its next parallel loop starts a new one."""
    end_team()


cdef int run_tasks(Task task, const void* job, Py_ssize_t count, Py_ssize_t scratch_bytes,
                   int threads) except -1:
    """Call `task` for every index under `count`, on up to `threads` threads."""
    threads = <int>max(1, min(<Py_ssize_t>threads, count))
    cdef Py_ssize_t index, share = round_up(scratch_bytes, 128)  # prefetchers pair cache lines
    cdef Py_ssize_t run = max(count // (12 * threads), 1)
    cdef char* memory = <char*>PyMem_RawMalloc(share * threads + 128)
    if memory == NULL:
        raise MemoryError(f"cannot allocate {share * threads} bytes of working memory")
    cdef char* scratch = memory + (-<size_t>memory & 127)

    with nogil:
        if threads == 1:  # even a team of one takes a microsecond to enter
            for index in range(count):
                task(job, index, scratch)
        else:
            # Neighbouring tasks share their source's rows, so they are dealt in runs. The runs are
            # short enough to make up for a thread that starts late or whose core is slower.
            for index in prange(count, schedule="dynamic", chunksize=run, num_threads=threads):
                task(job, index, scratch + threadid() * share)
    PyMem_RawFree(memory)
    return 0
