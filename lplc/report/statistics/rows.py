"""Pair each row's results with the reference's, and choose the tests that suit the protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lplc.experiment.records import Record, accuracies
from lplc.report.statistics.paired import (
    ROUNDING,
    Gains,
    Paired,
    corrected_t_test,
    gains_of,
    paired_t_test,
    sample_test,
    two_part_t_test,
)
from lplc.report.statistics.verdicts import THIS_SET, verdicts
from lplc.solvers.arrays import Array
from lplc.store.manifest import StoredProtocol
from lplc.store.reading import StoredRun
from lplc.store.runs import Finished


@dataclass(frozen=True)
class _Comparison:
    """One row against the reference."""

    differences: Array  # (n_splits,), on the splits that both finished
    this_set: Paired
    new_data: Paired


def paired_tests(finished: Finished, names: Sequence[str], reference: str, protocol: StoredProtocol) -> pd.DataFrame:
    """Test each named row against the reference, from their records. The frame has the columns of comparisons.csv.

    One fixed split is tested over its samples. One random split is not: that would ignore how much the draw decides.
    """
    splits = {record.split for records in finished.values() for record in records}
    by_samples = protocol.has_fixed_splits and splits == {0}
    comparisons = {
        name: _compare_records(finished[name], finished[reference], protocol.metric, by_samples=by_samples)
        for name in names
    }
    return _frame(comparisons, reference)


def stored_tests(run: StoredRun, names: Sequence[str], reference: str) -> pd.DataFrame:
    """Do as ``paired_tests`` does, from a folder's CSV files.

    With several splits they say nothing of single samples, so new data get the wider, corrected test.
    """
    return _frame({name: _compare_stored(run, name, reference) for name in names}, reference)


def _compare_records(
    records: Sequence[Record], reference_records: Sequence[Record], metric: str, *, by_samples: bool
) -> _Comparison:
    by_split = {record.split: record for record in reference_records}
    pairs = [(record, by_split[record.split]) for record in records if record.split in by_split]
    if not pairs or not all(_share_samples(*pair) for pair in pairs):
        gaps = [_score(record, metric) - _score(other, metric) for record, other in pairs]
        untested = Paired(len(pairs), float(np.mean(gaps)) if gaps else None)
        return _Comparison(np.empty(0), untested, untested)
    splits = [
        gains_of(np.array(record.test), _hits(record), _hits(other), np.array(other.labels), metric)
        for record, other in pairs
    ]
    differences = np.array([split.difference for split in splits])
    n_train, n_test = np.mean([(len(other.train), len(other.test)) for _, other in pairs], axis=0)
    new_data = sample_test(splits[0], metric) if by_samples else two_part_t_test(splits, n_train)
    return _Comparison(differences, paired_t_test(differences, n_test), new_data)


def _share_samples(record: Record, other: Record) -> bool:
    """Tell whether two fits are a pair. The cases of a sweep can differ in their seed, protocol or data."""
    return (record.train, record.test, record.labels) == (other.train, other.test, other.labels)


def _score(record: Record, metric: str) -> float:
    over_samples, over_classes = accuracies(record)
    return over_classes if metric == "balanced_accuracy" else over_samples


def _hits(record: Record) -> Array:
    return np.equal(record.labels, record.predictions)


def _compare_stored(run: StoredRun, name: str, reference: str) -> _Comparison:
    protocol = run.manifest.config.protocol
    row, base = (run.runs[run.runs["method"] == method].set_index("split") for method in (name, reference))
    by_split = (row[protocol.metric] - base[protocol.metric]).dropna()
    differences = by_split.to_numpy(float)
    n_train, n_test = base.loc[by_split.index, ["n_train", "n_test"]].mean()
    if len(differences) and protocol.has_fixed_splits and run.predictions is not None:
        new_data = sample_test(_stored_gains(run.predictions, name, reference, protocol.metric), protocol.metric)
    else:
        new_data = corrected_t_test(differences, n_train, n_test)
    return _Comparison(differences, paired_t_test(differences, n_test), new_data)


def _stored_gains(predictions: pd.DataFrame, name: str, reference: str, metric: str) -> Gains:
    """Pair two rows of predictions.csv, in which every row lists the test samples in the same order."""
    row, base = (predictions[predictions["method"] == method] for method in (name, reference))
    hits, reference_hits = ((lines["label"] == lines["predicted"]).to_numpy() for lines in (row, base))
    return gains_of(np.arange(len(base)), hits, reference_hits, base["label"].to_numpy(str), metric)


def _frame(comparisons: Mapping[str, _Comparison], reference: str) -> pd.DataFrame:
    """Give the verdicts. Each question is a family of its own for Holm's adjustment."""
    names = pd.DataFrame({"method": list(comparisons), "reference": reference}, dtype=str)
    new_data = verdicts({name: comparison.new_data for name, comparison in comparisons.items()})
    this_set = verdicts({name: comparison.this_set for name, comparison in comparisons.items()})
    counts = pd.DataFrame(
        [_wins_ties_losses(comparison.differences) for comparison in comparisons.values()],
        columns=["wins", "ties", "losses"],
    )
    answers = this_set[["low", "high", "p_adjusted", "verdict"]].add_prefix(THIS_SET)
    return pd.concat([names, new_data, counts, answers], axis=1)


def _wins_ties_losses(differences: Array) -> tuple[int, int, int]:
    wins, losses = int(np.sum(differences >= ROUNDING)), int(np.sum(differences <= -ROUNDING))
    return wins, len(differences) - wins - losses, losses
