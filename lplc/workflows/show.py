"""``lplc data show``: counts, duplicates and pictures of a config's data."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from lplc.config.layers import Layer
from lplc.config.loading import input_files, load_config
from lplc.config.schema import Config
from lplc.data.checks import Finding
from lplc.data.duplicates import exact_groups
from lplc.data.images import Images
from lplc.data.samples import Samples
from lplc.data.splits import has_copy
from lplc.errors import InputError, counted, log
from lplc.experiment.datasets import credit_of, load_samples
from lplc.experiment.splitting import near_groups, splits_of
from lplc.outputs.owner import Output
from lplc.report.figures.gallery import montage
from lplc.report.markup import aligned
from lplc.store.csv_files import csv
from lplc.workers import Cores, share_cores
from lplc.workflows.request import out_folder

_SHOWN_GROUPS = 10
_MOST_ROWS = 200  # of a montage


def show(name_or_path: str, layers: Sequence[Layer], *, out: str | None, jobs: int | None) -> str:
    """Write the counts, the duplicates and their pictures, and return a summary."""
    config, cores = load_config(name_or_path, layers), share_cores(jobs)
    # This is the way to look at what the check refuses.
    samples = load_samples(config.dataset.model_copy(update={"accept": get_args(Finding)}))
    folder = out_folder(out, Path("results", config.name, "data"))
    sources = samples.values.sources if isinstance(samples.values, Images) else []
    images = [source for source in sources if isinstance(source, Path)]
    output = Output(folder, "data show", [*input_files(name_or_path, config), *images])
    output.check(["counts.csv", "duplicates.csv", "montage.png"])
    exact, near = exact_groups(samples.values), near_groups(samples, cores)
    counts, duplicates = _counts(samples), _duplicates(samples, exact, near)
    groups = [group for _, group in duplicates.groupby("group")]

    files = {"counts.csv": csv(counts).encode(), "duplicates.csv": csv(duplicates).encode()}
    classes = [
        (f"{name} ({count})", np.flatnonzero(samples.labels == label))
        for label, (name, count) in enumerate(counts[["class", "samples"]].to_numpy()[:_MOST_ROWS])
    ]
    files["montage.png"] = montage(samples, classes)
    if groups:
        files["duplicates.png"] = montage(samples, [(_listed(group), group.index) for group in groups[:_MOST_ROWS]])
    output.write(files, output.own_files("duplicates.png"))

    lines = [
        f"{credit_of(config.dataset).title}: {len(samples.labels)} samples in {len(samples.classes)} classes.",
        "",
        aligned([list(counts), *counts.astype(str).to_numpy().tolist()]),
        "",
        *_audit(groups, exact, near),
        *_leaks(config, samples, cores, exact, near),
        "",
        f"Wrote {', '.join(files)} to {folder}.",
    ]
    return "\n".join(lines)


def _counts(samples: Samples) -> pd.DataFrame:
    counts = pd.DataFrame({"class": samples.classes, "samples": np.bincount(samples.labels)})
    for part in ("train", "validation", "test"):
        if samples.parts and part in samples.parts:
            counts[part] = np.bincount(samples.labels[np.equal(samples.parts, part)], minlength=len(counts))
    return counts


def _duplicates(samples: Samples, exact: Any, near: Any) -> pd.DataFrame:
    """List the duplicates by position. Groups that span classes come first, since they are likely to be mistakes."""
    members = np.flatnonzero(np.bincount(near)[near] > 1)
    frame = pd.DataFrame({"first": near[members], "label": samples.labels[members]}, index=members)
    frame["pure"] = frame.groupby("first")["label"].transform("nunique") == 1
    frame = frame.sort_values(["pure", "first"], kind="stable")
    columns = {
        "group": pd.factorize(frame["first"])[0] + 1,
        "sample": [samples.names[position] for position in frame.index],
        "class": [samples.classes[label] for label in frame["label"]],
        "kind": np.where(np.bincount(exact)[exact[frame.index]] > 1, "exact", "near"),
    }
    return pd.DataFrame(columns, index=frame.index)


def _listed(group: pd.DataFrame) -> str:
    kind = "exact" if (group["kind"] == "exact").all() else "near"
    classes = f", in the classes {', '.join(group['class'].unique()[:4])}" if group["class"].nunique() > 1 else ""
    more = f" and {len(group) - 4} more" if len(group) > 4 else ""
    return f"{kind}{classes}: {', '.join(group['sample'][:4])}{more}"


def _audit(groups: list[pd.DataFrame], exact: Any, near: Any) -> Iterator[str]:
    n_exact, n_near = len(exact) - len(np.unique(exact)), len(np.unique(exact)) - len(np.unique(near))
    yield f"Duplicates: {n_exact} exact and {n_near} near. The first sample of each group is not counted."
    if n_mixed := sum(group["class"].nunique() > 1 for group in groups):
        yield f"In {counted(n_mixed, 'group')} of them, the classes differ."
    yield from (f"  {_listed(group)}" for group in groups[:_SHOWN_GROUPS])
    if len(groups) > _SHOWN_GROUPS:
        yield f"  and {counted(len(groups) - _SHOWN_GROUPS, 'more group')}"


def _leaks(config: Config, samples: Samples, cores: Cores, exact: Any, near: Any) -> Iterator[str]:
    """Say how many test samples have a copy among the training samples."""
    try:
        splits = splits_of(config, samples, cores)
    except InputError as error:
        log.warning("the config cannot split this data: %s", error)
        return
    means = [np.mean([has_copy(split, groups).sum() for split in splits]) for groups in (exact, near)]
    if means[1]:
        yield (
            f"On average {means[0]:.1f} of a split's {np.mean([len(split.test) for split in splits]):.0f} test samples "
            f"have an exact copy in training, and {means[1]:.1f} an exact or near one. To test none of those, set "
            "protocol.keep_together to near_copies."
        )
