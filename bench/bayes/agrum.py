"""Reads questions as JSON, and prints pyAgrum's posteriors and CPU seconds for each, by the fastest of four ways."""

import json
import sys
import time

import pyagrum

pyagrum.setNumberOfThreads(1)
job = json.load(sys.stdin)
network = pyagrum.loadBN(job["path"])


def answer(question, algorithm, is_incremental):
    engine = algorithm(network)
    engine.setTargets({question["target"]})
    observe = engine.updateEvidence if is_incremental else engine.setEvidence
    posteriors = []
    start = time.process_time()
    try:
        for likelihoods in question["evidence"]:
            observe(dict(zip(question["observed"], likelihoods)))
            posteriors.append(engine.posterior(question["target"]).tolist())
    except pyagrum.NotFound:
        # pyAgrum raises this on some questions when evidence is changed in place. The other ways then stand.
        return {"seconds": float("inf")}
    return {"seconds": time.process_time() - start, "posteriors": posteriors}


ways = [(algorithm, is_incremental) for algorithm in (pyagrum.LazyPropagation, pyagrum.VariableElimination) for is_incremental in (False, True)]
fastest = [min((answer(question, *way) for way in ways), key=lambda result: result["seconds"]) for question in job["questions"]]
json.dump(fastest, sys.stdout)
