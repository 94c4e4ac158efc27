"""`info`: what a file's headers say."""

from dataclasses import dataclass

import numpy as np

from .decode import upright_form
from .errors import file_errors
from .metadata import Metadata
from .picture import has_alpha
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
    """

    width: int
    height: int
    channels: int
    dtype: np.dtype[np.generic]
    bits: int
    frames: int
    format: str
    metadata: Metadata

    @property
    def has_alpha(self) -> bool:
        return has_alpha(self.channels, self.metadata)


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
    return ImageInfo(
        width,
        height,
        header.channels,
        header.dtype,
        header.bits,
        decoder.frames,
        decoder.format.label.lower(),
        metadata,
    )
