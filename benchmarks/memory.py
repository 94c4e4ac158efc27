"""The peak memory of a batch, as the number of files and the number of jobs grow. For Linux."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import megimg

CASES = [  # files, their side in pixels, jobs
    (2_000, 64, 2),
    (20_000, 64, 2),
    (2, 10_000, 2),
    (6, 10_000, 2),
    (6, 10_000, 1),
]
# A child's peak starts at its parent's size, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(original, files, jobs):
    with tempfile.TemporaryDirectory(dir=original.parent) as folder:
        for number in range(files):
            os.link(original, f"{folder}/{number}.jpg")
        batch = ["resize", folder, "-o", f"{folder}/out/", "--scale", "0.5", "--jobs", str(jobs)]
        command = [sys.executable, "-m", "megimg", *batch, "-q", "--report", f"{folder}/report"]
        start = time.perf_counter()
        kilobytes = int(subprocess.check_output([sys.executable, "-c", MEASURE, *command]))
        return kilobytes / 1024, time.perf_counter() - start


def main():
    seed = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    print(f"{'files':>7} {'pixels':>13} {'jobs':>5} {'peak MiB':>9} {'seconds':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for files, side, jobs in CASES:
            original = Path(folder, f"{side}.jpg")
            if not original.exists():
                megimg.write(original, megimg.resize(seed, (side, side)))
            peak, seconds = measure(original, files, jobs)
            print(f"{files:7} {f'{side}x{side}':>13} {jobs:5} {peak:9.0f} {seconds:8.1f}")


if __name__ == "__main__":
    main()
