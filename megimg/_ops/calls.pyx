"""A call of an operator's function: a cached plan, and then the kernel.

It is compiled because a kernel can finish a small image in less time than Python takes over this.
"""

from libc.math cimport signbit

import numpy as np

from .._arrays.view import as_view, finish, output
from .registry import declared

cdef enum:
    CACHED_PLANS = 64
    LONGEST_KEPT = 16  # values in an argument

cdef object ndarray = np.ndarray, TRUE = object(), FALSE = object()
cdef dict plans = {}


def call(name, image, layout, out, *values):
    """Run the operator `name`, with a value for each of its arguments."""
    src = as_view(image, layout)
    plan = _plan(name, src, values)
    spec = plan.output
    dst = output(src, spec, out, plan.draws_over)
    plan.run(src, dst)
    return finish(dst, spec)


cdef _plan(name, src, tuple values):
    array = src.array
    cdef list parts = [name, array.shape, src.layout, array.dtype]
    if array is not src.origin or not _add_all(parts, values):
        return declared(name)(values, False).plan(src.spec)
    key = tuple(parts)
    plan = plans.get(key)
    if plan is None:
        plan = declared(name)(values, False).plan(src.spec)
        if len(plans) >= CACHED_PLANS:
            plans.pop(next(iter(plans)), None)
        plans[key] = plan
    return plan


cdef bint _add_all(list key, values) except -1:
    """Add values to a key, unless one could change, or is too long to be worth comparing.

    Types are added too: 1, 1.0 and True are equal, but a check tells them apart.
    """
    for value in values:
        kind = type(value)
        if value is None or kind is int or kind is str:
            key.append(value)
        elif kind is bool:
            key.append(TRUE if value else FALSE)
        elif kind is float:
            key += float, value, signbit(<double>value)
        elif (kind is tuple or kind is list) and len(value) <= LONGEST_KEPT:
            key += kind, len(value)
            if not _add_all(key, value):
                return False
        elif kind is ndarray and value.ndim <= 2 and value.size <= LONGEST_KEPT:
            if value.dtype.hasobject:
                return False
            key += ndarray, value.dtype, value.shape, value.tobytes()
        else:
            return False
    return True
