"""Read YAML the way people mean it, and write it so that it reads back.

PyYAML follows YAML 1.1, where ``1e-3`` is text, ``010`` is 8, ``no`` is false and a repeated key silently
wins. Here numbers are decimal, only ``true`` and ``false`` are truth values, keys stay as typed, and a
repeated key is an error.
"""

import re
from typing import Any, ClassVar

import yaml

from lplc.errors import InputError

# Limits with all aliases expanded. The bundled configs have a few hundred values, five deep.
MOST_BYTES = 2**20
_MOST_VALUES = 100_000
_DEEPEST = 32
DATASET_PATHS = ("path", "test", "folder")  # the keys of `dataset` that name a file or a folder
_TAG = "tag:yaml.org,2002:"
# YAML takes a no-break space for a letter. In these places of unquoted text, a space was meant.
_FALSE_SPACE = re.compile(r"(^|^-|:)\xa0|\xa0($|#)")
_SPACE_HINT = "It has no-break spaces, as text pasted from a web page does: replace them with plain ones."


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _kind, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+(_[0-9]+)*",
    "float": r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|\.inf|\.Inf|\.INF)|\.nan|\.NaN|\.NAN",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


class _Dumper(yaml.SafeDumper):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = _Loader.yaml_implicit_resolvers  # type: ignore[misc]


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar(_TAG + "str", text, None if text.isprintable() else '"')
)


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def parse_yaml(text: bytes | str, source: str) -> Any:
    """The document's value. ``source`` names it in errors."""
    if len(text) > MOST_BYTES:
        raise InputError(f"{source} has over {MOST_BYTES:,} bytes, which is the limit for a config")
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_nodes(root)
        _keep_path_as_typed(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        marks = ((error.context, error.context_mark), (error.problem, error.problem_mark))
        problem = ": ".join(f"{words} (line {mark.line + 1})" if mark else words for words, mark in marks if words)
        hint = " Indent with spaces, not tabs." if r"'\t'" in problem else ""
        if "unknown escape" in problem:
            hint += " Put text with backslashes in 'single' quotation marks."
        if "\N{NO-BREAK SPACE}" in loader.buffer:
            hint += f" {_SPACE_HINT}"
        raise InputError(f"{source}: {problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not a text file in UTF-8. Save it as that.") from error
    except RecursionError as error:
        raise InputError(f"{source} is nested more than {_DEEPEST} deep") from error
    except ValueError as error:
        raise InputError(f"{source}: {error}") from error


def _check_nodes(root: yaml.Node) -> None:
    pending, n_values, n_letters = [(root, 0)], 0, 0
    while pending:
        node, depth = pending.pop()
        n_values += 1
        n_letters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if depth > _DEEPEST or n_values + len(pending) > _MOST_VALUES or n_letters > MOST_BYTES:
            raise ValueError(
                f"with its aliases expanded, it has over {_MOST_VALUES:,} values, {MOST_BYTES:,} letters "
                f"or {_DEEPEST} levels, which are the limits"
            )
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            _check_keys([key for key, _ in node.value])
            pending += [(part, depth + 1) for pair in node.value for part in pair]
        elif isinstance(node, yaml.ScalarNode) and not node.style and _FALSE_SPACE.search(node.value):
            raise ValueError(f"cannot tell what is meant (line {node.start_mark.line + 1}). {_SPACE_HINT}")


def _keep_path_as_typed(root: yaml.Node) -> None:
    """Keep a path in ``dataset``, such as 007 or 2024.10, from being read as a number."""

    def below(node: yaml.Node, *keys: str) -> list[yaml.Node]:
        return [value for key, value in node.value if key.value in keys] if isinstance(node, yaml.MappingNode) else []

    for node in (node for dataset in below(root, "dataset") for node in below(dataset, *DATASET_PATHS)):
        if node.tag in (_TAG + "int", _TAG + "float"):
            node.tag = _TAG + "str"


def _check_keys(keys: list[yaml.Node]) -> None:
    lines: dict[str, int] = {}
    for key in keys:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise ValueError(f"the key on line {line} must be plain text")
        if key.value in lines:
            raise ValueError(f"the key {key.value!r} is given twice, on lines {lines[key.value]} and {line}")
        lines[key.value] = line
        if key.tag != _TAG + "merge":
            key.tag = _TAG + "str"
