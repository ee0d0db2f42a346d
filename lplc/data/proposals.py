"""Tell from the data what a config might say: where a file's name has its class, and which shape a row has."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

# The name without its last number, as in m-001-07 and cat (3); its first word; the name without its first number.
_PATTERNS = (r"^(.+?)[-_. (]*\d+\)?$", r"^([^-_. ]+)", r"^\d+[-_. ]*(.+)$")
_TIME = re.compile(r"(19|20)\d\d-?[01]\d-?[0-3]\d|^[0-2]\d[0-5]\d[0-5]\d$")  # when a photo was taken is no class
_PROBED_ROWS = 300
_SHORTEST_SIDE, _LONGEST_SIDE, _WIDEST_RATIO = 6, 512, 3
# Neighbouring pixels differ by less than this share of what unrelated ones do. Face and digit sets reach 0.04 to 0.36.
_ROUGHEST = 0.5


def class_patterns(stems: Sequence[str]) -> list[str]:
    """Return patterns that sort these file names, which have no extension, into classes of two samples or more.

    The likeliest comes first, and no two give the same classes.
    """
    if any(stem.isdigit() for stem in stems):
        return []  # a pattern would cut such a number in two
    by_grouping: dict[tuple[int, ...], str] = {}
    for pattern in _PATTERNS:
        classes = [match[1] if (match := re.search(pattern, stem)) else None for stem in stems]
        sizes = Counter(classes)
        are_times = any(_TIME.search(name or "") for name in sizes)
        if None not in sizes and not are_times and len(sizes) > 1 and min(sizes.values()) > 1:
            numbers = {name: number for number, name in enumerate(sizes)}
            by_grouping.setdefault(tuple(numbers[name] for name in classes), pattern)
    return list(by_grouping.values())


def line_length(rows: np.ndarray) -> int | None:
    """Return the number of pixels in a line, if the (n_samples, n_features) rows are images laid out line by line.

    In an image, a pixel is like the next one and like the one a line on. It is less like the two beside that one,
    which rules out a smooth signal, and less like the one two lines on, which rules out a periodic one.
    """
    probed = rows[:: 1 + len(rows) // _PROBED_ROWS].astype(float)
    probed -= probed.mean(axis=0)
    n_features, unrelated = probed.shape[1], 2 * np.mean(probed**2)

    def roughness(step: int) -> float:
        return float(np.mean((probed[:, step:] - probed[:, :-step]) ** 2) / unrelated)

    sides = [side for side in range(_SHORTEST_SIDE, _LONGEST_SIDE + 1) if n_features % side == 0]
    lengths = [side for side in sides if n_features // side in sides]
    if not lengths or not unrelated:
        return None
    best = min(lengths, key=roughness)
    is_oblong = not 1 / _WIDEST_RATIO < best**2 / n_features < _WIDEST_RATIO  # as are three colour planes in a row
    is_smooth = max(roughness(1), roughness(best)) < _ROUGHEST
    stands_out = 1.1 * roughness(best) < min(roughness(best - 1), roughness(best + 1), roughness(2 * best))
    return best if is_smooth and stands_out and not is_oblong else None
