"""Time a pixel, and peak memory beyond input and result, as pictures grow. For Linux."""

import re
import time
from functools import partial
from pathlib import Path

import numpy as np

import megimg

MEGAPIXELS = 2, 20, 200
FAMILIES = {
    "resize": partial(megimg.resize, scale=0.6, interpolation="lanczos3", antialias=True),
    "warp": partial(megimg.rotate, degrees=10, expand=False),
    "quarter turn": partial(megimg.rotate, degrees=90),
    "flip": partial(megimg.flip, horizontal=True),
    "blur": partial(megimg.gaussian_blur, ksize=5),
    "colour": partial(megimg.cvt_color, code="RGB2YUV"),
    "pool": partial(megimg.pool, window=3, stride=2),
}


def status(name):
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(call, image, rounds):
    """The fastest time in nanoseconds a pixel, and the peak in MiB."""
    out, times = call(image), []
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
    before = status("VmRSS")
    for _ in range(rounds):
        start = time.perf_counter_ns()
        call(image, out=out)
        times.append(time.perf_counter_ns() - start)
    return min(times) / image[..., 0].size, max(status("VmHWM") - before, 0)


def main():
    megimg.set_num_threads(1)
    seed = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    rows = {name: [] for name in FAMILIES}
    for size in MEGAPIXELS:
        height = round((size * 1e6 / 1.5) ** 0.5)
        image = megimg.resize(seed, (height, height * 3 // 2))
        for name, call in FAMILIES.items():
            rows[name].append(measure(call, image, max(20 // size, 2)))
    print("| Family |", *(f"{size} MP |" for size in MEGAPIXELS), "Further MiB |")
    print("|---" * (len(MEGAPIXELS) + 2) + "|")
    for name, row in rows.items():
        peak = max(extra for _, extra in row)
        print(f"| {name} |", *(f"{each:.2f} |" for each, _ in row), f"{peak:.0f} |")


if __name__ == "__main__":
    main()
