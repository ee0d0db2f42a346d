"""Find a user's module, and take a fingerprint of its code. Nothing here runs that code."""

import re
import sys
from dataclasses import dataclass
from functools import cache, partial
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from lplc.errors import InputError
from lplc.sources import module_file, modules_of, source_digests, top_of, walk_imports

_IDENTIFIER = r"[^\W\d]\w*"
_distributions = cache(metadata.packages_distributions)


class LoadError(InputError, ValueError):
    """The message says why a method cannot serve. As a ``ValueError``, it gets its key in a config's message."""


@dataclass(frozen=True)
class UserCode:
    """A module as its files were at one moment."""

    module: str
    folder: Path | None  # which holds it, unless it is installed
    digests: tuple[tuple[str, str], ...]  # of the module, and of the folder's modules that it imports
    packages: tuple[str, ...]  # the import names of the installed packages that those import
    outside_digests: tuple[tuple[str, str], ...] = ()  # of modules of those packages that are under development too
    is_copy: bool = False  # the folder is on a cluster's worker, and holds nothing else

    def require_unedited(self) -> None:
        if not self.is_copy and read_code(self.module, self.folder) != self:
            raise LoadError(f"{self.module} was edited after the run began; run the command again")

    def digests_and_versions(self) -> tuple[dict[str, str], dict[str, str]]:
        """Return the digest of each module that it runs, with those of lplc, and the version of each other package."""
        borrowed = modules_of("lplc.methods") if "lplc" in self.packages else []
        versions = {package: str(release_of(package)) for package in self.packages if package != "lplc"}
        return dict(self.digests + self.outside_digests) | source_digests(*borrowed), versions

    def files(self) -> dict[str, bytes]:
        """Return the content of each file, by its path in the folder. An installed module has none."""
        if self.folder is None:
            return {}
        paths = filter(None, (module_file(self.folder, name) for name, _ in self.digests))
        files = {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}
        self.require_unedited()
        return files


def code_of(name: str, folder: str | None, example: str) -> UserCode:
    """Fingerprint the module of a name such as ``my_module:MyClass``. ``example`` is a class's name, for a message."""
    match = re.fullmatch(rf"({_IDENTIFIER}(?:\.{_IDENTIFIER})*):{_IDENTIFIER}", name)
    if not match or match[1].endswith(".py"):
        raise LoadError(
            f"{name!r} must have the form my_module:{example}, with no space, hyphen, folder or .py. "
            "The key `folder` says where the file is"
        )
    return read_code(match[1], Path(folder) if folder else None)


def read_code(module: str, folder: Path | None) -> UserCode:
    """Fingerprint a module of ``folder``, or else one that Python can import."""
    top = top_of(module)
    if folder is not None and not module_file(folder, module):
        raise LoadError(f"there is no {module.replace('.', '/')}.py in {folder}")
    if folder is None and _spec(top) is None:
        raise LoadError(
            f"there is no installed package {top}, and no {top}.py beside the config, or in the working folder if the "
            "command names the method"
        )
    if (home := folder or _development_folder(top)) is None:
        return UserCode(module, None, (), (top,))
    if not _provides(home, module):
        raise LoadError(f"{home / top} has the name of another module that Python finds first. Rename it")
    digests, imported = walk_imports([module], home, partial(_provides, home), with_packages=True)
    packages = sorted(set(map(top_of, imported)) - sys.stdlib_module_names)
    outside: dict[str, str] = {}
    for other in set(filter(None, map(_development_folder, packages))):
        outside |= walk_imports(imported, other, partial(_provides, other), with_packages=True)[0]
    return UserCode(module, home, tuple(digests.items()), tuple(packages), tuple(sorted(outside.items())))


def release_of(package: str) -> str | None:
    """Return the version of the package with this import name, or None if there is no such package."""
    versions = sorted(set(map(metadata.version, _distributions().get(package, []))))
    return " and ".join(versions) or ("of no version" if PathFinder.find_spec(package) else None)


def _provides(folder: Path, module: str) -> bool:
    """Tell whether an import of that name reaches the folder, which comes last on the search path."""
    top = top_of(module)
    if top == "lplc" or top in sys.stdlib_module_names:
        return False
    found = PathFinder.find_spec(top, [*sys.path, str(folder)])
    places = (found.submodule_search_locations or [found.origin or ""]) if found else []
    return folder.resolve() in {Path(place).parent.resolve() for place in places}


def _spec(top: str) -> ModuleSpec | None:
    """Find a module without importing it. An editable install can bring a finder of its own."""
    return next(filter(None, (finder.find_spec(top, None) for finder in [PathFinder(), *sys.meta_path])), None)


def _development_folder(top: str) -> Path | None:
    """Return the folder of an importable module whose code can change while its version does not."""
    if top == "lplc" or top in sys.stdlib_module_names or (spec := _spec(top)) is None:
        return None
    place = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
    return None if {"site-packages", "dist-packages"} & set(place.parts) else place.parent
