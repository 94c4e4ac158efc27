#!/usr/bin/env python3
"""Time two whole jobs on real photographs: a folder to thumbnails, and files to a model's batch."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np
from startup import race

import megimg
from megimg._files import icc

PHOTOS = Path(__file__).resolve().parents[2] / "shared" / "images" / "photos"

# Each script is run in a folder that has in/, and is told how many threads to use.
START = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

paths, jobs = sorted(Path("in").iterdir()), int(sys.argv[1])
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""
PYVIPS = """
import pyvips

def one(path):
    small = pyvips.Image.thumbnail(str(path), 400, height=400, size="down")
    small.jpegsave(f"out/{path.name}", Q=85)

pyvips.concurrency_set(1)  # The pool has the cores already.
pyvips.cache_set_max(0)
with ThreadPoolExecutor(jobs) as pool:
    list(pool.map(one, paths))
"""
PILLOW = """
import numpy as np
from PIL import Image, ImageOps

def one(path):
    image = Image.open(path).convert("RGB")
    ImageOps.exif_transpose(image, in_place=True)
    width, height = (side * 256 // min(image.size) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    image = image.resize((width, height), Image.BILINEAR).crop((left, top, left + 224, top + 224))
    values = (np.asarray(image, np.float32) / 255 - np.float32(MEAN)) / np.float32(STD)
    return values.transpose(2, 0, 1)

with ThreadPoolExecutor(jobs) as pool:
    batch = np.stack(list(pool.map(one, paths)))
"""
LOAD = """
from megimg import Pipeline

steps = Pipeline().fit(shorter=256, antialias=True).center_crop(224).normalize(MEAN, STD)
batch = steps.load(paths, jobs=jobs, full_decode={})
"""
LOADERS = {
    "Pillow and NumPy": PILLOW,
    "megimg": LOAD.format(False),
    "megimg, full_decode": LOAD.format(True),
}
IN_LEVELS = "\nimport numpy\nnumpy.save('levels', batch * numpy.array(STD)[:, None, None] * 255)"


def script(code: str, jobs: int) -> list[str]:
    return [sys.executable, "-c", START + code, str(jobs)]


def fill(folder: Path, photos: list[Path], count: int, profile: bytes = b"") -> None:
    for name in "in", "out":
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir()
    for index, photo in enumerate(islice(cycle(photos), count)):
        data, body = photo.read_bytes(), b"ICC_PROFILE\0\1\1" + profile
        segment = b"\xff\xe2" + (len(body) + 2).to_bytes(2) + body if profile else b""
        (folder / "in" / f"{index:05}.jpg").write_bytes(data[:2] + segment + data[2:])


def report(title: str, times: dict[str, list[float]]) -> None:
    """The first line is the peer's."""
    print(title)
    peer = median(next(iter(times.values())))
    for name, runs in times.items():
        print(f"  {name:24}{median(runs) / 1e3:6.2f} s  {peer / median(runs):5.2f}x")


def thumbnails(title: str, folder: Path, jobs: int, rounds: int) -> None:
    command = [str(Path(sys.executable).with_name("megimg")), "resize", "in", "-o", "out/"]
    command += ["--fit", "400x400", "--quality", "85", "--jobs", str(jobs)]
    lines = {"pyvips": script(PYVIPS, jobs), "megimg": command}
    # Each run gets an empty folder: some file systems flush a file that replaces another.
    afresh = ["sh", "-c", 'mv out "$(mktemp -d old.XXXXXX)" && mkdir out && exec "$@"', "sh"]
    lines = {name: afresh + line for name, line in lines.items()}
    report(title, race(lines, folder, rounds))


def batches(folder: Path, jobs: int, rounds: int) -> None:
    lines = {name: script(code, jobs) for name, code in LOADERS.items()}
    report("A model's batch", race(lines, folder, rounds))


def differences(folder: Path, jobs: int) -> None:
    found = {}
    for name, code in LOADERS.items():
        subprocess.run(script(code + IN_LEVELS, jobs), cwd=folder, check=True)
        found[name] = np.load(folder / "levels.npy")
    print("Distance from the script's values, in 8-bit levels")
    theirs = found.pop("Pillow and NumPy")
    for name, ours in found.items():
        error = np.abs(ours - theirs)
        worst = 10 * np.log10(255**2 / np.square(error).mean(axis=(1, 2, 3)).max())
        print(f"  {name:24}mean {error.mean():.2f}, most {error.max():.0f}, worst {worst:.1f} dB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["thumbnails", "batch"])
    parser.add_argument("--photos", type=Path, default=PHOTOS, help="a folder of JPEGs")
    parser.add_argument("--count", type=int, default=200, help="copies of them, in all")
    parser.add_argument("--jobs", type=int, default=megimg.get_num_threads())
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))
    if not photos:
        print(f"Skipped: there are no photographs in {options.photos}; see --photos.")
        return

    print(f"{options.count} photographs on {options.jobs} threads")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, profile in ("Thumbnails, with a profile", icc.adobe_rgb()), ("Thumbnails", b""):
            fill(folder, photos, options.count, profile)
            if options.only != "batch":
                thumbnails(title, folder, options.jobs, options.rounds)
        if options.only != "thumbnails":
            batches(folder, options.jobs, options.rounds)
            fill(folder, photos, len(photos))
            differences(folder, options.jobs)


if __name__ == "__main__":
    main()
