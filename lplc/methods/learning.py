"""What the rival dictionary learners share in a search: one span and one start for all settings, and a rough mode."""

import math
from collections.abc import Callable, Hashable
from numbers import Integral
from typing import TypeVar

from lplc.methods.coding import DictionaryClassifier, SubspaceClassifier
from lplc.methods.parameters import Seed
from lplc.solvers.arrays import Array, sort_by_class
from lplc.solvers.descent import descend
from lplc.solvers.span import Span

T = TypeVar("T")

# An estimate learns for this share of `max_iter`. The settings' order shows long before the objective settles.
_ROUGH_SHARE = 0.3


def class_span(samples: Array, labels: Array) -> tuple[Span, list[slice]]:
    """Sort the samples by class, and return their span and each class's rows."""
    samples, rows = sort_by_class(samples, labels)
    return Span.of(samples), rows


class SeededClassifier(SubspaceClassifier):
    """Learns from a random start, in the span of the samples."""

    atoms_per_class: int
    random_state: Seed

    def _class_span(self, samples: Array, labels: Array) -> tuple[Span, list[slice]]:
        """Return ``class_span``, which must stay unchanged."""
        return self._shared(("class span", samples.dtype), lambda: class_span(samples, labels))

    def _shared_start(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Call ``_shared`` for a result that also depends on ``atoms_per_class`` and the seed."""
        # Only a number stands for the same draws each time.
        if not isinstance(self.random_state, Integral):
            return compute()
        return self._shared((type(self), key, self.atoms_per_class, self.random_state), compute)


class DescentClassifier(SeededClassifier, DictionaryClassifier):
    """Lowers an objective, and takes fewer iterations where a search asks only for an estimate."""

    def _is_rough(self) -> bool:
        return self._fold is not None and self._fold.rough

    def _most_iterations(self) -> int:
        return math.ceil(_ROUGH_SHARE * self.max_iter) if self._is_rough() else int(self.max_iter)

    def _descend(self, iterate: Callable[[], float]) -> None:
        self.objective_ = descend(iterate, self._most_iterations(), self.tol)
        self.n_iter_ = len(self.objective_)
