"""What is kept of a fitted model for a report's pictures."""

import base64
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist

from lplc import LPLCHDL
from lplc.data.splits import Split
from lplc.experiment.records import NO_CLASS
from lplc.experiment.sketches import sketch_of
from lplc.experiment.tasks import Trial
from lplc.features.matrix import Features

ATOMS = np.array([[0, 1, 2, 5], [5, 2, 1, 0], [3, 3, 3, 3]])


def trial(n_classes=2, per_class=5, width=4):
    labels = np.tile(np.arange(n_classes), per_class + 1)
    features = np.random.RandomState(0).rand(len(labels), width).astype("f4")
    split = Split(np.arange(n_classes), np.arange(n_classes, len(labels)))
    return Trial(0, split, Features(features), labels, list(map(str, range(n_classes))), 0, {})


@pytest.mark.parametrize("atoms", [ATOMS, ATOMS.T, ATOMS.tolist(), sparse.csr_array(ATOMS)])
def test_atoms_are_kept_as_grey_levels_with_their_classes(atoms):
    sketch = sketch_of(SimpleNamespace(atoms_=atoms, atom_labels_=[1, None, 0]), trial())
    assert [list(base64.b64decode(atom)) for atom in sketch.atoms] == [[255, 102, 51, 0], [0] * 4, [0, 51, 102, 255]]
    assert (sketch.atom_classes, sketch.n_without_class, sketch.problems) == ([NO_CLASS, 0, 1], 1, [])


def test_a_built_in_method_tells_its_shared_atoms_from_those_of_the_classes():
    given = trial(width=9)
    model = LPLCHDL(atoms_per_class=2, shared_atoms=1, max_iter=1, lam=2).fit(given.features.stored, given.labels)
    assert sketch_of(model, given).atom_classes == [NO_CLASS, 0, 0, 1, 1]


def test_the_codes_are_those_of_test_samples_and_keep_their_distances():
    given = trial(width=70)
    sketch = sketch_of(SimpleNamespace(transform=lambda samples: 3 * samples), given)
    by_class = np.concatenate([given.split.test[::2], given.split.test[1::2]])
    ratios = pdist(sketch.codes) / pdist(given.features[by_class])
    assert_allclose(ratios, ratios[0], rtol=1e-3)
    assert sketch.code_classes == [0] * 5 + [1] * 5


def test_a_sketch_of_a_large_model_is_small():
    labels = np.repeat(np.arange(-1, 100), [500] + [20] * 100)
    model = SimpleNamespace(atoms_=np.ones((len(labels), 64)), atom_labels_=labels, transform=lambda samples: samples)
    sketch = sketch_of(model, trial(n_classes=100, per_class=40, width=64))
    assert (len(sketch.atoms), np.shape(sketch.codes), len(set(sketch.code_classes))) == (292, (600, 50), 20)
    wide = sketch_of(SimpleNamespace(atoms_=np.ones((40, 2**17), "u1")), trial(per_class=1, width=2**17))
    assert len(wide.atoms) == 32


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"atoms_": "many"}, "a matrix of numbers is needed"),
        ({"atoms_": np.ones((3, 5))}, "must be (n_atoms, 4)"),
        ({"atoms_": np.full((3, 4), np.nan)}, "not finite"),
        ({"atoms_": ATOMS, "atom_labels_": [0]}, "there are 3 atoms"),
        ({"transform": lambda samples: 1 / 0}, "ZeroDivisionError"),
        ({"transform": lambda samples: samples.T}, "must give a row for each"),
    ],
)
def test_a_faulty_member_is_noted_and_spoils_nothing_else(members, words):
    sketch = sketch_of(SimpleNamespace(**{"atoms_": ATOMS, "transform": np.abs, **members}), trial())
    (problem,) = sketch.problems
    assert words in problem
    assert (bool(sketch.atoms), bool(sketch.codes)) == ("transform" in members, "atoms_" in members)
