import numpy as np
import pytest
from numpy.testing import assert_array_equal
from stored import KINDS
from support import noise

import megimg
from megimg import Pipeline

da = pytest.importorskip("dask.array", reason="it needs the extra megimg[dask]")

P = Pipeline()


def test_from_zarr_to_zarr_on_worker_processes(rng, tmp_path):
    distributed, zarr = pytest.importorskip("distributed"), pytest.importorskip("zarr")
    image = noise(rng, (200, 260, 3))
    stored = zarr.create_array(tmp_path / "in.zarr", data=image, chunks=(96, 96, 3))
    steps = P.rotate(10).equalize().gaussian_blur(2).resize(scale=0.8)
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster),
    ):
        for name, source in ("a.zarr", stored), ("b.zarr", da.from_zarr(stored)):
            steps.lazy(source).to_zarr(tmp_path / name)
            assert_array_equal(zarr.open_array(tmp_path / name)[...], steps(image), strict=True)


def test_a_chunk_reads_only_what_it_needs(rng):
    image, sizes = noise(rng, (400, 400)), []

    class Counted:
        shape, dtype = image.shape, image.dtype

        def __getitem__(self, index):
            sizes.append(image[index].shape)
            return image[index]

    lazy = P.box_blur(5).lazy(Counted(), chunks=50)
    assert not sizes
    assert_array_equal(lazy[100:150, 50:100].compute(), P.box_blur(5)(image)[100:150, 50:100])
    assert sizes == [(54, 54)]


def test_a_batch_and_random_steps(rng):
    batch = noise(rng, (3, 2, 40, 50), np.float32)
    source = da.from_array(batch, (1, 1, 16, 16))
    for steps in P, P.autocontrast().flip(vertical=True), P.random_resized_crop(24).random_flip():
        expected = steps(batch, "NCHW", rng=4)
        assert_array_equal(
            steps.lazy(source, layout="NCHW", rng=4).compute(), expected, strict=True
        )


def test_what_is_not_an_image_is_refused():
    with pytest.raises(TypeError, match="sliced"):
        P.invert().lazy("in.zarr")
    with pytest.raises(TypeError, match="complex"):
        P.invert().lazy(da.zeros((8, 8), dtype=complex))
    with pytest.raises(ValueError, match="chunks"):
        P.invert().lazy(np.zeros((8, 8)), chunks=0)


def test_a_files_no_data_value_is_left_out(rng):
    KINDS["no-data"]("in.tif", rng)
    image, steps = megimg.read("in.tif"), P.gaussian_blur(2).rotate(10)
    assert_array_equal(steps.lazy(image, chunks=32).compute(), steps(image))
    bare, told = da.from_array(np.asarray(image), 32), P.gaussian_blur(2, nodata=-9999)
    assert_array_equal(told.lazy(bare).compute(), P.gaussian_blur(2)(image))
