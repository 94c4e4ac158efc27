"""CPU detection. It is built with baseline flags, as it runs before any vector code may."""

cdef extern from "<common/cpu.h>":
    bint cpu_has_neon()
    bint cpu_has_avx2()
    bint cpu_has_avx512()


def instruction_sets():
    """The instruction sets that can run here, from the slowest to the fastest."""
    found = {"neon": cpu_has_neon(), "avx2": cpu_has_avx2(), "avx512": cpu_has_avx512()}
    return ["portable"] + [isa for isa in found if found[isa]]
