"""``lplc predict``."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lplc.config.layers import Layer
from lplc.data.tables.options import FEATURE, Reading
from lplc.errors import InputError, RunError, log
from lplc.files import user_path
from lplc.models.model import Model
from lplc.models.model_file import load_model
from lplc.progress import progress_bar
from lplc.store.csv_files import csv
from lplc.workers import share_cores
from lplc.workflows.queries import queries


def predict(
    model_path: str,
    paths: Sequence[str],
    layers: Sequence[Layer],
    *,
    jobs: int | None,
    top: int | None = None,
    reject: float | None = None,
    skip_unreadable: bool = False,
) -> str:
    """Classify the samples at the paths, and return CSV. Unless they are skipped, one unreadable file stops all."""
    loaded, cores = load_model(model_path), share_cores(jobs)
    model = loaded if isinstance(loaded, Model) else _bare(loaded)
    _check_options(model, top, reject)
    groups = queries(model, [user_path(path) for path in paths], layers, cores, skip=skip_unreadable)
    names, parts = [name for group, _ in groups for name in group], []
    with warnings.catch_warnings(record=True) as caught, progress_bar(total=len(names), unit="sample", delay=2) as bar:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        batches = (rows for _, values in groups for rows in model.features(values, cores))
        for rows in [np.concatenate(list(batches))] if model.estimator.transductive else batches:
            parts.append(_decisions(model, rows, top, reject))
            bar.update(len(rows))
    for message in sorted({str(warning.message) for warning in caught}):
        log.warning("%s", message)
    lines = pd.concat(parts, ignore_index=True)
    lines.insert(0, "sample", np.repeat(np.array(names, dtype=object), len(lines) // len(names)))
    return csv(lines)


def _bare(estimator: Any) -> Model:
    """Wrap an estimator that was saved without feature steps."""
    columns = getattr(estimator, "feature_names_in_", None)
    titles = None if columns is None else list(columns)
    return Model(estimator, (), Reading(roles=FEATURE * estimator.n_features_in_, titles=titles))


def _check_options(model: Model, top: int | None, reject: float | None) -> None:
    if reject is not None and not 0 <= reject < 1:
        raise InputError(f"--reject must be at least 0 and below 1, such as 0.05 for 5%, not {reject:g}")
    if top is None and reject is None:
        return
    try:
        _, novelty = model.held_out_parts()
    except InputError as error:
        raise InputError(f"{'--top' if top else '--reject'}: {error} Without the option, this one predicts.") from error
    if reject and reject < novelty.least_share:
        log.warning(
            "the model held out %d samples, too few for --reject %g. It rejects about %.2g of known samples. "
            "For a lower share, fit it on more samples.",
            len(novelty.known_distances),
            reject,
            novelty.least_share,
        )


def _decisions(model: Model, rows: np.ndarray, top: int | None, reject: float | None) -> pd.DataFrame:
    """Return a line for each row's best class, or for each of its ``top`` best ones."""
    try:
        scores = model.scores(rows)
    except ValueError as error:
        raise RunError(f"the model failed on these samples: {error}") from error
    best = np.argsort(-scores, axis=1, kind="stable")[:, : top or 1]
    # With two classes, a class's score is its lead.
    shown = scores - scores[:, ::-1] if scores.shape[1] == 2 else scores
    labels = model.classes_[best]
    if reject is not None:
        labels = labels.astype(object)
        labels[model.are_novel(rows, reject)] = ""
    lines = {"label": labels.ravel(), "score": _rounded(np.take_along_axis(shown, best, 1), 7)}
    if top:
        logs = model.held_out_parts()[0].log_probabilities(scores)
        lines["rank"] = np.tile(np.arange(1, best.shape[1] + 1), len(rows))
        lines["probability"] = _rounded(np.exp(np.take_along_axis(logs, best, 1)), 6)
    return pd.DataFrame(lines)


def _rounded(numbers: np.ndarray, n_digits: int) -> list[float]:
    return [float(f"{number:z.{n_digits}g}") for number in numbers.flat]
