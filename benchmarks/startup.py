#!/usr/bin/env python3
"""Time whole commands on one small file, beside a process that only imports what they need."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

import megimg

FLOOR = "import numpy, PIL.Image, click"
RECIPE = Path(__file__).resolve().parents[1] / "samples" / "recipes" / "thumbnails.toml"
COMMANDS = {
    "--help": ["--help"],
    "info": ["info", "in.jpg"],
    "resize, JPEG": ["resize", "in.jpg", "-o", "out.jpg", "--width", "64", "--overwrite"],
    "resize, PNG": ["resize", "in.png", "-o", "out.png", "--width", "64", "--overwrite"],
    "rotate": ["rotate", "in.jpg", "-o", "out.jpg", "--degrees", "5", "--overwrite"],
    "run --recipe": ["run", "in.jpg", "-o", "out.jpg", "--recipe", str(RECIPE), "--overwrite"],
}


def race(lines: dict[str, list[str]], folder: Path, rounds: int) -> dict[str, list[float]]:
    """Milliseconds for each line in each round, after a round that compiles the bytecode."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    times: dict[str, list[float]] = {name: [] for name in lines}
    rng = np.random.default_rng(0)
    for _ in range(rounds + 1):
        for name in rng.permutation(list(lines)):
            start = time.perf_counter()
            subprocess.run(
                lines[name], cwd=folder, env=environment, check=True, capture_output=True
            )
            times[name].append((time.perf_counter() - start) * 1e3)
    return {name: runs[1:] for name, runs in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds

    program = str(Path(sys.executable).with_name("megimg"))
    lines = {FLOOR: [sys.executable, "-c", FLOOR]}
    lines |= {f"megimg {name}": [program, *words] for name, words in COMMANDS.items()}
    with tempfile.TemporaryDirectory() as folder:
        noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
        for name in ("in.jpg", "in.png"):
            megimg.write(Path(folder, name), megimg.gaussian_blur(noise, 2))
        times = race(lines, Path(folder), rounds)

    for name, runs in times.items():
        ratio = median(ours / floor for ours, floor in zip(runs, times[FLOOR], strict=True))
        print(f"{name:32}{ratio:5.2f}x  {median(runs):6.1f} ms")


if __name__ == "__main__":
    main()
