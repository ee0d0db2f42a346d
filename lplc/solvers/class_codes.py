"""Codes under a label term and a group term.

For the n samples of class i, with codes Z (n, n_atoms), the problem is to minimise

    |targets - Z @ atoms|^2 + lam |Z on the other classes' atoms|^2 + ridge |Z|^2
        + gamma n/(n-1) |Z - its mean row|^2.

Everything reduces to systems in ``A_i(c) = gram + lam P_i + c I``, where the diagonal matrix P_i is 1
on the other classes' atoms. A_i(c) is ``gram + (lam + c) I`` less ``lam`` on class i's few diagonal
entries, so one inverse H of that matrix serves all classes: with s the class's atoms, the code of a
right side b is

    z[s] = inverse(T) (H b)[s],  where T = I - lam H[s, s];      z = H b + lam H[:, s] z[s].

T is computed as ``((gram + c I) H)[s, s]``, which is equal and does not cancel when ``lam`` is large.

H also serves a smaller c' = c - e. With ``lam + e`` for ``lam`` and c' for c in the formulas for z and T,
they invert ``A_i(c') + e P_i``. Adding ``e P_i z`` to b and solving again shrinks the error by ``e / (lam + c)``,
so at a large ``lam`` a pass or two reach the precision of the arithmetic.

The code calls c a shift, and T's inverse an uncoupling. Atoms are sorted by class, the same number for each.
They may follow ``n_shared`` atoms that belong to every class: H then has no ``lam`` on those.
"""

import math
from functools import cached_property

import numpy as np
from scipy import linalg

from lplc.solvers.arrays import Array, class_means, consecutive, labels_of, sizes_of
from lplc.solvers.compiled import add_rows, compiled, dot
from lplc.solvers.ridge import invert_positive, shifted
from lplc.solvers.threads import in_parallel, parts, product

# One eigendecomposition serves every c, and costs about as much as this many inverses.
_MOST_INVERSES = 5
# Passes that each gain less than a digit are not worth trying.
_SLOWEST_RATE = 0.1


def group_weights(rows: list[slice]) -> Array:
    """Return n/(n-1) for each class of n samples, the non-zero eigenvalue of its Laplacian; 0 for one sample."""
    sizes = sizes_of(rows)
    return np.where(sizes > 1, sizes / np.maximum(sizes - 1, 1), 0.0)


def exact_class_codes(
    gram: Array, correlations: Array, rows: list[slice], *, lam: float, ridge: float, gamma: float, n_shared: int = 0
) -> Array:
    """Minimise the objective above, for every class.

    ``gram`` is (n_atoms, n_atoms) and ``correlations`` is (n_samples, n_atoms). Returns the codes, in the shape and
    precision of ``correlations``. The group term ignores a class's mean code, so that is solved first, and then
    attracts the codes.
    """
    weights = gamma * group_weights(rows)
    systems = _Systems(gram, len(rows), lam, ridge + weights.max(), n_shared)
    mean_codes = systems.solve(class_means(correlations, rows), np.arange(len(rows)), np.full(len(rows), ridge))
    right_sides = np.repeat((weights[:, None] * mean_codes).astype(correlations.dtype), sizes_of(rows), axis=0)
    right_sides += correlations
    return systems.solve(right_sides, labels_of(rows), ridge + weights)


def jacobi_class_codes(
    gram: Array,
    correlations: Array,
    rows: list[slice],
    codes: Array,
    *,
    lam: float,
    ridge: float,
    gamma: float,
    n_shared: int = 0,
) -> Array:
    """Take one Jacobi step from ``codes``: solve for each code with the others of its class held fixed.

    The arguments and the result, (n_samples, n_atoms), are otherwise those of ``exact_class_codes``.
    """
    sizes = sizes_of(rows)
    right_sides = correlations.copy()
    for in_class, size in zip(rows, sizes, strict=True):
        if size > 1:
            right_sides[in_class] += gamma / (size - 1) * (codes[in_class].sum(axis=0) - codes[in_class])
    shifts = ridge + gamma * (sizes > 1)
    return _Systems(gram, len(rows), lam, shifts.max(), n_shared).solve(right_sides, labels_of(rows), shifts)


