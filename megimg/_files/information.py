"""`info`: what a file's headers say."""

from dataclasses import dataclass, replace

import numpy as np

from .decode import upright_form
from .errors import file_errors
from .metadata import Metadata
from .picture import channel_names
from .reading import Source, open_image
from .tags import geotiff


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
    axes : str or None
        Those of a stack that names them, from the slowest, such as "TZCYX". Axes of length 1 are
        left out.
    shape : tuple of int, or None
        The length of each of those axes.
    pixel_size : (y, x) pair or None
        The sides of a pixel on a map or a specimen.
    pixel_unit : str or None
        Their unit, such as "m", "degree" or "µm", if the file names it.
    crs : str or None
        A map's coordinate reference system: its EPSG code, as "EPSG:32633", or else its name.
    nodata : number or None
        The stored value that marks missing samples.
    compression : str or None
        A TIFF's, such as "none", "deflate", "lzw" or "jpeg".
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
    axes: str | None = None
    shape: tuple[int, ...] | None = None
    pixel_size: tuple[float, float] | None = None
    pixel_unit: str | None = None
    crs: str | None = None
    nodata: float | None = None
    compression: str | None = None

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
    facts = ImageInfo(
        width,
        height,
        header.channels,
        header.dtype,
        header.bits,
        decoder.frames,
        decoder.format.label.lower(),
        metadata,
        header.model or {"L": "grey", "RGB": "RGB"}.get(names, "bands"),
        nodata=decoder.stored_nodata,
        compression=decoder.compression,
    )
    return _with_measures(facts) if metadata._measures else facts


def _with_measures(facts: ImageInfo) -> ImageInfo:
    from .codecs.tiff import stacks  # which loads tifffile

    metadata = facts.metadata
    size, unit = stacks.pixel_size_of(metadata) or (None, None)
    crs = geotiff.crs_of(metadata._measures.geo) if metadata._measures else None
    facts = replace(facts, pixel_size=size, pixel_unit=unit, crs=crs)
    if not (axes := stacks.axes_of(metadata)):
        return facts
    axes |= {"Y": facts.height, "X": facts.width}
    if facts.channels > 1 and facts.color_model != "palette":
        axes["S"] = facts.channels
    return replace(facts, axes="".join(axes), shape=tuple(axes.values()))
