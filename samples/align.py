"""Align two pictures by their gradients: ``python samples/align.py FOLDER``.

It draws a scene and takes two noisy pictures of it, the second from another angle. From those
alone it finds the perspective matrix that lays the second over the first. FOLDER gets before.png
and after.png, each a chequerboard of the two pictures, and difference.png, which shows what
separates them before (left) and after (right).
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from draw import scene
from numpy.typing import NDArray

import megimg
from megimg import grad, matrices

HEIGHT, WIDTH = 400, 600
CORNERS = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)]) - 0.5
SHIFTS = np.array([(38, 14), (-12, 33), (-41, -9), (17, -30)])  # of the corners, in pixels
NOISE = 0.01
SHRINKS = (16, 8, 4, 2, 1)
SQUARE = 50

Picture = NDArray[np.float32]
Floats = NDArray[np.float64]
Loss = Callable[[Floats], tuple[float, Floats]]  # from parameters to a value and its gradient


def take_pictures() -> tuple[Picture, Picture, Floats]:
    """Two views of the scene, and the matrix that warps the second onto the first."""
    world = scene().astype(np.float32) / 255
    truth = matrices.from_points(CORNERS + SHIFTS, CORNERS, kind="perspective")
    camera = np.array([[2.5, 0, 230], [0, 2.5, 130], [0, 0, 1]])
    rng = np.random.default_rng(1)
    fixed, moving = (
        megimg.warp_perspective(world, matrix, (HEIGHT, WIDTH), antialias=True)
        + NOISE * rng.standard_normal((HEIGHT, WIDTH, 3), np.float32)
        for matrix in (camera, camera @ matrices.invert(truth))
    )
    return fixed, moving, truth


def to_pixels(picture: Picture) -> Floats:
    """From coordinates that are the same at every size: 0 in the middle, and ±1 left and right."""
    height, width = picture.shape[:2]
    return np.array([[width / 2, 0, (width - 1) / 2], [0, width / 2, (height - 1) / 2], [0, 0, 1]])


def matrix_of(parameters: Floats, frame: Floats) -> Floats:
    return frame @ (np.eye(3) + np.append(parameters, 0).reshape(3, 3)) @ matrices.invert(frame)


def mismatch(fixed: Picture, moving: Picture) -> Loss:
    """The mean squared difference, away from the edges, where the views may not overlap."""
    frame, (height, width) = to_pixels(fixed), fixed.shape[:2]
    margin = width // 20
    box = (margin, margin, width - margin, height - margin)
    target = megimg.crop(fixed, box)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        matrix = matrix_of(parameters, frame)
        warped = megimg.warp_perspective(moving, matrix)
        error = megimg.crop(warped, box) - target
        # The same steps backwards: the mean square, the crop, the warp and matrix_of.
        by_warped = grad.crop(2 * error / error.size, warped, box)
        by_matrix = grad.warp_perspective(by_warped, moving, matrix, wrt="matrix")
        by_parameters = frame.T @ by_matrix @ matrices.invert(frame).T
        return float(np.mean(error**2, dtype=np.float64)), by_parameters.ravel()[:8]

    return loss


def minimize(loss: Loss, x: Floats, steps: int = 60, tolerance: float = 1e-6) -> Floats:
    """BFGS: gradient descent that learns the curvature from the gradients it has seen."""
    identity = np.eye(len(x))
    value, slope = loss(x)
    inverse_curvature = identity * 0.01 / np.linalg.norm(slope)
    for _ in range(steps):
        step = -inverse_curvature @ slope
        while (trial := loss(x + step))[0] > value:
            step /= 2
            if np.abs(step).max() < tolerance:
                return x
        change = trial[1] - slope
        x, (value, slope) = x + step, trial
        if (bend := step @ change) > 0:
            keep = identity - np.outer(step, change) / bend
            inverse_curvature = keep @ inverse_curvature @ keep.T + np.outer(step, step) / bend
    return x


def align(fixed: Picture, moving: Picture) -> Floats:
    """The matrix that warps `moving` onto `fixed`. Small copies find the way, large ones refine."""
    parameters = np.zeros(8)
    for shrink in SHRINKS:
        small = (
            megimg.gaussian_blur(megimg.resize(picture, scale=1 / shrink, antialias=True), 1)
            for picture in (fixed, moving)
        )
        parameters = minimize(mismatch(*small), parameters)
    return matrix_of(parameters, to_pixels(fixed))


def corner_error(matrix: Floats, truth: Floats) -> float:
    """How far, in pixels, the worst corner lands from where it should."""
    found, true = (matrices.map_points(m, CORNERS + SHIFTS) for m in (matrix, truth))
    return float(np.linalg.norm(found - true, axis=1).max())


def save(path: Path, picture: Picture) -> None:
    megimg.write(path, (picture.clip(0, 1) * 255).round().astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description="Recover the warp between two drawn pictures.")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    fixed, moving, truth = take_pictures()
    matrix = align(fixed, moving)
    aligned = megimg.warp_perspective(moving, matrix, interpolation="catmull_rom")

    y, x, _ = np.indices(fixed.shape) // SQUARE
    for name, picture in (("before", moving), ("after", aligned)):
        save(folder / f"{name}.png", np.where((x + y) % 2, picture, fixed))
    save(folder / "difference.png", 3 * np.abs(np.hstack([moving - fixed, aligned - fixed])))
    print(
        f"{folder / 'after.png'}: the worst corner was {corner_error(np.eye(3), truth):.1f} "
        f"pixels off, and is now {corner_error(matrix, truth):.3f}"
    )


if __name__ == "__main__":
    main()
