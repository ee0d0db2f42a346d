"""``lplc run``."""

from typing import Any

import click

from lplc.cli import options


@click.command(short_help="Run a config's methods on its splits, and write the tables.")
@click.argument("config")
@click.option("--out", metavar="DIR", help="The result folder.  [default: results/<name>]")
@click.option("--methods", metavar="A,B", multiple=True, help="Run and show only these rows.")
@click.option("--splits", type=int, metavar="N", help="Use the first N splits.")
@click.option("--seed", type=int, metavar="S", help="Draw other splits and starting points.")
@options.settings()
@options.jobs
@click.option("--threads", type=int, default=1, metavar="N", help="BLAS threads of each worker.  [default: 1]")
@click.option("--check", is_flag=True, help="Exit with 1 if a row's mean is outside its bounds.")
@click.option("--force", is_flag=True, help="Fit again what is already stored.")
@click.option("--dry-run", is_flag=True, help="Show the plan. Download, extract, fit and write nothing.")
def run(config: str, out: str | None, methods: tuple[str, ...], layers: list[Any], dry_run: bool, **given: Any) -> None:
    """Run each method of CONFIG on each split, print the table and write the result folder.

    CONFIG is a YAML file or the name of a bundled config, such as digits, yale, lfw or caltech101.
    Missing data is downloaded. Finished fits are stored, so a rerun does only what is missing.
    """
    from lplc.workflows.run import carry_out, describe, request

    wanted = request(config, out, layers, methods=",".join(methods) if methods else None, **given)
    if dry_run:
        click.echo(describe(wanted))
        return
    outcome = carry_out(wanted)
    click.echo(outcome.table, nl=False)
    outcome.raise_for_problems()
