"""Tone, statistics and compositing: kernels that treat each pixel by itself."""
