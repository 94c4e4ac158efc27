from pathlib import Path

import numpy as np
import pytest

from megimg._runtime.isa import AVAILABLE_ISAS, kernels


@pytest.fixture(params=AVAILABLE_ISAS)
def isa(request):
    """Runs a test once on each instruction set that this machine has."""
    before = kernels.isa
    kernels.select(request.param)
    yield request.param
    kernels.select(before)


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


@pytest.fixture(scope="session")
def shared_images():
    folder = Path(__file__).parents[2] / "shared" / "images"
    if not folder.is_dir():
        pytest.skip("the real sample files are not in ../shared/images")
    return folder
