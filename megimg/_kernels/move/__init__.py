"""Moving pixels without changing them."""
