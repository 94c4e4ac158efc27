"""Filters whose window is the same at every pixel."""
