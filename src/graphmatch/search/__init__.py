"""Solvers that find good matchings of a model, and the order in which they are tried."""
