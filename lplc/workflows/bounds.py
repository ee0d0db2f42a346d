"""``--check``: hold each row's mean to the bounds that its config states."""

import logging
from collections.abc import Iterator

import pandas as pd

from lplc.errors import InputError
from lplc.experiment.schema import Config

log = logging.getLogger(__name__)


def require_checkable(config: Config, own: Config) -> None:
    """``own`` is the config as its file states it, which is what the bounds were set for."""
    changed = [f"protocol.{key}" for key, value in config.protocol if value != getattr(own.protocol, key)]
    changed += ["features"] * ((config.features, config.feature_grid) != (own.features, own.feature_grid))
    changed += ["dataset"] * config.dataset.differs_from(own.dataset)
    if changed:
        raise InputError(
            f"--check: the bounds hold for the config's own data and splits, but the command changes "
            f"{', '.join(changed)}. Leave out that change, or --check."
        )
    if not any(row.bounds for row in config.methods.values()):
        raise InputError(
            f"--check: none of the rows {', '.join(config.methods)} has bounds. Give a row "
            "`bounds: [lowest, highest]`, in percent, in the config's own file."
        )


def missed_bounds(summary: pd.DataFrame, config: Config) -> Iterator[str]:
    """A row with no finished split is left to the report of its failure."""
    for (name, row), mean in zip(config.methods.items(), summary["mean"], strict=True):
        if row.bounds is None or pd.isna(mean):
            continue
        lowest, highest = row.bounds
        # The mean of equal percentages can miss them by a rounding error.
        if lowest <= round(mean, 9) <= highest:
            log.info("Check: %s has %.2f, within [%g, %g].", name, mean, lowest, highest)
        else:
            yield f"{name} has {mean:.3f}, outside its bounds [{lowest:g}, {highest:g}]"
