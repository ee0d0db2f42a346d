"""Measure how often the interval for new data holds the true difference between two methods, and how wide it is.

    python benchmarks/intervals.py

A pool is one simulated data set. Each is split as a config would split it, and gives one interval for each pair of
methods. The true difference is the mean over all pools, and the ideal interval reaches 1.96 times their spread to
either side. The figures go to results/reference/intervals.csv. It takes about three minutes on one core.
"""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.report.statistics.paired import corrected_t_test, gains_of, paired_t_test, two_part_t_test
from lplc.workers import Cores

RESULTS = Path(__file__).resolve().parents[1] / "results" / "reference" / "intervals.csv"
SEED, N_POOLS, N_CLASSES = 0, 1000, 10
TESTS = ("two_part", "corrected", "paired")
# The last pair differs in one weight only, as the cases of an ablation do.
PAIRS = [("neighbour", "ridge"), ("mean", "ridge"), ("neighbour", "mean"), ("ridge", "stiff ridge")]


@dataclass(frozen=True)
class Design:
    """A protocol, and the size of the pools that it is run on."""

    train_per_class: int
    class_size: int  # with balanced accuracy, the mean size: classes then have half or one and a half times as many
    splits: int = 10
    metric: str = "accuracy"

    @property
    def labels(self):
        factors = np.resize([1] if self.metric == "accuracy" else [0.5, 1.5], N_CLASSES)
        return np.repeat(np.arange(N_CLASSES), (factors * self.class_size).astype(int))


DESIGNS = [
    Design(16, 20),
    Design(10, 20),
    Design(10, 30),
    Design(6, 30),
    Design(3, 30),
    Design(6, 30, splits=3),
    Design(3, 30, splits=30),
    Design(6, 30, metric="balanced_accuracy"),
]


def gaussian_pool(rng, labels):
    """Draw samples around fixed class means in 30 dimensions, with noise that is larger in some than in others."""
    means = 0.6 * np.random.default_rng(0).standard_normal((N_CLASSES, 30))
    return means[labels] + np.linspace(0.5, 1.5, 30) * rng.standard_normal((len(labels), 30))


def usps_pool(rng, labels):
    """Draw digits with replacement, so that pools are as independent of each other as new data would be."""
    features, classes = _usps()
    sizes = np.bincount(labels)
    return features[np.concatenate([rng.choice(np.flatnonzero(classes == k), n) for k, n in enumerate(sizes)])]


@cache
def _usps():
    inputs = load_inputs(load_config("usps"), Cores(1, 1))
    inputs.extracts_all = True
    return np.asarray(inputs.features[0][np.arange(len(inputs.samples.labels))], float), inputs.samples.labels


POOLS = {"Gaussian": gaussian_pool, "USPS": usps_pool}


def draw_splits(rng, design):
    """Return the training and the test positions, each (n_splits, n_samples). Training samples come class by class."""
    labels = design.labels
    shuffled = np.argsort(labels + rng.random((design.splits, len(labels))), axis=1)
    trains = np.arange(len(labels)) - np.searchsorted(labels, labels) < design.train_per_class
    return shuffled[:, trains], shuffled[:, ~trains]


def predictions_of(pool, train, test):
    """Classify the test samples of all splits at once, by four methods that need only the samples' inner products."""
    pool = pool / np.linalg.norm(pool, axis=1, keepdims=True)
    gram = pool @ pool.T
    within, across = gram[train[:, :, None], train[:, None]], gram[test[:, :, None], train[:, None]]
    per_class = train.shape[1] // N_CLASSES
    targets = np.repeat(np.eye(N_CLASSES), per_class, axis=0)
    averages = targets / per_class
    mean_norms = np.sum(averages * (within @ averages), axis=1, keepdims=True)

    def ridge(weight):
        return (across @ np.linalg.solve(within + weight * np.eye(len(targets)), targets[None])).argmax(axis=2)

    return {
        "neighbour": across.argmax(axis=2) // per_class,
        "mean": (2 * across @ averages - mean_norms).argmax(axis=2),
        "ridge": ridge(0.3),
        "stiff ridge": ridge(1),
    }


