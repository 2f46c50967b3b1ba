"""What a column's name says about its role, and whether a cell is a name or a label."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_THING = "node|vertex|vertice|id|name|label|gene|protein|user|neuron|cell|interactor|item|person|author|graph"
_AFFIX = f"(?:{_THING}|root|pt|skid|symbol|idx|index|synaptic|body)*"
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
    ("subject", "object"),
    ("citing", "cited"),
    ("qseqid", "sseqid"),
    ("query", "subject"),
    ("query", "target"),
]
_ROLE = re.compile(f"{_AFFIX}({'|'.join(sorted({word for pair in _ENDS for word in pair}))}){_AFFIX}")
_NUMBERED = re.compile(f"((?:{_THING}|official|symbol|network|column|col)+)([12ab])({_AFFIX})")
_LETTERS = [("a", "b"), ("u", "v"), ("i", "j"), ("x", "y"), ("s", "t"), ("v1", "v2"), ("x1", "x2")]

# Two names from different groups are two kinds of vertex.
_KINDS = (
    "user|customer|person|author|actor|member|student|reviewer|voter",
    "item|product|movie|film|book|song|track|artist|paper|article|document|event|course|tag|business",
    "gene|protein",
    "drug|compound|chemical|ligand",
    "disease|phenotype|pathway",
    "plant|host",
    "pollinator|parasite|virus",
)
# What one vertex is to another of its own kind.
_RELATIVES = re.compile(
    "friend|follow|neighbo|parent|child|manager|partner|contact|other|related|target|source|ref"
)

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


def role(name: object) -> str | None:
    """Which end a name speaks of: "pre" for "pre_root_id"."""
    return found[1] if (found := _ROLE.fullmatch(plain(name))) else None


def named_ends(names: Sequence[object], letters: bool = False) -> tuple[int, int] | None:
    """The columns named as the two ends of an edge or a pair. With `letters`, also a and b, u and v, ..."""
    plains = list(map(plain, names))
    roles = list(map(role, plains))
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


def are_two_things(first: object, second: object) -> bool:
    """Whether two columns' names are like user_id and item_id, and unlike user_id and friend_id."""
    stems = [re.sub("(id|idx|index|name|no)$", "", plain(name)) for name in (first, second)]
    kinds = [next((kind for kind in _KINDS if re.fullmatch(f"({kind})s?", stem)), None) for stem in stems]
    if all(kinds):
        return kinds[0] != kinds[1]
    both_ids = all(
        stem and plain(name) == stem + "id" for stem, name in zip(stems, (first, second), strict=True)
    )
    akin = stems[0][:4] in stems[1] or stems[1][:4] in stems[0] or any(map(_RELATIVES.search, stems))
    return both_ids and not akin and not named_ends([first, second], letters=True)


def are_defaults(names: Sequence[object], prefixes: Sequence[str] = ("", "column", "f", "c")) -> bool:
    """Whether these are what pandas, Polars, Arrow and Spark call columns that have no names."""
    plains = list(map(plain, names))
    return any(
        plains == [f"{x}{k + first}" for k in range(len(names))] for x in prefixes for first in {0, bool(x)}
    )


def shape(label: object) -> str:
    """A label's pattern of letters and digits: "YAL001C" and "YBR12W" are both "A0A"."""
    kinds = ("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in str(label))
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def could_be_name(cell: str) -> bool:
    return bool(re.fullmatch(r"#?[^\W\d][\w .()/-]*", cell))
