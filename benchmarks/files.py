"""Reading and writing: each reader's time and memory, a large pair of lists, and a batch."""

import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from benchmarks.options import Options
from benchmarks.tables import Result, Table, seconds
from graphmatch import Graph, Matching, models, read_graph
from graphmatch.cli.flags import ReadFlags
from graphmatch.cli.job import read_both
from graphmatch.io.writing.export import pair_table, write_graph
from graphmatch.io.writing.output import write_table, write_text

EDGES_PER_VERTEX = 5
LARGE, SMALL = (10**6, 10**7), (10**5, 10**6)
COHORT = 16

# A text format's opening, its line for a vertex, what stands between, its line for an edge, and its end.
# Lines are filled with a vertex's number, or with an edge's two ends and its weight.
TEXTS = {
    "tsv": ("", "", "", "user_{0}\tuser_{1}\n", ""),
    "csv": ("source,target,weight\n", "", "", "{0},{1},{2}\n", ""),
    "tsv.gz": ("", "", "", "{0}\t{1}\n", ""),
    "txt": ("", "", "", "{0} {1}\n", "1 2 # a remark\n\nalone\n"),
    "mtx": ("%%MatrixMarket matrix coordinate real general\n{n} {n} {m}\n", "", "", "{0} {1} {2}\n", ""),
    "graphml": (
        "<graphml><graph>\n",
        '<node id="v{}"/>\n',
        "",
        '<edge source="v{0}" target="v{1}"/>\n',
        "</graph></graphml>",
    ),
    "gexf": (
        "<gexf><graph><nodes>\n",
        '<node id="v{}"/>\n',
        "</nodes><edges>\n",
        '<edge source="v{0}" target="v{1}"/>\n',
        "</edges></graph></gexf>",
    ),
    "gml": ("graph [\n", "node [ id {} ]\n", "", "edge [ source {0} target {1} ]\n", "]\n"),
    "net": ("*Vertices {n}\n", '{0} "v{0}"\n', "*Edges\n", "{0} {1}\n", ""),
    "gw": ("LEDA.GRAPH\nstring\nint\n-2\n{n}\n", "|{{v{}}}|\n", "{m}\n", "{0} {1} 0 |{{}}|\n", ""),
    "sif": ("", "", "", "v{0}\tpp\tv{1}\n", ""),
    "clq": ("p edge {n} {m}\n", "", "", "e {0} {1}\n", ""),
    "smat": ("{n} {n} {m}\n", "", "", "{0} {1} {2}\n", ""),
    "nt": ("", "", "", "<u:{0}> <u:p> <u:{1}> .\n", ""),
}
READERS = {
    "edge list, text labels": ("tsv", LARGE),
    "edge list, numbers and weights": ("csv", LARGE),
    "edge list, gzipped": ("tsv.gz", LARGE),
    "Parquet": ("parquet", LARGE),
    "sparse .npz": ("npz", LARGE),
    "Matrix Market": ("mtx", LARGE),
    "irregular edge list": ("txt", SMALL),
    "SIF": ("sif", SMALL),
    "Pajek": ("net", SMALL),
    "LEDA": ("gw", SMALL),
    "DIMACS": ("clq", SMALL),
    "SMAT": ("smat", SMALL),
    "N-Triples": ("nt", SMALL[:1]),
    "GraphML": ("graphml", SMALL),
    "GEXF": ("gexf", SMALL),
    "GML": ("gml", SMALL[:1]),
}


def make_file(path: Path, edges: int, seed: int) -> Path:
    n, rng = edges // EDGES_PER_VERTEX, np.random.default_rng(seed)
    ends, weights = np.sort(rng.integers(1, n + 1, (2, edges)), axis=0), rng.random(edges).round(4) + 1
    kind = path.name.partition(".")[2]
    if kind == "parquet":
        write_table({"source": ends[0], "target": ends[1], "weight": weights}, path)
    elif kind == "npz":
        sp.save_npz(path, sp.csr_array((weights, ends - 1), shape=(n, n)), compressed=False)
    else:
        opening, vertex, between, edge, end = TEXTS[kind]

        def chunks():
            yield opening.format(n=n, m=edges) + "".join(
                map(vertex.format, range(1, n + 1) if vertex else ())
            )
            yield between.format(m=edges)
            for part in np.array_split(np.arange(edges), 20):
                yield "".join(map(edge.format, *ends[:, part].tolist(), weights[part].round(4).tolist()))
            yield end

        write_text(chunks(), path)
    return path


