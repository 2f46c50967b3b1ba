"""Files that appear whole or not at all, and tables in the format that their name asks for."""

from __future__ import annotations

import gzip
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from graphmatch.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

SEPARATORS = {".csv": ",", "": ",", ".tsv": "\t", ".txt": "\t", ".tab": "\t", ".edges": "\t"}
TABLE_SUFFIXES = (*SEPARATORS, ".json", ".parquet")

# What a spreadsheet would run. An apostrophe in front makes it text, and the readers take one off again.
_NEEDS_APOSTROPHE = re.compile(r"(?![+-]?\d+\.?\d*(?:[eE][+-]?\d+)?\Z)'*[ \t\r\n]*[=+\-@]")
# Quotes also keep padding, and keep a label from being read as a comment or split at another separator.
_NEEDS_QUOTES = re.compile(r'[,;|\t\r\n"]|\A[\s#%!\ufeff]|\s\Z')
_PLAIN = re.compile(r"[\w.:/]*")
# Few enough that their labels, which lie all over memory, stay in the cache from one pass to the next.
_ROWS_AT_ONCE = 1 << 11


def format_suffix(path: PathLike) -> str:
    """The suffix that names a file's format: ".csv" for "Pairs.CSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def check_output(
    path: PathLike, inputs: Iterable[PathLike] = (), suffixes: Iterable[str] | None = None
) -> None:
    """Refuse, before any work, a path that cannot be written or that is one of the inputs."""
    target = Path(path)
    if os.path.exists(target) and any(os.path.exists(given) and target.samefile(given) for given in inputs):
        raise InputError(f"{path} is an input, and will not be overwritten")
    if suffixes is not None and format_suffix(path) not in suffixes:
        raise InputError(f"cannot write {path}: its name must end in {', '.join(filter(None, suffixes))}")
    with _scratch_beside(target):
        pass


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """A temporary path that replaces `path` when the block ends without an error."""
    target = Path(path)
    with _scratch_beside(target) as folder:
        draft = folder / target.name
        yield draft
        if _is_stream(target):
            with draft.open("rb") as written, target.open("wb") as stream:
                shutil.copyfileobj(written, stream)
        else:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target.resolve())


@contextmanager
def make_folder(folder: Path) -> Iterator[None]:
    """A folder for results. If it is new and the block leaves it empty, it goes again."""
    new = not os.path.exists(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        if new and not any(folder.iterdir()):
            folder.rmdir()


def write_text(chunks: Iterable[str], path: PathLike) -> None:
    """UTF-8, gzipped when the name ends in .gz."""
    with whole_file(path) as draft:
        packed = draft.suffix.lower() == ".gz"
        with gzip.open(draft, "wb", compresslevel=3) if packed else draft.open("wb") as stream:
            for chunk in chunks:
                stream.write(chunk.encode(errors="backslashreplace"))


def write_table(table: Any, path: PathLike) -> None:
    """Write {column name: list or array}, or a data frame, as CSV, TSV, JSON or Parquet. None is empty."""
    check_output(path, suffixes=TABLE_SUFFIXES)
    columns = table if isinstance(table, Mapping) else {name: table[name].to_list() for name in table.columns}
    suffix = format_suffix(path)
    if suffix == ".parquet":
        _write_parquet(columns, path)
    elif suffix == ".json":
        write_text([to_json(records(columns))], path)
    else:
        write_text(delimited(columns, SEPARATORS[suffix]), path)


def delimited(columns: Mapping[str, Any], separator: str = ",") -> Iterator[str]:
    """A header and the rows, many lines at a time."""
    yield separator.join(_texts(list(columns))) + "\n"
    for start in range(0, len(next(iter(columns.values()))), _ROWS_AT_ONCE):
        cells = [_texts(column[start : start + _ROWS_AT_ONCE]) for column in columns.values()]
        yield "\n".join(map(separator.join, zip(*cells, strict=True))) + "\n"


def records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*map(_listed, columns.values()), strict=True)]


def to_json(value: object) -> str:
    return json.dumps(value, default=lambda x: x.item() if isinstance(x, np.generic) else str(x)) + "\n"


def _listed(column: Any) -> list[Any]:
    return list(column.tolist() if isinstance(column, np.ndarray) else column)


def _texts(column: Any) -> list[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return list(map(str, column.tolist()))
    texts = ["" if cell is None else str(cell) for cell in _listed(column)]
    return texts if _PLAIN.fullmatch("".join(texts)) else list(map(_escaped, texts))


def _escaped(text: str) -> str:
    text = "'" + text if _NEEDS_APOSTROPHE.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _write_parquet(columns: Mapping[str, Any], path: PathLike) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def typed(column: Any) -> Any:
        try:
            return pa.array(column)
        except (pa.ArrowException, OverflowError):  # labels of several types share a column only as text
            return pa.array([None if cell is None else str(cell) for cell in column])

    with whole_file(path) as draft:
        pq.write_table(pa.table({name: typed(column) for name, column in columns.items()}), draft)


def _is_stream(target: Path) -> bool:
    """A device or a pipe, such as /dev/stdout, is written to and never replaced."""
    return target.exists() and not target.is_file()


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    try:
        if target.is_dir():
            raise InputError(f"cannot write {target}: it is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {target}: it is read-only")
        beside = None if _is_stream(target) else target.resolve().parent
        with tempfile.TemporaryDirectory(prefix=".graphmatch-", dir=beside) as folder:
            yield Path(folder)
    except FileNotFoundError:
        raise InputError(f"cannot write {target}: its folder does not exist") from None
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from None
