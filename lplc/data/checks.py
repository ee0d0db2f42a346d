"""The check of loaded samples, whatever their source. It refuses what would give a wrong result without a word.

``dataset.accept`` names the findings that are as the user means them.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lplc.data.image_checks import require_no_masks, require_visible, require_whole
from lplc.data.images import Images
from lplc.data.samples import Samples, reading_of
from lplc.data.tables.sheets import is_number
from lplc.errors import InputError, log

Finding = Literal["blank", "frames", "masks", "names", "label_column", "test_labels", "scale"]

# What a missing label becomes as text.
_MISSING = {"nan", "NaN", "None", "null", "<NA>", "#N/A", "?"}
# With fewer samples beyond each class's first, a real feature could agree with the labels by chance.
_FEWEST_REPEATS = 8
# So many columns at most dwarf the others, if each is so many times as large as any of those.
_MOST_DWARFING, _DWARFING_RATIO = 8, 5


def checked(samples: Samples, accepted: Collection[Finding]) -> Samples:
    """Return the samples, without a test part whose labels are placeholders, or raise ``InputError``."""
    if "test_labels" not in accepted:
        samples = _without_an_unlabelled_test_part(samples)
    checks: dict[Finding, Callable[[Samples], None]] = {"names": _require_distinct_names}
    if isinstance(samples.values, Images):
        checks |= {"masks": require_no_masks, "frames": require_whole, "blank": require_visible}
    else:
        checks |= {"label_column": _require_no_label_column}
    for finding, check in checks.items():
        if finding not in accepted:
            with acceptable(finding, accepted):
                check(samples)
    return samples


@contextmanager
def acceptable(finding: Finding, accepted: Collection[Finding]) -> Iterator[None]:
    """End an error's message with the line that overrules it."""
    try:
        yield
    except InputError as error:
        line = f"dataset.accept: [{', '.join([*accepted, finding])}]"
        error.args = (f"{error}. If the data is as you mean it, set {line}",)
        raise


def dwarfing_features(rows: NDArray[np.float32]) -> dict[int, float]:
    """Return the few features that outweigh all others together, with how many times too large each is.

    A feature's size is its spread or, where none stands out by that, its root mean square.
    """
    probed = rows[:: 1 + len(rows) // 1000].astype(float)
    for sizes in (probed.std(axis=0), np.sqrt(np.mean(probed**2, axis=0))):
        order = np.argsort(-sizes)[: np.count_nonzero(sizes)]
        for count in range(min(_MOST_DWARFING, len(order) // 2), 0, -1):
            large, rest = sizes[order[:count]], sizes[order[count:]]
            if large[-1] > _DWARFING_RATIO * rest[0] and large @ large > 2 * rest @ rest:
                return dict(sorted(zip(order[:count].tolist(), (large / rest.mean()).tolist(), strict=True)))
    return {}


def exclusion(samples: Samples, features: Collection[int]) -> tuple[str, str]:
    """Name these features for a message, and write the line that leaves them out."""
    reading = reading_of(samples)
    places = reading.features
    names = [repr(reading.titles[feature]) if reading.titles else str(places[feature] + 1) for feature in features]
    line = ", ".join([*map(repr, reading.options.exclude or []), *names])
    return f"the column{'s' * (len(names) > 1)} {', '.join(names)}", f"dataset.exclude: [{line}]"


def _without_an_unlabelled_test_part(samples: Samples) -> Samples:
    is_tested = samples.in_test_part()
    labels = np.unique(samples.labels[is_tested])
    if len(labels) != 1 or is_tested.all():
        return samples
    log.warning(
        "all %d test samples have the label %r, as if theirs were unknown, so only the training part is used. If they "
        "are all of that class, set dataset.accept: [test_labels].",
        is_tested.sum(),
        samples.classes[labels[0]],
    )
    return samples.take(~is_tested)


def _require_distinct_names(samples: Samples) -> None:
    first: dict[str | float, str] = {}
    first_samples = np.unique(samples.labels, return_index=True)[1]
    for label, name in enumerate(samples.classes):
        where = f"sample {samples.names[first_samples[label]]}"
        if name in _MISSING:
            raise InputError(f"{where} has the label {name}, which may stand for none. Label or remove such samples")
        if (other := first.setdefault(_plain(name), name)) != name:
            raise InputError(
                f"the class {name!r}, as of {where}, differs from {other!r} only in form. Spell them alike"
            )
    # Parts that share no class at all are those of a few-shot benchmark.
    is_tested = samples.in_test_part()
    tested, trained = set(samples.labels[is_tested]), set(samples.labels[~is_tested])
    if tested & trained and (untrained := tested - trained):
        raise InputError(f"only the test part has the class {samples.classes[min(untrained)]!r}. Correct or remove it")


def _plain(name: str) -> str | float:
    """Keep what a reader would say aloud. Single characters, such as the letters a and A, stay as they are."""
    if is_number(name) and len(name) < 16:
        return float(name.replace(",", "."))
    printable = "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", name).split())))
    return printable if len(printable) < 2 else re.sub(r"(?<=\w)[ _-]+(?=\w)", " ", printable.casefold().strip(" ."))


def _require_no_label_column(samples: Samples) -> None:
    """Refuse features that are constant within each class and tell all classes apart: the label's code, or one-hot."""
    rows, labels, reading = np.asarray(samples.values), samples.labels, reading_of(samples)
    first_rows = rows[np.unique(labels, return_index=True)[1]]
    if len(labels) < len(first_rows) + _FEWEST_REPEATS or (reading.options.samples and not reading.is_of_arrays):
        return
    suspects = np.flatnonzero(np.ptp(first_rows, axis=0) > 0)
    n_varying = len(suspects)
    for start in range(0, len(rows), 64):  # the first block rules out most features
        block = slice(start, start + 64)
        suspects = suspects[(rows[block, suspects] == first_rows[labels[block, None], suspects]).all(axis=0)]
    codes = [feature for feature in suspects.tolist() if len(np.unique(first_rows[:, feature])) == len(first_rows)]
    if 0 < len(suspects) < n_varying and len(np.unique(first_rows[:, suspects], axis=0)) == len(first_rows):
        named, line = exclusion(samples, codes or suspects.tolist())
        raise InputError(f"the label can be read off {named}, where each class has its own value. Set {line}")
