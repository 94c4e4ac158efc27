"""Requests that are too large, as a program: `absurd.py address` or `absurd.py container`.

It prints a line of JSON for each. Broadcast arrays stand for large inputs, and take no memory.
"""

import io
import json
import re
import resource
import struct
import sys
import zlib
from pathlib import Path

import numpy as np

import megimg
from megimg import Pipeline, _machine, grad

ROOM = 300 << 20
SIDE = 2**26
EYE = [[1, 0, 0], [0, 1, 0]]
SKEW = [[1, 0.1, 0], [0, 1, 0], [1e-9, 0, 1]]
rgb, floats = np.ones((9, 9, 3), "u1"), np.ones((9, 9, 3), "f4")


def vast(*shape, dtype="u1"):
    return np.broadcast_to(np.ones((), dtype), shape)


def png_that_claims(side):
    megimg.write(file := io.BytesIO(), rgb, format="png")
    data = bytearray(file.getvalue())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def requests(n):
    """Each needs at least n² bytes."""
    big, deep, png = vast(n, n, 3), vast(n, n, 3, dtype="f4"), png_that_claims(9)
    one, row, shape = floats[:1, :1], vast(1, SIDE, 3, dtype="f4"), (n, n)
    lanes, batch = vast(1, 1, n * n), vast(n * n, 1, 1, 1)
    labels, quantized = vast(n, n, dtype="i8"), megimg.Quantized(big, "quint8", 1)
    line, spread = vast(1, 40_000, dtype="f4"), np.multiply(EYE, n - 1.5)  # to the far corner
    return {
        "resize": lambda: megimg.resize(rgb, shape),
        "resize nearest": lambda: megimg.resize(rgb, shape, interpolation="nearest"),
        "resize taps": lambda: megimg.resize(row, (1, 1), interpolation="lanczos4", antialias=True),
        "resize light": lambda: megimg.resize(vast(4, n, n), 1, premultiply=True, layout="CHW"),
        "resize folded": lambda: megimg.resize(vast(1, n, n, 2, 4)[..., ::-1], n, layout="CHWN4"),
        "resize lanes": lambda: megimg.resize(lanes, 2, layout="HWC"),
        "affine": lambda: megimg.warp_affine(rgb, EYE, shape),
        "affine copy": lambda: megimg.warp_affine(big, spread, 2),
        "affine stand-in": lambda: megimg.warp_affine(vast(n, n, dtype="i2"), spread, 2),
        "affine alpha": lambda: megimg.warp_affine(vast(n, n, 4), spread, 2, premultiply=True),
        "affine lanes": lambda: megimg.warp_affine(lanes, EYE, border_value=1, layout="HWC"),
        "affine batch": lambda: megimg.warp_affine(batch, EYE, layout="NHWC"),
        "perspective": lambda: megimg.warp_perspective(rgb, SKEW, shape, antialias=True),
        "remap": lambda: megimg.remap(rgb, vast(n, n, 2)),
        "rectify": lambda: megimg.rectify(rgb, [[0, 0], [8, 0], [8, 8], [0, 8]], shape),
        "rotate": lambda: megimg.rotate(vast(1, min(2 * n, SIDE)), 45),
        "quarter turn": lambda: megimg.rotate(big, 90),
        "flip": lambda: megimg.flip(big, horizontal=True),
        "crop": lambda: megimg.crop(big, (1, 1, n, n)),
        "pad": lambda: megimg.pad(rgb, n // 3),
        "pad wrap": lambda: megimg.pad(rgb, n // 3, border="wrap"),
        "colour": lambda: megimg.cvt_color(big, "RGB2HSV"),
        "blur": lambda: megimg.gaussian_blur(big, 10**6),
        "blur lanes": lambda: megimg.gaussian_blur(lanes, 1, layout="HWC"),
        "pool": lambda: megimg.pool(rgb, 1, mode="average", padding=n // 3),
        "pool window": lambda: megimg.pool(vast(1, 1, n), SIDE, padding=SIDE - 1, layout="HWC"),
        "pool labels": lambda: megimg.pool(labels, n),
        "pool exact": lambda: megimg.pool(vast(n, n, dtype="i4"), n, mode="average"),
        "adaptive": lambda: megimg.adaptive_pool(rgb, shape, windows="proportional"),
        "tile": lambda: megimg.tile(rgb, (n, n, 1)),
        "repeat": lambda: megimg.repeat(rgb, (2**62, 2**62, 1)),
        "layout": lambda: megimg.convert_layout(big, "HWC", "CHW"),
        "normalize": lambda: megimg.normalize(big, 0, 1),
        "normalize quantized": lambda: megimg.normalize(quantized, 0, 1),
        "quantize": lambda: megimg.Quantized.from_float(deep, "qint8", 1),
        "grad resize": lambda: grad.resize(one, deep, 1),
        "grad affine": lambda: grad.warp_affine(one, deep, EYE, 1),
        "grad matrix": lambda: grad.warp_affine(one, deep, EYE, 1, wrt="matrix"),
        "grad perspective": lambda: grad.warp_perspective(deep, floats, SKEW, shape),
        "grad map": lambda: grad.remap(deep, floats, vast(n, n, 2), wrt="map_xy"),
        "grad rotate": lambda: grad.rotate(deep, deep, 10, expand=False),
        "grad flip": lambda: grad.flip(deep, deep),
        "grad crop": lambda: grad.crop(one, deep, (0, 0, 1, 1)),
        "grad pad": lambda: grad.pad(deep, one, ((0, n - 1), (0, n - 1)), border="wrap"),
        "grad colour": lambda: grad.cvt_color(deep, deep, "RGB2YUV"),
        "grad blur": lambda: grad.gaussian_blur(deep, deep, 10**6, border="wrap"),
        "grad blur margins": lambda: grad.gaussian_blur(*[vast(4000, 4000, dtype="f4")] * 2, 4000),
        "grad pool": lambda: grad.pool(one, deep, n),
        "grad pool layers": lambda: grad.pool(line[:, 19_999:], line, (1, 20_000), stride=1),
        "grad adaptive": lambda: grad.adaptive_pool(one, deep, 1),
        "grad tile": lambda: grad.tile(vast(n, n, 6, dtype="f4"), deep, (1, 1, 2)),
        "grad repeat": lambda: grad.repeat(deep, deep, (1, 1, 1)),
        "grad normalize": lambda: grad.normalize(deep, deep, 0, 1),
        "read": lambda: megimg.read(png_that_claims(n), max_pixels=2**64),
        "write": lambda: megimg.write(io.BytesIO(), big, format="png"),
        "write tiff": lambda: megimg.write(io.BytesIO(), deep, format="tiff"),
        "steps": lambda: Pipeline().resize(shape).center_crop(n - 1)(rgb),
        "letterbox": lambda: Pipeline().letterbox(shape)(rgb),
        "load": lambda: Pipeline().resize(shape).load([png] * 4),
        "load many": lambda: Pipeline().resize(1000).load([png] * 4000),
        "load file": lambda: Pipeline().load([png_that_claims(n)], max_pixels=2**64),
    }


def status(name):
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def main(limit):
    # The first is past the room but not the machine, and the second past any machine.
    every = {f"{name} at {n}": call for n in (20_000, SIDE) for name, call in requests(n).items()}
    room = ROOM
    if limit == "container":  # Stands in for one, whose limit a test may not set.
        room, end = 10 * ROOM, status("VmRSS") + ROOM
        _machine.memory_rooms = lambda: [(end - status("VmRSS"), "its container")]
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + room,) * 2)
    for name, call in every.items():
        before, error = status("VmRSS"), None
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
        try:
            call()
        except Exception as raised:
            error = f"{type(raised).__name__}: {raised}"
        print(json.dumps([name, error, status("VmHWM") - before]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
