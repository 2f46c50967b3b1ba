"""Confidence for a matching that was made elsewhere, without changing it."""

from __future__ import annotations

import numpy as np

from graphmatch.evidence.confidence import assess
from graphmatch.evidence.frequencies import Start, sample_frequencies
from graphmatch.evidence.likelihood import weigh
from graphmatch.evidence.matrices import Matrices, is_full
from graphmatch.evidence.problem import Problem
from graphmatch.graph import Array, Graph
from graphmatch.hints import Hints
from graphmatch.result import Assessment


def judge(a: Graph, b: Graph, hints: Hints, partner: Array, rng: np.random.Generator) -> Assessment:
    if is_full(a, b):
        return Matrices.prepare(a, b, hints).assess(partner)
    return judge_problem(Problem.prepare(a, b, hints), partner, rng)


def judge_problem(problem: Problem, partner: Array, rng: np.random.Generator) -> Assessment:
    start = Start.at(problem, partner)
    return assess(problem, start, partner, weigh(problem, partner), sample_frequencies(problem, [start], 1, rng)[0])
