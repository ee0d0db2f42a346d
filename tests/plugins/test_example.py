"""The method in examples/."""

import runpy
from pathlib import Path

import numpy as np
import pytest

AnchoredDL = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "anchored.py"))["AnchoredDL"]


@pytest.mark.parametrize("changes", [{}, *(changes for _, changes in AnchoredDL().ablations().values())])
@pytest.mark.parametrize(("per_class", "n_features"), [(2, 20), (8, 20), (8, 64)])
def test_its_objective_never_rises(digits, changes, per_class, n_features):
    train = np.concatenate([np.flatnonzero(digits.y == label)[:per_class] for label in range(10)])
    model = AnchoredDL(random_state=0, **changes).fit(digits.X[train, :n_features], digits.y[train])
    assert (np.diff(model.objective_) < 1e-9).all()
    assert model.objective_[-1] < 0.99 * model.objective_[0]
    assert model.atoms_.shape == (10 * min(per_class, 4), n_features)


def test_it_tells_digits_apart(digits):
    assert AnchoredDL(random_state=0).fit(digits.X, digits.y).score(digits.X_test, digits.y_test) > 0.85
