"""From sampled frequencies, symmetries and the likelihood to a confidence for each pair, and a verdict."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from graphmatch.arrays import Array, Sparse, entry_rows
from graphmatch.certainty.orbits import orbit_chances
from graphmatch.certainty.twins import hidden_twins
from graphmatch.model.likelihood import DECISIVE, Evidence, best_surplus, weigh
from graphmatch.model.problem import Problem
from graphmatch.result import Assessment
from graphmatch.search.marginals import Start

# The surplus from which graphs are called related: unrelated ones reach it less than once in a hundred.
RELATED = 6.0
# When no match is found, no pair but a seed is given more.
UNRELATED_CAP = 0.49
# Attempts that agree on less than this have found nothing: clustered networks that are unrelated can be
# matched far above chance, but never twice in the same way. The doubt fades over the same distance again.
REPRODUCED = 0.2
# Many matchings nearly as good add to the evidence. Their number is taken from the pairs' frequencies,
# which overstate it, so only this share counts.
ENTROPY_SHARE = 0.6


def total_surplus(
    problem: Problem, start: Start, evidence: Evidence, frequencies: Sparse, reproduced: float = 1.0
) -> float:
    """`evidence` is that of the matching at `start`, and `reproduced` how far another attempt agreed."""
    surplus = best_surplus(problem, start.partner, evidence)
    if surplus < DECISIVE:
        chances = at_pairs(frequencies, start.partner)
        entropy = -np.log(np.maximum(chances[evidence.support + evidence.hinted > 1], 0.1)).sum()
        likely = np.where(chances > 0.5, start.partner, -1)
        surplus = max(
            surplus,
            evidence.surplus + ENTROPY_SHARE * entropy,
            best_surplus(problem, likely, weigh(problem, likely)),
        )
    return (
        surplus if reproduced > 2 * REPRODUCED else min(surplus, RELATED + 10 * (reproduced / REPRODUCED - 1))
    )


def assess(
    problem: Problem, start: Start, partner: Array, evidence: Evidence, frequencies: Sparse, surplus: float
) -> Assessment:
    ceiling, symmetric = orbit_chances(problem, start.partner, evidence, exact=False)
    noise, loose = start.posterior.noise, start.partner < 0
    twin_ceiling, twins = hidden_twins(problem, partner, noise.mean_survival)
    ceiling, symmetric = np.minimum(ceiling, twin_ceiling), symmetric.maximum(twins)
    chances = at_pairs(frequencies, partner)
    # A symmetry that the chain never crossed shares out what it found.
    share = np.minimum(ceiling / np.maximum(chances, 1e-9), 1)
    candidates = scaled_rows(frequencies, share)
    if symmetric.nnz:
        candidates = candidates.maximum(scaled_rows(symmetric, share < 0.8))
    overlap = min(np.sum(~loose) + start.posterior.present_a[loose].sum(), *problem.shape)
    return conclude(
        problem.seeds, partner, chances * share, candidates, surplus, noise.mean_survival, overlap
    )


def assess_copy(problem: Problem, partner: Array, evidence: Evidence) -> Assessment:
    """For an isomorphism, whose only rivals are the others."""
    chances, symmetric = orbit_chances(problem, partner, evidence, exact=True)
    return conclude(
        problem.seeds, partner, chances, symmetric, evidence.surplus, (1, 1), len(partner), real=1.0
    )


def conclude(
    seeds: Array,
    partner: Array,
    chances: Array,
    candidates: Sparse,
    surplus: float,
    survival: tuple[float, float],
    overlap: float,
    real: float | None = None,
) -> Assessment:
    """Discount every chance by that of the whole matching being spurious, unless `real` gives it."""
    related = bool(surplus > RELATED)
    if real is None:
        real = 1 / (1 + np.exp(min(RELATED - surplus, 50) / 2))
    cap = 1.0 if related else UNRELATED_CAP
    blind = (1 - real) / max(candidates.shape)
    confidence = np.where(
        seeds >= 0, 1.0, np.where(partner >= 0, np.minimum(chances * real + blind, cap), 0.0)
    )
    rows, columns = entry_rows(candidates), candidates.indices
    other = (columns != partner[rows]) & (seeds[rows] < 0) & (candidates.data > 1e-3)
    paired = np.flatnonzero(partner >= 0).astype(np.int32)
    values = np.minimum(candidates.data[other] * real + blind, cap)
    # What the others have together can never be more than the pair leaves.
    values *= np.minimum((1 - confidence) / (np.bincount(rows[other], values, len(partner)) + 1e-12), 1)[
        rows[other]
    ]
    entries = np.concatenate([paired, rows[other]]), np.concatenate([partner[paired], columns[other]])
    listed = sp.csr_array((np.concatenate([confidence[paired], values]), entries), shape=candidates.shape)
    return Assessment(confidence, related, listed, (float(survival[0]), float(survival[1])), float(overlap))


def at_pairs(matrix: Sparse, partner: Array) -> Array:
    """Per row: the entry at its partner, or 0."""
    rows = entry_rows(matrix)
    own = matrix.indices == partner[rows]
    values = np.zeros(len(partner))
    values[rows[own]] = matrix.data[own]
    return values


def scaled_rows(matrix: Sparse, factors: Array) -> Sparse:
    values = matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return sp.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
