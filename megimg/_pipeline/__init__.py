"""Pipelines: a list of steps as plain data, and the running of one over files.

`pipeline` has the public builder; `step` says what a step is, and `resizing`, `warping` and
`moving` hold the families of steps. `transform` takes one file through them.
"""
