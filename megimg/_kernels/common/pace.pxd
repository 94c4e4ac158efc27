"""Using fewer threads for a while, when a team has been slower than one thread.

A loop ends only when all its threads have, so one that the system sets aside for another process
holds up the rest for milliseconds. Each team's gain is the time that its threads worked, less the
time that it took. Gains build up a small credit, and when losses have used that up, teams are
halved for a pause many times as long as the debt. So the losses stay a few percent of the time.
"""

cdef extern from *:
    """
    #define LONG_JOB 0.02
    #define MOST_CREDIT 0.005
    #define LEAST_PAUSE 0.02
    #define MOST_PAUSE 1.0
    """
    const double LONG_JOB, MOST_CREDIT, LEAST_PAUSE, MOST_PAUSE  # in seconds

cdef enum:
    PAUSE_FOR_DEBT = 30


cdef struct Pace:
    double credit
    double pause, until  # the last one's length, and its end
    int limit  # on a team, until then


cdef inline Pace fresh_pace() noexcept nogil:
    return Pace(MOST_CREDIT, 0, 0, 1)


cdef inline int allowed_threads(const Pace* pace, int wanted, double now) noexcept nogil:
    return min(wanted, pace.limit) if now < pace.until else wanted


cdef inline void note_team(Pace* pace, int threads, double start, double end,
                           double worked) noexcept nogil:
    pace.credit = min(pace.credit + worked - (end - start), MOST_CREDIT)
    if pace.credit >= 0:
        return
    # If the cores are still busy as a pause ends, the next is longer.
    cdef double least = 2 * pace.pause if start < pace.until + pace.pause else LEAST_PAUSE
    pace.pause = min(max(-PAUSE_FOR_DEBT * pace.credit, least), MOST_PAUSE)
    pace.until, pace.limit = end + pace.pause, max(threads // 2, 1)
    pace.credit = MOST_CREDIT / 10  # for waking the team
