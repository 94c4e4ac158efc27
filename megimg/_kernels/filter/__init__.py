"""Filters with the same weights at every pixel."""
