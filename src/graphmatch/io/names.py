"""What a column's name says about its role, and whether a cell is a name or a label."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_THING = "node|vertex|vertice|id|name|label|gene|protein|user|neuron|cell|interactor|item|person|author|graph"
_AFFIX = f"(?:{_THING}|root|pt|skid|symbol|idx|index|synaptic)*"
_ENDS = [
    ("source", "target"),
    ("source", "destination"),
    ("source", "dest"),
    ("source", "sink"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("from", "to"),
    ("pre", "post"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
    ("start", "end"),
    ("head", "tail"),
    ("left", "right"),
    ("first", "second"),
    ("regulator", "target"),
    ("tf", "target"),
    ("bait", "prey"),
]
_ROLE = re.compile(f"{_AFFIX}({'|'.join(sorted({word for pair in _ENDS for word in pair}))}){_AFFIX}")
_NUMBERED = re.compile(f"((?:{_THING}|official|symbol|network|column|col)+)([12ab])({_AFFIX})")
_LETTERS = [("a", "b"), ("u", "v"), ("i", "j"), ("x", "y"), ("s", "t"), ("v1", "v2"), ("x1", "x2")]

# In order of preference.
WEIGHTS = (
    *("weight", "weights", "edgeweight", "wt", "w", "combinedscore", "value", "score", "similarity"),
    *("strength", "count", "counts", "synapses", "syncount", "nsynapses", "frequency", "freq"),
    *("correlation", "confidence"),
)
LABELS = ("", "unnamed0", "id", "label", "name", "node", "vertex", "nodeid", "vertexid", "index")
ROW_NUMBERS = ("", "unnamed0", "id", "edgeid", "index", "suid")


def plain(name: object) -> str:
    """A name without case, spaces or punctuation: "#From Node" is "fromnode"."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def first_named(names: Sequence[object], wanted: Iterable[str]) -> int | None:
    plains = list(map(plain, names))
    return next((plains.index(name) for name in wanted if name in plains), None)


def named_ends(names: Sequence[object], letters: bool = False) -> tuple[int, int] | None:
    """The columns named as the two ends of an edge or a pair. With `letters`, also a and b, u and v, ..."""
    plains = list(map(plain, names))
    roles = [found[1] if (found := _ROLE.fullmatch(name)) else None for name in plains]
    for first, second in _ENDS:
        for spelled in (plains, roles):
            if first in spelled and second in spelled:
                return spelled.index(first), spelled.index(second)
    for at, name in enumerate(plains):
        if (found := _NUMBERED.fullmatch(name)) and found[2] in "1a":
            other = found[1] + ("2" if found[2] == "1" else "b") + found[3]
            if other in plains:
                return at, plains.index(other)
    for first, second in _LETTERS if letters else ():
        if first in plains and second in plains:
            return plains.index(first), plains.index(second)
    return None


def is_header(row: Sequence[str], labels: Iterable[object]) -> bool:
    """Whether the row names both ends, and is not an edge among `labels` such as node1, node2, node3."""
    ends = named_ends(row)
    if ends is None:
        return False
    if numbered := _NUMBERED.fullmatch(plain(row[ends[0]])):
        others = set(map(str, labels))
        kin = re.compile(rf"{numbered[1]}(\d+|[a-z]){numbered[3]}")
        return not any(kin.fullmatch(plain(label)) for label in others)
    return True


def shape(label: object) -> str:
    """A label's pattern of letters and digits: "YAL001C" and "YBR12W" are both "A0A"."""
    kinds = ("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in str(label))
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def could_be_name(cell: str) -> bool:
    return bool(re.fullmatch(r"#?[^\W\d][\w .()/-]*", cell))
