"""What the tests of files and objects compare."""


def contents(graph):
    """Direction, vertices and {edge: weight}, by label. An undirected edge has its ends in sorted order."""
    edges = {}
    for name, layer in zip(graph.layer_names, graph.layers, strict=True):
        entries = layer.tocoo()
        for i, j, weight in zip(entries.row, entries.col, entries.data, strict=True):
            ends = [graph.labels[i], graph.labels[j]]
            edges[(*(ends if graph.directed else sorted(ends, key=str)), *filter(None, [name]))] = float(
                weight
            )
    return graph.directed, set(graph.labels), edges


def saved(folder, content, name="net.txt"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
