"""The flags that several commands share, in groups."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from graphmatch.errors import InputError

if TYPE_CHECKING:
    from graphmatch.io.edges import Options

Rng = Annotated[int, Option(min=0, metavar="N", help="Random seed. The same seed gives the same result.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print no summary.")]


def text(metavar: str, description: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=description, show_default=False)


def switch(names: str, description: str) -> Any:
    return Option(names, help=description, show_default=False)


@dataclass(frozen=True)
class ReadFlags:
    """Each applies to both graphs or, given twice, first to a and then to b."""

    directed: Annotated[
        list[bool] | None,
        switch(
            "--directed/--undirected",
            "Overrule the file's direction. Give this and the next eight twice if a and b differ.",
        ),
    ] = None
    header: Annotated[
        list[bool] | None, switch("--header/--no-header", "Whether the first row is a header.")
    ] = None
    columns: Annotated[
        list[str] | None,
        text("S,T[,W]", "The source, target and weight columns, by name or by number from 1."),
    ] = None
    weight: Annotated[list[str] | None, text("NAME", "The column or edge attribute that holds weights.")] = (
        None
    )
    layer: Annotated[
        list[str] | None, text("NAME", "The column or edge attribute that holds edge types.")
    ] = None
    encoding: Annotated[list[str] | None, text("NAME", "The text encoding, if it is not UTF-8.")] = None
    format: Annotated[
        list[str] | None, text("NAME", "edges, matrix, sif, ..., if the content does not tell.")
    ] = None
    bipartite: Annotated[
        list[bool] | None,
        switch(
            "--bipartite/--no-bipartite",
            "Whether the two columns, or rows and columns, are different things.",
        ),
    ] = None
    part: Annotated[
        list[str] | None,
        text(
            "NAME",
            "Which part of a workbook, .mat file, archive or Pajek project to read.",
            *("--part", "--sheet", "--variable", "--member", "--network"),
        ),
    ] = None
    no_weights: Annotated[bool, switch("--no-weights", "Ignore the weights.")] = False

    def options(self, side: int = 0) -> "Options":
        from graphmatch.io.edges import Options

        chosen = {}
        for field in fields(Options):
            given = getattr(self, field.name) or [None]
            if len(given) > 2:
                raise InputError(f"--{field.name} can be given once, or once for each graph")
            chosen[field.name] = given[side % len(given)]
        return replace(Options(**chosen), weight=False) if self.no_weights else Options(**chosen)


@dataclass(frozen=True)
class ScoreFlags:
    score_column: Annotated[
        str | None, text("NAME", "The column of the similarity table to use, by name or by number from 1.")
    ] = None
    low_is_good: Annotated[
        bool | None, switch("--low-is-good/--high-is-good", "Low is good for e-values and distances.")
    ] = None


@dataclass(frozen=True)
class MethodFlags:
    method: Annotated[
        str,
        text(
            "NAME",
            "auto (default), degree-profile, high-degree, neighbor-profile, seeded, partition-tree, qp, "
            "spectral, degree or quadratic-assignment.",
        ),
    ] = "auto"
    refine: Annotated[
        str | None, text("NAME", "clean-up, intersection or quadratic-assignment, after a named method.")
    ] = None
    settings: Annotated[
        list[str] | None,
        text(
            "NAME=VALUE", "A parameter of the method, or refine.NAME=VALUE. A wrong name lists them.", "--set"
        ),
    ] = None
    effort: Annotated[int | None, text("1-5", "Trade time for accuracy (default 1).")] = None
    memory: Annotated[
        str | None,
        text("SIZE", "The most memory that a job may need, such as 8GB (default: what it may use)."),
    ] = None
    confidence: Annotated[
        bool | None, switch("--confidence/--no-confidence", "Compute confidence (default: only for auto).")
    ] = None
    min_confidence: Annotated[
        float | None, text("P", "Write only the pairs that are at least this sure.")
    ] = None
    rng: Rng = 0
    threads: Annotated[
        int | None, Option(min=1, metavar="N", help="Threads to use (default: every core).")
    ] = None

    def arguments(self) -> dict[str, Any]:
        """For `graphmatch.match`."""
        from graphmatch import methods

        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"--min-confidence must be between 0 and 1, not {self.min_confidence}")
        if self.min_confidence is not None and self.confidence is False:
            raise InputError("--min-confidence cannot go with --no-confidence")
        method: Any = methods.resolve(self.method)
        refine: Any = None if self.refine is None else methods.resolve_refinement(self.refine)
        named = {"effort": self.effort, "memory": self.memory, "refine.memory": refine and self.memory}
        changes = [(name, value) for name, value in named.items() if value is not None]
        for name, value in changes + [_setting(item) for item in self.settings or []]:
            if not name.startswith("refine."):
                method = _changed(method, name, value, self.method)
            elif refine is None:
                raise InputError(f"--set {name} needs --refine")
            else:
                refine = _changed(refine, name.removeprefix("refine."), value, str(self.refine))
        confidence = True if self.min_confidence is not None else self.confidence
        return {
            "method": method,
            "refine": refine,
            "confidence": confidence,
            "rng": self.rng,
            "threads": self.threads,
        }


@dataclass(frozen=True)
class EngineFlags:
    """For the commands that have only the default method."""

    effort: Annotated[int, Option(metavar="1-5", help="Trade time for accuracy.")] = 1
    memory: Annotated[str, text("SIZE", "The most memory that one matching may need, such as 8GB.")] = "auto"
    min_confidence: Annotated[
        float | None,
        Option(min=0, max=1, metavar="P", help="Write only the rows that are at least this sure."),
    ] = None
    rng: Rng = 0
    threads: Annotated[int | None, Option(min=1, metavar="N", help="Threads (default: every core).")] = None

    def arguments(self) -> dict[str, Any]:
        from graphmatch.methods import Auto

        return {"method": Auto(self.effort, self.memory), "rng": self.rng, "threads": self.threads}


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as flags of the command itself."""
    own = inspect.signature(command).parameters
    groups = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    flat = [
        flag.replace(kind=flag.KEYWORD_ONLY)
        for name, parameter in own.items()
        for flag in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])  # type: ignore[arg-type]
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        made = {
            name: group(**{field.name: given.pop(field.name) for field in fields(group)})  # type: ignore[operator]
            for name, group in groups.items()
        }
        command(**given, **made)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in flat}
    return run


def _setting(item: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in item.partition("="))
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {item!r}")
    for number in (int, float):
        try:
            return name, number(value)
        except ValueError:
            pass
    return name, {"true": True, "false": False, "none": None}.get(value.lower(), value)


def _changed(settings: Any, name: str, value: Any, owner: str) -> Any:
    """A name with a dot, such as seeded.kappa, reaches the settings of a method that this one calls."""
    from graphmatch import methods

    name, _, inner = name.partition(".")
    known = {field.name: getattr(settings, field.name) for field in fields(settings)}
    if name not in known:
        listed = ", ".join(f"{key}={default}" for key, default in known.items())
        raise InputError(f"{owner} has no parameter {name!r}; it has {listed}")
    if inner:
        value = _changed(known[name] or methods.resolve(name), inner, value, name)
    elif isinstance(known[name], bool) and not isinstance(value, bool):
        raise InputError(f"{owner}: {name} must be true or false, not {value!r}")
    return replace(settings, **{name: value})
