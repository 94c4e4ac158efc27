"""TIFF, by tifffile: any depth, any number of bands, and pages.

`pages` says which of a file's directories are its pictures, `samples` decodes their stored values,
`colours` gives those their meaning, `tags` holds a page's metadata, and `stacks` that of all the
pages together.
"""

from .reading import Reader as Reader
from .writing import encode as encode
