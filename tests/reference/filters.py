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


def separable(image, down, across):
    """Apply an (outputs, inputs) matrix to each of the first two axes."""
    rows = np.tensordot(down, image.astype(np.float64), (1, 0))
    return np.tensordot(across, rows, (1, 1)).swapaxes(0, 1)
