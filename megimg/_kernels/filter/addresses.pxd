cdef extern from "<filter/addresses.h>" nogil:
    const char* opaque(const char* address)
