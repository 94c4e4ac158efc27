"""The ``megimg`` command.

A command parses its options, builds a `Pipeline` and hands it to `runner.run_and_report`. The
library is imported inside functions, so that ``megimg --help`` loads neither NumPy nor Pillow.
"""
