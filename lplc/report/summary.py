"""Say in a few sentences what a report's results come to. Each is made from the stored figures."""

from collections.abc import Iterator, Sequence

from lplc.errors import counted
from lplc.metrics import METRICS
from lplc.report.markup import sentence
from lplc.report.names import labels_of, listed, title_of
from lplc.report.tables.comparisons import comparison_summary, comparisons_of
from lplc.store.reading import StoredFolder, StoredRun

_QUESTIONS = (
    "A lead holds on this data set if more splits of the same samples would keep it, and on new data if other samples "
    "of the same kind would too. A gap that the tests leave open does not show that two methods are equal."
)


def summary_of(folders: Sequence[StoredFolder]) -> list[tuple[str, str]]:
    """Return the summary's paragraphs. Each is a heading, which may be empty, and a text."""
    runs = [folder.run for folder in folders if folder.run]
    paragraphs = [("", " ".join(_contents(folders, runs)))]
    paragraphs += [(sentence(title_of(run.case)), " ".join(_findings(run))) for run in runs]
    if any(map(_standing, runs)):
        paragraphs.append(("", _QUESTIONS))
    return paragraphs


def leaders_of(run: StoredRun) -> list[str]:
    """List the labels of the rows with the highest mean, as it is printed, among those that finished."""
    means, labels = _printed_means(run), labels_of(run.case.config)
    return [labels[name] for name, mean in means.items() if mean == max(means.values())]


def _printed_means(run: StoredRun) -> dict[str, float]:
    return {str(name): round(mean, 2) for name, mean in run.finished["mean"].items()}


def _contents(folders: Sequence[StoredFolder], runs: Sequence[StoredRun]) -> Iterator[str]:
    """Say what was compared."""
    if runs:
        methods = {labels_of(run.case.config)[name] for run in runs for name in run.case.rows}
        n_sets = len({run.case.data.digest for run in runs})
        in_all = f", in {len(runs)} experiments" if len(runs) > n_sets else ""
        yield f"This report has results for {counted(len(methods), 'method')} on {counted(n_sets, 'data set')}{in_all}."
    if n_sweeps := sum(len(folder.sweeps) for folder in folders):
        yield f"{counted(n_sweeps, 'sweep')} {'show' if n_sweeps > 1 else 'shows'} what other settings change."
    if any(folder.timing for folder in folders):
        yield "The times to train and to test were measured apart, one task at a time."


def _findings(run: StoredRun) -> Iterator[str]:
    """Say who leads on one data set, and how the reference stands."""
    case, means = run.case, _printed_means(run)
    labels, leaders = labels_of(case.config), leaders_of(run)
    metric, reference = METRICS[case.config.protocol.metric].title, case.reference
    yield f"The protocol is {case.data.splits}."
    if case.data.corruption:
        yield sentence(case.data.corruption)
    if len(means) == 1:
        yield f"The {metric} of {leaders[0]} is {max(means.values()):.2f}%."
    elif means:
        verb = "has" if len(leaders) == 1 else "share"
        yield f"{listed(leaders)} {verb} the highest {metric}, {max(means.values()):.2f}%."
    if reference in means and labels[reference] not in leaders:
        rank = 1 + sum(mean > means[reference] for mean in means.values())
        yield f"The reference, {labels[reference]}, has {means[reference]:.2f}%, which is rank {rank} of {len(means)}."
    if standing := _standing(run):
        yield standing
    if unfinished := [labels[name] for name in case.rows if name not in means]:
        yield f"{listed(unfinished)} did not get a score on every split."


def _standing(run: StoredRun) -> str:
    return comparison_summary(comparisons_of(run, run.case.reference), run.case.config)
