"""What the classes' names add to a few photos: a part of four sets, from their images, through SigLIP 2.

    python benchmarks/names.py [FOLDER]

Of each set it takes every k-th class, with k as small as leaves at most 27, and 250 images in all, evenly spaced within
each class. The prompt is the default, and every weight is chosen on the shots. FOLDER keeps the copies and the records.
It exits with 1 if a target is missed.
"""

import json
import math
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lplc
from lplc.config.class_names import plain_words
from lplc.config.dataset import Dataset
from lplc.data.named.manifests import manifest_of
from lplc.experiment.datasets import load_samples

SETS = ("grocery", "rsscn7", "flowers102", "cifar100")
MOST_CLASSES, N_IMAGES = 27, 250
NETWORK = {"deep": {"model": "google/siglip2-base-patch16-224"}}
SHOTS, N_SPLITS = (1, 2, 4), 10
ROWS = {
    "names": {"method": "zero-shot"},
    "photos": {"method": "auto", "class_names": False},
    "both": {"method": "auto"},
    "tip-adapter": {},
    "crc-photos": {"method": "crc", "class_names": False},
    "crc-both": {"method": "crc"},
}


def copy_part(name: str, folder: Path) -> None:
    """Copy the part of a named set into a folder for each class."""
    samples = load_samples(Dataset(loader=name))
    labels = range(0, len(samples.classes), math.ceil(len(samples.classes) / MOST_CLASSES))
    for label in labels:
        members = np.flatnonzero(samples.labels == label)
        (folder / samples.classes[label]).mkdir(parents=True, exist_ok=True)
        for position in members[np.linspace(0, len(members) - 1, N_IMAGES // len(labels), dtype=int)]:
            source = samples.values.sources[position]
            shutil.copyfile(source, folder / samples.classes[label] / f"{position}{source.suffix}")


def accuracies(photos: Path, words: dict[str, str], shots: int, rows: dict[str, Any], out: str) -> pd.Series:
    config = {
        "dataset": {"loader": "images", "path": str(photos)},
        "features": [NETWORK, "unit_norm"],
        "class_names": {"rename": words},
        "protocol": {"train_per_class": shots, "splits": N_SPLITS},
        "methods": rows,
    }
    (file := photos.with_name(f"{out}.yaml")).write_text(json.dumps(config))
    return lplc.run(file, out=file.with_suffix("")).groupby("method", sort=False)["accuracy"].mean()


def measured(name: str, folder: Path) -> Iterator[pd.Series]:
    copy_part(name, photos := folder / name / "photos")
    labels = sorted(path.name for path in photos.iterdir())
    own = dict(zip(load_samples(Dataset(loader=name)).classes, manifest_of(name).words, strict=False))
    words = {label: own.get(label) or plain_words(label) for label in labels}
    for shots in SHOTS:
        # Each class gets the name of the next one in a random circle, so that none is right.
        circle = np.random.RandomState(shots).permutation(labels).tolist()
        wrong = {label: words[other] for label, other in zip(circle, circle[1:] + circle[:1], strict=True)}
        scores = [
            accuracies(photos, words, shots, ROWS, f"{shots}-shots"),
            accuracies(photos, wrong, shots, {"shuffled": {"method": "auto"}}, f"{shots}-shots-shuffled"),
        ]
        yield pd.concat(scores).rename((name, shots))


def main(folder: Path) -> int:
    table = pd.DataFrame([line for name in SETS for line in measured(name, folder)])
    table.index = pd.MultiIndex.from_tuples(table.index, names=["set", "shots"])
    print(table.round(1).to_string(), table.groupby("shots").mean().round(1).to_string(), sep="\n\n")
    better = table[["names", "photos"]].max(axis=1)
    lead = table["both"] - table["photos"]
    targets = {
        "above names alone and photos alone": (table["both"] > better)
        | ((better > 97) & (table["both"] >= better - 0.5)),
        "8 points above photos alone at one shot": lead.groupby("shots").mean().loc[[1]] >= 8,
        "level with Tip-Adapter": table["both"] >= table["tip-adapter"],
        "within 1.5 points of photos alone with shuffled names": table["shuffled"] >= table["photos"] - 1.5,
    }
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met.all() else f'MISSED at {is_met.index[~is_met].tolist()}'}")
    return int(not all(is_met.all() for is_met in targets.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()))
