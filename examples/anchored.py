"""Anchored dictionary learning: an example of a method of your own. It imports nothing of lplc."""

from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class AnchoredDL(ClassifierMixin, BaseEstimator):
    """Learn a few atoms for each class, and give a sample to the class whose atoms explain it best.

    For the samples X, the atoms D and the codes Z, each with one item in a row, ``fit`` lowers

        |X - Z D|^2 + lam |Z|^2 + alpha |Z on other classes' atoms|^2 + beta |D - M|^2.

    The label term, with ``alpha``, keeps a sample to its own class's atoms. The anchor term, with ``beta``, keeps each
    atom near its row of M, which is the mean of its class.
    """

    grid: ClassVar = {"lam": [0.03, 0.3], "beta": [0.003, 0.03, 0.3]}

    def __init__(self, atoms_per_class=4, lam=0.1, alpha=1.0, beta=0.03, max_iter=8, random_state=None):
        self.atoms_per_class = atoms_per_class
        self.lam = lam
        self.alpha = alpha
        self.beta = beta
        self.max_iter = max_iter
        self.random_state = random_state

    def ablations(self):
        return {"label": ("no label term", {"alpha": 0}), "anchor": ("no anchor term", {"beta": 0})}

    def fit(self, X, y):
        X, y, rng = np.asarray(X, dtype=float), np.asarray(y), np.random.default_rng(self.random_state)
        self.classes_ = np.unique(y)
        # The atoms start as samples, so a class gets no more atoms than it has samples.
        drawn = np.concatenate([rng.permutation(np.flatnonzero(y == c))[: self.atoms_per_class] for c in self.classes_])
        atoms, self.atom_labels_ = X[drawn], y[drawn]
        anchors = np.array([X[y == label].mean(axis=0) for label in self.atom_labels_])
        in_class, identity = y[:, None] == self.atom_labels_, np.eye(len(atoms))
        codes, self.objective_ = np.zeros(in_class.shape), []
        for _ in range(self.max_iter):
            # The label term is at most alpha |Z - target|^2, and equal to it at the present codes. So this lowers it.
            target = codes * in_class
            gram = atoms @ atoms.T + (self.lam + self.alpha) * identity
            codes = np.linalg.solve(gram, atoms @ X.T + self.alpha * target.T).T
            # These are the best atoms for the codes. With beta = 0 the matrix can be singular, hence pinv.
            inverse = np.linalg.pinv(codes.T @ codes + self.beta * identity, hermitian=True)
            atoms = inverse @ (codes.T @ X + self.beta * anchors)
            error = np.sum((X - codes @ atoms) ** 2) + self.lam * np.sum(codes**2)
            penalty = self.alpha * np.sum(codes[~in_class] ** 2) + self.beta * np.sum((atoms - anchors) ** 2)
            self.objective_.append(error + penalty)
        self.atoms_, self.n_iter_ = atoms, self.max_iter
        self.projection_ = np.linalg.solve(atoms @ atoms.T + self.lam * identity, atoms)
        return self

    def transform(self, X):
        """Return each sample's ridge code, (n_samples, n_atoms)."""
        return X @ self.projection_.T

    def decision_function(self, X):
        """Score each class by the residual that its atoms leave, for the length of its code. Higher is better."""
        codes, scores = self.transform(X), []
        for label in self.classes_:
            of_class = self.atom_labels_ == label
            residuals = np.linalg.norm(X - codes[:, of_class] @ self.atoms_[of_class], axis=1)
            scores.append(-residuals / (np.linalg.norm(codes[:, of_class], axis=1) + 1e-12))
        return np.column_stack(scores)

    def predict(self, X):
        return self.classes_[self.decision_function(X).argmax(axis=1)]
