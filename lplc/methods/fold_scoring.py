"""The base of methods that score a setting from a fold's shared products, without building a whole model."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lplc.methods.base import Classifier, clear_failures
from lplc.search.folds import Fold
from lplc.solvers.arrays import Array
from lplc.solvers.threads import own_threads


class FoldScoringClassifier(Classifier):
    """Defines ``_fold_scores``, which a search calls in place of ``fit`` and ``decision_function``."""

    @abstractmethod
    def _fold_scores(self, fold: Fold, previous: Any) -> Array:
        """Score the fold's queries, (n_queries, n_classes). It may set any attributes, and use ``_shared``.

        ``previous`` is the estimator that scored the setting before this one, or None. A solver may start from it.
        """

    def _score_settings(self, settings: Sequence[Mapping[str, Any]], fold: Fold) -> Iterator[Array]:
        previous = None
        for setting in settings:
            model = self._variant(setting, fold)
            model.check_params()
            if previous is None:
                model._check_samples(fold.samples)
            with clear_failures(), own_threads():
                scores, previous = model._fold_scores(fold, previous), model
                if not np.isfinite(scores).all():
                    raise FloatingPointError("the scores are not finite")
            yield scores
