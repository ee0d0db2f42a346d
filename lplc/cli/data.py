"""``lplc data``."""

import click


@click.group()
def data() -> None:
    """List, download and verify the named data sets."""


@data.command("list")
def list_sets() -> None:
    """Show each set, and where this machine has a copy."""
    from lplc.workflows import data

    click.echo(data.list_sets())


@data.command()
@click.argument("name")
def fetch(name: str) -> None:
    """Download the set NAME, unless there is a sound copy."""
    from lplc.workflows import data

    click.echo(data.fetch(name))


@data.command()
@click.argument("name")
def verify(name: str) -> None:
    """Check each copy of the set NAME against its digest."""
    from lplc.workflows import data

    for line in data.verify(name):
        click.echo(line)
