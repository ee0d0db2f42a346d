"""Principal components, from the smaller of the two scatter matrices.

For thousands of components, that takes a fraction of the time of a full or a randomised SVD.
"""

import numpy as np
from pydantic import PositiveInt
from scipy import linalg
from sklearn.utils import gen_batches

from lplc.errors import InputError, counted
from lplc.features.step import Learning, Matrix, RowStep, State

# A larger scatter matrix is float32, which halves the minutes and the gigabytes that it takes.
_MOST_IN_FLOAT64 = 4096
_BATCH = 1024  # rows that are added to the scatter matrix at a time


class PCA(Learning, RowStep):
    """Subtract the mean and project on the leading components. It does not whiten.

    Without ``subtract_mean`` the components are still those of the centred samples, but a sample is projected as it
    is. The eigenfaces of the sparse-representation papers are made so.
    """

    name = "pca"
    learns = "the PCA"
    libraries = ("numpy", "scipy")
    costly = True

    n_components: PositiveInt
    subtract_mean: bool = True

    def width(self, n_given: int | None) -> int:
        return self.n_components

    def check(self, n_samples: int, n_features: int | None) -> None:
        if n_features is not None and self.n_components > n_features:
            raise self._too_many(n_features, f"there are only {counted(n_features, 'feature')}")
        if self.n_components >= n_samples:
            raise self._too_many(n_samples - 1, f"it is fitted on {counted(n_samples, 'sample')}", more_samples=True)

    def fit(self, values: Matrix, labels: np.ndarray | None = None) -> State:
        """Return the (n_features,) ``mean`` and the (n_components, n_features) ``components``, of length 1."""
        self.check(*values.shape)
        mean = values.mean(axis=0, dtype=np.float64)
        magnitudes = np.maximum(values.max(axis=0), -values.min(axis=0), dtype=np.float64)
        values -= mean
        is_wide = len(values) < values.shape[1]
        variances, components = _leading_eigenvectors(values.T if is_wide else values, self.n_components)
        self._require_rank(variances > 10 * np.finfo(variances.dtype).eps * variances[0])
        if is_wide:  # the eigenvectors are then weights of the samples
            components = components @ values
        for component in components:
            # An eigenvector's sign is LAPACK's choice. Its largest entry decides it here.
            component /= np.linalg.norm(component) * np.sign(component[np.abs(component).argmax()])
        # The first test was against the rounding of the scatter matrix. This is that of the float32 features.
        rounding = np.array([np.sum((1e-7 * magnitudes * component) ** 2) for component in components])
        self._require_rank(variances > max(values.shape) * rounding)
        return {"mean": mean.astype(np.float32), "components": components}

    def apply(self, rows: Matrix, state: State) -> Matrix:
        return (rows - state["mean"] if self.subtract_mean else rows) @ state["components"].T

    def describe(self) -> str:
        return f"PCA to {counted(self.n_components, 'dimension')}" + ("" if self.subtract_mean else " (uncentred)")

    def _require_rank(self, above_rounding: np.ndarray) -> None:
        """Refuse the fit unless every component's variance is more than rounding could give."""
        if not above_rounding.all():
            cause = "some of the samples or features that it is fitted on depend on others, or are tiny beside them"
            raise self._too_many(int(above_rounding.argmin()), cause)

    def _too_many(self, most: int, cause: str, *, more_samples: bool = False) -> InputError:
        way_out = ", or fit it on all samples with `fit_on: all`" if more_samples and self.fit_on == "train" else ""
        return InputError(
            f"features: pca.n_components is {self.n_components}, but {cause}, which gives at most "
            f"{counted(most, 'component')}. Lower it{way_out}."
        )


def _leading_eigenvectors(tall: Matrix, count: int) -> tuple[np.ndarray, Matrix]:
    """Return the ``count`` largest eigenvalues of ``tall.T @ tall``, descending, and their eigenvectors as rows."""
    side = tall.shape[1]
    scatter = np.zeros((side, side), dtype=np.float64 if side <= _MOST_IN_FLOAT64 else np.float32, order="F")
    add_products = linalg.get_blas_funcs("syrk", (scatter,))
    for batch in gen_batches(len(tall), _BATCH):
        add_products(1.0, tall[batch].T, beta=1.0, c=scatter, lower=True, overwrite_c=True)
    values, vectors = linalg.eigh(scatter, driver="evd", overwrite_a=True, check_finite=False)
    return values[::-1][:count], vectors.T[::-1][:count].astype(np.float32, order="C")
