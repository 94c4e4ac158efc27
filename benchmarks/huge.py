"""Commands on a large tiled TIFF, beside pyvips, and small reads of its pyramid. For Linux."""

import argparse
import subprocess
import sys
import tempfile
import timeit
from contextlib import chdir

import numpy as np
import tifffile

import megimg

ROUNDS, TILE = 3, 256
# A child's peak starts at its parent's size, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
VIPS = "import pyvips; pyvips.Image.new_from_file('in.tif').{}.tiffsave('out.tif', tile=True)"
COMMAND = [sys.executable, "-m", "megimg"]


def jobs(side):
    """Each as megimg's steps, and as calls on a pyvips image."""
    return {
        "Crop, shrink by a tenth, sharpen": (
            [
                f"crop --box 100,100,{side - 100},{side - 100}",
                "resize --scale 0.9 --interpolation linear",
                "correlate --kernel '-.125 -.125 -.125; -.125 2 -.125; -.125 -.125 -.125'",
            ],
            f"crop(100, 100, {side - 200}, {side - 200}).reduce(10 / 9, 10 / 9, kernel='linear')"
            ".conv(pyvips.Image.new_from_array([[-1] * 3, [-1, 16, -1], [-1] * 3], 8), "
            "precision='integer')",
        ),
        "Shrink to a quarter": (["resize --scale 0.25"], "resize(0.25)"),
        "Blur, σ = 4": (["blur --sigma 4"], "gaussblur(4)"),
        "Rotate by 10°": (["rotate --degrees 10"], "rotate(-10, background=[255] * 3)"),
    }


def draw(side):
    """A tile at a time, as the picture may not fit in memory."""
    seeds = np.random.default_rng(0).integers(0, 256, (16, 8, 8, 3), dtype=np.uint8)
    patterns = megimg.resize(seeds, (TILE, TILE), layout="NHWC")
    tiles = (patterns[number % len(patterns)] for number in range((-(-side // TILE)) ** 2))
    options = {"tile": (TILE, TILE), "bigtiff": True, "metadata": None}
    tifffile.imwrite("in.tif", tiles, shape=(side, side, 3), dtype=np.uint8, **options)


def measure(command):
    """Seconds and peak MiB."""
    return [*map(float, subprocess.check_output([sys.executable, "-c", MEASURE, *command]).split())]


def command_for(steps):
    options = ["-o", "out.tif", "--overwrite", "--quiet", *(f"--step={step}" for step in steps)]
    return [*COMMAND, "run", "in.tif", *options]


def compare(side):
    print("| Job | megimg | pyvips | Lead | megimg's peak | pyvips' peak |")
    print("|---|---|---|---|---|---|")
    for name, (steps, calls) in jobs(side).items():
        ours = command_for(steps)
        theirs = [sys.executable, "-c", VIPS.format(calls)]
        rounds = np.array([[measure(ours), measure(theirs)] for _ in range(ROUNDS)])
        (own, peer), peaks = rounds[..., 0].min(axis=0), rounds[..., 1].max(axis=0)
        cells = f"{own:.2f} s", f"{peer:.2f} s", f"{peer / own:.1f}×"
        print("|", " | ".join([name, *cells, *(f"{peak:.0f} MiB" for peak in peaks)]), "|")


def time_alone(side):
    print("| Job | megimg | Peak |\n|---|---|---|")
    for name, (steps, _) in jobs(side).items():
        seconds, peak = measure(command_for(steps))
        print(f"| {name} | {seconds:.1f} s | {peak:.0f} MiB |")


def time_small_reads(side):
    convert = ["convert", "in.tif", "-o", "out.tif", "--pyramid", "--overwrite", "--quiet"]
    subprocess.run([*COMMAND, *convert], check=True)
    box, thumbnail = (
        (side // 2,) * 2 + (side // 2 + 256,) * 2,
        megimg.Pipeline().fit((256, 256), antialias=True),
    )
    calls = {
        "A crop of 256 pixels": lambda: megimg.read("in.tif", box=box),
        "A thumbnail of the pyramid": lambda: thumbnail.load(["out.tif"]),
    }
    print("\n| In a running process | Time |\n|---|---|")
    for name, call in calls.items():
        print(f"| {name} | {1000 * min(timeit.repeat(call, number=1, repeat=10)):.1f} ms |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=10_000, help="of the picture; 512 or more")
    parser.add_argument("--ours-only", action="store_true", help="one run of each job, and no peer")
    args = parser.parse_args()
    side = args.side
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        draw(side)
        (time_alone if args.ours_only else compare)(side)
        time_small_reads(side)


if __name__ == "__main__":
    main()
