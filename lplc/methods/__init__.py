"""The classifiers. A new method is one file, one line in ``METHODS`` and its name in ``lplc.__all__``."""

from lplc.methods.base import Classifier
from lplc.methods.hybrid.lplc_hdl import LPLCHDL
from lplc.methods.linear.ridge import Ridge
from lplc.methods.linear.svm import SVM
from lplc.methods.representation.crc import CRC

__all__ = ["CRC", "LPLCHDL", "METHODS", "SVM", "Ridge"]

METHODS: dict[str, type[Classifier]] = {"lplc-hdl": LPLCHDL, "crc": CRC, "svm": SVM, "ridge": Ridge}
