#!/usr/bin/env python3
"""Time a site's pictures: three widths of each photograph, and a rerun that has nothing to do."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

import numpy as np
from files import PHOTOS, fill, report, script
from PIL import Image, ImageOps
from skimage.metrics import structural_similarity
from startup import race

import megimg

WIDTHS, QUALITY = (400, 800, 1600), 85
MEGIMG = str(Path(sys.executable).with_name("megimg"))
ANY_HEIGHT = 100_000

# All write 4:2:0 with optimized Huffman tables and no metadata, and enlarge nothing.
PYVIPS = f"""
import pyvips

def one(task):
    path, width = task
    small = pyvips.Image.thumbnail(str(path), width, height={ANY_HEIGHT}, size="down")
    name = f"out/{{path.stem}}-{{width}}.jpg"
    small.jpegsave(name, Q={QUALITY}, optimize_coding=True, keep="none")

pyvips.concurrency_set(1)  # The pool has the cores already.
pyvips.cache_set_max(0)
with ThreadPoolExecutor(jobs) as pool:
    list(pool.map(one, [(path, width) for path in paths for width in {WIDTHS}]))
"""
VIPSTHUMBNAIL = (
    f"for width in {' '.join(map(str, WIDTHS))}; do vipsthumbnail in/*.jpg "
    f'--vips-concurrency "$1" --size "${{width}}x{ANY_HEIGHT}>" '
    f'-o "$PWD/out/%s-$width.jpg[Q={QUALITY},optimize_coding,strip]" || exit; done'
)
# Each run gets an empty folder: some file systems flush a file that replaces another.
AFRESH = ["sh", "-c", 'mv out "$(mktemp -d old.XXXXXX)" && mkdir out && exec "$@"', "sh"]


def ours(jobs: int, quality: int = QUALITY) -> list[str]:
    widths = ",".join(map(str, WIDTHS))
    options = f"--widths {widths} --quality {quality} --strip --jobs {jobs}"
    return [*AFRESH, MEGIMG, "convert", "in", "-o", "out/{stem}-{width}.jpg", *options.split()]


def peers(jobs: int) -> dict[str, list[str]]:
    lines = {"pyvips": AFRESH + script(PYVIPS, jobs)}
    if shutil.which("vipsthumbnail"):
        lines["vipsthumbnail"] = [*AFRESH, "sh", "-c", VIPSTHUMBNAIL, "sh", str(jobs)]
    return lines


def speed(folder: Path, jobs: int, rounds: int) -> None:
    times = race(peers(jobs) | {"megimg": ours(jobs)}, folder, rounds)
    for peer in peers(jobs):
        report(f"Three widths, beside {peer}", {name: times[name] for name in (peer, "megimg")})


def sizes(folder: Path, jobs: int) -> None:
    """SSIM is of luma, against Pillow's Lanczos from a full decode, at each result's own size."""
    originals = {
        path.stem: ImageOps.exif_transpose(Image.open(path)).convert("L")
        for path in (folder / "in").iterdir()
    }

    def measured(line: list[str]) -> tuple[float, int]:
        subprocess.run(line, cwd=folder, check=True, capture_output=True)
        scores, paths = [], sorted((folder / "out").iterdir())
        for path in paths:
            result = Image.open(path).convert("L")
            exact = originals[path.stem.partition("-")[0]].resize(result.size, Image.LANCZOS)
            scores.append(structural_similarity(*map(np.float32, (exact, result)), data_range=255))
        return fmean(scores), sum(path.stat().st_size for path in paths)

    own = {
        quality: measured(ours(jobs, quality)) for quality in (QUALITY - 6, QUALITY, QUALITY + 2)
    }
    scores, counts = zip(*own.values(), strict=True)
    print("Mean SSIM and bytes in all")
    for quality, (score, count) in own.items():
        print(f"  {f'megimg at {quality}':24}{score:.4f} {count:10,}")
    for name, line in peers(jobs).items():
        score, count = measured(line)
        # Beyond the qualities that were tried, the nearest of them stands in.
        equal = np.exp(np.interp(score, scores, np.log(counts)))
        bound = "at most " if score < scores[0] else "at least " if score > scores[-1] else ""
        share = f"at that SSIM megimg takes {bound}{equal / count:.1%}"
        print(f"  {f'{name} at {QUALITY}':24}{score:.4f} {count:10,}  {share}")


def rerun(folder: Path, jobs: int, rounds: int, count: int) -> None:
    (folder / "small").mkdir()
    rng = np.random.default_rng(0)
    for index in range(count):
        megimg.write(folder / "small" / f"{index}.jpg", rng.integers(0, 256, (48, 64, 3), np.uint8))
    print(f"--update with nothing changed, on {count} files")
    for name, widths in ("one width", "32"), ("three widths", "16,32,48"):
        line = [MEGIMG, "convert", "small", "-o", f"{name}/", "--widths", widths, "--update"]
        line += ["--jobs", str(jobs)]
        subprocess.run(line, cwd=folder, check=True, capture_output=True)
        print(f"  {name:24}{median(race({name: line}, folder, rounds)[name]) / 1e3:6.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["speed", "bytes", "update"])
    parser.add_argument("--photos", type=Path, default=PHOTOS, help="a folder of JPEGs")
    parser.add_argument("--count", type=int, default=48, help="copies of them, in all")
    parser.add_argument("--small", type=int, default=2000, help="files for the rerun")
    parser.add_argument("--jobs", type=int, default=megimg.get_num_threads())
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))
    if not photos:
        print(f"Skipped: there are no photographs in {options.photos}; see --photos.")
        return

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.only in (None, "speed"):
            print(f"{options.count} photographs on {options.jobs} threads")
            fill(folder, photos, options.count)
            speed(folder, options.jobs, options.rounds)
        if options.only in (None, "bytes"):
            fill(folder, photos, len(photos))
            sizes(folder, options.jobs)
        if options.only in (None, "update"):
            rerun(folder, options.jobs, options.rounds, options.small)


if __name__ == "__main__":
    main()
