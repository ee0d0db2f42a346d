"""Array functions that the methods share.

Samples and atoms are rows, so every matrix here is the transpose of the one in the papers:
``samples`` is (n_samples, n_features), ``atoms`` is (n_atoms, n_features), ``codes`` is
(n_samples, n_atoms), and ``codes @ atoms`` reconstructs the samples.
"""
