"""The blocks of metadata that picture files hold, each as bytes: EXIF, XMP and IPTC.

`exif`, `xmp` and `iptc` read and edit one kind each. `ifd` parses the directories that EXIF and
TIFF share, `text` decodes free text, and `coordinates` finds positions in it.
"""
