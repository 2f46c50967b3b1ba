"""Finished runs, a line each, so that an interrupted reproduction resumes."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Point(NamedTuple):
    figure: int
    curve: str
    n: int
    noise: float
    source: str  # the random seed and, for a real graph, its fingerprint


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs: dict[Point, dict[int, float]] = {}
        text = path.read_text("utf-8") if path.exists() else ""
        for line in text.splitlines():
            with suppress(ValueError, TypeError, KeyError):  # a line cut short is run again
                record = json.loads(line)
                point = Point(*(record[field] for field in Point._fields))
                self.runs.setdefault(point, {})[record["repeat"]] = record["accuracy"]
        self._separator = "\n" if text and not text.endswith("\n") else ""

    def accuracies(self, point: Point) -> dict[int, float]:
        """By repeat."""
        return self.runs.get(point, {})

    def add(self, point: Point, repeat: int, accuracy: float) -> None:
        record = point._asdict() | {"repeat": repeat, "accuracy": accuracy}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"{self._separator}{json.dumps(record)}\n")
        self._separator = ""
        self.runs.setdefault(point, {})[repeat] = accuracy
