"""Numeric variables of MATLAB files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from lplc.errors import InputError


def read_variables(path: Path, *names: str) -> list[NDArray[Any]]:
    try:
        with path.open("rb") as file:
            variables = loadmat(file)
    except Exception as error:  # a damaged file makes SciPy raise almost any type
        raise InputError(f"{path} is not a readable MATLAB v5 file ({error})") from error
    for name in names:
        if not isinstance(variables.get(name), np.ndarray) or variables[name].dtype.kind not in "iuf":
            found = ", ".join(key for key in variables if not key.startswith("__")) or "nothing"
            raise InputError(f"{path} has no numeric array {name!r}; it holds {found}")
    return [variables[name] for name in names]
