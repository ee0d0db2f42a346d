"""A digest of the code that a method or a feature step runs, so that changed code makes its results stale."""

import ast
import hashlib
import inspect
import sys
from functools import cache
from importlib.util import find_spec
from typing import Any


def source_digest(module_name: str, within: str | None = None) -> str:
    """Of the files, as they are now, of an imported module and all that it imports from its own package.

    A package's ``__init__`` counts only where a name is taken from it. So the registry, and with it the
    other methods, stay out. ``within`` names a smaller package that is not to be left.
    """
    package = within or module_name.partition(".")[0]
    sources: dict[str, str] = {}
    pending = [module_name]
    while pending:
        name = pending.pop()
        if name not in sources and f"{name}.".startswith(f"{package}.") and (source := _source(name)) is not None:
            sources[name] = source
            pending += _imports(source)
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


def _source(name: str) -> str | None:
    """None for a name that is no module. One that a function imports counts whether or not that has run."""
    if name in sys.modules:
        return inspect.getsource(sys.modules[name])
    in_package = hasattr(sys.modules.get(name.rpartition(".")[0]), "__path__")
    spec: Any = in_package and find_spec(name)
    return spec.loader.get_source(name) if spec else None


@cache
def _imports(source: str) -> list[str]:
    """The names that may be modules. lplc's imports are all absolute, and the linter keeps them so."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
