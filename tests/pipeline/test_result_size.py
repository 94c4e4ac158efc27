import numpy as np
import pytest
from PIL import Image

import megimg
from megimg import Pipeline
from megimg._arrays.colours import as_background
from megimg._batch.foreseeing import plan_file
from megimg._batch.job import FileOptions, Job
from megimg._batch.transform import transform_file
from megimg._files.encoding import Encoding
from megimg._files.raw import RawFrame

STEPS = Pipeline().resize(width=20, antialias=True).pad((1, 2))


def sizes(steps, source, layout=None, raw=None):
    job = Job(source, source.with_name("result"), None, raw=raw)
    options = FileOptions(Encoding(None, as_background("white")), True, layout)
    results = (make(steps, job, options) for make in (plan_file, transform_file))
    return {(result.height, result.width) for result in results}


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_a_picture_is_measured_upright(tmp_path, name, orientation):
    tags = Image.Exif()
    tags[274] = orientation
    Image.new("RGB", (200, 100)).save(tmp_path / name, exif=tags)
    assert sizes(STEPS, tmp_path / name) == {(42, 24) if orientation > 4 else (12, 24)}


def test_arrays_and_raw_frames(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((2, 3, 30, 40), np.float32))
    assert sizes(STEPS, tmp_path / "a.npy", "NCHW") == {(17, 24)}
    (tmp_path / "a.raw").write_bytes(bytes(6 * 8))
    steps = Pipeline().cvt_color("YUV2RGB_NV21")
    assert sizes(steps, tmp_path / "a.raw", raw=RawFrame((6, 8, 1), "a frame")) == {(4, 8)}


def test_a_bad_file_is_named(tmp_path):
    (tmp_path / "a.jpg").write_text("not a picture")
    options = FileOptions(Encoding(None, as_background("white")), True)
    with pytest.raises(megimg.ImageFileError, match=r"a\.jpg: not a JPEG"):
        plan_file(STEPS, Job(tmp_path / "a.jpg", tmp_path / "b.jpg", None), options)
