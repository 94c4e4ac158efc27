"""A call of an operator's function: a cached plan, and then the kernel.

It is compiled because a kernel can finish a small image in less time than Python takes over this.
"""

cimport cython
from libc.math cimport signbit

from .._arrays.view cimport Form, View

import numpy as np

from .._arrays.view import as_view, finish, output
from .._plans.overflow import mend, overflowed
from .missing import planned
from .registry import declared

cdef enum:
    CACHED_PLANS = 64
    LARGEST_REPEATED = 1 << 22  # bytes of a result, beside which a microsecond still shows
    LONGEST_KEPT = 16  # values in a list
    LARGEST_KEPT = 1024  # in an array, such as a table. The plan must have its own copy of one.

cdef object ndarray = np.ndarray, TRUE = object(), FALSE = object()
cdef dict classes = {}, plans = {}
cdef dict latest = {}  # by operator: its last Repeat, or else the identity of its last plan


@cython.final
cdef class Repeat:
    """A call on a plain array that was made twice running, as in a loop over frames."""

    cdef object layout, plan, run
    cdef tuple values
    cdef Form source, result


def call(name, image, layout, out, *values):
    """Run the operator `name`, with a value for each of its arguments."""
    cdef View src = None, dst
    cdef Repeat repeat
    last = latest.get(name)
    if type(last) is Repeat and out is None:
        repeat = <Repeat>last
        if layout is repeat.layout and _are_same(values, repeat.values):
            src = repeat.source.view(image)
    if src is not None:
        dst = repeat.result.blank()
        dst.origin = None
        repeat.run(src, dst)
        if overflowed():
            mend(repeat.plan, src, dst)
        return dst.array

    src = as_view(image, layout)
    plan = plan_for(name, src, values)
    dst = output(src, plan.output, out, plan.draws_over)
    plan.run(src, dst)
    if overflowed():
        mend(plan, src, dst)
    result = finish(src, dst, plan)
    if out is None and src.array is image and result is dst.array:
        _remember(name, last, layout, values, plan, src, dst)
    return result


cdef _remember(name, last, layout, tuple values, plan, View src, View dst):
    identity = <size_t><void*>plan
    if last != identity or not _are_constant(values) or dst.array.nbytes > LARGEST_REPEATED:
        latest[name] = identity
        return
    cdef Repeat repeat = Repeat.__new__(Repeat)
    repeat.layout, repeat.values, repeat.plan, repeat.run = layout, values, plan, plan.run
    repeat.source, repeat.result = Form(src), Form(dst)
    latest[name] = repeat


cdef bint _are_constant(tuple values) except -1:
    for value in values:
        kind = type(value)
        if not (value is None or kind is int or kind is str or kind is bool or kind is float
                or (kind is tuple and len(value) <= LONGEST_KEPT and _are_constant(value))):
            return False
    return True


cdef bint _are_same(tuple values, tuple constants) except -1:
    if len(values) != len(constants):
        return False
    cdef Py_ssize_t i
    for i in range(len(values)):
        a, b = values[i], constants[i]
        if a is b:
            continue
        if type(a) is not type(b) or not (_are_same(a, b) if type(a) is tuple else a == b):
            return False
        if type(a) is float and signbit(<double>a) != signbit(<double>b):
            return False
    return True


cpdef plan_for(name, src, tuple values):
    """Positions are often new with each call, so for those the cache has a way to a plan."""
    array, cls = src.array, classes.get(name)
    if cls is None:
        cls = classes[name] = declared(name)
    cdef bint has_positions = cls.has_positions
    cdef list parts = [name, array.shape, src.layout, array.dtype]
    if array is not src.origin or not _add_all(parts, values[1:] if has_positions else values):
        return planned(cls(values, False), src.spec)
    key = tuple(parts)
    plan = plans.get(key)
    if plan is not None and has_positions:
        plan = plan(values[0])
    if plan is None:
        op = cls(values, False)
        plan = planned(op, src.spec)
        if len(plans) >= CACHED_PLANS:
            plans.pop(next(iter(plans)), None)
        plans[key] = op.replanner(plan) if has_positions else plan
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
        elif kind is ndarray and value.ndim <= 2 and value.size <= LARGEST_KEPT:
            if value.dtype.hasobject:
                return False
            key += ndarray, value.dtype, value.shape, value.tobytes()
        else:
            return False
    return True
