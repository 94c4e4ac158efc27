"""Colour conversions from their published formulas, on HWC float64 with RGB from 0 to 1."""

import numpy as np

LUMA = np.array([0.299, 0.587, 0.114])
XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
WHITE = XYZ.sum(axis=1)
DELTA = 6 / 29


def split(image):
    return np.moveaxis(image, -1, 0)


def join(*channels):
    return np.stack(channels, axis=-1)


def over(a, b):
    return np.divide(a, b, out=np.zeros_like(a), where=b != 0)


def from_rgb(rgb, space):
    """U and V are about 0."""
    r, g, b = split(rgb)
    if space == "GRAY":
        return rgb @ LUMA
    if space == "YUV":
        y = rgb @ LUMA
        return join(y, 0.492 * (b - y), 0.877 * (r - y))
    if space == "YCrCb":
        y = rgb @ LUMA
        return join(y, 0.713 * (r - y), 0.564 * (b - y))
    if space == "XYZ":
        return rgb @ XYZ.T
    if space == "Lab":
        linear = np.where(rgb > 0.04045, ((abs(rgb) + 0.055) / 1.055) ** 2.4, rgb / 12.92)
        t = linear @ XYZ.T / WHITE
        x, y, z = split(np.where(t > DELTA**3, np.cbrt(t), t / (3 * DELTA**2) + 4 / 29))
        return join(116 * y - 16, 500 * (x - y), 200 * (y - z))
    top, bottom = rgb.max(axis=-1), rgb.min(axis=-1)
    chroma = top - bottom
    sixths = over(g - b, chroma), 2 + over(b - r, chroma), 4 + over(r - g, chroma)
    hue = 60 * np.select([top == r, top == g, top == b], sixths) % 360
    if space == "HSV":
        return join(hue, over(chroma, top), top)
    return join(hue, (top + bottom) / 2, over(chroma, 1 - abs(top + bottom - 1)))


def to_rgb(image, space):
    a, b, c = split(image)
    if space == "YUV":
        return join(a + 1.140 * c, a - 0.395 * b - 0.581 * c, a + 2.032 * b)
    if space == "YCrCb":
        red, blue = a + b / 0.713, a + c / 0.564
        return join(red, (a - 0.299 * red - 0.114 * blue) / 0.587, blue)
    if space == "XYZ":
        return image @ np.linalg.inv(XYZ).T
    if space == "Lab":
        y = (a + 16) / 116
        f = join(y + b / 500, y, y - c / 200)
        linear = to_rgb(np.where(f > DELTA, f**3, 3 * DELTA**2 * (f - 4 / 29)) * WHITE, "XYZ")
        curve = 1.055 * abs(linear) ** (1 / 2.4) - 0.055
        return np.where(linear > 0.04045 / 12.92, curve, 12.92 * linear)
    if space == "HSV":
        places = [(n + a / 60) % 6 for n in (5, 3, 1)]
        return join(*(c - c * b * np.minimum(k, 4 - k).clip(0, 1) for k in places))
    reach, places = c * np.minimum(b, 1 - b), [(n + a / 30) % 12 for n in (0, 8, 4)]
    return join(*(b - reach * np.minimum(k - 3, 9 - k).clip(-1, 1) for k in places))


def units(space, dtype):
    """The scale and offset from the values above to stored ones."""
    full = np.iinfo(dtype).max if np.dtype(dtype).kind == "u" else 1
    middle = 0.5 if full == 1 else (full + 1) / 2
    if space in ("YUV", "YCrCb"):
        return full, np.array([0, middle, middle])
    if full == 255 and space in ("HSV", "HLS"):
        return np.array([0.5, 255, 255]), 0
    if full == 255 and space == "Lab":
        return np.array([2.55, 1, 1]), np.array([0, 128, 128])
    return full, 0


def convert(image, source, target):
    """Between RGB and another space, in the stored units of the image's dtype; unrounded."""
    scale, offset = units(source, image.dtype)
    values = (image.astype(np.float64) - offset) / scale
    result = from_rgb(values, target) if source == "RGB" else to_rgb(values, source)
    scale, offset = units(target, image.dtype)
    return result * scale + offset


def megengine_levels(image, code):
    """MegEngine's integer formulas, on three channels."""
    a, b, c = split(image.astype(np.int64))

    def descale(total):
        return (total + 8192) >> 14

    y, u, v = descale(4899 * a + 9617 * b + 1868 * c), b - 128, c - 128
    if code == "RGB2GRAY":
        return y
    if code == "RGB2YUV":
        result = y, descale(8061 * (c - y)) + 128, descale(14369 * (a - y)) + 128
    elif code == "YUV2RGB":
        result = a + descale(18678 * v), a + descale(-6472 * u - 9519 * v), a + descale(33292 * u)
    elif code == "JPEG":
        result = a + (359 * v >> 8), a - (88 * u + 183 * v >> 8), a + (454 * u >> 8)
    else:
        luma = (257 * 18997 * a >> 16) - 1160
        result = luma + 102 * v >> 6, luma - 25 * u - 52 * v >> 6, luma + 128 * u >> 6
    return join(*result).clip(0, 255)


def video_matrix(standard):
    """From 8-bit RGB to Y, Cb and Cr: a matrix and offsets."""
    kr, kb = (0.2126, 0.0722) if standard == "BT709" else (0.299, 0.114)
    y = np.array([kr, 1 - kr - kb, kb])
    matrix = np.array([y, ([0, 0, 1] - y) / (2 * (1 - kb)), ([1, 0, 0] - y) / (2 * (1 - kr))])
    if standard == "JPEG":
        return matrix, np.array([0, 128, 128])
    return matrix * [[219], [224], [224]] / 255, np.array([16, 128, 128])


def pack_frame(y, u, v, packing):
    planes = (v, u) if packing in ("NV21", "YV12") else (u, v)
    chroma = np.stack(planes, axis=-1 if packing.startswith("NV") else 0)
    return np.vstack([y, chroma.reshape(-1, y.shape[1])])


def unpack_frame(frame, packing):
    y, chroma = np.split(frame, [len(frame) // 3 * 2])
    shape = len(y) // 2, y.shape[1] // 2
    woven = packing.startswith("NV")
    planes = split(chroma.reshape(*shape, 2)) if woven else chroma.reshape(2, *shape)
    return y, *(planes[::-1] if packing in ("NV21", "YV12") else planes)


def to_frame(rgb, standard, packing):
    matrix, offsets = video_matrix(standard)
    y, u, v = split(rgb @ matrix.T + offsets)
    u, v = (plane.reshape(len(y) // 2, 2, -1, 2).mean(axis=(1, 3)) for plane in (u, v))
    return pack_frame(y, u, v, packing)


def from_planes(y, u, v, standard):
    yuv = join(y, *(plane.repeat(2, axis=0).repeat(2, axis=1) for plane in (u, v)))
    if standard != "BT709":
        return megengine_levels(yuv, standard)
    matrix, offsets = video_matrix(standard)
    return (yuv - offsets) @ np.linalg.inv(matrix).T
