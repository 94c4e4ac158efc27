"""The parallel loop under every kernel.

A kernel describes its job as numbered tasks that write apart from each other and whose results do
not depend on which thread runs them. This module finds their scratch memory, releases the GIL
and deals them out. It is the only one linked to OpenMP.

OpenMP gives each calling thread a team of its own, so callers that overlap would crowd the cores.
They are counted here, under the GIL, and each gets a share. pace.pxd lowers that while other
processes have the cores.
"""

from cython.parallel cimport prange
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.stdint cimport int64_t
from libc.string cimport memset

from .pace cimport LONG_JOB, Pace, allowed_threads, fresh_pace, note_team

cdef extern from "<common/sanitizer.h>":
    void forbid(void* address, size_t size)
    void allow(void* address, size_t size)

from ..._machine import LARGE_BYTES, require_memory, threads_that_fit

cdef extern from "<common/team.h>":
    bint HAS_OPENMP
    double seconds_now() nogil
    ctypedef struct Affinity:
        pass
    void allow_core(int core)
    Affinity unpinned() nogil
    void pin_again(const Affinity* own) nogil
    void watch_forks(bint may_have_lost_team)
    int kept_team
    void end_team()
    bint has_lost_team() nogil
    void shorten_spin() nogil
    double seconds_worked() nogil
    int64_t add_shared(int64_t* counter, int64_t amount) nogil

cdef extern from "<common/overflow.h>":
    bint job_overflowed
    bint take_overflow_flag() nogil

cdef struct Work:
    Task task
    const void* job
    Py_ssize_t first, count  # the tasks before `first` are done
    int threads
    char* scratch
    Py_ssize_t share  # bytes of scratch for each thread
    bint overflowed  # only ever set, so threads need not take turns
    int64_t runs_taken, nanoseconds  # by all the threads together

cdef Py_ssize_t large_bytes = LARGE_BYTES
# Callers spend time outside kernels too, so a crowd is remembered for this long.
cdef double CROWD_SECONDS = 0.25

cdef int cores = 1
cdef int busy = 0  # threads now in kernels
cdef int callers = 0  # running calls that wanted a team
cdef int crowd = 0  # the most of those lately, and when that was
cdef double crowd_seen = 0
cdef Pace pace = fresh_pace()


def has_openmp():
    return HAS_OPENMP


def share_out(int count):
    """Start sharing `count` cores among callers, of which none may be running."""
    global cores, busy, callers, crowd, pace
    cores, busy, callers, crowd, pace = count, 0, 0, 0, fresh_pace()


def threads_after(teams, int wanted, double now):
    """For tests: what a short job gets after teams of (threads, start, end, seconds worked)."""
    cdef Pace own = fresh_pace()
    for threads, start, end, worked in teams:
        note_team(&own, threads, start, end, worked)
    return allowed_threads(&own, wanted, now)


def prepare_teams(allowed_cores, bint may_have_lost_team):
    """Call it once, before any kernel; team.h says what is done about binding and forks."""
    for core in allowed_cores:
        allow_core(core)
    watch_forks(may_have_lost_team)


def dismiss_workers():
    """End the team that the calling thread's kernels started, if they did."""
    if kept_team > 1:
        end_team()


def overflowed():
    """Whether a float may have overflowed in this thread's jobs, since it last asked."""
    global job_overflowed
    cdef bint answer = job_overflowed
    job_overflowed = False
    return answer


