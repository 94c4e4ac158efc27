"""The ``megimg`` command.

A command is a function from its options to a `Pipeline`, which `file_options` runs over the files.
The library is loaded on first use, so that ``megimg --help`` loads neither NumPy nor Pillow.
"""
