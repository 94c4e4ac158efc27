"""The largest requests that megimg accepts. docs/conventions.md lists them for users."""

# Pixels along one side. Kernels index a side with int32 and float64 holds side² exactly.
MAX_SIDE = 2**26

# Of a Gaussian, whose every weight is worked out before they are folded to the image's size.
MAX_SIGMA = 10**6
MAX_KSIZE = 8 * MAX_SIGMA + 1

MAX_THREADS = 1024
