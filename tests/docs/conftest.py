"""The files that the manual's examples name."""

import shutil

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageDraw

import megimg


def draw_jobs(folder, photo):
    """A site, a shop and a pile of scans."""
    for name in ("site/news", "shop", "scans"):
        (folder / name).mkdir(parents=True)
    photo.resize((600, 200)).save(folder / "site/beach.jpg")
    photo.reduce(8).save(folder / "site/news/chart.png")

    for name, mode, backdrop in ("mug.jpg", "RGB", "white"), ("cap.png", "RGBA", 0):
        shot = Image.new(mode, (320, 240), backdrop)
        ImageDraw.Draw(shot).ellipse((60, 40, 200, 180), "teal")
        shot.save(folder / "shop" / name)

    page = Image.new("RGB", (420, 560), "white")
    for top in range(50, 500, 18):
        ImageDraw.Draw(page).text((50, top), "A line of print, as on any other page. " * 2, "black")
    for number, degrees in (1, 3), (2, -1.5), (10, 0):
        scan = page.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")
        scan.save(folder / f"scans/page{number}.tif", dpi=(100, 100))


def draw_files(folder):
    y, x = np.mgrid[:600, :800]
    pixels = np.dstack([x // 4, y // 3, (x + y) // 6]).astype(np.uint8)
    large = Image.fromarray(pixels)
    small = large.reduce(8)
    mask = Image.fromarray(pixels[::8, ::8, 0] // 64)
    for name in ("photos/2025", "frames", "data/images", "data/masks"):
        (folder / name).mkdir(parents=True)

    draw_jobs(folder, large)

    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (48.0, 51.0, 30.0)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    large.save(folder / "photo.jpg", dpi=(72, 72), exif=exif, icc_profile=profile)
    for name in [
        *("in.png", "scan.png", "tile.png", "frame.png", "pattern.png", "sprite.png"),
        *("selfie.jpg", "photo.avif", "frames/0.png", "frames/1.png"),
        *("photos/beach.jpg", "photos/city.jpg", "photos/chart.png", "photos/2025/snow.tif"),
        *("data/images/a.jpg", "data/images/b.jpg"),
    ]:
        small.save(folder / name)
    small.resize((2448, 3264)).save(folder / "book_page.jpg")
    megimg.write(folder / "photo.heic", small)
    small.convert("RGBA").save(folder / "logo.png")
    small.save(folder / "spinner.gif", append_images=[small.rotate(180)], duration=50)
    mask.save(folder / "mask.png")
    mask.save(folder / "data/masks/a.png")
    mask.convert("P").save(folder / "data/masks/b.png")

    tifffile.imwrite(folder / "elevation.tif", (5 * y + x)[::8, ::8].astype(np.float32))
    heights = np.where(x < 80, -9999, 1100 + y + x / 4)[::8, ::8].astype(np.float32)
    keys = 1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 32633, 3076, 0, 1, 9001
    place = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 500_000, 4_100_000, 0))]
    tags = [*place, (34735, "H", 16, keys), (42113, "s", 0, "-9999")]
    tifffile.imwrite(folder / "map.tif", heights, extratags=tags, metadata=None, software=False)
    sizes = {"axes": "TZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    cells = np.ones((2, 5, 2, 64, 64), np.uint16)
    tifffile.imwrite(folder / "cells.ome.tif", cells, metadata=sizes, software=False)
    stack = np.stack([(60 * y + 1000 * page)[::8, ::8] for page in range(5)])
    tifffile.imwrite(folder / "stack.tif", stack.astype(np.uint16))
    np.save(folder / "lens.npy", np.dstack([x, y])[:60, :80].astype(np.float32))
    np.save(folder / "curve.npy", np.sqrt(np.arange(256) * 255).astype(np.uint8))
    np.save(folder / "mask.npy", np.asarray(mask))
    for name in ("layer.npy", "batch.npy"):
        np.save(folder / name, np.ones((2, 8, 30, 30), np.float32))
    (folder / "shot.nv21").write_bytes(bytes(1920 * 1080 * 3 // 2))
    (folder / "h.txt").write_text("1 0 5\n0 1 5\n0.001 0 1\n")
    (folder / "corners.csv").write_text("x,y\n80,40\n410,65\n390,520\n30,490\n")


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory):
    pytest.importorskip("pillow_heif", reason="the examples read HEIC, which needs megimg[heic]")
    folder = tmp_path_factory.mktemp("samples")
    draw_files(folder)
    return folder


@pytest.fixture
def among_samples(sample_files, tmp_path, monkeypatch):
    """Runs the test in a copy of the sample files."""
    monkeypatch.chdir(shutil.copytree(sample_files, tmp_path / "work"))
