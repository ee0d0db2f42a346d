"""Discriminative representation with an l2 penalty between classes."""

import warnings

from lplc.errors import ModelWarning
from lplc.methods.parameters import POSITIVE, decades, estimator, parameter
from lplc.methods.representation.base import SystemClassifier
from lplc.solvers.arrays import sizes_of, squared_norms


@estimator
class DSRC(SystemClassifier):
    """Discriminative sparse representation by l2 regularisation.

    A query y gets the code a that minimises ``|y - X a|^2 + gamma sum_i sum_j |X_i a_i + X_j a_j|^2``,
    where the columns of X are the training samples, and i and j run over all classes. Decision rule: the
    class c with the smallest ``|y - X_c a_c|``.

    Parameters
    ----------
    gamma
        The weight of the term that decorrelates the classes' parts.

    Attributes
    ----------
    atoms_, projection_ : (n_samples, n_features)
        The training samples, sorted by class, and the map from a query to its code.

    Notes
    -----
    The formulas follow the authors' demonstration program, and give all seven figures of the paper's Table III. Its
    gamma is this one as printed, and the grid is the paper's.
    The sum includes i = j. The system is singular when a class holds duplicates, or more samples than
    features, so 1e-10 of its largest diagonal entry is added as a ridge. A class that spans all features
    then explains any query at little cost, and gives a warning: ``wdsrc`` has a real ridge.

    References
    ----------
    Xu, Zhong, Yang, You and Zhang, "A new discriminative sparse representation method for robust face
    recognition via l2 regularization", IEEE TNNLS 28(10), 2017.
    """

    published_name = "DSRC"

    gamma: float = parameter(1e-2, POSITIVE, grid=decades(-5, 2))

    _scale_free = True
    _n_square_matrices = 2

    def _system_weights(self) -> tuple[float, float, float]:
        if sizes_of(self._columns).max() >= self.atoms_.shape[1]:
            message = "a class has as many samples as features or more, so it draws other classes' queries: try wdsrc"
            warnings.warn(message, ModelWarning, stacklevel=5)
        whole, within = 1 + 2 * self.gamma, 2 * self.gamma * len(self._columns)
        return 1e-10 * (whole + within) * squared_norms(self.atoms_).max(), whole, within
