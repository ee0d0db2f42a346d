"""Algorithm 1 of the LPLC-HDL paper, transcribed with no thought of speed.

It is the baseline of ``iteration.py`` and the second route of the tests, so it shares no code with lplc.
Samples and atoms are columns and the names are the paper's. ``labels`` runs from 0, and class i owns
the i-th block of the columns of Dp.
"""

import numpy as np
from scipy.optimize import minimize


def graph_laplacian(D0, k=1, delta=4.0):
    """(5) and (6)."""
    k0 = D0.shape[1]
    M = np.zeros((k0, k0), D0.dtype)
    for s in range(k0):
        distances = np.linalg.norm(D0 - D0[:, [s]], axis=0)
        for r in [r for r in np.argsort(distances) if r != s][:k]:
            M[r, s] = M[s, r] = np.exp(-distances[r] / delta)
    return np.diag(M.sum(axis=1)) - M


def class_laplacian(n):
    """(12)."""
    return (n * np.eye(n) - np.ones((n, n))) / max(n - 1, 1)


def own_atoms(i, Kp, n_classes):
    """S_i, as a mask. P_i of (9) has the opposite mask on its diagonal."""
    return np.arange(Kp) // (Kp // n_classes) == i


def objective(X, labels, D0, Dp, Z0, Zp, L0, lam, beta, gamma, eta):
    """(4), with beta as the weight of the ridge on Zp."""
    n_classes = labels.max() + 1
    total = eta * (np.sum(Z0**2) + np.trace(Z0.T @ L0 @ Z0))
    for i in range(n_classes):
        Xi, Z0i, Zi = X[:, labels == i], Z0[:, labels == i], Zp[:, labels == i]
        Pi = np.diag(~own_atoms(i, len(Zp), n_classes)).astype(float)
        total += np.sum((Xi - D0 @ Z0i - Dp @ Zi) ** 2) + lam * np.sum((Pi @ Zi) ** 2)
        total += beta * np.sum(Zi**2) + gamma * np.trace(Zi @ class_laplacian(Zi.shape[1]) @ Zi.T)
    return total


def lagrange_dual(X, Z):
    """(14), as the paper's reference [28] solves it, then scaled to unit norm."""
    XZ, ZZ = (X @ Z.T).astype(float), (Z @ Z.T).astype(float)

    def atoms(multipliers):
        return np.linalg.solve(ZZ + np.diag(multipliers), XZ.T).T

    def negative_dual(multipliers):
        D = atoms(multipliers)
        return np.sum(D * XZ) + multipliers.sum(), 1 - np.sum(D**2, axis=0)

    bounds = [(1e-12, None)] * len(Z)
    options = {"ftol": 1e-13, "gtol": 1e-7}
    D = atoms(minimize(negative_dual, ZZ.diagonal(), jac=True, bounds=bounds, options=options).x)
    return (D / np.linalg.norm(D, axis=0)).astype(X.dtype)


def shared_steps(X, Dp, Z0, Zp, eta):
    """Lines 4 and 5. Returns D0, L0 and Z0."""
    X1 = X - Dp @ Zp
    D0 = lagrange_dual(X1, Z0)
    L0 = graph_laplacian(D0)
    return D0, L0, np.linalg.solve(D0.T @ D0 + 2 * eta * (L0 + np.eye(len(L0), dtype=X.dtype)), D0.T @ X1)


def class_steps(X, labels, D0, Dp, Z0, Zp, lam, gamma):
    """Lines 6 to 16: one residual and one solve for each class. Returns Dp and Zp."""
    n_classes, Kp = labels.max() + 1, len(Zp)
    X2, Dp, Zp = X - D0 @ Z0, Dp.copy(), Zp.copy()
    for i in range(n_classes):
        S = own_atoms(i, Kp, n_classes)
        E = X2 - Dp[:, ~S] @ Zp[~S]
        for k in np.flatnonzero(S):
            # (19). The product with the code is distributed, which spares a residual for each atom.
            rest = [t for t in np.flatnonzero(S) if t != k]
            d = E @ Zp[k] - Dp[:, rest] @ (Zp[rest] @ Zp[k])
            Dp[:, k] = d / np.linalg.norm(d)
    G = Dp.T @ Dp
    for i in range(n_classes):
        members, n = labels == i, np.sum(labels == i)
        L_bar = (class_laplacian(n) - np.eye(n)).astype(X.dtype)
        diagonal = (lam * ~own_atoms(i, Kp, n_classes) + 2 * gamma).astype(X.dtype)
        right_side = Dp.T @ X2[:, members] - gamma * Zp[:, members] @ L_bar
        Zp[:, members] = np.linalg.solve(G + np.diag(diagonal), right_side)  # (22)
    return Dp, Zp
