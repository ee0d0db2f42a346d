"""What the methods of a run are given: the splits and their features, joined into trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lplc.config.protocol import Corrupt
from lplc.config.schema import Config
from lplc.data.duplicates import exact_groups
from lplc.data.samples import Samples
from lplc.data.splits import Split
from lplc.errors import InputError
from lplc.experiment.datasets import load_samples, pipeline_of
from lplc.experiment.executor import Executor
from lplc.experiment.splitting import as_seen, splits_of
from lplc.experiment.tasks import Trial, task_seed
from lplc.features.matrix import Features
from lplc.features.pipeline import Pipeline
from lplc.features.step import Step
from lplc.files import array_digest, value_digest
from lplc.workers import Cores


@dataclass(frozen=True)
class Inputs:
    samples: Samples
    trials: list[Trial]  # one for each split, with the config's feature steps
    steps: list[dict[str, Any]]  # each of those steps' options or weights, code and libraries
    row_trials: dict[str, list[Trial]]  # of the rows that have steps of their own

    @property
    def splits(self) -> list[Split]:
        return [trial.split for trial in self.trials]

    @property
    def features(self) -> list[Features]:
        """Those of each split. They differ where a step learns from the training part, or images are corrupted."""
        return [trial.features for trial in self.trials]

    def trials_of(self, row: str) -> list[Trial]:
        return self.row_trials.get(row, self.trials)

    def test_copies(self) -> list[int]:
        """Count, for each split, the test samples whose file or row equals a training sample's."""
        groups = exact_groups(self.samples.values)
        return [int(np.isin(groups[split.test], groups[split.train]).sum()) for split in self.splits]


class TrialMaker:
    """Makes the trials of one list of feature steps, on any split or fold. It extracts the features on ``cores``."""

    def __init__(
        self, config: Config, steps: Sequence[Step], samples: Samples, cores: Cores, *, may_compute: bool = True
    ) -> None:
        self.protocol, self.samples = config.protocol, samples
        self._pipeline_on = partial(pipeline_of, steps, cores=cores, may_compute=may_compute)
        self.clean = self._pipeline_on(samples)  # the pipeline on the samples as they were loaded

    def split_trial(self, number: int, split: Split) -> Trial:
        """Fit the feature steps that learn on the training part of split ``number``."""
        return self._trial(self.pipeline(number, split, self.protocol.corrupt), number, split, is_fold=False)

    def fold_trials(self, number: int, train: np.ndarray, folds: Sequence[Split]) -> list[Trial]:
        """Do the same for each fold of that split's training part. No test image is corrupted for them."""
        pipeline = self.training_pipeline(number, train)
        trials = []
        for fold in folds:
            try:
                trials.append(self._trial(pipeline, number, fold, is_fold=True))
            except InputError as error:
                raise InputError(f"in a fold, which trains on {len(fold.train)} samples: {error}") from error
        return trials

    def training_pipeline(self, number: int, train: np.ndarray) -> Pipeline:
        """Return the pipeline for whoever knows only the training part of split ``number``."""
        return self.pipeline(number, Split(train, train[:0]), self.protocol.training_corruption)

    def pipeline(self, number: int, split: Split, corrupt: Corrupt | None) -> Pipeline:
        seen = as_seen(self.samples, corrupt, self.protocol.seed, number, split)
        return self.clean if seen is self.samples else self._pipeline_on(seen)

    def _trial(self, pipeline: Pipeline, number: int, split: Split, *, is_fold: bool) -> Trial:
        samples = self.samples
        features, seed = pipeline.features(split.train), task_seed(self.protocol.seed, number)
        digests = {
            "the labels": value_digest([samples.classes, array_digest(samples.labels.astype("<i8"))]),
            "the features": pipeline.digest(features),
            "the splits or their seed": value_digest([number, seed, split.train.tolist(), split.test.tolist()]),
        }
        return Trial(number, split, features, samples.labels, samples.classes, seed, digests, is_fold)


def prepare(
    config: Config, samples: Samples, cores: Cores, executor: Executor | None = None, *, may_compute: bool = True
) -> Inputs:
    """Split the samples, and extract their features on ``cores``.

    An ``executor`` first reserves memory for the config's rows, so that a refusal comes before the long extraction.
    Without ``may_compute``, features that are not cached raise ``NotCachedError``.
    """
    splits = splits_of(config, samples, cores, may_compute=may_compute)
    maker_of = partial(TrialMaker, config, samples=samples, cores=cores, may_compute=may_compute)
    common = maker_of(config.features)
    makers = {name: maker_of(row.features) for name, row in config.run_rows.items() if row.features is not None}
    if executor is not None:
        n_train = max(len(split.train) for split in splits)
        for name, row in config.run_rows.items():
            shape = n_train, makers.get(name, common).clean.width or 1, len(samples.classes)
            executor.limit_to_memory([(name, row.find_method(), row.resolved_params())], shape)

    def trials(maker: TrialMaker) -> list[Trial]:
        return [maker.split_trial(number, split) for number, split in enumerate(splits)]

    row_trials = {name: trials(maker) for name, maker in makers.items()}
    return Inputs(samples, trials(common), common.clean.identities, row_trials)


def load_inputs(config: Config, cores: Cores) -> Inputs:
    """Find or download the samples, and ``prepare`` them."""
    return prepare(config, load_samples(config.dataset), cores)
