"""The result table: measured figures beside published ones, and notes on how they came about.

It reads only the CSV files and the manifest, so it can be rebuilt from a result folder.
"""

import re
from collections.abc import Iterator
from pathlib import PurePath

import pandas as pd

from lplc.errors import counted
from lplc.metrics import METRICS
from lplc.report.markup import Table, best_cells, capitalized, sentence, signed, spread
from lplc.report.names import labels_of, title_of
from lplc.report.tables.comparisons import comparison_note, marks_legend, marks_of
from lplc.report.tables.parameters import how_chosen, parameters_in_short, parameters_table
from lplc.store.manifest import Case, RowOutcome

_MEASURED = 2  # the position of that column
_FITTED = {
    "all": "on all samples, test samples included, without their labels",
    "train": "on the training part of each split",
}


def run_tables(summary: pd.DataFrame, case: Case, comparisons: pd.DataFrame) -> list[Table]:
    """Make the tables of table.md and table.tex: the results, and the parameters if there are any."""
    return [table for table in (result_table(summary, case, comparisons), parameters_table(case)) if table]


def result_table(summary: pd.DataFrame, case: Case, comparisons: pd.DataFrame) -> Table:
    """Show summary.csv. Marks and a note say which rows differ from the reference."""
    config, data = case.config, case.data
    labels, finished = labels_of(config), summary["n_splits"] == data.n_splits
    has_published = summary["paper_mean"].notna().any()
    columns = {
        "Method": list(labels.values()),
        "Splits": [str(n_splits or "") for n_splits in summary["n_splits"]],
        "Measured": measured_cells(summary, case),
    }
    bold = best_cells(summary["mean"].where(finished), _MEASURED)
    if second := config.protocol.second_metric:
        pairs = summary[["second_mean", "second_std"]].to_numpy()
        columns[capitalized(METRICS[second].title)] = [spread(*pair) for pair in pairs]
        bold |= best_cells(summary["second_mean"].where(finished), _MEASURED + 1)
    if has_published:
        columns["Published"] = [spread(mean, std, "") for mean, std in summary[["paper_mean", "paper_std"]].to_numpy()]
    if has_published and not config.not_comparable:
        columns["Difference"] = [signed(gap) for gap in summary["mean"] - summary["paper_mean"]]
    notes = [
        f"{data.samples} samples in {data.classes} classes, seed {config.protocol.seed}. "
        f"Features: {_features_text(case)}.",
        *protocol_notes(case),
        *([published_note(config.published_in, config.not_comparable)] if has_published else []),
        *filter(None, [parameters_in_short(case)]),
        *case.notes,
        *comparison_note(comparisons, config),
        *_row_notes(summary, case),
        *([f"Columns left out of the features: {', '.join(data.unused_columns)}."] if data.unused_columns else []),
        *([f"Data: {data.citation} {data.terms}"] if data.citation else []),
    ]
    signs = marks_of(comparisons)
    caption = [f"{'Mean ± standard deviation over' if data.n_splits > 1 else 'Measured on'} {case.data.splits}."]
    if bold:
        caption.append("The best measured figure is in bold.")
    if signs:
        caption.append(marks_legend(labels[case.reference]))
    return Table.of_columns(
        f"{title_of(case)}: {METRICS[config.protocol.metric].title} in percent",
        columns,
        notes,
        key=f"{config.name}-results",
        caption=" ".join(caption),
        bold=bold,
        marks={(line, _MEASURED): signs[name] for line, name in enumerate(labels) if name in signs},
    )


def measured_cells(summary: pd.DataFrame, case: Case) -> list[str]:
    """Write each row's mean and deviation, or why it has none. A metric of the scores has no value without them."""
    reasons = {name: "failed" if row.errors else "no score" for name, row in case.rows.items()}
    return [
        spread(mean, std) or reasons.get(name, "not run")
        for name, mean, std in zip(case.config.methods, summary["mean"], summary["std"], strict=True)
    ]


def protocol_notes(case: Case) -> list[str]:
    """Say what was done to the samples, which of them the feature steps learned from, and how copies were treated."""
    data = case.data
    notes = [data.corruption and sentence(data.corruption)]
    for scope, words in _FITTED.items():
        if learned := [what for what, fit_on in data.fitted if fit_on == scope]:
            notes.append(f"Fitted {words}: {' and '.join(learned)}.")
    return [note for note in (*notes, data.copies) if note]


def _features_text(case: Case) -> str:
    steps = ", ".join(case.data.features) or "as loaded"
    if case.data.feature_grid:
        choosers = [row for row in case.rows.values() if any(choice.features is not None for choice in row.choices)]
        others = "" if len(choosers) == len(case.rows) else f". Rows without a search have {steps}"
        return f"chosen in each row's search, among {'; '.join(case.data.feature_grid)}{others}"
    return f"{steps}; {how_chosen('split-0', case)}" if case.config.features_chosen else steps


def published_note(source: str, caveat: str | None) -> str:
    """Cite the source of published figures, with the reason why they are not comparable, if there is one."""
    context = f" These figures are context only and not comparable: {sentence(caveat)}" if caveat else ""
    return f"Published: quoted from {sentence(source)}{context}"


def _row_notes(summary: pd.DataFrame, case: Case) -> Iterator[str]:
    """Give each row's note, errors and warnings. Rows with the same remarks share a note."""
    names_by_text: dict[str, list[str]] = {}
    labels = labels_of(case.config)
    for (name, row), n_finished in zip(case.config.methods.items(), summary["n_splits"], strict=True):
        remarks = [row.note] if row.note else []
        if row.predictions:
            remarks.append(f"Imported from {PurePath(row.predictions).name}, and so without times or parameters")
        if outcome := case.rows.get(name):
            remarks += outcome_remarks(outcome, n_finished, case.data.n_splits)
        if remarks:
            names_by_text.setdefault(" ".join(map(sentence, remarks)), []).append(labels[name])
    for text, names in names_by_text.items():
        yield f"{', '.join(names)}: {text}"


def outcome_remarks(outcome: RowOutcome, n_finished: int, n_planned: int) -> list[str]:
    """Tell of a row's own features, of its first error, and of up to three kinds of warning."""
    steps = outcome.features
    features = [] if steps is None else [f"With features of its own: {', '.join(steps) or 'as loaded'}"]
    failed = [f"Failed on {n_planned - n_finished} of {counted(n_planned, 'split')}: {text}" for text in outcome.errors]
    # Splits can give one warning with different figures.
    kinds = {re.sub(r"[\d.]+", "", warning): warning for warning in outcome.warnings}
    return features + failed[:1] + [f"The method warned: {warning}" for warning in list(kinds.values())[:3]]
