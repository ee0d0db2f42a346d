"""``lplc report``."""

import click


@click.command(short_help="Make one page, and tables to paste, from result folders.")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", help="Where to write.  [default: the one DIR, or results/report for several]")
@click.option("--images", is_flag=True, help="Also show learned atoms and the worst mistakes. It needs the data.")
def report(folders: tuple[str, ...], out: str | None, images: bool) -> None:
    """Write report.html, tables.md and tables.tex from what `lplc run` and `lplc sweep` left in each DIR.

    The page is one file that needs no network. It shows the data's images only with --images.
    """
    from lplc.workflows.report import report

    click.echo(report(folders, out, images=images), nl=False)
