"""Arrays as users hand them over: layouts, dtypes, argument checks, and the kernels' view."""
