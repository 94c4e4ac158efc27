"""Files from cameras and public test suites, against what other decoders made of them."""

import json

import pytest
from numpy.testing import assert_allclose

from megimg import read

NO_AGREED_COLOUR = {"jpeg/pil_sample_cmyk.jpg"}


@pytest.mark.filterwarnings("ignore::megimg._files.ImageFileWarning")
def test_size_and_colour_match_the_manifest(shared_images):
    entries = json.loads((shared_images / "manifest.json").read_text())
    suffixes = (".jpg", ".jpeg", ".mpo", ".png", ".webp")
    entries = [entry for entry in entries if entry["file"].endswith(suffixes)]
    assert entries
    for entry in entries:
        name = entry["file"]
        image = read(shared_images / name, mode="RGB", background=128)
        assert image.shape == (entry["height"], entry["width"], 3), name
        if name not in NO_AGREED_COLOUR:
            mean = [image[..., channel].mean() for channel in range(3)]
            assert_allclose(mean, entry["mean_rgb"], atol=2, err_msg=name)
