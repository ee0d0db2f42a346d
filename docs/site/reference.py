"""The site's lists of all commands, config keys and methods, as Markdown that is made from the code."""

import ast
import inspect
import re
from collections.abc import Iterator
from itertools import pairwise

import click
import numpy as np

from lplc.cli import main
from lplc.config.class_names import ClassNames
from lplc.config.dataset import Dataset, Subset
from lplc.config.protocol import Corrupt, Protocol
from lplc.config.rows import Published, Row
from lplc.config.schema import Config
from lplc.config.sections import value_text
from lplc.config.sweep_schema import Sweep
from lplc.methods import METHODS
from lplc.plugins.built_in import config_key

SECTIONS = {
    "Top level": Config,
    "dataset": Dataset,
    "dataset.subset": Subset,
    "class_names": ClassNames,
    "protocol": Protocol,
    "protocol.corrupt": Corrupt,
    "methods.ROW": Row,
    "methods.ROW.paper": Published,
    "sweeps.NAME": Sweep,
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def from_help(text):
    """Turn a command's help into Markdown, with each option's name as code."""
    return re.sub(r"`[^`]*`|(--[\w-]+|\S*<\w+>)", lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def command_parts(group, parent) -> Iterator[str]:
    for name, command in group.commands.items():
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            yield from command_parts(command, context)
            continue
        yield f"## {context.command_path}"
        yield f"```text\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
        yield from_help(inspect.cleandoc(command.help))
        if options := [
            option.get_help_record(context) for option in command.params if isinstance(option, click.Option)
        ]:
            yield table(["option", "effect"], [(f"`{usage}`", from_help(effect)) for usage, effect in options])


def commands_page() -> Iterator[str]:
    yield "# All commands"
    yield "This is what `lplc COMMAND --help` prints. [Commands](../commands.md) has the rules and the exit codes."
    yield from command_parts(main, click.Context(main, info_name="lplc"))


def meanings(section) -> dict[str, str]:
    """Return the docstring below each key of a section of the schema, with its own keys before the inherited ones."""
    found = {}
    for owner in section.__mro__:
        if owner.__module__.startswith("lplc."):
            for statement, following in pairwise(ast.parse(inspect.getsource(owner)).body[0].body):
                match statement, following:
                    case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(meaning))):
                        found.setdefault(key, meaning)
    return found


def key_row(key, field, meaning):
    """A default that depends on other keys is not in the field, and ends the meaning."""
    meaning, _, default = meaning.partition(" Default: ")
    if not default and field.is_required():
        default = "required"
    elif not default and field.default not in (None, [], {}):
        is_steps = isinstance(field.default, list)
        default = f"`{value_text([step.name for step in field.default] if is_steps else field.default)}`"
    return f"`{key}`", default.removesuffix("."), meaning


def keys_page() -> Iterator[str]:
    yield "# All config keys"
    yield "[Configs](../config.md) explains how they work together, and [Features](../features.md) has the steps."
    for title, section in SECTIONS.items():
        rows = [key_row(key, section.model_fields[key], meaning) for key, meaning in meanings(section).items()]
        yield from (f"## {title}", inspect.getdoc(section), table(["key", "default", "meaning"], rows))


def number(value):
    return f"{value:g}" if isinstance(value, float) else value_text(value)


def weight_rows(method):
    """A start that differs between few and many samples follows from the data, as in ``lplc methods``."""
    few, many = (method().starts(np.eye(size), np.arange(size) % 2) for size in (4, 400))
    for name in dict.fromkeys([*few, *method.grid]):
        start = number(few[name]) if name in few and few[name] == many[name] else "by the data"
        yield f"`{config_key(name)}`", start, ", ".join(map(number, method.grid.get(name, ())))


def methods_page() -> Iterator[str]:
    yield "# All methods"
    yield (
        "Each heading is a method's name in configs. Its class's page has the objective, parameters and source. "
        "The tables have what [tuning](../tuning.md) chooses if you leave it out, for samples of unit norm."
    )
    for name, method in METHODS.items():
        text = re.sub(r"\blam\b", config_key("lam"), inspect.getdoc(method))
        rule = re.search(r"Decision\s+rule.*?(?=\n\n|\Z)", text, re.DOTALL)
        yield from (f"## {name}", f"`lplc.{method.__name__}`: {text.splitlines()[0]}", " ".join(rule[0].split()))
        if rows := list(weight_rows(method)):
            yield table(["parameter", "start", "grid"], rows)


# By the names of their files.
PAGES = {"all-commands": commands_page, "all-keys": keys_page, "all-methods": methods_page}


def markdown(name):
    return "\n\n".join(PAGES[name]()) + "\n"
