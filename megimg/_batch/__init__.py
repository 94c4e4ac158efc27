"""Running a pipeline over many files.

`inputs` finds the files, `outputs` names their results, and `clashes` picks out those that would
spoil one another's. Each of the rest is a job, which `workers` take through `stages`. `batch` ties
these together for `run_batch` and the command line, and `report` records what came of each file.
"""
