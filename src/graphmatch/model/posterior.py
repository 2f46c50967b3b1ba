"""The weight of a matching, with every rate measured on a matching near it.

A matching's log weight is the sum of its pairs' fields, affinities and conserved edges. A vertex that is
left loose stands for two things at once: it has no partner, or it has one with which it conserves no edge.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphmatch.arrays import Array, inverse
from graphmatch.model.affinity import Affinity, hinted_pairs
from graphmatch.model.channels import Side, neighbour_sums
from graphmatch.model.noise import Agreement, Noise
from graphmatch.model.problem import Problem
from graphmatch.model.score import Energy

OVERLAP_ROUNDS = 12
# With this share of either graph matched, the loose vertices hardly bias the rates.
NEARLY_ALL = 0.99
# Tempers hold as they are at this -log((1 - s_a)(1 - s_b)), which is that of s = 0.82.
ORDINARY_CLARITY = 3.4
# A hub's neighbours repeat each other, so its edges are discounted more than its degree alone would say.
HUB_DISCOUNT = 1.5
# Keeps the exponentials finite.
LARGEST_LOAD = 30.0


@dataclass(frozen=True)
class Posterior:
    sides: list[Side]  # a and b, with tempered edges
    noise: Noise
    affinity: Affinity
    suggested: Array  # as in `Problem.suggested`
    energy: Energy
    present_a: Array  # per vertex: the chance that it is in both graphs, should it be loose
    present_b: Array

    def under(self, problem: Problem) -> Posterior:
        """The same rates, with another problem's mask."""
        affinity = self.affinity._replace(mask=problem.sources.mask)
        return replace(self, affinity=affinity, suggested=problem.suggested(affinity))

    @classmethod
    def fit(cls, problem: Problem, partner: Array, seen: Agreement) -> Posterior:
        channels, (tempered, shares) = problem.channels, _tempered(problem, seen)
        sides, offered = (channels.a, channels.b), [seen.offered_a, seen.offered_b]
        matched = partner >= 0, inverse(partner, channels.b.n) >= 0
        affinity = problem.sources.fit(partner)
        likeness = affinity.level_gain + _likeness_of_loose(problem, affinity, matched)
        lumps: list[Array] = []
        for _ in range(2 if max(np.mean(matched[0]), np.mean(matched[1])) < NEARLY_ALL else 1):
            for g, lump in enumerate(lumps):  # a loose vertex that is present has lost its edges too
                touching = neighbour_sums(sides[g], matched[g], np.ones(channels.n_kinds))
                lost = 2 * float((touching * -np.expm1(-lump))[~matched[g]].sum())
                offered[g] = offered[g] * (1 + lost / (offered[g].sum() + 1))
            noise = Noise.measured(channels, replace(seen, offered_a=offered[0], offered_b=offered[1]))
            loads = [
                np.minimum(
                    neighbour_sums(side, mine, loss) + share * noise.gap_bonus(side, mine), LARGEST_LOAD
                )
                for side, mine, loss, share in zip(tempered, matched, noise.loss_weights, shares, strict=True)
            ]
            loose = [load[~mine] for load, mine in zip(loads, matched, strict=True)]
            log_odds, pulls = _balance_loose(loose, likeness, *problem.shape)
            lumps = [_log1p_exp(load + pull) for load, pull in zip(loads, pulls, strict=True)]
        fields = loads[0] - lumps[0] + np.float32(log_odds), loads[1] - lumps[1]
        energy = Energy(noise.edge_weights, noise.typical_weight, *fields, loads[0], loads[1], shares[0])
        return cls(
            tempered,
            noise,
            affinity,
            problem.suggested(affinity),
            energy,
            -np.expm1(-lumps[0]),
            -np.expm1(-lumps[1]),
        )


def _likeness_of_loose(problem: Problem, affinity: Affinity, matched: tuple[Array, Array]) -> float:
    """The sources' log ratio for two loose vertices that no source puts together."""
    rows, columns = (np.flatnonzero(~mine)[:16] for mine in matched)
    if not (problem.sources.any and len(rows) and len(columns)):
        return 0.0
    ratios = hinted_pairs(affinity, rows, columns[None])
    return float(np.log(np.exp(ratios.clip(-30, 0)).mean()))


def _tempered(problem: Problem, seen: Agreement) -> tuple[list[Side], list[Array]]:
    """Both sides with their tempers and hub discounts, and each vertex's mean temper."""
    plain = problem.channels.a, problem.channels.b
    sides = [side._replace(hub=side.hub * np.float32(HUB_DISCOUNT)) for side in plain]
    if not problem.structure.tempers:
        return sides, [np.ones(side.n, np.float32) for side in sides]
    # The less noise there is, the more a missing edge says even inside a clique.
    clarity = -np.log1p(-np.array(seen.survival)).sum()
    power = np.float32(min((ORDINARY_CLARITY / clarity) ** 0.7, 1.25) / 2)
    sides = [
        side._replace(temper=temper**power)
        for side, temper in zip(sides, problem.structure.tempers, strict=True)
    ]
    sums = [neighbour_sums(side, np.ones(side.n), np.ones(problem.channels.n_kinds)) for side in sides]
    return sides, [
        ((total + 1e-3) / (side.degree + 1e-3)).astype(np.float32)
        for side, total in zip(sides, sums, strict=True)
    ]


def _log1p_exp(x: Array) -> Array:
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def pair_log_odds(n_a: int, n_b: int, overlap: float) -> float:
    """The prior log odds of one pair against two lone vertices, when `overlap` are in both graphs."""
    return float(np.log((overlap + 1) / ((n_a - overlap + 1) * (n_b - overlap + 1))))


def _balance_loose(
    loads: list[Array], likeness: float, n_a: int, n_b: int
) -> tuple[float, tuple[np.float32, np.float32]]:
    """The prior log odds of a pair, and the log weight with which the other graph's loose vertices draw a
    loose vertex of a, and of b. They are solved together with the overlap that they imply."""
    paired = n_a - len(loads[0])
    odds_a, odds_b = (np.exp(np.maximum(load[:: 1 + len(load) // 4096], -60), dtype=float) for load in loads)
    per_a, per_b = len(loads[0]) / max(len(odds_a), 1), len(loads[1]) / max(len(odds_b), 1)
    hidden, pull_b = float(min(len(loads[0]), len(loads[1]))), 0.0
    for _ in range(OVERLAP_ROUNDS if hidden else 1):
        log_odds = pair_log_odds(n_a, n_b, paired + hidden)
        pull_b = pull_b or np.exp(log_odds / 2)
        pull_a = np.exp(log_odds + likeness) * per_b * np.sum(odds_b / (1 + odds_b * pull_b)) + 1e-30
        drawn = per_a * np.sum(odds_a / (1 + odds_a * pull_a))
        pull_b = np.exp(log_odds + likeness) * drawn + 1e-30
        hidden = min(drawn * pull_a, len(loads[1]))
    return log_odds, (np.float32(np.log(pull_a)), np.float32(np.log(pull_b)))
