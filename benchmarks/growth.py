"""LPLC-HDL's time and memory as the samples grow tenfold, at a fixed dictionary and all of its iterations.

The samples are random mixtures of a class's training images, with noise. Accuracy is on the real test images. Each
size has a process of its own, whose peak memory includes the samples. That is read from Linux's /proc.
"""

import multiprocessing
import re
import tracemalloc
from pathlib import Path

import numpy as np
from measuring import Figure, estimator, seconds, split
from threadpoolctl import threadpool_limits

from lplc.solvers.arrays import batches, directions


def mixtures(n_samples):
    rng, data = np.random.default_rng(0), split()
    images = data.train.reshape(data.train_labels.max() + 1, -1, data.train.shape[1])
    samples, labels = np.empty((n_samples, images.shape[2]), np.float32), np.arange(n_samples) % len(images)
    for rows in batches(n_samples, 1, len(images)):
        own = images[: rows.stop - rows.start]
        mixed = (rng.dirichlet([0.05] * own.shape[1], len(own))[:, None] @ own)[:, 0]
        samples[rows] = directions(mixed + 1e-3 * rng.standard_normal(mixed.shape))
    return samples, labels


def resident_bytes(field):
    """getrusage would not do, since its peak starts from the parent's."""
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(n_samples):
    with threadpool_limits(1):
        estimator("lplc-hdl", max_iter=1).fit(split().train[::10], split().train_labels[::10])
        floor = resident_bytes("VmRSS")
        model, (samples, labels) = estimator("lplc-hdl", tol=0), mixtures(n_samples)
        time = seconds(lambda: model.fit(samples, labels))
        peak = resident_bytes("VmHWM")
        tracemalloc.start()
        predictions = model.predict(samples)
        working = tracemalloc.get_traced_memory()[1] - predictions.nbytes
        accuracy = split().accuracy(model.predict(split().test))
    return {
        "time": time,
        "peak": peak / 1e6,
        "gain": (peak - floor) / 1e6,
        "query": working / 1e6,
        "accuracy": accuracy,
    }


def figures():
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        few, many = pool.map(measure, [10_000, 100_000], chunksize=1)
    quality = {"baseline_quality": few["accuracy"], "lplc_quality": many["accuracy"]}
    for what, key, unit, target in [
        ("LPLC-HDL, fitting 100,000 samples", "time", "s", 12),
        ("LPLC-HDL, memory to fit them", "gain", "MB", 12),
        ("LPLC-HDL, memory to predict them", "query", "MB", 1.01),
    ]:
        yield Figure(what, "10,000 samples", few[key], many[key], unit, is_cost=True, target=target, **quality)
    yield Figure(
        "LPLC-HDL, the process's peak memory on 100,000 samples",
        "4 GB",
        4000,
        many["peak"],
        "MB",
        is_cost=True,
        target=1,
    )
