"""Accuracy with default settings on undirected pairs of about a thousand vertices."""

from benchmarks.cases import er, real, sampled, wigner
from benchmarks.targets import Target, accuracy_table

# Each floor is set at the first noise level, and must hold at the others, down to none.
RANDOM = [
    *(Target(er(1000, 7, s), 0.98) for s in (0.75, 0.85, 1)),
    *(Target(er(1000, 34, s), 1) for s in (0.72, 0.85, 1)),
    *(Target(er(1000, 300, s), 1) for s in (0.78, 0.9, 1)),
    *(Target(er(500, 4, s), 0.92) for s in (0.8, 0.9, 1)),
    *(Target(wigner(1000, sigma), 1) for sigma in (0.72, 0.35, 0)),
]
REAL = [
    Target(sampled("slashdot0902-750", 0.9), 0.58),
    Target(sampled("slashdot0902-750", 0.7), 0.43),
    Target(sampled("slashdot0902-750", 0.6), 0.31),
    Target(sampled("arenas-email", 0.7), 0.78),
    Target(sampled("ca-netscience", 0.9), 0.57),
    Target(sampled("inf-euroroad", 0.9), 0.45),
    Target(real("yeast-5"), 0.81),
    Target(real("yeast-25"), 0.75),
    Target(real("highschool-80"), 1),
    Target(real("voles-80"), 0.90),
]
TABLES = [accuracy_table("random", RANDOM), accuracy_table("real", REAL)]
