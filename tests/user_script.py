"""A user's typed program. tools/check_wheel.sh runs it, and mypy --strict on it, with the wheel."""

from pathlib import Path
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import megimg
from megimg import Pipeline, Quantized, grad, matrices
from megimg.typing import Border


def soften(picture: NDArray[np.uint8], border: Border = "reflect") -> NDArray[np.uint8]:
    small = megimg.resize(picture, width=64, interpolation="lanczos3", antialias=True)
    turned = megimg.warp_affine(small, matrices.affine(degrees=5), border=border)
    return megimg.gaussian_blur(image=turned, sigma=(1, 2.5))


def mistakes(picture: NDArray[np.uint8]) -> None:
    """Each must be an error, or --strict finds its comment unused."""
    megimg.resize(picture, width=64, interpolation="best")  # type: ignore[call-overload]
    megimg.resize(picture, wdith=64)  # type: ignore[call-overload]
    megimg.resise(picture)  # type: ignore[attr-defined]
    Pipeline().fit(shorter="256")  # type: ignore[arg-type]


def main() -> None:
    picture, metadata = megimg.read(Path("scene.png"), mode="RGB", with_metadata=True)
    megimg.write("soft.webp", soften(picture), metadata=metadata)
    assert_type(megimg.info("soft.webp").width, int)
    assert_type(megimg.flip(Image.open("soft.webp"), vertical=True), NDArray[Any])
    assert_type(megimg.tile(picture, (1, 2, 1)), NDArray[Any])
    assert_type(megimg.pool(Quantized(picture, "quint8", 0.5), 2), Quantized)
    assert grad.resize(np.ones((2, 2)), np.zeros((4, 4)), (2, 2)).shape == (4, 4)

    steps = Pipeline().fit(shorter=32, antialias=True).center_crop((24, 24))
    with megimg.num_threads(1):
        assert_type(steps(picture), NDArray[Any])
    assert steps.normalize(0.5, 0.25).load(["scene.png"], layout="NCHW").shape == (1, 3, 24, 24)
    report = megimg.run_batch(steps, ["scene.png"], Path("batch"), format="jpeg")
    assert [file.output for file in report.written] == [str(Path("batch/scene.jpg"))]


if __name__ == "__main__":
    main()
