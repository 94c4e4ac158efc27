"""TIFF, by tifffile: any depth, any number of bands, and pages.

`pages` says which of a file's directories are its pictures, `samples` decodes their stored values,
`colours` gives those their meaning, and `tags` holds the metadata.
"""

from .reading import Reader as Reader
from .writing import encode as encode
