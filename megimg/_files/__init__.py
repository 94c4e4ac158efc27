"""Image files: bytes on one side, upright arrays and their metadata on the other.

Reading is `decode` (bytes to `Picture`s) and then `convert`, if a mode was asked for. Writing is
`encode`, which gives up whatever the format cannot hold, and then `atomic`. Every loss on the way
becomes a notice: `read` and `write` raise those as warnings, and the command line prints them.
`formats` says what each format holds, and `codecs` has a module for each.
"""
