"""One module for each format, imported when a file needs it.

Each has a `Reader` (see `base`) and ``encode(frames, encoding, notify)``, which is given only what
the format's row in `formats` says that it holds. Libraries do all the compression. These modules
walk the containers, for what those libraries lose or find only by decoding.
"""
