"""Files of tensors: safetensors, and what ``torch.save`` writes.

What lies inside a dict, a tuple or a list is named by its key or its position: ``train.features``, ``0``, ``test.1``.
"""

import json
import pickle
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from lplc.data.tables.arrays import MOST_ENTRIES, ArrayFile, Listing, Variable, array_file, reading, unread
from lplc.errors import InputError
from lplc.limits import require_within_limit

# In earlier releases a file can run code in spite of `weights_only`.
_LEAST_TORCH = "2.6"
_SCALARS = (str, int, float, type(None))


@contextmanager
def open_safetensors(path: Path) -> Iterator[ArrayFile]:
    """Open a .safetensors file, and read only the shapes of its tensors."""
    with reading(path):
        file: Any = safe_open(path, framework="numpy")
    with file:
        yield array_file(path, ((name, _from_safetensors(path, file, name)) for name in file.offset_keys()))


def _from_safetensors(path: Path, file: Any, name: str) -> Variable:
    tensor = file.get_slice(name)
    shape, kind = tuple(tensor.get_shape()), tensor.get_dtype()
    if kind.startswith(("F4", "F6_", "F8_")):
        return replace(unread(path, name, f"of type {kind}. Save it with .float()"), shape=shape, item_size=1)
    load = partial(_read_bfloat16, path, name) if kind == "BF16" else partial(file.get_tensor, name)
    return Variable(shape, 8 if kind.endswith("64") else 4, load)


def _read_bfloat16(path: Path, name: str) -> np.ndarray:
    """NumPy lacks this type, which is the upper half of a float32. ``safe_open`` has checked the header."""
    with path.open("rb") as file:
        entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
        start, end = entry["data_offsets"]
        halves = np.fromfile(file, "<u2", count=(end - start) // 2, offset=start)
    return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32).reshape(entry["shape"])


@contextmanager
def open_pt(path: Path) -> Iterator[ArrayFile]:
    """Open a .pt or .pth file, without running any code that it holds. A lone tensor takes the file's name."""
    with reading(path):
        content = _load(path)
    is_one_array = not isinstance(content, dict | list | tuple) or _is_array(content)
    yield array_file(path, _from_entries(path, "", {path.stem: content} if is_one_array else content))


def _load(path: Path) -> Any:
    advice = f"{path} is a PyTorch file. To read it, run: pip install 'torch>={_LEAST_TORCH}'"
    if not find_spec("torch"):
        raise InputError(advice)
    import torch

    if torch.__version__ < _LEAST_TORCH:  # it compares as a version, not as text
        raise InputError(advice)
    members = []
    if zipfile.is_zipfile(path):  # as it is since PyTorch 1.6
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    require_within_limit(str(path), sum(member.file_size for member in members) or path.stat().st_size)
    # Unused tensors of a mapped file take no memory. But PyTorch would map compressed bytes as if they were numbers.
    can_map = {member.compress_type for member in members} == {zipfile.ZIP_STORED}
    try:
        with warnings.catch_warnings(action="ignore"):  # of TorchScript and of pickle's protocols, before it fails
            return torch.load(path, map_location="cpu", weights_only=True, mmap=can_map)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError) as error:  # PyTorch advises an unsafe way
        raise InputError(
            f"{path} is damaged, or it holds Python objects such as a model or NumPy arrays, and loading those could "
            "run code. Save only tensors and lists: torch.save({'X': torch.as_tensor(X), 'y': y.tolist()}, file)"
        ) from error


def _from_entries(path: Path, prefix: str, container: Any) -> Listing:
    """List the arrays in a dict, a tuple or a list, at any depth. Single numbers and texts are left out."""
    import torch

    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        name = f"{prefix}{key}"
        if isinstance(value, torch.Tensor):
            yield name, Variable(tuple(value.shape), value.element_size(), partial(_as_array, value))
        elif _is_array(value):
            yield name, _from_list(value)
        elif isinstance(value, dict | list | tuple):
            inside = dict(islice(_from_entries(path, f"{name}.", value), MOST_ENTRIES + 1))
            many = unread(path, name, f"a collection of over {MOST_ENTRIES} arrays. Join them with torch.cat")
            yield from inside.items() if len(inside) <= MOST_ENTRIES else [(name, many)]


def _is_array(value: Any) -> bool:
    """Tell whether it is a list with an entry for each sample: all labels, or all vectors of one length."""
    import torch

    if not (isinstance(value, list | tuple) and value):
        return False
    if isinstance(value, list) and all(isinstance(entry, torch.Tensor) for entry in value):
        return len({entry.shape for entry in value}) == 1 and value[0].squeeze().ndim <= 1
    return all(isinstance(entry, _SCALARS) for entry in value)


def _from_list(entries: Any) -> Variable:
    if isinstance(entries[0], _SCALARS):
        labels = ["" if entry is None else entry for entry in entries]
        return Variable((len(labels),), 4 * max(len(str(label)) for label in labels), partial(np.array, labels))
    shape = (len(entries), *entries[0].squeeze().shape)
    return Variable(shape, entries[0].element_size(), lambda: np.stack([*map(_as_array, entries)]).reshape(shape))


def _as_array(tensor: Any) -> np.ndarray:
    """Copy a tensor out of the mapped file. NumPy lacks most kinds of short floats."""
    is_short = tensor.is_floating_point() and tensor.element_size() < 4
    dense = tensor.detach().to_dense()
    return (dense.float() if is_short else dense.clone()).numpy()
