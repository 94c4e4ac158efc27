"""One file's passage through a pipeline: what is asked, and what came of it."""

from collections.abc import Callable
from typing import IO, TYPE_CHECKING

from .._arrays.limits import MAX_PIXELS
from .._arrays.spec import Region
from .._files.encoding import Encoding
from .._files.formats import AnyFormat
from .._files.raw import RawFrame
from .._files.streams import Place
from .._ops.declaration import Step
from .._options import LayoutName
from .._records import record
from .pages import Pages

if TYPE_CHECKING:
    from .stamps import Receipt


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
    box: Region | None = None
    """The part of the source that is wanted, if it is being split."""
    page: int | None = None
    """The index of the one page that is wanted, if each has its own result."""
    width: int | None = None
    """What it is resized to first."""
    widest: int | None = None
    """The greatest width that any job asks of this source."""
    joined: tuple[Place, ...] = ()
    """All the sources, of which `source` is the first, if they become one file."""
    family: int | None = None
    """Neighbouring jobs of one source and one family share a task, and what it decodes."""
    request: str = ""
    """For an update, a digest of all that decides the result but the source."""
    earlier: "Receipt | None" = None
    """For an update, what is known of the target."""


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
    pages: Pages | None = None
    sizing: Step | None = None
    """A `fit`, which is given each of the widths."""
    delay: int | None = None
    """Of the frames that are joined."""


@record()
class Made:
    """A file that is ready to be stored, and what was lost on the way."""

    parts: tuple[bytes | memoryview, ...]
    height: int
    width: int
    notices: list[str]
    """They may repeat, and `write` may add to them."""
    has_location: bool = False
    write: Callable[[IO[bytes]], None] | None = None
    """In place of the parts, what fills an empty file."""
    pages: tuple[int, ...] = ()
    """In a plan, the indices of the source's that are wanted."""
