"""Keeping needless work out of the program's start, which is most of a command on a small file."""

import gc
import os


def begin() -> None:
    # Imports make many objects and no garbage, so there is nothing to collect.
    gc.disable()
    # NumPy would start a spinning thread for each core, and our matrices are too small for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def end() -> None:
    """Collect again, but only what is made from now on. Call it before the first file."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
