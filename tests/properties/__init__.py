"""Hypothesis tests that hold every operator and gradient to the same few promises."""
