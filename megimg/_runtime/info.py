"""A report of what the kernels run on."""

from dataclasses import dataclass

from .isa import AVAILABLE_ISAS, kernels
from .openmp import OPENMP
from .threads import get_num_threads


@dataclass(frozen=True)
class RuntimeInfo:
    """What `runtime_info` reports.

    Attributes
    ----------
    isa : str
        The instruction set in use.
    available_isas : tuple of str
        Those that this CPU and this build have, from the slowest to the fastest.
    num_threads : int
        The most threads that a call from this thread will use.
    openmp : bool
        Whether the kernels were built with threads.
    """

    isa: str
    available_isas: tuple[str, ...]
    num_threads: int
    openmp: bool


def runtime_info() -> RuntimeInfo:
    """The instruction set in use, those that this CPU has, and the threads a call may use."""
    return RuntimeInfo(kernels.isa, AVAILABLE_ISAS, get_num_threads(), OPENMP)
