"""The least memory that a method needs, so that a fit which cannot succeed is refused before the run."""

from collections.abc import Mapping
from typing import Any

# The float64 matrices of N x N that a method holds at its peak, rounded down. A test measures them.
# SRC holds five once a code has too many entries for the path.
_OF_SAMPLES = {"wdsrc": 5, "dsrc": 3, "src": 1, "procrc": 3, "sacr": 1, "nrc": 4}
# These solve on the smaller side of the samples' matrix.
_OF_SMALLER_SIDE = {"crc": 2, "ridge": 2}
# The same for K x K, with K atoms. The first have no more atoms than samples.
_OF_DRAWN_ATOMS = dict.fromkeys(["ksvd", "d-ksvd", "lc-ksvd", "lcle-dl", "jbdc"], 2)
_OF_ATOMS = dict.fromkeys(["lplc-hdl", "lplc-hdl-cv", "clsddl", "dl-copar", "lrsdl", "fddl"], 1)


def least_memory(
    method: str, params: Mapping[str, Any], n_samples: int, n_features: int, n_classes: int
) -> tuple[int, int]:
    """Bytes, and the side of the square system that takes them."""
    n_atoms = (params.get("atoms_per_class") or 0) * n_classes + (params.get("shared_atoms") or 0)
    of_samples = {**_OF_SAMPLES, "svm": 3 * (params.get("solver") == "gram")}
    for counts, side in (
        (of_samples, n_samples),
        (_OF_SMALLER_SIDE, min(n_samples, n_features)),
        (_OF_DRAWN_ATOMS, min(n_atoms, n_samples)),
        (_OF_ATOMS, n_atoms),
    ):
        if method in counts:
            return 8 * counts[method] * side**2, side
    return 0, 0
