"""Loads the OpenMP runtime so that it shares cores with other processes and survives a fork."""

import os

# An idle libgomp worker spins for 300,000 rounds, and two processes on two cores then wait
# milliseconds for each other. This count, some tens of microseconds, still bridges the gap
# between back-to-back calls. libgomp reads it once, as it loads.
_SPIN_COUNT = "2000"
_users_choice = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ

if not _users_choice:
    os.environ["GOMP_SPINCOUNT"] = _SPIN_COUNT
try:
    from .._kernels import tasks as tasks
finally:
    if not _users_choice:
        del os.environ["GOMP_SPINCOUNT"]

OPENMP = tasks.has_openmp()

if hasattr(os, "register_at_fork"):
    # A child has none of its parent's workers, and would wait for them for ever.
    os.register_at_fork(before=tasks.dismiss_workers)
