"""Array functions that the methods share.

Samples and atoms are rows, so every matrix here is the transpose of the one in the papers. These names mean the
same in every file, and a docstring gives the shape of any other array:

    samples, targets   (n_samples, n_features)   the vectors to explain; `queries` are those to classify
    atoms              (n_atoms, n_features)     the dictionary
    codes              (n_samples, n_atoms)      `codes @ atoms` reconstructs the targets
    gram               (n_atoms, n_atoms)        `atoms @ atoms.T`
    correlations       (n_samples, n_atoms)      `targets @ atoms.T`
    energies           (n_samples,)              the targets' squared lengths
    code_gram          (n_atoms, n_atoms)        `codes.T @ codes`
    rows               a slice for each class    its samples, which are sorted by class; `in_class` is one slice
    columns            a slice for each class    its atoms, which follow any shared ones; `block` is one slice

`pulls` are what the targets draw an unknown towards: the linear term of a quadratic. In a step on the atoms they
are `codes.T @ targets`, and in a step on the codes the correlations of the targets or of their residuals.
"""

import threadpoolctl

from lplc.solvers.accelerate import Accelerate

threadpoolctl.register(Accelerate)  # here, so that it comes before any search for the loaded libraries
