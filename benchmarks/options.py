"""What the command was asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent


class NeedsData(Exception):
    """The row is skipped, because no folder of real networks was given."""


@dataclass(frozen=True)
class Options:
    data: Path | None = None
    only: Sequence[str] = ()
    peers: bool = True
    peer_python: Path | None = None
    limit: float = 20.0
    reference: Path | None = None
    repeats: int | None = None
    first_seed: int = 1000  # the engine's constants were tuned on seeds below this
    workers: int = 2
    dry: bool = False
    threads: int | None = None  # for graphmatch and the peers alike; None is every core

    def seeds(self, repeats: int) -> range:
        """The random seeds of a row that by default measures this many pairs."""
        return range(self.first_seed, self.first_seed + (self.repeats or repeats))

    def data_path(self, *parts: str) -> Path:
        if self.data is None:
            raise NeedsData
        return self.data.joinpath(*parts)
