import runpy
import sys
from pathlib import Path

import numpy as np

import megimg

SAMPLES = Path(__file__).parents[2] / "samples"


def test_the_sample_recovers_the_true_warp(monkeypatch):
    monkeypatch.syspath_prepend(SAMPLES)
    sample = runpy.run_path(SAMPLES / "align.py")
    del sys.modules["draw"]
    fixed, moving, truth = sample["take_pictures"]()
    found = sample["align"](fixed, moving)
    points = np.mgrid[0:601:100, 0:401:100].T.reshape(-1, 2)
    expected = megimg.matrices.map_points(truth, points)
    assert np.abs(expected - points).max() > 30
    assert np.abs(megimg.matrices.map_points(found, points) - expected).max() < 0.1