def _status(field: str) -> int:
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024


def _timed_read(path: Path, warm_up: Path) -> list[float]:
    read_graph(warm_up)
    before, start = _status("VmRSS"), time.process_time()
    read_graph(path)
    return [time.process_time() - start, _status("VmHWM") - before]


def measure_reader(case, options: Options) -> Result:
    suffix, sizes = case
    result = {}
    for edges in sizes:
        with tempfile.TemporaryDirectory() as folder:
            files = [make_file(Path(folder, f"{m}.{suffix}"), m, options.first_seed) for m in (edges, 40_000)]
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                result[str(edges)] = fresh.submit(_timed_read, *files).result()
    return result


def reader_cells(case, result: Result) -> dict[str, str]:
    found = {power: result.get(str(10**power)) for power in (5, 6, 7)}
    return {
        f"10^{power} edges": f"{seconds(x[0])} s, {x[1] / 1e6:,.0f} MB" if x else ""
        for power, x in found.items()
    }


def read_and_write(folder: Path, options: Options) -> Result:
    files = [str(make_file(folder / f"{k}.tsv", 5 * 10**6, options.first_seed + k)) for k in range(2)]
    read_graph(files[0])
    start = time.perf_counter()
    a, b = (side.graph for side in read_both(*files, ReadFlags(), options.threads))
    reading = time.perf_counter() - start
    indices = np.random.default_rng(0).permutation(a.n_vertices) % b.n_vertices
    start = time.perf_counter()
    write_table(
        pair_table(Matching(a, b, indices)) | {"confidence": (indices / 10**6).round(4)}, folder / "p.csv"
    )
    return {"Read both lists": reading, "Write a million pairs": time.perf_counter() - start}


def write_lists(folder: Path, options: Options) -> Result:
    result = {}
    for power in (6, 7):
        n, rng = 10**power // EDGES_PER_VERTEX, np.random.default_rng(options.first_seed)
        graph, start = Graph.from_edges(range(n), *rng.integers(0, n, (2, 10**power))), time.perf_counter()
        write_graph(graph, folder / "graph.tsv")
        result[f"10^{power} edges"] = time.perf_counter() - start
    return result


def run_batch(folder: Path, options: Options) -> Result:
    rows = {"a": [], "b": []}
    for k in range(COHORT):
        for side, graph in zip(
            rows, models.erdos_renyi(1000, 10, 0.85, options.first_seed + k), strict=False
        ):
            rows[side].append(f"{side}{k}.tsv")
            write_graph(graph, folder / rows[side][-1])
    write_table(rows, folder / "list.csv")
    runs = {"One process": "-o one --workers 1 --threads 1", "Every core": "-o all", "Rerun": "-o all"}
    result = {}
    for name, flags in runs.items():
        command = [sys.executable, "-m", "graphmatch", "batch", "--pairs", "list.csv", "-q", *flags.split()]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True)
        result[name] = time.perf_counter() - start
    return result


def measure_task(task, options: Options) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        return {"seconds": task(Path(folder), options)}


def task_cells(task, result: Result) -> dict[str, str]:
    return {"Seconds": "; ".join(f"{name.lower()}: {seconds(x)}" for name, x in result["seconds"].items())}


TASKS = {
    "two lists of five million edges with text labels": read_and_write,
    "write an edge list": write_lists,
    f"`graphmatch batch`, {COHORT} pairs of ER(1000, 10, 0.85)": run_batch,
}
TABLES = [
    Table("readers", READERS, measure_reader, reader_cells, heading="File", page="formats.md"),
    Table("file-tasks", TASKS, measure_task, task_cells, heading="Task", page="formats.md"),
]
