"""Image files: bytes on one side, upright arrays and their metadata on the other.

Reading is `decode` (bytes to a `Picture`) and then `convert`, if a mode was asked for. Writing is
`encode`, which gives up whatever the format cannot hold, and then `atomic`. Every loss on the way
becomes a notice: `read` and `write` raise those as warnings, and the command line prints them.
"""

from .errors import ImageFileError, ImageFileWarning
from .metadata import Metadata
from .reading import read
from .writing import write

__all__ = ["ImageFileError", "ImageFileWarning", "Metadata", "read", "write"]
