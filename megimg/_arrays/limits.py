"""The largest requests that megimg accepts. docs/conventions.md lists them for users."""

# Pixels along one side. Kernels index a side with int32 and float64 holds side² exactly.
MAX_SIDE = 2**26

# Of a Gaussian, whose every weight is worked out before they are folded to the image's size.
MAX_SIGMA = 10**6
MAX_KSIZE = 8 * MAX_SIGMA + 1

# Of a correlation's kernel or a footprint that is an array.
MAX_TAPS = 2**20
# The side of a median's window, for uint8 and for other dtypes.
MAX_BYTE_MEDIAN, MAX_MEDIAN = 4095, 511
# Along each side, in local equalization.
MAX_TILES = 256
MAX_BINS = 2**24

MAX_THREADS = 1024

# Of each input of a batch, under random steps.
MAX_COPIES = 100_000
MAX_VARIANTS = 256  # widths

# In all the frames that are read from a file or written to one, unless `max_pixels` says more.
MAX_PIXELS = 2**30
# In an array that a command makes, for each pixel that it may have.
MAX_VALUES_PER_PIXEL = 4
# Of one compressed chunk of a PNG's metadata, once it is unpacked.
MAX_METADATA_BYTES = 2**26

# A streamed file may have more pixels than that, unless they are this many for each of its bytes.
MAX_PIXELS_PER_BYTE = 2**13
# A streamed result may have more too, up to this many times those of its input.
MAX_GROWTH = 16
MAX_TILE = 8192  # the side of a TIFF's
MAX_SPLIT_TILES = 10**6

MAX_LIST_BYTES = 2**28  # of the names of a batch's inputs
MAX_RECIPE_CHARACTERS = 10**6
MAX_RECIPE_DEPTH = 16  # of steps that hold steps
