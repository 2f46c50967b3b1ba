"""A matching shown to a person: one HTML page, a Matplotlib figure, and the table of edges that differ."""

from graphmatch.report.changes import differing_edges
from graphmatch.report.figure import plot_matching
from graphmatch.report.page import write_report

__all__ = ["differing_edges", "plot_matching", "write_report"]
