"""The classifiers. A new method is one file, one line in ``METHODS`` and its name in ``lplc.__all__``."""

from lplc.methods.base import Classifier
from lplc.methods.hybrid.lplc_hdl import LPLCHDL
from lplc.methods.linear.ridge import Ridge
from lplc.methods.linear.svm import SVM
from lplc.methods.representation.crc import CRC
from lplc.methods.sources import source_digest

__all__ = ["CRC", "LPLCHDL", "METHODS", "SOURCES", "SVM", "Ridge"]

METHODS: dict[str, type[Classifier]] = {"lplc-hdl": LPLCHDL, "crc": CRC, "svm": SVM, "ridge": Ridge}
# Taken at import, because the files may be edited while this process goes on running the old code.
SOURCES = {name: source_digest(method.__module__) for name, method in METHODS.items()}
