"""The mathematics, on arrays, with NumPy and SciPy alone."""
