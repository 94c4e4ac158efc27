"""Draw the README's picture, docs/images/resize.png: one shrink, without and with antialiasing."""

from pathlib import Path

from draw import scene
from PIL import Image, ImageDraw, ImageFont

import megimg

TARGET = Path(__file__).resolve().parents[1] / "docs" / "images" / "resize.png"
BOX = (200, 150, 1400, 883)
WIDTH, HEIGHT = 342, 209
GAP, CAPTION_HEIGHT = 8, 34


def main() -> None:
    image = scene()
    panels = {
        "linear, without antialiasing": megimg.resize(image, (HEIGHT, WIDTH), box=BOX),
        "antialiased lanczos3: the command's default": megimg.resize(
            image, (HEIGHT, WIDTH), box=BOX, interpolation="lanczos3", antialias=True
        ),
    }
    size = (GAP + len(panels) * (WIDTH + GAP), GAP + HEIGHT + CAPTION_HEIGHT)
    sheet = Image.new("RGB", size, "#17132f")
    pen = ImageDraw.Draw(sheet)
    for index, (caption, pixels) in enumerate(panels.items()):
        left = GAP + index * (WIDTH + GAP)
        sheet.paste(Image.fromarray(pixels), (left, GAP))
        centre = (left + WIDTH / 2, GAP + HEIGHT + CAPTION_HEIGHT / 2)
        pen.text(centre, caption, fill="white", font=ImageFont.load_default(15), anchor="mm")
    TARGET.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(TARGET, optimize=True)


if __name__ == "__main__":
    main()
