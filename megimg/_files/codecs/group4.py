"""The fax coding of black and white, for TIFF and PDF."""

from io import BytesIO

from ..picture import Pixels


def in_group4(is_black: Pixels) -> bytes:
    """By the libtiff in Pillow, from which the one strip of a small TIFF is taken."""
    import tifffile
    from PIL import Image

    file, one_strip = BytesIO(), {278: len(is_black)}
    Image.fromarray(is_black.astype(bool)).save(
        file, "TIFF", compression="group4", tiffinfo=one_strip
    )
    page = tifffile.TiffFile(BytesIO(data := file.getvalue())).pages.first
    return data[page.dataoffsets[0] :][: page.databytecounts[0]]
