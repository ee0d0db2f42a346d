"""From a config's ``class_names`` to a vector for each class, which can be compared with the samples' features."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lplc.config.class_names import USE_A_READING_NETWORK, ClassNames
from lplc.config.dataset import Dataset
from lplc.data.samples import Samples
from lplc.data.tables.class_vectors import read_class_vectors
from lplc.errors import InputError
from lplc.features.class_vectors import carried
from lplc.features.deep import Deep
from lplc.features.join import Join
from lplc.features.pipeline import Pipeline
from lplc.features.step import Matrix, Step, parts_of
from lplc.features.text import embedded


def class_vectors_of(
    names: ClassNames, dataset: Dataset, samples: Samples, pipeline: Pipeline, width_after: Callable[[list[Step]], int]
) -> Matrix:
    """Return the (n_classes, width) vectors after the pipeline's steps. ``width_after`` counts a branch's features."""
    parts, given = parts_of(pipeline.steps), None
    if names.vectors:
        width = np.asarray(samples.values).shape[1]
        given = read_class_vectors(Path(str(dataset.path)), names.vectors, samples.classes, width)
    identities = dict(zip(map(repr, parts), _of_parts(pipeline.identities), strict=True))

    def embed(step: Deep) -> Matrix | None:
        texts = names.texts(samples.classes, samples.words)
        return embedded(texts, step, identities[repr(step)], pipeline.cache)

    if (vectors := carried(pipeline.steps, given, embed, width_after)) is None:
        networks = " and ".join(step.model for step in parts if isinstance(step, Deep))
        raise InputError(
            f"class_names needs a network that reads text, with no other step than unit_norm after it, and the "
            f"features have {networks}. {USE_A_READING_NETWORK}"
        )
    return vectors


def _of_parts(identities: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield the steps' identities, with those of the steps within a join in place of its own."""
    for identity in identities:
        if identity["step"] == Join.name:
            for branch in identity["options"]["branches"]:
                yield from _of_parts(branch)
        else:
            yield identity
