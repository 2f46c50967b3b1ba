"""Numba set-up, SIMD and threads."""
