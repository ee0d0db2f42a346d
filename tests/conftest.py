import json
import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from lplc.cli import main
from lplc.data.named.manifests import manifest_of
from lplc.files import data_roots
from lplc.methods.base import Classifier

# Read before any test changes the environment or the working folder.
REAL_ROOTS = [root.resolve() for root in data_roots()]
MAKEFILE = (Path(__file__).parents[1] / "Makefile").read_text("utf-8")
# What `make data` puts below a data root.
FETCHED = [manifest_of(name).location for name in re.search(r"^FETCHED := (.+)", MAKEFILE, re.M)[1].split()]
# A test that uses one of these needs more than the quick tier may assume.
SLOW_FIXTURES = {"real_data", "deep_extra", "program", "cluster", "empty_cluster"}


def pytest_addoption(parser):
    parser.addoption(
        "--require-data",
        action="store_true",
        help="fail, not skip, where an extra, a program or a set of `make data` is absent",
    )
    parser.addoption("--require-all-data", action="store_true", help="the same, and also where other data is absent")


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects by the marks.
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("timm") and not find_spec("timm"):
            item.add_marker(pytest.mark.skip("the extra `timm` is not installed; `make test-timm` runs this"))


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """The matrices are small, and the tests themselves run side by side."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Each test starts in an empty folder and sees none of the user's data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LPLC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("LPLC_DATA", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def _lasting_workers(request, monkeypatch):
    """`lplc.run` ends the workers that ran a user's code. New ones take seconds, so most tests keep them."""
    if not request.node.get_closest_marker("new_workers"):
        monkeypatch.setattr("lplc.workflows.run.end_workers_with_user_code", lambda: None)


@pytest.fixture
def real_data(request, monkeypatch):
    """Makes the data root that holds a location the test's own, or skips the test. Nothing is downloaded."""

    def use(location):
        for root in REAL_ROOTS:
            if (root / location).exists():
                monkeypatch.setenv("LPLC_DATA", str(root))
                return root / location
        if any(Path(location).is_relative_to(place) for place in FETCHED):
            return give_up(request, f"{location} is neither in LPLC_DATA nor downloaded; run `make data`")
        if request.config.getoption("--require-all-data"):
            pytest.fail(f"{location} is not in LPLC_DATA")
        return pytest.skip(f"{location} is not in LPLC_DATA, and `make data` does not get it; see docs/development.md")

    return use


@pytest.fixture
def deep_extra(request):
    if not (find_spec("torch") and find_spec("transformers")):
        give_up(request, "the extra `deep` is not installed; run `make deep`")


@pytest.fixture
def program(request):
    """The path of the first of these programs that is installed."""
    return lambda *names: (
        next(filter(None, map(shutil.which, names)), None)
        or give_up(request, f"{names[0]} is not installed; see docs/development.md")
    )


def give_up(request, reason):
    is_required = request.config.getoption("--require-data") or request.config.getoption("--require-all-data")
    (pytest.fail if is_required else pytest.skip)(reason)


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


@pytest.fixture
def small():
    """Writes small.yaml: two quick rows with stated weights on three splits of digits, with the given keys replaced."""

    def write(**changes):
        weights = {"lambda": 1e3, "gamma": 0.05, "eta": 1.0}
        config = {
            "dataset": {"loader": "digits"},
            "protocol": {"train_per_class": 5, "splits": 3},
            "methods": {
                "lplc-hdl": {"params": {"atoms_per_class": 2, "shared_atoms": 10, "max_iter": 3, **weights}},
                "crc": {"params": {"lambda": 0.01}},
            },
        }
        Path("small.yaml").write_text(json.dumps({**config, **changes}))
        return "small.yaml"

    return write


@pytest.fixture
def cli():
    """Runs a command in this process. An exception that reaches the user fails the test."""
    return lambda *arguments: CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False
    )


@pytest.fixture
def fits(monkeypatch):
    """The class name of each estimator that is fitted in this process."""
    names, fit = [], Classifier.fit

    def counting_fit(self, X, y):
        names.append(type(self).__name__)
        return fit(self, X, y)

    monkeypatch.setattr(Classifier, "fit", counting_fit)
    return names
