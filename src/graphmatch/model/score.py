"""What a conserved edge and a pair add to the log weight of a matching. docs/engine.md has the formula."""

from __future__ import annotations

from typing import NamedTuple

from graphmatch.arrays import Array
from graphmatch.model.affinity import Affinity, alike
from graphmatch.model.channels import Side, closeness, kind_of, temper_of
from graphmatch.model.noise import EdgeWeights, edge_gain
from graphmatch.native.kernels import inner

# A few vertices of a real network change most of their edges. For those, what is left of the weight of a
# conserved edge and of a lost one, and the log odds of being one.
REWIRED_GAIN, REWIRED_LOSS, REWIRED_LOG_ODDS = 0.5, 0.2, -4.0


class Energy(NamedTuple):
    """The fitted rates, as kernels take them. Arrays are float32, over the vertices of a or of b."""

    weights: EdgeWeights
    first_edge: float
    field_a: Array  # what being paired at all adds
    field_b: Array
    load_a: Array  # the part of the field that comes from losing every edge
    load_b: Array
    share: Array  # the mean share of their weight that a vertex's edges get


@inner
def edge_weight(a: Side, b: Side, weights: EdgeWeights, i: int, edge_a: int, k: int, edge_b: int) -> float:
    weight = weights.by_kinds[kind_of(a, edge_a), kind_of(b, edge_b)]
    if len(a.place):
        weight += weights.by_closeness[closeness(a.place[edge_a], b.place[edge_b])]
    hubs = a.hub[i] + a.hub[a.idx[edge_a]] + b.hub[k] + b.hub[b.idx[edge_b]] if a.uneven or b.uneven else 0
    return edge_gain(weight, -hubs) * temper_of(a, edge_a) * temper_of(b, edge_b)


@inner
def pair_weight(energy: Energy, affinity: Affinity, i: int, k: int, support: float) -> float:
    """Against both staying loose. `support` is the weight of the edges that the pair conserves."""
    # However much a vertex's edges repeat each other, the first one tells where in the graph it is.
    share, load = energy.share[i], energy.load_a[i] + energy.load_b[k]
    gain = support + (1 - share) * min(support / share, energy.first_edge)
    rewired = REWIRED_GAIN * gain - (1 - REWIRED_LOSS) * load + REWIRED_LOG_ODDS
    return float(energy.field_a[i] + energy.field_b[k] + alike(affinity, i, k) + max(gain, rewired))