def class_penalties(
    codes: Array, rows: list[slice], *, lam: float, ridge: float, gamma: float, n_shared: int = 0
) -> float:
    """Add up the label term, the ridge and the group term of ``codes``, (n_samples, n_atoms), over the classes."""
    labels = labels_of(rows)
    own, foreign, spreads = _energies(np.ascontiguousarray(codes), class_means(codes, rows), labels, n_shared)
    return float(ridge * own.sum() + (lam + ridge) * foreign.sum() + gamma * group_weights(rows)[labels] @ spreads)


@compiled
def _energies(codes: Array, means: Array, labels: Array, n_shared: int) -> tuple[Array, Array, Array]:
    """Return three squared lengths for each code, each (n_samples,).

    They are of its part on the shared atoms and its class's, of the rest, and of its deviation from its class's mean.
    """
    own, foreign, spreads = np.empty(len(codes)), np.empty(len(codes)), np.empty(len(codes))
    size, deviation = (codes.shape[1] - n_shared) // len(means), np.empty_like(codes[0])
    for row in range(len(codes)):
        code, mean, first = codes[row], means[labels[row]], n_shared + labels[row] * size
        before, block, after = code[n_shared:first], code[first : first + size], code[first + size :]
        own[row] = dot(code, code, n_shared) + dot(block, block, size)
        foreign[row] = dot(before, before, len(before)) + dot(after, after, len(after))
        for k in range(len(code)):
            deviation[k] = code[k] - mean[k]
        spreads[row] = dot(deviation, deviation, len(code))
    return own, foreign, spreads


class _Systems:
    """The matrices A_i(c) of all classes, for values of c up to ``largest_shift``."""

    def __init__(self, gram: Array, n_classes: int, lam: float, largest_shift: float, n_shared: int) -> None:
        self.gram, self.n_classes, self.lam, self.largest_shift, self.n_shared = (
            gram,
            n_classes,
            lam,
            float(largest_shift),
            n_shared,
        )

    def solve(self, right_sides: Array, labels: Array, shifts: Array) -> Array:
        """Multiply the rows of each class i by the inverse of ``A_i(shifts[i])``, by the cheapest of three routes.

        ``right_sides`` and the result are (n_rows, n_atoms), ``labels`` is (n_rows,) and sorted, and ``shifts`` is
        (n_classes,). The routes are passes with one inverse, one eigendecomposition, and an inverse for each shift.
        """
        distinct = np.unique(shifts).tolist()
        passes = self._passes(distinct[0])
        # An inverse costs about as much as a pass over as many rows as there are atoms.
        if (passes - 1) * len(labels) <= min(len(distinct), _MOST_INVERSES) * len(self.gram):
            codes = self._largest_inverse.solve(right_sides, labels, shifts, int(passes))
        # The eigenvectors serve only where the whole diagonal is shifted alike.
        elif len(distinct) > _MOST_INVERSES and not self.n_shared:
            codes = _by_eigenvectors(self.precise_gram(distinct[0]), right_sides, labels, self.lam, shifts)
        else:
            codes = np.empty_like(right_sides)
            for shift in distinct:
                chosen = shifts[labels] == shift
                inverse = self._largest_inverse if shift == self.largest_shift else _Inverse(self, shift)
                codes[chosen] = inverse.solve(right_sides[chosen], labels[chosen], np.full(len(shifts), shift), 1)
        return codes.astype(right_sides.dtype, copy=False)

    def precise_gram(self, shift: float) -> Array:
        """Return ``gram``, in float64 if the system at this shift needs it.

        An explicit inverse loses digits in step with its condition number, which the trace bounds.
        """
        ill_conditioned = self.gram.trace() > 1e3 * (shift + (0 if self.n_shared else self.lam))
        return self.gram.astype(np.float64, copy=False) if ill_conditioned else self.gram

    @cached_property
    def _largest_inverse(self) -> "_Inverse":
        return _Inverse(self, self.largest_shift)

    def _passes(self, shift: float) -> float:
        """Count the passes in which the H of the largest shift solves for this one, or infinity if it is too slow."""
        if (rate := (self.largest_shift - shift) / (self.lam + self.largest_shift)) == 0:
            return 1
        if self.n_shared or not rate <= _SLOWEST_RATE:
            return math.inf
        return math.ceil(math.log(np.finfo(self.gram.dtype).eps, rate))


