"""`info`: what a file's headers say."""

from dataclasses import dataclass

import numpy as np

from .decode import upright_form
from .errors import file_errors
from .metadata import Metadata
from .picture import channel_names
from .reading import Source, open_image


@dataclass(frozen=True)
class ImageInfo:
    """What `info` returns. Sizes, channels and dtype are those of the array that `read` gives.

    Attributes
    ----------
    width, height : int
        Of the first frame, upright.
    channels : int
    dtype : numpy.dtype
    bits : int
        The depth at which samples or palette indices are stored.
    frames : int
        Frames of an animation, or pages.
    format : str
        In lower case, as `write` takes it.
    metadata : Metadata
    color_model : {"grey", "RGB", "palette", "CMYK", "Lab", "bands"}
        How the file stores its colours. `read` gives a palette, CMYK and Lab as RGB.
    """

    width: int
    height: int
    channels: int
    dtype: np.dtype[np.generic]
    bits: int
    frames: int
    format: str
    metadata: Metadata
    color_model: str = "RGB"

    @property
    def has_alpha(self) -> bool:
        return "A" in channel_names(self.channels, self.metadata)


def info(source: Source) -> ImageInfo:
    """Describe an image file without decoding any pixels.

    Parameters
    ----------
    source : path, URL, bytes or binary file object

    Raises
    ------
    ImageFileError
        If the file is missing, is not an image, or has damaged headers.
    """
    with file_errors("read", source):
        decoder = open_image(source)
        header = decoder.header(0)
    height, width, metadata = upright_form(
        header.height, header.width, header.metadata, lambda _: None
    )
    names = channel_names(header.channels, metadata).replace("A", "")
    return ImageInfo(
        width,
        height,
        header.channels,
        header.dtype,
        header.bits,
        decoder.frames,
        decoder.format.label.lower(),
        metadata,
        header.model or {"L": "grey", "RGB": "RGB"}.get(names, "bands"),
    )
