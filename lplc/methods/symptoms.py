"""Signs in the training samples that a method's default weights will do badly. Each takes milliseconds to look for."""

import numpy as np

from lplc.solvers.arrays import Array, class_means, directions, sort_by_class
from lplc.solvers.ridge import gram_of, invert_positive, shifted

_MOST_LEFT_OUT = 800
_LEAST_LEAD = 5  # samples; fewer may be chance


def has_opposite_classes(samples: Array, labels: Array) -> bool:
    """Tell whether two classes' means point in nearly opposite directions, as a few classes' do once centred."""
    means = directions(class_means(*sort_by_class(samples, labels)))
    return bool((means @ means.T).min() < -0.8)


def classes_differ_in_weak_directions(samples: Array, labels: Array) -> bool:
    """Tell whether ridge regression is 15 points ahead of the nearest neighbour, with each sample left out in turn.

    That is so where something else than the class, such as the light, makes most of the samples' differences.
    """
    first = np.argsort(labels, kind="stable")[:_MOST_LEFT_OUT]
    gram, labels = gram_of(directions(samples[first])), labels[first]
    inverse, targets = invert_positive(shifted(gram, 1e-3)), labels[:, None] == np.arange(labels.max() + 1)
    by_ridge = (targets - inverse @ targets / inverse.diagonal()[:, None]).argmax(axis=1)
    by_neighbor = labels[shifted(gram, -3).argmax(axis=1)]
    return bool(np.sum(by_ridge == labels) - np.sum(by_neighbor == labels) > max(0.15 * len(labels), _LEAST_LEAD))
