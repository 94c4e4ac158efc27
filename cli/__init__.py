"""The ``megimg`` command.

The library defines the commands that are steps; `transforming` adds the options about files.
The library is loaded on first use, so that ``megimg --help`` loads neither NumPy nor Pillow.
"""
