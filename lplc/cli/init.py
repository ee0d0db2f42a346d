"""``lplc init``."""

from typing import Any

import click

from lplc.cli import options


@click.command(short_help="Write a config for your own data.")
@click.argument("path")
@click.option("--out", metavar="FILE", help="The config to write.  [default: PATH's name with .yaml]")
@click.option("--method", "methods", metavar="NAME", multiple=True, help="Add a row, such as my_module:MyClassifier.")
@options.settings("dataset.labels=species")
def init(path: str, layers: list[Any], **given: Any) -> None:
    """Look at PATH and write a commented config that runs as it is.

    PATH is a folder with a folder of images for each class, or a .mat, .npz or .csv file of features.
    """
    from lplc.workflows.init import init

    click.echo(init(path, layers, **given))
