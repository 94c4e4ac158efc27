"""Loads the OpenMP runtime so that it shares cores with other processes and survives a fork."""

import atexit
import os

from .._machine import allowed_cores, loaded_libgomps, unpinned, was_forked

# No hook of ours saw such a fork, so another library's team may have been lost in it.
_may_have_lost_team = was_forked() and bool(loaded_libgomps())

# An idle libgomp worker spins for 300,000 rounds, and two processes on two cores then wait
# milliseconds for each other. This count, some tens of microseconds, still bridges the gap
# between back-to-back calls. libgomp reads it once, as it loads.
_SPIN_COUNT = "2000"
_users_choice = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ

if not _users_choice:
    os.environ["GOMP_SPINCOUNT"] = _SPIN_COUNT
try:
    with unpinned():  # libgomp takes the cores that it finds for all there are, and may pin us
        from .._kernels.common import tasks as tasks
finally:
    if not _users_choice:
        del os.environ["GOMP_SPINCOUNT"]

OPENMP = tasks.has_openmp()
tasks.prepare_teams(allowed_cores(), _may_have_lost_team)
# A forked child gives new threads the handles of those that it lost. PyTorch joins its own as the
# child exits, and would wait for ever for a worker of ours.
atexit.register(tasks.dismiss_workers)