def pool_gains(rng, draw_pool, design):
    """Draw and split one pool, and return the gains of each pair of methods in each split."""
    labels = design.labels
    train, test = draw_splits(rng, design)
    predictions = predictions_of(draw_pool(rng, labels), train, test)
    hits = {method: predicted == labels[test] for method, predicted in predictions.items()}
    return {
        (first, second): [
            gains_of(*split, design.metric) for split in zip(test, hits[first], hits[second], labels[test], strict=True)
        ]
        for first, second in PAIRS
    }


def simulate(data, design, n_pools, seed):
    """Return a line for each pair of methods, with each test's coverage in percent and mean half-width in points."""
    rng = np.random.default_rng([seed, list(POOLS).index(data), DESIGNS.index(design)])
    n_train = N_CLASSES * design.train_per_class
    n_test = len(design.labels) - n_train
    intervals = {pair: [] for pair in PAIRS}
    for _ in range(n_pools):
        for pair, splits in pool_gains(rng, POOLS[data], design).items():
            differences = np.array([split.difference for split in splits])
            tests = (
                two_part_t_test(splits, n_train),
                corrected_t_test(differences, n_train, n_test),
                paired_t_test(differences, n_test),
            )
            intervals[pair].append([(test.low, test.high) for test in tests])
    setting = {"data": data, **asdict(design), "ratio": n_test / n_train, "pools": n_pools}
    return pd.DataFrame(
        {**setting, "pair": " - ".join(pair), **_figures(np.array(ends))} for pair, ends in intervals.items()
    )


def _figures(ends):
    """Judge the (n_pools, n_tests, 2) ends of the intervals."""
    low, high = ends[..., 0], ends[..., 1]
    differences, reach = (low + high)[:, 0] / 2, (high - low) / 2
    truth = differences.mean()
    figures = {"difference": truth, "ideal": 1.96 * differences.std(ddof=1)}
    for position, test in enumerate(TESTS):
        figures[f"{test}_coverage"] = 100 * np.mean((low[:, position] <= truth) & (truth <= high[:, position]))
        figures[f"{test}_reach"] = reach[:, position].mean()
    return figures | {"pools_wider": int(np.sum(reach[:, 0] > reach[:, 1] + 1e-9))}


def least_coverage(n_pools):
    """Return 95% less two standard errors of a simulation of that size."""
    return 95 - 200 * np.sqrt(0.05 * 0.95 / n_pools)


def summary_cells():
    """Sum up the stored figures for the manual, with a line for each design. The first line is the header."""
    lines = [["test : training", "splits", *(test.replace("_", "-") for test in TESTS)]]
    for (ratio, splits, metric), cells in pd.read_csv(RESULTS).groupby(["ratio", "splits", "metric"], sort=False):
        line = [f"{ratio:g}" if metric == "accuracy" else f"{ratio:g}, balanced", str(splits)]
        for test in TESTS:
            coverage, width = cells[f"{test}_coverage"], cells[f"{test}_reach"] / cells["ideal"]
            line.append(f"{coverage.min():.1f}% ({width.min():.1f} to {width.max():.1f})")
        lines.append(line)
    return lines


def main():
    with threadpool_limits(1):
        table = pd.concat(simulate(data, design, N_POOLS, SEED) for design in DESIGNS for data in POOLS)
    table.round(4).to_csv(RESULTS, index=False)
    too_wide = (table["ratio"] >= 4) & (table["two_part_reach"] > 2 * table["ideal"])
    missed = table[too_wide | (table["two_part_coverage"] < least_coverage(N_POOLS)) | (table["pools_wider"] > 0)]
    print(f"{len(missed)} of {len(table)} cells miss a target.", missed.round(2).to_string(index=False), sep="\n")


if __name__ == "__main__":
    main()
