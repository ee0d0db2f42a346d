"""Hybrid dictionary learning for image classification. Only the names in ``__all__`` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lplc.errors import InputError, ModelWarning, RunError
    from lplc.methods import (
        CLSDDL,
        CRC,
        DKSVD,
        DLCOPAR,
        DLSI,
        DPL,
        DSRC,
        FDDL,
        JBDC,
        KSVD,
        LCKSVD,
        LCLEDL,
        LLC,
        LPLCHDL,
        LRSDL,
        NRC,
        NSC,
        SACR,
        SRC,
        SVM,
        WDSRC,
        ProCRC,
        Ridge,
        Softmax,
    )
    from lplc.workflows.run import run

__version__ = "0.1.0"
__all__ = [
    "CLSDDL",
    "CRC",
    "DKSVD",
    "DLCOPAR",
    "DLSI",
    "DPL",
    "DSRC",
    "FDDL",
    "JBDC",
    "KSVD",
    "LCKSVD",
    "LCLEDL",
    "LLC",
    "LPLCHDL",
    "LRSDL",
    "NRC",
    "NSC",
    "SACR",
    "SRC",
    "SVM",
    "WDSRC",
    "InputError",
    "ModelWarning",
    "ProCRC",
    "Ridge",
    "RunError",
    "Softmax",
    "run",
]

# Every other public name is an estimator. Imports wait for first use, so that `lplc --help` is quick.
_HOMES = {**dict.fromkeys(["InputError", "ModelWarning", "RunError"], "lplc.errors"), "run": "lplc.workflows.run"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'lplc' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "lplc.methods")), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