class _Inverse:
    """The inverse H at one shift, with the small blocks that correct it for each class."""

    def __init__(self, systems: _Systems, shift: float) -> None:
        self.lam, self.shift, self.n_shared = systems.lam, shift, systems.n_shared
        gram, by_class = systems.precise_gram(shift), (systems.n_classes, -1, len(systems.gram))
        label_weights = np.where(np.arange(len(gram)) < self.n_shared, 0, self.lam)
        self.matrix = invert_positive(shifted(gram, (label_weights + shift).astype(gram.dtype)))
        self.columns = np.arange(self.n_shared, len(gram)).reshape(systems.n_classes, -1)
        # H[s, s] and (gram H)[s, s] for each class.
        self.blocks = self.matrix[self.columns[:, :, None], self.columns[:, None, :]]
        self.overlaps = self.matrix[self.n_shared :].reshape(by_class) @ gram[self.n_shared :].reshape(by_class).mT

    def solve(self, right_sides: Array, labels: Array, shifts: Array, passes: int) -> Array:
        """Do what ``_Systems.solve`` does, in so many passes. One is exact where the shifts are those of H."""
        uncouplings = np.linalg.inv(self.overlaps + shifts[:, None, None] * self.blocks)
        excesses = self.shift - shifts
        codes = np.empty(right_sides.shape, np.result_type(right_sides, self.matrix))

        def solve_part(part: slice) -> None:
            sides, part_codes, part_labels = right_sides[part], codes[part], labels[part]
            for remaining in reversed(range(passes)):
                np.matmul(sides, self.matrix, out=part_codes)
                _correct_for_class(part_codes, part_labels, self.matrix, self.columns, uncouplings, self.lam + excesses)
                if remaining:
                    # e P_i z, added to b.
                    np.put_along_axis(part_codes, self.columns[part_labels], 0, axis=1)
                    part_codes *= excesses[part_labels, None]
                    sides = right_sides[part] + part_codes

        in_parallel(solve_part, parts(len(codes), passes * self.matrix.size))
        return codes


@compiled
def _correct_for_class(
    codes: Array, labels: Array, inverse: Array, columns: Array, uncouplings: Array, lams: Array
) -> None:
    """Turn each row of ``codes`` from H b into z, in place. ``columns`` is (n_classes, atoms_per_class)."""
    size = columns.shape[1]
    block_code, weights = np.empty(size), np.empty(size, codes.dtype)
    for row in range(len(codes)):
        code, block, uncoupling = codes[row], columns[labels[row]], uncouplings[labels[row]]
        for j in range(size):
            block_code[j] = 0
            for k in range(size):
                block_code[j] += code[block[k]] * uncoupling[k, j]
            weights[j] = lams[labels[row]] * block_code[j]
        add_rows(code, weights, inverse, block, size)
        for j in range(size):
            code[block[j]] = block_code[j]


def _by_eigenvectors(gram: Array, right_sides: Array, labels: Array, lam: float, shifts: Array) -> Array:
    """Do what ``_Systems.solve`` does, with the H of every shift from one eigendecomposition of ``gram``."""
    rows, columns = consecutive(np.bincount(labels)), consecutive([len(gram) // len(shifts)] * len(shifts))
    values, vectors = linalg.eigh(gram, driver="evd", check_finite=False)
    values = np.maximum(values, 0)
    spectral = product(right_sides, vectors)
    for in_class, block, shift in zip(rows, columns, shifts.tolist(), strict=True):
        inverse_values = 1 / (values + (lam + shift))
        inverse_rows = vectors[block] * inverse_values
        coupling = (inverse_rows * (values + shift)) @ vectors[block].T
        block_codes = np.linalg.solve(coupling, inverse_rows @ spectral[in_class].T).T
        spectral[in_class] = spectral[in_class] * inverse_values + (lam * block_codes) @ inverse_rows
    return product(spectral, vectors.T)
