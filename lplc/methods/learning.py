"""What the rival dictionary learners share in a search: one span and one start for all settings."""

from collections.abc import Callable, Hashable
from numbers import Integral
from typing import TypeVar

from lplc.methods.coding import SizedClassifier
from lplc.methods.parameters import Seed
from lplc.solvers.arrays import Array, sort_by_class
from lplc.solvers.span import Span

T = TypeVar("T")


def class_span(samples: Array, labels: Array) -> tuple[Span, list[slice]]:
    """Sort the samples by class, and return their span and each class's rows."""
    samples, rows = sort_by_class(samples, labels)
    return Span.of(samples), rows


class SeededClassifier(SizedClassifier):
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