cdef int _fair_share(int threads) noexcept:
    """Of the `threads` that one more caller wants. One that is alone gets them all."""
    global crowd, crowd_seen
    cdef int budget = max(cores, threads)
    cdef double now = seconds_now()
    if callers + 1 >= crowd or now - crowd_seen > CROWD_SECONDS:
        crowd, crowd_seen = callers + 1, now
    return max(1, min(threads, budget // crowd, budget - busy))


cdef int run_tasks(Task task, const void* job, Py_ssize_t count, Scratch layout,
                   int threads) except -1:
    """Call `task` for every index under `count`, on up to `threads` threads."""
    global busy, callers, crowd_seen, job_overflowed
    cdef bint wants_team = threads > 1 and count > 1
    threads = <int>min(<Py_ssize_t>threads, count) if wants_team else 1
    # OpenMP ends the process if a new worker's stack does not fit. Python code may let other
    # callers in, so this comes before the cores are shared out.
    if threads > kept_team:
        threads = max(kept_team, <int>threads_that_fit(threads))
    if wants_team:
        threads = _fair_share(threads)
    cdef Py_ssize_t share = round_up(layout.size, 128)  # prefetchers pair cache lines
    if share >= large_bytes // threads:
        require_memory(<object>share * threads, "the operator's working space")
    cdef char* memory = <char*>PyMem_RawMalloc(share * threads + 128)
    if memory == NULL:
        raise MemoryError(f"cannot allocate {share * threads} bytes of working memory")
    cdef char* scratch = memory + (-<size_t>memory & 127)
    cdef bint leads = threads > 1
    cdef Affinity own
    if leads:
        own = unpinned()  # libgomp pins a thread as it starts its first team
    if RED_ZONE:
        _fence(memory, scratch, share, threads, &layout)

    cdef Work work = Work(task, job, 0, count, threads, scratch, share, False, 0, 0)
    cdef double start = seconds_now() if leads else 0, end
    cdef bint is_held_back = leads and allowed_threads(&pace, threads, start) < threads
    work.threads = allowed_threads(&pace, threads, start) if leads else 1
    busy, callers = busy + threads, callers + wants_team
    with nogil:
        if is_held_back and _is_long(&work, start):
            work.threads = threads
        if work.threads == 1:  # even a team of one takes a microsecond to enter
            _do_tasks(&work, work.first, count, scratch)
        else:
            start = seconds_now() if work.first else start
            _run_team(&work)
        if leads:
            pin_again(&own)
        end = seconds_now() if work.threads > 1 else 0
    if work.nanoseconds:
        note_team(&pace, work.threads, start, end, 1e-9 * work.nanoseconds)
    if wants_team and callers >= crowd:  # however long the calls took
        crowd_seen = seconds_now()
    busy, callers = busy - threads, callers - wants_team
    job_overflowed |= work.overflowed
    PyMem_RawFree(memory)
    return 0


cdef bint _is_long(Work* work, double start) noexcept nogil:
    """Does the first task, to see whether the job is so long that a stall would not matter."""
    _do_tasks(work, 0, 1, work.scratch)
    work.first = 1
    return (seconds_now() - start) * (work.count - 1) > LONG_JOB


cdef void _run_team(Work* work) noexcept nogil:
    global kept_team
    cdef int _once
    if kept_team == 1:
        shorten_spin()
    if has_lost_team():
        for _once in prange(1, num_threads=1):
            _share_out(work)
    else:
        _share_out(work)
        kept_team = work.threads


cdef void _share_out(Work* work) noexcept nogil:
    cdef int thread
    for thread in prange(work.threads, schedule="static", chunksize=1, num_threads=work.threads):
        _take_runs(work, thread)


# Neighbouring tasks share source rows and prefetch for each other, so they are dealt in runs. A
# round has a run for each thread, and takes half of what is left: the last runs are short enough to
# make up for a thread that starts late or whose core is slower.

cdef inline Py_ssize_t _run_length(Py_ssize_t left, int threads) noexcept nogil:
    return ceil_div(left, 2 * threads)


cdef void _take_runs(Work* work, int thread) noexcept nogil:
    cdef Affinity own = unpinned()
    cdef double before = seconds_worked()
    cdef int threads = work.threads
    cdef Py_ssize_t left = work.count - work.first, rounds = 0, run, length, first
    while True:
        run = add_shared(&work.runs_taken, 1)
        while rounds < run // threads and left > 0:
            rounds, left = rounds + 1, left - threads * _run_length(left, threads)
        if left <= 0:
            break
        length = _run_length(left, threads)
        first = work.count - left + run % threads * length
        _do_tasks(work, first, min(first + length, work.count),
                  work.scratch + thread * work.share)
    add_shared(&work.nanoseconds, <int64_t>(1e9 * (seconds_worked() - before)))
    pin_again(&own)


cdef void _do_tasks(Work* work, Py_ssize_t first, Py_ssize_t end, char* scratch) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(first, end):
        work.task(work.job, index, scratch)
    if take_overflow_flag():
        work.overflowed = True


cdef unsigned char _litter = 0


cdef void _fence(char* memory, char* scratch, Py_ssize_t share, int threads,
                 const Scratch* layout) noexcept:
    """Have AddressSanitizer report any access to the memory that is outside its buffers.

    They start with other bytes in each job, so a result that rests on unwritten scratch varies.
    """
    global _litter
    _litter += 85
    memset(scratch, _litter, share * threads)
    forbid(memory, share * threads + 128)
    cdef Py_ssize_t thread, i
    for thread in range(threads):
        for i in range(layout.buffers):
            allow(scratch + thread * share + layout.starts[i], layout.sizes[i])
