"""Keeping the garbage collector out of the program's start.

Imports make many objects and no garbage. Searching them, as they come and again at exit, would take
a sixth of the time of a command on one small file.
"""

import gc


def pause() -> None:
    gc.disable()


def resume() -> None:
    """Collect again, but only what is made from now on. Call it before the first file."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
