"""One file's passage through a pipeline: what is asked, and what came of it."""

from .._arrays.limits import MAX_PIXELS
from .._files.encoding import Encoding
from .._files.formats import AnyFormat
from .._files.raw import RawFrame
from .._files.streams import Place
from .._options import LayoutName
from .._records import record


@record()
class Job:
    """One file to read and one to write."""

    source: Place
    target: Place
    format: AnyFormat | None
    """None for the source's own."""
    raw: RawFrame | None = None
    """What the source holds, if it is bare samples."""
    in_place: bool = False
    """The result replaces its own source."""
    key: bytes = b""
    """What random steps are drawn from."""


@record()
class FileOptions:
    """How every file of a batch is read and written."""

    encoding: Encoding
    overwrite: bool
    layout: LayoutName | None = None
    """Of the .npy files, read or written."""
    strip: bool = False
    max_pixels: int = MAX_PIXELS
    full_decode: bool = False
    """Never decode a JPEG at a reduced size."""
    multiband: bool = False
    """Take no channel of a picture for alpha."""


@record()
class Made:
    """A file that is ready to be stored, and what was lost on the way."""

    parts: tuple[bytes | memoryview, ...]
    height: int
    width: int
    notices: tuple[str, ...]
    has_location: bool = False
