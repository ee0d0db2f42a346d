"""A classifier together with the feature steps that were fitted for it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from sklearn.utils import check_array, gen_batches

from lplc.data.images import Folding, Images, as_shown
from lplc.data.tables.options import Reading
from lplc.errors import InputError
from lplc.features.extraction import extract
from lplc.features.fitted import function_of
from lplc.features.step import Matrix, State, Step
from lplc.files import file_digest, reading_files, value_digest
from lplc.methods.base import Classifier
from lplc.models.calibration import Calibration
from lplc.models.novelty import Novelty, as_measured
from lplc.solvers.arrays import for_each_class
from lplc.workers import Cores

Queries = ArrayLike | Iterable[str | PathLike[str] | Image.Image]

_IMAGE = (str, PathLike, Image.Image)  # the ways to give one
_BATCH = 1024
_ONE_CORE = Cores(1, 1)


@dataclass(frozen=True)
class Model:
    """What ``lplc fit`` saves and ``load_model`` gives. Its public members are those with a docstring.

    It takes samples of the kind that it was fitted on: paths or Pillow images, or a matrix with a row for each.
    One that was fitted on a table with ``image_shape`` takes both.
    """

    estimator: Classifier
    """The fitted classifier, which takes features and gives the class names. It knows nothing of the offsets."""
    steps: Sequence[tuple[Step, State]] = field(default=(), repr=False)
    reading: Reading | None = field(default=None, repr=False)  # of its training file; None if it takes only images
    weights: str | None = field(default=None, repr=False)  # the digest of a pretrained network
    folding: Folding | None = field(default=None, repr=False)  # where its images were a table's rows
    # These three are from held-out samples, so a model may lack them.
    calibration: Calibration | None = field(default=None, repr=False)
    novelty: Novelty | None = field(default=None, repr=False)
    offsets: list[float] | None = field(default=None, repr=False)  # added to the scores of uneven classes

    @property
    def classes_(self) -> NDArray[Any]:
        """The class names, in the order of the scores."""
        return self.estimator.classes_

    def decision_function(self, X: Queries) -> NDArray[Any]:
        """(n_samples, n_classes) scores, higher is better; for two classes, the second's lead, (n_samples,)."""
        scores = self._all_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Queries) -> NDArray[Any]:
        """The class name of each sample."""
        return self.classes_[self._all_scores(X).argmax(axis=1)]

    def predict_proba(self, X: Queries) -> NDArray[Any]:
        """(n_samples, n_classes) probabilities, calibrated on held-out samples."""
        calibration, _ = self.held_out_parts()
        return np.exp(calibration.log_probabilities(self._all_scores(X)))

    def rejects(self, X: Queries, share: float) -> NDArray[np.bool_]:
        """Whether each sample is none of the classes, at the threshold that rejects this share of known samples."""
        return np.concatenate([self.are_novel(rows, share) for rows in self.features(self._checked(X))])

    def are_novel(self, rows: Matrix, share: float) -> NDArray[np.bool_]:
        _, novelty = self.held_out_parts()
        return novelty.is_beyond(as_measured(rows, [step for step, _ in self.steps]), share)

    def held_out_parts(self) -> tuple[Calibration, Novelty]:
        if self.calibration is None or self.novelty is None:
            raise InputError(
                "the model has no probabilities and no threshold for rejecting, which are fitted on held-out samples. "
                "It had too few samples to spare any, or is from save_model or an earlier lplc. "
                "For both, run `lplc fit` with several samples of each class."
            )
        return self.calibration, self.novelty

    def scores(self, rows: Matrix) -> NDArray[Any]:
        scores = for_each_class(self.estimator.decision_function(rows))
        return scores if self.offsets is None else scores + self.offsets

    def _all_scores(self, X: Queries) -> NDArray[Any]:
        return np.concatenate([self.scores(rows) for rows in self.features(self._checked(X))])

    def features(self, values: Images | Matrix, cores: Cores = _ONE_CORE) -> Iterator[Matrix]:
        # In batches, so that memory does not grow with the number of samples.
        if self.folding and not isinstance(values, Images):
            values = self.folding.images(values)
        if not isinstance(values, Images):
            return map(function_of(self.steps), (values[batch] for batch in gen_batches(len(values), _BATCH)))
        step, _ = self.steps[0]
        if self.weights != weights_of(step):
            raise InputError(
                f"the model was fitted on the {step.describe()}, and that network's files have changed since. "
                "Restore them, or fit the model again."
            )
        return map(function_of(self.steps[1:]), extract(step, function_of(self.steps[:1]), cores, values))

    def _checked(self, given: Any) -> Images | Matrix:
        if self.reading is None or (self.folding and len(getattr(given, "shape", ())) != 2):
            given = [given] if isinstance(given, _IMAGE) else list(given)
            if self.reading is None or any(isinstance(item, _IMAGE) for item in given):
                return images_of(given)
        titles, width = self.reading.titles, len(self.reading.features)
        if titles and any(isinstance(name, str) for name in getattr(given, "columns", ())):
            present = {str(name): name for name in given.columns}
            if absent := [name for name in titles if name not in present]:
                raise ValueError(f"X has no column {absent[0]!r}. To match by position, pass X.to_numpy()")
            given = given[[present[name] for name in titles]]
        rows = check_array(given, dtype=np.float32)
        if rows.shape[1] != width:
            raise ValueError(f"X has {rows.shape[1]} features, and the model takes {width}")
        return rows


def weights_of(step: Step) -> str | None:
    """Return a digest of the step's pretrained networks, if it has any."""
    digests = [digest for part in step.parts() if (digest := part.identity()["options"].get("weights"))]
    return value_digest(digests) if len(digests) > 1 else next(iter(digests), None)


@reading_files()
def images_of(items: Iterable[Any]) -> Images:
    """Wrap paths or Pillow images as the feature steps take them."""
    given = list(items)
    if not given or not all(isinstance(item, _IMAGE) for item in given):
        raise ValueError("the model was fitted on images, so it takes a list of paths or of Pillow images")
    sources = [as_shown(item) if isinstance(item, Image.Image) else Path(item) for item in given]
    return Images(sources, [file_digest(source) if isinstance(source, Path) else "" for source in sources])
