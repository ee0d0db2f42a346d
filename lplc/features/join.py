"""The step ``join``: several lists of steps, side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from lplc.errors import InputError
from lplc.features.step import MOST_FEATURES, Matrix, State, Step, parts_of


class Join(Step):
    """Give the same samples to each *branch*, which is a list of steps, and lay the results end to end."""

    name = "join"
    costly = True

    branches: list[list[Step]]

    @property
    def takes_images(self) -> bool:
        return any(step.takes_images for step in self.parts())

    def parts(self) -> list[Step]:
        return parts_of(*self.branches)

    def stated(self) -> dict[str, Any]:
        return {self.name: [[step.stated() for step in branch] for branch in self.branches]}

    def describe(self) -> str:
        branches = (", ".join(step.describe() for step in branch) or "unchanged" for branch in self.branches)
        return " joined with ".join(f"[{branch}]" for branch in branches)

    def width(self, n_given: int | None) -> int | None:
        widths = [widths_along(branch, n_given)[-1] for branch in self.branches]
        if (known := sum(filter(None, widths))) > MOST_FEATURES:
            raise InputError(f"features: join gives {known} features, and the limit is {MOST_FEATURES}")
        return known if all(widths) else None

    def require_packages(self) -> None:
        for step in self.parts():
            step.require_packages()

    def identity(self, *, may_download: bool = True) -> dict[str, Any]:
        branches = [[step.identity(may_download=may_download) for step in branch] for branch in self.branches]
        return {**super().identity(), "options": {"branches": branches}}

    def packed(self, states: Sequence[Sequence[State]]) -> State:
        """Make one state of those of each branch's steps. ``1/0/codebook`` is from the first step of branch 1."""
        return {
            f"{number}/{position}/{name}": array
            for number, of_branch in enumerate(states)
            for position, state in enumerate(of_branch)
            for name, array in state.items()
        }

    def unpacked(self, state: State) -> list[list[tuple[Step, State]]]:
        """Undo ``packed``, and return each branch's steps with their states."""
        return [
            [(step, _below(state, f"{number}/{position}/")) for position, step in enumerate(branch)]
            for number, branch in enumerate(self.branches)
        ]


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    """Lay each sample's parts end to end, all at one length, such that the whole has length 1."""
    return (np.hstack([normalize(part.astype(np.float64)) for part in parts]) / np.sqrt(len(parts))).astype(np.float32)


def widths_along(steps: Sequence[Step], n_given: int | None) -> list[int | None]:
    """Return the number of features before each step, and after the last. None is one that only running can tell."""
    widths = [n_given]
    for step in steps:
        widths.append(step.width(widths[-1]))
    return widths


def _below(state: State, prefix: str) -> State:
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}
