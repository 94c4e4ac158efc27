"""Every 8-bit colour, beside OpenCV. docs/colour.md quotes these differences."""

import numpy as np
import pytest

from megimg import cvt_color

cv2 = pytest.importorskip("cv2", reason="OpenCV is not installed")

LARGEST_DIFFERENCES = {
    "RGB2GRAY": 1,
    "RGB2YUV": 0,
    "YUV2RGB": 0,
    "RGB2XYZ": 1,
    "XYZ2RGB": 1,
    "RGB2HSV": 1,
    "HSV2RGB": 1,
    "RGB2HLS": 1,
    "HLS2RGB": 1,
    "RGB2Lab": 3,
    "Lab2RGB": 3,
}


@pytest.fixture(scope="module")
def every_colour():
    return np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()


@pytest.mark.parametrize("code", LARGEST_DIFFERENCES)
def test_every_colour(every_colour, code):
    theirs = cv2.cvtColor(every_colour, getattr(cv2, f"COLOR_{code}"))
    difference = cv2.absdiff(cvt_color(every_colour, code), theirs)
    if code in ("RGB2HSV", "RGB2HLS"):  # 179 is next to 0
        difference[..., 0] = np.minimum(difference[..., 0], 180 - difference[..., 0])
    assert difference.max() <= LARGEST_DIFFERENCES[code]


@pytest.mark.parametrize("packing", ["NV12", "NV21", "I420", "YV12"])
def test_its_frames_are_our_bt601(rng, packing):
    frame = rng.integers(16, 236, (300, 400), np.uint8)
    theirs = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2RGB_{packing}"))
    assert cv2.absdiff(cvt_color(frame, f"BT601_YUV2RGB_{packing}"), theirs).max() <= 3
