import numpy as np

RADII = {"linear": 1, "cubic": 2, "catmull_rom": 2, "lanczos3": 3, "lanczos4": 4}


def weight(name, distance):
    d, radius = np.abs(distance), RADII[name]
    if name == "linear":
        inside = 1 - d
    elif name.startswith("lanczos"):
        inside = np.sinc(d) * np.sinc(d / radius)
    else:
        a = -0.75 if name == "cubic" else -0.5
        near = (a + 2) * d**3 - (a + 3) * d**2 + 1
        inside = np.where(d < 1, near, a * (d**3 - 5 * d**2 + 8 * d - 4))
    return np.where(d < radius, inside, 0)


def along_rows(matrix, image):
    """matrix @ image without the zeros, which are most of the work under emulation."""
    flat = np.ascontiguousarray(image, np.float64).reshape(len(image), -1)
    rows = [weights[weights != 0] @ flat[weights != 0] for weights in matrix]
    return np.reshape(rows, (len(matrix), *image.shape[1:]))


def separable(image, down, across):
    """Apply an (outputs, inputs) matrix to each of the first two axes."""
    return along_rows(across, along_rows(down, image).swapaxes(0, 1)).swapaxes(0, 1)


def border_index(p, n, border):
    """The pixel that position p reads, or -1 for the constant."""
    if border in ("constant", "transparent"):
        return np.where((p >= 0) & (p < n), p, -1)
    if border == "replicate" or n == 1:
        return p.clip(0, n - 1)
    if border == "wrap":
        return p % n
    if border == "reflect":
        return np.minimum(p % (2 * n), 2 * n - 1 - p % (2 * n))
    return np.minimum(p % (2 * n - 2), 2 * n - 2 - p % (2 * n - 2))
