"""Confidence for a matching that was made elsewhere, without changing it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from graphmatch.arrays import Array
from graphmatch.certainty.confidence import assess, total_surplus
from graphmatch.graph import Graph
from graphmatch.hints import Hints
from graphmatch.model.likelihood import weigh
from graphmatch.model.matrices import Matrices, is_full
from graphmatch.model.problem import Problem
from graphmatch.result import Assessment
from graphmatch.search.marginals import Start, sample_frequencies


def judge(a: Graph, b: Graph, hints: Hints, partner: Array, rng: np.random.Generator) -> Assessment:
    if is_full(a, b):
        return Matrices.prepare(a, b, hints).assess(partner)
    return judge_problem(Problem.prepare(a, b, hints), partner, rng)


def judge_problem(problem: Problem, partner: Array, rng: np.random.Generator) -> Assessment:
    # A pair that conserves no edge is a guess, and counting its lost edges would overstate the noise.
    evidence = weigh(problem, partner)
    supported = np.where((evidence.support + evidence.hinted > 0) | (problem.seeds >= 0), partner, -1)
    start = replace(Start.at(problem, supported), partner=partner)
    [frequencies] = sample_frequencies(problem, [start], 1, rng)
    return assess(
        problem, start, partner, evidence, frequencies, total_surplus(problem, start, evidence, frequencies)
    )
