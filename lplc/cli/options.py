"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click


def _layers(_context: click.Context, _parameter: click.Parameter, assignments: tuple[str, ...]) -> list[Any]:
    from lplc.experiment.layers import override

    return [override(assignment) for assignment in assignments]


def settings(example: str = "methods.crc.params.lambda=1e-2") -> Callable[[Any], Any]:
    about = f"Change a setting, as in {example}. Repeatable."
    return click.option("--set", "layers", metavar="KEY=VALUE", multiple=True, callback=_layers, help=about)


jobs = click.option("--jobs", type=int, metavar="N", help="Worker processes.  [default: all allowed cores]")
