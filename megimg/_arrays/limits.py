"""The largest requests that megimg accepts. docs/conventions.md lists them for users."""

# Pixels along one side. Kernels index a side with int32 and float64 holds side² exactly.
MAX_SIDE = 2**26

MAX_THREADS = 1024
