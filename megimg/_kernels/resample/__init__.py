"""Separable filters whose weights change from pixel to pixel, as in a resize."""
