"""Files from cameras and public test suites, against what other decoders made of them."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from megimg import info, read

# CMYK without a profile.
NO_AGREED_COLOUR = {"jpeg/pil_sample_cmyk.jpg", "tiff/cmyk-3c-8b.tiff"}


@pytest.mark.filterwarnings("ignore::megimg.ImageFileWarning")
def test_every_file_matches_the_manifest(shared_images):
    for entry in json.loads((shared_images / "manifest.json").read_text()):
        name, size = entry["file"], (entry["height"], entry["width"])
        facts, own = info(shared_images / name), np.atleast_3d(read(shared_images / name))
        assert own.shape == (*size, facts.channels), name
        assert (own.dtype, own.itemsize * 8) == (facts.dtype, entry["bits"]), name
        assert (facts.height, facts.width, facts.frames) == (*size, entry["frames"]), name
        assert facts.has_alpha == entry["alpha"], name

        image = read(shared_images / name, mode="RGB", background=128)
        assert image.shape == (*size, 3), name
        if entry["mean_rgb"] and name not in NO_AGREED_COLOUR:
            mean = [image[..., channel].mean() for channel in range(3)]
            assert_allclose(mean, entry["mean_rgb"], atol=2, err_msg=name)
