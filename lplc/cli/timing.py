"""``lplc timing``."""

from typing import Any

import click

from lplc.cli import options


@click.command(short_help="Time methods one fit at a time, and write the table.")
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True)
@options.methods("Time only these rows, in this order.")
@options.splits("Use the first N splits.  [default: 3, or all of fewer]")
@click.option("--threads", type=int, default=1, metavar="N", help="BLAS threads.  [default: 1]")
@options.settings()
@click.option("--out", metavar="DIR", help="The folder for the times.  [default: results/timing]")
def timing(configs: tuple[str, ...], **given: Any) -> None:
    """Measure each row of each CONFIG: seconds per training iteration and per test sample.

    Every time is measured afresh, with one fit at a time. Leave the machine idle meanwhile: a fit that other
    processes disturb is repeated, and the table says so if that did not help.
    """
    from lplc.workflows.timing import timing

    try:
        outcome = timing(configs, **given)
    except KeyboardInterrupt:
        # The usual message promises that the command goes on where it stopped.
        click.echo("\nInterrupted. Extracted features are kept, and times are not.", err=True)
        raise click.exceptions.Exit(130) from None
    click.echo(outcome.text, nl=False)
    outcome.raise_for_problems()
