"""Remembers checks and plans, which can take longer than a kernel does over a small image."""

from functools import lru_cache

cimport cython
from libc.math cimport signbit


@cython.final
cdef class remembered:
    """A function whose latest results are kept, when its arguments are plain.

    Other arguments may change, or equal a plain one that a check would treat otherwise: (1, True)
    and (1, 1.0) both equal (1, 1).
    """

    cdef object function, cached

    def __init__(self, function, size=64):
        self.function, self.cached = function, lru_cache(size, typed=True)(function)

    def __call__(self, *arguments):
        for value in arguments:
            if not _is_plain(value):
                return self.function(*arguments)
        return self.cached(*arguments)


cdef inline bint _is_plain(value) except -1:
    if value is None or type(value) is int or type(value) is bool or type(value) is str:
        return True
    if type(value) is float:
        return <double>value != 0 or not signbit(<double>value)
    if type(value) is not tuple:
        return False
    for item in <tuple>value:
        if type(item) is not int:
            return False
    return True
