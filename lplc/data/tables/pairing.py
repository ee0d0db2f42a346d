"""Find which of a file's arrays are the samples and which their labels, by their shapes.

Names only tell a test part from a training part, and settle a tie, of which the user is then told.
"""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lplc.data.tables.arrays import UNREAD_KINDS, ArrayFile
from lplc.data.tables.options import Options
from lplc.errors import InputError, log
from lplc.limits import MOST_BYTES

# As in Xtest, Test_DAT, probe, ttfea and X_te, but not in fea_latest.
_TEST = re.compile(r"(?<!la)(?<!con)test|probe|(^|[._])tt|(^[xy]?|[._])(tt|te|ts|tst)($|[._])", re.IGNORECASE)
# As in Xtrain, gallery, X_trn and trls, but not in truth.
_TRAINING = re.compile(r"train|gallery|(^[xy]?|[._])trn?($|[._])|^tr(?!u)", re.IGNORECASE)
# As in trainlabels, gnd, gt, ytest, trls and H_train.
_LABELS = re.compile(r"lab|gnd|class|target|truth|categ|(^|[._])(gt|y|h_)|ls$", re.IGNORECASE)
_PART_AFFIX = re.compile(r"^t[rt]_|_(train|test)$", re.IGNORECASE)
_USUAL_SAMPLES = ("X", "x", "features", "fea", "data", "featureMat")
_USUAL_LABELS = ("y", "Y", "labels", "label", "gnd", "target", "labelMat")
# An array with another name than labels have is read, to see whether it is one-hot, only up to this size.
_MOST_PROBED_BYTES = 2**28
CUBE = "a cube of bands and its map of classes. Save each labelled pixel's bands as a row, with its class as the label"


class Pair(NamedTuple):
    """The names of a matrix and of its labels."""

    samples: str
    labels: str


def find_pairs(file: ArrayFile, options: Options) -> list[Pair]:
    """Return one pair, or those of a training, a test and perhaps a validation part."""
    samples, labels = _given(file, "samples", options.samples), _given(file, "labels", options.labels)
    if samples and labels:
        fitting, pairs = [], list(map(Pair, samples, labels))
    else:
        fitting = _fitting_pairs(file, samples, labels)
        groups = [[pair for pair in fitting if name in pair] for name in samples or labels] or _by_part(file, fitting)
        pairs = [_only_pair(file, group, is_split=len(groups) > 1) for group in groups]
    # Each part needs two arrays of its own.
    if len({name for pair in pairs for name in pair}) < 2 * max(len(pairs), len(samples), len(labels)):
        raise InputError(f"{file.path}: dataset.samples and dataset.labels must name an array each for every part")
    pairs += _validation_pair(file, pairs)
    used = {name for pair in pairs for name in pair}
    others = [name for name, array in file.variables.items() if name not in used and set(array.shape) != {1}]
    has_odd_labels = not labels and not _LABELS.search(pairs[0].labels)
    if not samples:
        _refuse_a_stand_in(file, pairs[0], others, has_odd_labels=has_odd_labels)
    rivals = [name for name in others if any(name in pair for pair in fitting) or _is_named_part(file, name)]
    is_all_named = len(samples) == len(labels) == len(pairs)
    if not is_all_named and (others or has_odd_labels or len(pairs) > 1):
        (log.warning if has_odd_labels or (rivals and not samples) else log.info)(
            "%s: reads %s%s. dataset.samples and dataset.labels can name others.",
            file.path,
            " and ".join(f"{pair.samples} with the labels {pair.labels}" for pair in pairs),
            f", and skips {file.contents(others)}" if others else "",
        )
    return pairs


def _refuse_a_stand_in(file: ArrayFile, pair: Pair, others: list[str], *, has_odd_labels: bool) -> None:
    """Refuse a pair that was found only because what is meant, by its name, is unreadable or has a wrong length."""
    meant = list(filter(_LABELS.search, others)) if has_odd_labels else []
    if _TEST.search(pair.samples):
        meant += filter(_TRAINING.search, others)
    if meant:
        raise InputError(
            f"{file.path} holds {file.contents()}. Only {pair.samples} and {pair.labels} fit each other, and "
            f"{meant[0]} does not: it has another length, or is {UNREAD_KINDS}. Mend it, or name the arrays in "
            "dataset.samples and dataset.labels"
        )


def _is_named_part(file: ArrayFile, name: str) -> bool:
    return _is_matrix(file, name) and bool(_TEST.search(name) or _TRAINING.search(name))


def find_queries(file: ArrayFile, options: Options, width: int, trained_on: str | list[str] | None) -> str:
    """Return the name of the samples to predict, of ``width`` features. In a split file, that is the test part.

    ``trained_on`` is the training file's ``dataset.samples``. A file that has that array is read from it.
    """

    def has_width(name: str) -> bool:
        shape = file.variables[name].shape
        return width in (math.prod(shape[1:]), math.prod(shape[:-1]))

    known = [name for name in np.atleast_1d(trained_on or []).tolist()[-1:] if name in file.variables]
    names = _given(file, "samples", options.samples)[-1:] or known or list(file.variables)
    matrices = _preferred(names, lambda name: _is_matrix(file, name), has_width)
    found = _preferred(
        matrices,
        _TEST.search,
        lambda name: name in _USUAL_SAMPLES,
        lambda name: any(pair.samples == name for pair in _fitting_pairs(file, [], [])),
    )
    if len(found) != 1:
        raise InputError(f"{file.path} holds {file.contents()}. Name the samples in dataset.samples")
    if len(matrices) > 1:
        log.info("%s: of %s, reads %s. dataset.samples can name another.", file.path, file.contents(matrices), *found)
    return found[0]


