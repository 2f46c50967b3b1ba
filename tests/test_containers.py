"""Workbooks, MATLAB files and archives: picking a part, and the limits inside."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.sparse as sp
import xlwt
from reading import contents, saved
from scipy.io import savemat

from graphmatch import InputError, LimitError, read_graph
from graphmatch.cli import main
from graphmatch.io import as_hints, limits

TEXT = b"from,to,weight\n007,7,1.5\n7,NA,2\n"
ROWS = [["Screen 4"], [], ["from", "to", "weight"], ["007", 7, 1.5], [7.0, " NA ", 2]]
EXPECTED = False, {"007", "7", "NA"}, {("007", "7"): 1.5, ("7", "NA"): 2}


def workbook(path, **sheets):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for at, row in enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(at, column, cell)
    else:
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
    book.save(path)
    return path


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls"])
def test_a_sheet_reads_like_text(tmp_path, name, capsys):
    assert contents(read_graph(workbook(tmp_path / name, empty=[], Edges=ROWS))) == EXPECTED
    path = workbook(
        tmp_path / name,
        Edges=ROWS,
        Seeds=[["a", "b"], [7, "NA"]],
        Grid=[["", "x", "y"], ["x", 0, 2], ["y", 2]],
    )
    with pytest.raises(InputError, match="'Edges', 'Seeds', 'Grid' with --sheet"):
        read_graph(path)
    graph = read_graph(path, part="edges")
    assert contents(graph) == EXPECTED
    assert contents(read_graph(path, part="Grid"))[2] == {("x", "y"): 2}
    assert as_hints(graph, graph, f"{path}::Seeds").seeds.tolist() == [-1, 2, -1]
    assert main(["info", str(path), "--sheet", "Edges"]) == 0
    assert "sheet 'Edges'" in capsys.readouterr().out


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["XFD100000"] = "stray"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="line 100000 has 16384 cells"):
        read_graph(tmp_path / "book.xlsx")


def test_matlab_variables(tmp_path):
    matrix, path = np.array([[0, 2, 0], [0, 0, 1], [0, 0, 0]]), tmp_path / "x.mat"
    savemat(path, {"Problem": {"A": sp.csc_array(matrix * 1.0), "id": 7, "title": "t"}}, do_compression=True)
    assert contents(read_graph(path))[2] == {(0, 1): 2, (1, 2): 1}
    savemat(path, {"A": matrix, "labels": np.array(["x", "yy", "z"], object)})
    assert contents(read_graph(path))[2] == {("x", "yy"): 2, ("yy", "z"): 1}
    savemat(path, {"A": matrix, "stack": np.dstack([matrix, matrix.T]), "E": [[1.0, 2], [2, 5], [5, 6]]})
    with pytest.raises(InputError, match="'A', 'stack', 'E' with --variable"):
        read_graph(path)
    assert (read_graph(path, part="stack").layers[1].toarray() == matrix.T).all()
    assert read_graph(path, part="E", columns="1,2").labels == [1, 2, 5, 6]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_archives(tmp_path, pack):
    beside = {"d/README.txt": b"x", "__MACOSX/._e.csv": b"x", "d/meta.e": b"x"}
    assert (
        contents(read_graph(saved(tmp_path, pack(beside | {"./d/e.csv.gz": gzip.compress(TEXT)}))))
        == EXPECTED
    )
    book = workbook(tmp_path / "b.xlsx", one=[["x", "y"]], two=ROWS).read_bytes()
    path = saved(tmp_path, pack({"d/e.csv": TEXT, "d/n.sif": b"a pp b c\n", "b.xlsx": book}))
    with pytest.raises(InputError, match="'d/e.csv', 'd/n.sif', 'b.xlsx' with --member"):
        read_graph(path)
    assert read_graph(path, part="n.sif").n_edges == 2
    assert contents(read_graph(f"{path}::b.xlsx::two")) == EXPECTED
    assert contents(read_graph(saved(tmp_path, pack({"b.xlsx": book})), part="two")) == EXPECTED
    with pytest.raises(InputError, match="damaged"):
        read_graph(saved(tmp_path, pack({"e.csv": TEXT})[:-30]))


def test_any_packing_keeps_the_inner_suffix(tmp_path):
    for suffix, packed in (("bz2", bz2.compress(b"a pp b\n", 1)), ("xz", lzma.compress(b"a pp b\n"))):
        assert read_graph(saved(tmp_path, packed, f"net.sif.{suffix}")).labels == ["a", "b"]


def test_the_limits_hold_inside(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 1 << 20)
    large = b"1 2\n" * (1 << 21)
    savemat(matlab := io.BytesIO(), {"A": np.zeros((1000, 1000))}, do_compression=True)
    with zipfile.ZipFile(workbook(tmp_path / "b.xlsx", one=ROWS)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    swollen = zipped(parts | {"xl/sharedStrings.xml": large})
    for content in (
        zipped({"e": large}),
        tarred({"e": large}),
        zipped({"e.gz": gzip.compress(large)}),
        matlab.getvalue(),
        swollen,
    ):
        with pytest.raises(LimitError, match="unpacks to over"):
            read_graph(saved(tmp_path, content))
    with pytest.raises(LimitError, match="vertices are claimed"):
        read_graph(saved(tmp_path, zipped({"e.net": f"*Vertices {10**12}\n"})))
    content = TEXT
    for _ in range(9):
        content = zipped({"again.zip": content})
    with pytest.raises(LimitError, match="times over"):
        read_graph(saved(tmp_path, content))
