"""Find the images that a list means, where its paths lack a folder or an extension, or are another machine's."""

import os
from collections import defaultdict
from itertools import islice
from pathlib import Path, PurePosixPath

from lplc.data.folders import Route, has_image_suffix, part_named
from lplc.data.samples import composed


def route_of(cell: str) -> Route:
    """Cut a listed path at its slashes. Lists that were made on Windows travel with their images."""
    return PurePosixPath(composed(cell).replace("\\", "/")).parts


class ImageIndex:
    """The images below a folder, by each end of their routes, with and without the extension."""

    def __init__(self, folder: Path, most_folders: int | None) -> None:
        self._by_end: dict[Route, list[Route]] = defaultdict(list)
        for place, folders, names in islice(os.walk(folder), most_folders):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            above = Path(place).relative_to(folder).parts
            for name in filter(has_image_suffix, names):
                for last in (name, name.rpartition(".")[0]):
                    for start in range(len(above) + 1):
                        self._by_end[tuple(map(composed, (*above[start:], last)))].append((*above, name))

    def matches(self, end: Route, part: str = "") -> list[Route]:
        """Return the routes that end so: the one that is just that, or those in this part of a split, or else all."""
        found = self._by_end.get(end, [])
        whole = [route for route in found if len(route) == len(end)]
        return whole or [route for route in found if part and part in map(part_named, route[:-1])] or found

    def n_foreign(self, route: Route) -> int | None:
        """Count the leading folders that must be dropped from a route for it to match. None if it never does."""
        return next((start for start in range(len(route)) if route[start:] in self._by_end), None)
