cimport cython

from .._kernels.common.pixels cimport Described


@cython.final
cdef class View(Described):
    cdef readonly object array, layout, origin, sample
    cdef readonly bint folded
    cdef public View mask
    cdef object dtype

    cdef View see(self, array, layout, origin)


@cython.final
cdef class Form:
    cdef View model
    cdef tuple sizes
    cdef int rank
    cdef Py_ssize_t[5] shape, strides

    cdef View view(self, array)
    cdef View blank(self)
