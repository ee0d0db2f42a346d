"""The classifiers. A new method is one file, one line in ``METHODS`` and its name in ``lplc.__all__``."""

from lplc.methods.base import Classifier
from lplc.methods.class_specific.dlsi import DLSI
from lplc.methods.class_specific.dpl import DPL
from lplc.methods.class_specific.fddl import FDDL
from lplc.methods.hybrid.clsddl import CLSDDL
from lplc.methods.hybrid.dl_copar import DLCOPAR
from lplc.methods.hybrid.lplc_hdl import LPLCHDL
from lplc.methods.hybrid.lplc_hdl_cv import LPLCHDLCV
from lplc.methods.hybrid.lrsdl import LRSDL
from lplc.methods.linear.ridge import Ridge
from lplc.methods.linear.softmax import Softmax
from lplc.methods.linear.svm import SVM
from lplc.methods.representation.crc import CRC
from lplc.methods.representation.dsrc import DSRC
from lplc.methods.representation.llc import LLC
from lplc.methods.representation.nrc import NRC
from lplc.methods.representation.nsc import NSC
from lplc.methods.representation.procrc import ProCRC
from lplc.methods.representation.sacr import SACR
from lplc.methods.representation.src import SRC
from lplc.methods.representation.wdsrc import WDSRC
from lplc.methods.shared.d_ksvd import DKSVD
from lplc.methods.shared.jbdc import JBDC
from lplc.methods.shared.ksvd import KSVD
from lplc.methods.shared.lc_ksvd import LCKSVD
from lplc.methods.shared.lcle_dl import LCLEDL
from lplc.sources import source_digest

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
    "LPLCHDLCV",
    "LRSDL",
    "METHODS",
    "NRC",
    "NSC",
    "SACR",
    "SOURCES",
    "SRC",
    "SVM",
    "WDSRC",
    "ProCRC",
    "Ridge",
    "Softmax",
]

METHODS: dict[str, type[Classifier]] = {
    "lplc-hdl": LPLCHDL,
    "lplc-hdl-cv": LPLCHDLCV,
    "clsddl": CLSDDL,
    "dl-copar": DLCOPAR,
    "lrsdl": LRSDL,
    "fddl": FDDL,
    "dlsi": DLSI,
    "dpl": DPL,
    "ksvd": KSVD,
    "d-ksvd": DKSVD,
    "lc-ksvd": LCKSVD,
    "lcle-dl": LCLEDL,
    "jbdc": JBDC,
    "wdsrc": WDSRC,
    "dsrc": DSRC,
    "src": SRC,
    "crc": CRC,
    "procrc": ProCRC,
    "sacr": SACR,
    "nsc": NSC,
    "nrc": NRC,
    "llc": LLC,
    "svm": SVM,
    "softmax": Softmax,
    "ridge": Ridge,
}
# Taken at import, because the files may be edited while this process goes on running the old code.
SOURCES = {name: source_digest(method.__module__) for name, method in METHODS.items()}
