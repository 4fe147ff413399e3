"""Numba loops over bare arrays. They know nothing of steps or frames."""
