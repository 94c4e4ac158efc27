"""Sampling at the positions that a matrix or a map gives."""
