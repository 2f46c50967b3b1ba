"""graphmatch and the peers on one pair, and the two floors that hold wherever they meet."""

from benchmarks import peer_runner
from benchmarks.cases import Instance
from benchmarks.options import Options
from benchmarks.ours import run_ours
from benchmarks.peer_runner import best, cell, run_goat, run_peer, score
from benchmarks.tables import Result, marked

CLOSE = 0.02  # a peer this near in accuracy is level with us
LEAST_SPEED_UP = 2  # over a peer that is level


def contest(instance: Instance, options: Options, limit: float | None = None) -> Result:
    ours = run_ours(instance, options.threads)
    return {"ours": ours, "peers": all_peers(instance, options, limit) if options.peers else []}


def all_peers(instance: Instance, options: Options, limit: float | None = None) -> list[Result]:
    names = ["SGM"] if instance.seeds else ["FAQ"] * (instance.a.n_vertices < peer_runner.ONE_SETTING_FROM)
    # AC/DC maximises the shared weight of edges, which needs positive weights.
    if instance.a.weighted and not instance.seeds and instance.a.layers[0].data.min() > 0:
        names.append("FAQ + AC/DC")
    return [run_peer(name, instance, options, limit) for name in names] + run_goat(instance, options, limit)


def runs_of(result: Result, tool: str) -> list[Result]:
    """GOAT has a run for each setting."""
    return [run for run in result["peers"] if run["peer"].rstrip(" 0123456789") == tool]


def best_of(result: Result, tool: str) -> Result | None:
    return best(runs) if (runs := runs_of(result, tool)) else None


def answered(result: Result) -> bool:
    """A peer that timed out gave no answer, and there is no lead over that."""
    return any(run["accuracy"] is not None for run in result["peers"])


def lead(result: Result) -> float:
    return result["ours"]["accuracy"] - score(best(result["peers"]))


def speed_up(result: Result) -> float | None:
    """Over the fastest peer that is level or ahead."""
    ours = result["ours"]
    level = [run["seconds"] for run in result["peers"] if score(run) >= ours["accuracy"] - CLOSE]
    return min(level) / ours["seconds"] if level else None


def run_cells(result: Result) -> dict[str, str]:
    peers = {tool: cell(best_of(result, tool)) for tool in ("GOAT", "SGM", "FAQ", "FAQ + AC/DC")}
    return {"graphmatch": cell(result["ours"]), **peers}


def verdict_cells(result: Result) -> dict[str, str]:
    if not answered(result):
        return {}
    times = speed_up(result)
    return {
        "Lead": marked(f"{lead(result):+.2f}", lead(result) >= -CLOSE),
        "Faster than a level peer": marked(f"{times:.1f}×", times >= LEAST_SPEED_UP) if times else "",
    }
