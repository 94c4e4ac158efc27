"""Changes to each pixel by itself."""
