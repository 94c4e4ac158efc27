"""TIFF, by tifffile: any depth, any number of bands, and pages.

`pages` says which of a file's directories are its pictures, `samples` and `regions` decode their
stored values, `colours` gives those their meaning, `tags` holds a page's metadata, and `stacks`
that of all the pages together. `directories`, `segments` and `writing` make a file.
"""

from .reading import Reader as Reader
from .segments import Sink as Sink
from .writing import Page as Page
from .writing import encode as encode
from .writing import write as write
