"""Runs in the peers' environment, without graphmatch: one JSON request a line in, one answer a line out.

The peers are imported once. Each run is a forked child, which can be killed and has its own peak memory.
"""

import json
import multiprocessing
import resource
import sys
import time
import warnings

import numpy as np
import scipy.sparse as sp
from acdc import acdc_match, matrix_to_perm
from graspologic.match import graph_match
from graspologic.match.solver import _GraphMatchSolver
from scipy.optimize import quadratic_assignment

SPARSE_BELOW = 0.02  # the density at which sparse and dense products take about as long
CONVERGED = _GraphMatchSolver.check_converged
GRACE = 1.5  # a run is killed at this many times its limit, which lets graspologic finish its iteration


def padded(a, b):
    size = max(a.shape[0], b.shape[0])
    return [np.pad(matrix.toarray(), (0, size - matrix.shape[0])) for matrix in (a, b)]


def faq(a, b, seeds):
    options = {"maximize": True, "partial_match": seeds, "rng": np.random.default_rng(0)}
    return quadratic_assignment(*padded(a, b), options=options).col_ind


def faq_acdc(a, b, seeds):
    return matrix_to_perm(acdc_match(*map(sp.csr_matrix, padded(a, b)), P0=faq(a, b, seeds), verbose=False))


def graspologic(a, b, seeds, **settings):
    if a.nnz > SPARSE_BELOW * a.shape[0] ** 2:
        a, b = a.toarray(), b.toarray()
    result = graph_match(a, b, partial_match=seeds if len(seeds) else None, rng=0, **settings)
    indices = np.full(a.shape[0], -1)
    indices[result.indices_A] = result.indices_B
    return indices


TOOLS = {"faq": faq, "faq-acdc": faq_acdc, "graspologic": graspologic}


def warm_up(tool, **settings):
    a, b = (sp.csr_array(sp.random(20, 20, 0.3, random_state=seed)) for seed in (0, 1))
    TOOLS[tool](a, b, np.empty((0, 2), int), **settings)


def timed(request, a, b):
    seeds = np.array(request["seeds"], int).reshape(-1, 2)
    start, late = time.perf_counter(), [False]

    def converged_or_late(*arguments):  # at the limit graspologic rounds what it has, and loses nothing
        if CONVERGED(*arguments):
            return True
        late[0] = time.perf_counter() - start > request["limit"]
        return late[0]

    _GraphMatchSolver.check_converged = converged_or_late
    indices = TOOLS[request["tool"]](a, b, seeds, **request["settings"])[: a.shape[0]]
    seconds = time.perf_counter() - start
    indices = np.where(indices < b.shape[0], indices, -1).tolist()
    return {"indices": indices, "seconds": seconds, "stopped": late[0]}


def run(request, answer):
    a, b = (sp.csr_array(sp.load_npz(f"{request['folder']}/{name}.npz")) for name in "ab")
    warm_up(request["tool"], **request["settings"])
    results = [timed(request, a, b)]
    while sum(result["seconds"] for result in results) < request["brief"] and len(results) < request["tries"]:
        results.append(timed(request, a, b))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    answer.send({**min(results, key=lambda result: result["seconds"]), "peak": peak})


def serve():
    warnings.simplefilter("ignore")
    warm_up("faq-acdc")  # compiles its kernels for every child
    context = multiprocessing.get_context("fork")
    for line in sys.stdin:
        request = json.loads(line)
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=run, args=(request, sender))
        child.start()
        sender.close()
        wait = GRACE * request["limit"]
        try:
            unfinished = {"indices": None, "seconds": wait, "stopped": True, "peak": None}
            answer = receiver.recv() if receiver.poll(wait) else unfinished
        except EOFError:
            answer = None  # the child has printed its error
        child.kill()
        child.join()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve()
