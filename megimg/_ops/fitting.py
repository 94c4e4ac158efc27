"""Least-squares transforms between two sets of points.

Everything here takes stacks: points are (N, P, 2) and matrices (N, 3, 3). Each set is first moved
to the origin and scaled to unit size, so that neither the conditioning nor the tests for
degeneracy depend on where the points lie or on their units.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays.matrix import Matrices, inverted
from .._arrays.points import Floats, homogeneous

Kind = Literal["similarity", "affine", "perspective"]

# Thinner than this, against its length, is a line: float32 points on one stray by about 1e-7.
FLAT = 1e-6
_MOST_REFINEMENTS = 50


def fit(src: Floats, dst: Floats, kind: Kind) -> Matrices:
    """The destination-to-source matrices under which `src` lands nearest to `dst`."""
    fewest, solve = MODELS[kind]
    if src.shape[1] < fewest:
        raise ValueError(f"kind {kind} needs at least {fewest} pairs of points, got {src.shape[1]}")
    src, from_src = _normalised("src_xy", src, kind)
    dst, from_dst = _normalised("dst_xy", dst, kind)
    forward = solve(src, dst)
    gains = np.linalg.svd(forward, compute_uv=False)
    _refuse(
        gains[:, -1] <= FLAT**2 * gains[:, 0],
        f"the best {kind} fit flattens the picture: are src_xy and dst_xy in the same order?",
    )
    return from_src @ inverted(forward) @ inverted(from_dst)


def _normalised(name: str, points: Floats, kind: Kind) -> tuple[Floats, Matrices]:
    """The points about their centre and within ±1, and the matrices that put them back."""
    centre = points.mean(axis=1, keepdims=True)
    size = np.abs(points - centre).max(axis=(1, 2))
    rounding = 1e-13 * np.abs(centre).max(axis=(1, 2))
    _refuse(size <= rounding, f"the points of {name} are all in one place")
    points = (points - centre) / size[:, None, None]

    rounder, spreads, _ = np.linalg.svd(points, full_matrices=False)
    if kind != "similarity":
        _refuse(spreads[:, 1] <= FLAT * spreads[:, 0], f"the points of {name} lie on one line")
    if kind == "perspective":
        # Only the identity maps four points, no three on a line, onto themselves. They are tested
        # stretched to an even spread, which keeps lines straight and lets a thin set pass.
        rounder *= np.sqrt(points.shape[1])
        strengths = np.linalg.svd(_equations(rounder, rounder), compute_uv=False)
        _refuse(
            strengths[:, 7] <= FLAT * strengths[:, 0],
            f"all but one of the points of {name} lie on one line; "
            "kind perspective needs four, no three of them on one line",
        )

    back = _from_linear(size[:, None, None] * np.eye(2))
    back[:, :2, 2] = centre[:, 0]
    return points, back


def _refuse(faulty: NDArray[np.bool_], reason: str) -> None:
    if faulty.any():
        raise ValueError(reason if len(faulty) == 1 else f"in set {faulty.argmax()}, {reason}")


def _from_linear(linear: Floats) -> Matrices:
    matrices = np.tile(np.eye(3), (len(linear), 1, 1))
    matrices[:, :2, :2] = linear
    return matrices


def _similarity(src: Floats, dst: Floats) -> Matrices:
    # With points as complex numbers, a turn and a scale are one factor, which cannot mirror.
    before, after = src @ [1, 1j], dst @ [1, 1j]
    factor = (before.conj() * after).sum(axis=1) / (np.abs(before) ** 2).sum(axis=1)
    rows = [[factor.real, -factor.imag], [factor.imag, factor.real]]
    return _from_linear(np.moveaxis(np.array(rows), -1, 0))


def _affine(src: Floats, dst: Floats) -> Matrices:
    return _from_linear((np.linalg.pinv(src) @ dst).swapaxes(1, 2))


def _perspective(src: Floats, dst: Floats) -> Matrices:
    # The triangle of a QR has the same singular vectors, in 9 rows however many points there are.
    triangle = np.linalg.qr(_equations(src, dst), mode="r")
    entries = np.linalg.svd(triangle)[2][:, -1]
    if src.shape[1] > 4:
        entries = _refined(entries, src, dst)
    return entries.reshape(-1, 3, 3)


def _equations(src: Floats, dst: Floats) -> Floats:
    """(N, 2P, 9) factors of a matrix's entries in U - x·W and V - y·W, which a fit makes zero."""
    before = homogeneous(src)
    rows = np.zeros((*src.shape, 3, 3))
    rows[:, :, 0, 0] = rows[:, :, 1, 1] = before
    rows[:, :, :, 2] = -dst[..., None] * before[:, :, None]
    return rows.reshape(len(src), 2 * src.shape[1], 9)


def _refined(entries: Floats, src: Floats, dst: Floats) -> Floats:
    """Levenberg-Marquardt on the distances themselves; the linear fit weighs each by its W."""

    def linearised(entries: Floats) -> tuple[Floats, Floats]:
        mapped = homogeneous(src) @ entries.reshape(-1, 3, 3).swapaxes(1, 2)
        depth = mapped[..., 2:]
        depth[np.abs(depth) < FLAT**2] = FLAT**2  # keeps a point on the horizon finite
        landed = mapped[..., :2] / depth
        slopes = _equations(src, landed) / depth.repeat(2, axis=1)
        return (landed - dst).reshape(*slopes.shape[:2], 1), slopes

    misses, slopes = linearised(entries)
    damping = np.full((len(src), 1, 1), 1e-6)
    for _ in range(_MOST_REFINEMENTS):
        normal = slopes.swapaxes(1, 2) @ slopes
        normal += damping * normal.max(axis=(1, 2), keepdims=True) * np.eye(9)
        step = np.linalg.solve(normal, slopes.swapaxes(1, 2) @ misses)[..., 0]
        if (np.abs(step) < 1e-12).all():
            break
        new_misses, new_slopes = linearised(entries - step)
        better = (new_misses**2).sum(axis=(1, 2)) < (misses**2).sum(axis=(1, 2))
        entries[better] -= step[better]
        misses[better], slopes[better] = new_misses[better], new_slopes[better]
        damping = np.maximum(damping * np.where(better, 0.1, 10)[:, None, None], 1e-12)
    return entries


class Model(NamedTuple):
    fewest_points: int
    solve: Callable[[Floats, Floats], Matrices]
    """The source-to-destination matrices between normalised points."""


MODELS: dict[Kind, Model] = {
    "similarity": Model(2, _similarity),
    "affine": Model(3, _affine),
    "perspective": Model(4, _perspective),
}
