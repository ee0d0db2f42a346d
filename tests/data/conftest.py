from itertools import count
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse


@pytest.fixture
def save_v73():
    """Writes a MATLAB file of version 7.3, and is called like `scipy.io.savemat`."""
    return _save_v73


def _save_v73(path, variables):
    """As MATLAB lays it out: axes reversed, texts as UTF-16, cells as references, sparse matrices by column."""

    numbers = count()

    def put(group, name, value):
        if sparse.issparse(value):
            node, matrix = group.create_group(name), value.tocsc()
            node.update(data=matrix.data, ir=matrix.indices.astype("u8"), jc=matrix.indptr.astype("u8"))
            if not matrix.nnz:
                del node["data"], node["ir"]
            node.attrs["MATLAB_sparse"], kind = np.uint64(matrix.shape[0]), "double"
        elif isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, content in value.items():
                put(node, field, content)
        elif value.dtype == object:
            refs = group.file.require_group("#refs#")
            cells = [put(refs, str(next(numbers)), np.atleast_1d(cell)) for cell in value]
            node = group.create_dataset(name, data=np.array([[cell.ref for cell in cells]], dtype=h5py.ref_dtype))
            kind = "cell"
        elif value.dtype.kind == "U":
            codes = [list(map(ord, text.ljust(max(map(len, value))))) for text in value]
            node, kind = group.create_dataset(name, data=np.array(codes, "u2").T), "char"
        else:
            node, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
