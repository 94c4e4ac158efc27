import numpy as np
import pytest

from megimg._machine import require_memory

BYTES = 2**32 + 2**27


@pytest.fixture(scope="module")
def memory():
    """Over 4 GiB, on a machine that also has room for a result of that size and its plans."""
    try:
        require_memory(12 << 30, "a test of images over 4 GiB")
    except MemoryError as error:
        pytest.skip(str(error))
    return np.empty(BYTES, np.uint8)


@pytest.fixture(scope="module")
def noise(memory, request):
    """The memory as the module's DTYPE. Its period is a prime, so no wrapped offset goes unseen."""
    values = memory.view(request.module.DTYPE)
    period = np.random.default_rng(0).integers(0, 256, 1_000_003).astype(values.dtype)
    for start in range(0, len(values), len(period)):
        part = values[start : start + len(period)]
        part[:] = period[: len(part)]
    return values
