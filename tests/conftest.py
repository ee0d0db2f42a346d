from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize


@pytest.fixture(scope="session")
def digits():
    """20 unit-norm training digits of each class, and 300 others. The arrays are read-only."""
    X, y = load_digits(return_X_y=True)
    X = normalize(X)
    order = np.random.RandomState(0).permutation(len(y))
    train = np.sort(np.concatenate([order[y[order] == label][:20] for label in range(10)]))
    test = order[~np.isin(order, train)][:300]
    arrays = {"X": X[train], "y": y[train], "X_test": X[test], "y_test": y[test]}
    for array in arrays.values():
        array.setflags(write=False)
    return SimpleNamespace(**arrays)
