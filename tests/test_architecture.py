import ast
import re
from functools import cache
from graphlib import TopologicalSorter

import pytest

from lplc.methods import METHODS
from lplc.sources import PACKAGE

# A part imports only from the lines below its own.
ORDER = [
    {"cli"},
    {"workflows"},
    {"report"},
    {"store"},
    {"models", "experiment"},
    {"config"},
    {"plugins"},
    {"data", "features", "methods"},
    {"search"},
    {"solvers", "metrics"},
    {"outputs"},
    {"files", "limits", "progress", "workers"},
    {"sources"},
    {"errors"},
]
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


@cache
def tree(module):
    return ast.parse(FILES[module].read_bytes())


def imports(module):
    """The modules of lplc that it imports anywhere: in functions and for the type checker too."""
    names = set()
    for node in ast.walk(tree(module)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {name if (name := f"{node.module}.{alias.name}") in FILES else node.module for alias in node.names}
    return names & FILES.keys()


def part_of(module):
    return module.partition(".")[2].partition(".")[0]


def test_every_part_has_its_place():
    assert set(map(part_of, FILES)) - {"", "__main__"} == set().union(*ORDER)


@pytest.mark.parametrize(
    ("level", "part"), [(level, part) for level, parts in enumerate(ORDER) for part in sorted(parts)]
)
def test_imports_go_one_way(level, part):
    allowed = {part, ""}.union(*ORDER[level + 1 :])  # "" is lplc itself, for its version
    if part in ("methods", "search", "solvers", "metrics"):  # what an estimator needs loads without the rest
        allowed &= {part, "search", "solvers", "metrics", "errors", "sources"}
    assert {part_of(name) for module in FILES if part_of(module) == part for name in imports(module)} <= allowed


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: imports(module) for module in FILES}).static_order()
    assert set(order) == FILES.keys()  # a circle raises CycleError, which names it


def test_only_the_defaults_of_commands_name_a_method_or_a_paper():
    """Messages and help may give examples. What is forbidden is a text that is a name, or that names the paper's."""
    naming = set()
    for module in (module for module in FILES if part_of(module) not in ("methods", "solvers", "cli")):
        docstrings = {node.value for node in ast.walk(tree(module)) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree(module)):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings
            if is_text and node.value == "auto" and part_of(module) == "features":
                continue  # a network's precision
            if is_text and (node.value in METHODS or re.search("lplc-hdl|wdsrc", node.value, re.IGNORECASE)):
                naming.add(module)
    assert naming == {"lplc.workflows.init"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names_of_others(trees):
    """The private names that are imported from a library, or read from any object although no tree defines them."""
    own, used, imported = set(), set(), set()
    for node in (node for one in trees for node in ast.walk(one)):
        match node:
            case ast.FunctionDef(name=name) | ast.Name(name, ast.Store()):
                own.add(name)
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                own.add(name)
            case ast.Attribute(attr=name) | ast.Call(ast.Name("getattr" | "setattr"), [_, ast.Constant(name), *_]):
                used.add(name)
            case ast.Import(names) | ast.ImportFrom(_, names):
                path = ".".join([getattr(node, "module", ""), *(alias.name for alias in names)])
                imported.update([] if path.startswith("lplc") else path.split("."))
    return set(filter(is_private, imported | (used - own)))


@pytest.mark.slow
def test_no_private_name_of_a_library_is_used():
    assert private_names_of_others(map(tree, FILES)) == set()
    uses = "import a._b; from c._d import _e; f._g = 1; self.h._i.j(); getattr(k, '_l'); self._own = 1; m._own"
    assert private_names_of_others([ast.parse(uses)]) == {"_b", "_d", "_e", "_g", "_i", "_l"}