def _given(file: ArrayFile, option: str, value: str | list[str] | None) -> list[str]:
    """Return the arrays that an option names, if any. The file must have them."""
    names = [value] if isinstance(value, str) else value or []
    if absent := [name for name in names if name not in file.variables]:
        raise InputError(
            f"{file.path} has no array {absent[0]!r}. It holds {file.contents()}: correct dataset.{option}"
        )
    return names


def _preferred(choices: list[Any], *preferences: Callable[[Any], object]) -> list[Any]:
    """Narrow several choices down by each preference in turn, passing over one that none of them meets."""
    for is_preferred in preferences:
        if len(choices) > 1:
            choices = list(filter(is_preferred, choices)) or choices
    return choices


def _is_matrix(file: ArrayFile, name: str) -> bool:
    """Tell whether the array may hold samples. Only its name can show that a vector does."""
    return sum(side > 1 for side in file.variables[name].shape) > 1 or name in _USUAL_SAMPLES


def _fitting_pairs(file: ArrayFile, samples: list[str], labels: list[str]) -> list[Pair]:
    """Pair each matrix with every vector or one-hot matrix that is as long as its first or its last side."""
    shapes = {name: variable.shape for name, variable in file.variables.items() if math.prod(variable.shape) > 1}
    pairs = [
        Pair(matrix, target)
        for matrix in shapes
        if (matrix in samples if samples else _is_matrix(file, matrix))
        for target in labels or shapes
        if target != matrix and max(shapes.get(target, (0,))) in (shapes[matrix][0], shapes[matrix][-1])
    ]
    targets = set(labels) or {name for name in {pair.labels for pair in pairs} if _may_be_labels(file, name)}
    return [pair for pair in pairs if pair.labels in targets and pair.samples not in targets]


def _may_be_labels(file: ArrayFile, name: str) -> bool:
    """Tell whether the array is a vector, or a one-hot matrix: one with a 1 for each sample, among zeros or -1.

    Under a name that labels have, some 1s may be missing, so that the message can say which.
    """
    if not _is_matrix(file, name):
        return True
    variable, is_named = file.variables[name], bool(_LABELS.search(name))
    is_possible = len(variable.shape) == 2 and _PART_AFFIX.sub("", name) not in _USUAL_SAMPLES
    if is_possible and variable.n_bytes <= (MOST_BYTES if is_named else _MOST_PROBED_BYTES):
        with suppress(InputError, TypeError):  # it holds no plain numbers
            marks = file.read(name)
            n_ones, n_samples = np.sum(marks == 1), max(marks.shape)
            has_its_ones = 0 < n_ones <= n_samples if is_named else n_ones == n_samples > min(marks.shape)
            return bool(has_its_ones and np.isin(marks, (-1, 0, 1)).all())
    return False


def _by_part(file: ArrayFile, pairs: list[Pair]) -> list[list[Pair]]:
    """Sort the pairs into those for training and those for testing, or return them as one group."""

    def width(pair: Pair) -> float:
        return math.prod(file.variables[pair.samples].shape) / max(file.variables[pair.labels].shape)

    training = [pair for pair in pairs if not any(map(_TEST.search, pair))]
    test = [pair for pair in pairs if all(map(_TEST.search, pair))]
    if not any(_TRAINING.search(pair.samples) for pair in training):
        test = [pair for pair in test if width(pair) in map(width, training)]  # others are results, not samples
    elif any(pair.samples in _USUAL_SAMPLES and pair.labels in _USUAL_LABELS for pair in training):
        return [pairs]  # the whole set lies beside one split of it
    return [training, test] if training and test else [pairs]


def _only_pair(file: ArrayFile, pairs: list[Pair], *, is_split: bool) -> Pair:
    """Return the one pair that is meant. If there is none, or there are several, the user must say."""
    has_repeats = cache(lambda name: len(np.unique(targets := file.read(name))) < targets.size)
    found = _preferred(
        pairs,
        lambda pair: bool(_TEST.search(pair.samples)) == bool(_TEST.search(pair.labels)),
        lambda pair: is_split and all(map(_TRAINING.search, pair)),
        lambda pair: _PART_AFFIX.sub("", pair.samples) in _USUAL_SAMPLES,
        lambda pair: _PART_AFFIX.sub("", pair.labels) in _USUAL_LABELS,
        lambda pair: pair.samples in _USUAL_SAMPLES and pair.labels in _USUAL_LABELS,
        lambda pair: has_repeats(pair.labels),  # unlike names or row numbers
    )
    if len(found) == 1:
        return found[0]
    problem = "Several matrices and labels fit each other" if found else "No labels are as long as a side of a matrix"
    advice = f" What has no shape here may be {UNREAD_KINDS}."
    if not found and any(len(variable.shape) == 3 for variable in file.variables.values()):
        problem += f". Perhaps the data is {CUBE}"
    raise InputError(
        f"{file.path} holds {file.contents()}. {problem}. Name the features in dataset.samples and their labels in "
        "dataset.labels, which may be another file; for a training and a test part, give each as a list of two."
        + (advice if any(not variable.item_size for variable in file.variables.values()) else "")
    )


def _validation_pair(file: ArrayFile, pairs: list[Pair]) -> list[Pair]:
    """Return the validation part if there is one, such as ``X_val`` and ``y_val`` beside ``X_train``, ``y_train``."""
    unused = file.variables.keys() - {name for pair in pairs for name in pair}
    named = [Pair(*(name.replace("train", word) for name in pairs[0])) for word in ("val", "valid", "validation")]
    return [pair for pair in named if len(pairs) == 2 and set(pair) <= unused][:1]
