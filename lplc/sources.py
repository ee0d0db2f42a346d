"""A digest of the code that a method or a feature step runs, so that changed code makes its results stale."""

import ast
import hashlib
import inspect
import sys
from functools import cache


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
        if name not in sources and name in sys.modules and f"{name}.".startswith(f"{package}."):
            sources[name] = inspect.getsource(sys.modules[name])
            pending += _imports(sources[name])
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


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
