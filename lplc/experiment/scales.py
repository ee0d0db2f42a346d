"""The part of the samples' check that depends on the config's steps: a few columns that dwarf all others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lplc.config.schema import Config
from lplc.data.checks import acceptable, dwarfing_features, exclusion
from lplc.data.samples import Samples
from lplc.errors import InputError, log
from lplc.experiment.datasets import pipeline_of
from lplc.features.kernel import Kernel
from lplc.features.step import Step
from lplc.features.transforms import Standardize, UnitNorm
from lplc.workers import Cores

# Up to so many features, a few samples of one class span them all, so no class has a subspace of its own.
MOST_MEASUREMENTS = 40
MOST_LANDMARKS = 500
_PROBED_ROWS = 300


def suited(config: Config, samples: Samples) -> Config:
    """Give a table in mixed units suitable steps if the config names none, and refuse steps that leave them mixed."""
    accepted = config.dataset.accept or []
    if "scale" in accepted or not isinstance(samples.values, np.ndarray):
        return config
    if 0 < samples.in_test_part().mean() < 1:
        samples = samples.take(~samples.in_test_part())
    if not (dwarfing := dwarfing_features(rows := np.asarray(samples.values))):
        return config
    named, line = exclusion(samples, dwarfing)
    if "features" not in config.model_fields_set and has_mixed_units(rows):
        log.info("The features are standardised, since the others are dwarfed by %s.", named)
        last = Kernel(most_landmarks=MOST_LANDMARKS) if rows.shape[1] <= MOST_MEASUREMENTS else UnitNorm()
        config = config.model_copy(update={"features": [Standardize(), last]})
    # A search needs only one list of steps that serves.
    choices = map(config.candidates_of, config.run_rows.values())
    for candidates in {repr(candidates): candidates for candidates in choices}.values():
        if all(_depend_on_the_units(steps, samples, dwarfing) for steps in candidates):
            with acceptable("scale", accepted):
                raise InputError(
                    f"after the feature steps, all other columns are dwarfed by {named}. For measurements in other "
                    f"units, start the steps with standardize. For what is no feature, set {line}"
                )
    return config


def has_mixed_units(rows: np.ndarray) -> bool:
    """Tell whether some measurements dwarf others.

    Many features of one size beside a few large ones are no such case, but an embedding and facts about its images.
    """
    if not (dwarfing := dwarfing_features(rows)):
        return False
    spreads = np.delete(rows[:: 1 + len(rows) // _PROBED_ROWS].std(axis=0), list(dwarfing))
    return rows.shape[1] <= MOST_MEASUREMENTS or bool(spreads.max() > 3 * np.median(spreads))


def _depend_on_the_units(steps: Sequence[Step], samples: Samples, dwarfing: dict[int, float]) -> bool:
    """Tell whether the samples would lie quite otherwise to each other, were those features of the usual size."""
    shrunk = np.array(samples.values)
    shrunk[:, list(dwarfing)] /= list(dwarfing.values())
    everything, grams = np.arange(len(shrunk)), []
    for version in (samples, replace(samples, values=shrunk)):
        features = pipeline_of(steps, version, Cores(1, 1)).features(everything)
        probed = features[everything[:: 1 + len(everything) // _PROBED_ROWS]].astype(float)
        probed -= probed.mean(axis=0)
        grams.append(probed @ probed.T)
    return bool(np.linalg.norm(grams[0] - grams[1]) > np.linalg.norm(grams[1]) / 2)
