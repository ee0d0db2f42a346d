"""``lplc methods``."""

import click


@click.command(short_help="List the methods, or describe one.")
@click.argument("name", required=False)
def methods(name: str | None) -> None:
    """List the methods, or show the decision rule, parameters and citation of the method NAME."""
    from lplc.workflows.methods import describe_method, list_methods

    click.echo(list_methods() if name is None else describe_method(name))
