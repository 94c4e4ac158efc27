"""The fits of `fitting.py` that have a closed form, for one small set of points.

They work on Python's numbers, with a point as x + iy, since NumPy takes longer over a few points
than the warp does. They only answer where the points are plainly in general position. Otherwise
they return None, and `fitting.py` decides, and words any refusal.
"""

from collections.abc import Callable

Points = list[complex]
Rows = list[list[float]]

MOST_POINTS = 100
_THIN = 1e-3  # against its length; far above what `fitting.py` refuses


def fit_small_set(src: Points, dst: Points, kind: str) -> Rows | None:
    """The 3x3 destination-to-source matrix under which `src` lands nearest to `dst`."""
    before, after = _normalised(src), _normalised(dst)
    if not (before and after and (rows := _SOLVERS[kind](before[0], after[0]))):
        return None
    (_, src_centre, src_size), (_, centre, size) = before, after
    x, y = centre.real, centre.imag
    u, v, w = ([a / size, b / size, c - (a * x + b * y) / size] for a, b, c in rows)
    x, y = src_centre.real, src_centre.imag
    return [
        [src_size * u[0] + x * w[0], src_size * u[1] + x * w[1], src_size * u[2] + x * w[2]],
        [src_size * v[0] + y * w[0], src_size * v[1] + y * w[1], src_size * v[2] + y * w[2]],
        w,
    ]


def _normalised(points: Points) -> tuple[Points, complex, float] | None:
    """The points about their centre and within 1 of it, that centre, and their former size."""
    if len(points) < 2 or not abs((centre := sum(points) / len(points)).real) < 1e100:
        return None
    points = [point - centre for point in points]
    try:
        size = max(map(abs, points))
    except OverflowError:
        return None
    if not 1e-9 * (abs(centre.real) + abs(centre.imag)) + 1e-100 < size < 1e100:
        return None
    return [point / size for point in points], centre, size


def _dot(a: Points, b: Points) -> complex:
    return sum([p.conjugate() * q for p, q in zip(a, b, strict=True)])


def _similarity(src: Points, dst: Points) -> Rows | None:
    factor = _dot(src, dst) / _dot(src, src).real
    if abs(factor) < _THIN:
        return None
    back = 1 / factor
    return [[back.real, -back.imag, 0], [back.imag, back.real, 0], [0, 0, 1]]


def _affine(src: Points, dst: Points) -> Rows | None:
    """The fit is z -> a z + b z*, whose gains are |a| + |b| and |a| - |b|."""
    mirrored = [point.conjugate() for point in src]
    spread, lean = _dot(src, src).real, _dot(mirrored, src)
    dst_lean = sum([point * point for point in dst])
    if abs(lean) > (1 - _THIN) * spread or abs(dst_lean) > (1 - _THIN) * _dot(dst, dst).real:
        return None
    along, across, scale = _dot(src, dst), _dot(mirrored, dst), spread**2 - abs(lean) ** 2
    a = (spread * along - lean.conjugate() * across) / scale
    b = (spread * across - lean * along) / scale
    if abs(abs(a) - abs(b)) < _THIN * max(abs(a) + abs(b), 1):
        return None
    area = abs(a) ** 2 - abs(b) ** 2
    x, y = (a.conjugate() - b) / area, 1j * (a.conjugate() + b) / area
    return [[x.real, y.real, 0], [x.imag, y.imag, 0], [0, 0, 1]]


def _perspective(src: Points, dst: Points) -> Rows | None:
    """Four points keep their barycentric coordinates, but for a factor on each."""
    if len(src) != 4 or not ((before := _areas(src)) and (after := _areas(dst))):
        return None
    uv_x = uv_y = uv_1 = 0j
    w_x = w_y = w_1 = 0.0
    for i in range(3):
        p, q, factor = dst[(i + 1) % 3], dst[(i + 2) % 3], before[i] / after[i]
        # The line through the other two points of the triangle.
        x, y = factor * (p.imag - q.imag), factor * (q.real - p.real)
        one, point = factor * (p.conjugate() * q).imag, src[i]
        uv_x, uv_y, uv_1 = uv_x + point * x, uv_y + point * y, uv_1 + point * one
        w_x, w_y, w_1 = w_x + x, w_y + y, w_1 + one
    return [[uv_x.real, uv_y.real, uv_1.real], [uv_x.imag, uv_y.imag, uv_1.imag], [w_x, w_y, w_1]]


def _areas(points: Points) -> tuple[float, float, float] | None:
    """Twice those of the triangles in which the last point replaces each of the others."""
    a, b, c = points[0] - points[3], points[1] - points[3], points[2] - points[3]
    areas = (b.conjugate() * c).imag, (c.conjugate() * a).imag, (a.conjugate() * b).imag
    return areas if min(abs(sum(areas)), *map(abs, areas)) > 10 * _THIN else None


_SOLVERS: dict[str, Callable[[Points, Points], Rows | None]] = {
    "similarity": _similarity,
    "affine": _affine,
    "perspective": _perspective,
}
