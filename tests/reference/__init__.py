"""Each operator as plain float64 NumPy, written from its definition and for clarity alone."""
