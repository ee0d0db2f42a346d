"""The result table: measured figures beside published ones, and notes on how they came about.

It reads only the CSV files and the manifest, so it can be rebuilt from a result folder.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from statistics import fmean

import pandas as pd

from lplc.errors import counted
from lplc.report.markup import Table, best_cells, sentence, signed, spread
from lplc.report.names import labels_of, title_of
from lplc.report.tables.comparisons import comparison_note, marks_legend, marks_of
from lplc.report.tables.parameters import how_chosen, parameters_in_short, parameters_table
from lplc.store.manifest import Data, RowOutcome, RunManifest, StoredConfig, StoredProtocol

METRICS = {"accuracy": "accuracy", "balanced_accuracy": "mean accuracy over classes"}
_SECOND_COLUMNS = {"accuracy": "Over samples", "balanced_accuracy": "Over classes"}
_MEASURED = 2  # the position of that column
_FITTED = {
    "all": "on all samples, test samples included, without their labels",
    "train": "on the training part of each split",
}


def run_tables(summary: pd.DataFrame, manifest: RunManifest, comparisons: pd.DataFrame) -> list[Table]:
    """Make the tables of table.md and table.tex: the results, and the parameters if there are any."""
    return [table for table in (result_table(summary, manifest, comparisons), parameters_table(manifest)) if table]


def result_table(summary: pd.DataFrame, manifest: RunManifest, comparisons: pd.DataFrame | None = None) -> Table:
    """Show summary.csv. With ``comparisons``, marks and a note say which rows differ from the reference."""
    config, data = manifest.config, manifest.data
    labels, finished = labels_of(config), summary["n_splits"] == data.n_splits
    has_published = summary["paper_mean"].notna().any()
    columns = {
        "Method": list(labels.values()),
        "Splits": [str(n_splits or "") for n_splits in summary["n_splits"]],
        "Measured": measured_cells(summary, manifest),
    }
    bold = best_cells(summary["mean"].where(finished), _MEASURED)
    if second := config.protocol.second_metric:
        columns[_SECOND_COLUMNS[second]] = [spread(*pair) for pair in summary[["second_mean", "second_std"]].to_numpy()]
        bold |= best_cells(summary["second_mean"].where(finished), _MEASURED + 1)
    if has_published:
        columns["Published"] = [spread(mean, std, "") for mean, std in summary[["paper_mean", "paper_std"]].to_numpy()]
    if has_published and not config.not_comparable:
        columns["Difference"] = [signed(gap) for gap in summary["mean"] - summary["paper_mean"]]
    notes = [
        _protocol_note(manifest),
        *([sentence(data.corruption)] if data.corruption else []),
        *_fitting_notes(data),
        *([_published_note(config)] if has_published else []),
        *filter(None, [parameters_in_short(manifest)]),
        *([] if comparisons is None else comparison_note(comparisons, config)),
        *_row_notes(summary, manifest),
        *_copies_notes(config.protocol, data),
        *([f"Columns left out of the features: {', '.join(data.unused_columns)}."] if data.unused_columns else []),
        *([f"Data: {data.citation} {data.terms}"] if data.citation else []),
    ]
    signs = {} if comparisons is None else marks_of(comparisons)
    caption = [f"{'Mean ± standard deviation over' if data.n_splits > 1 else 'Measured on'} {splits_text(manifest)}."]
    if bold:
        caption.append("The best measured figure is in bold.")
    if signs:
        caption.append(marks_legend(labels[manifest.reference]))
    return replace(
        Table.of_columns(f"{title_of(manifest)}: {METRICS[config.protocol.metric]} in percent", columns, notes),
        key=f"{config.name}-results",
        caption=" ".join(caption),
        bold=bold,
        marks={(line, _MEASURED): signs[name] for line, name in enumerate(labels) if name in signs},
    )


def measured_cells(summary: pd.DataFrame, manifest: RunManifest) -> list[str]:
    """Write each row's mean and deviation, or why it has none."""
    return [
        "not run" if row.quoted else spread(mean, std) or "failed"
        for row, mean, std in zip(manifest.config.methods.values(), summary["mean"], summary["std"], strict=True)
    ]


def _protocol_note(manifest: RunManifest) -> str:
    protocol, data = manifest.config.protocol, manifest.data
    note = (
        f"{data.samples} samples in {data.classes} classes, seed {protocol.seed}. Features: {_features_text(manifest)}."
    )
    if second := protocol.second_metric:
        note += f" {_SECOND_COLUMNS[second]}: the same runs, scored by the {METRICS[second]}."
    return note


def splits_text(manifest: RunManifest) -> str:
    """Describe the splits, as in ``30 random splits, training on 6 of each class``."""
    protocol, data = manifest.config.protocol, manifest.data
    if protocol.first_per_class:
        return f"one fixed split, training on the first {protocol.first_per_class} of each class"
    if protocol.split_files:
        pattern = "/".join(PurePath(protocol.split_files).parts[-2:])
        return f"{counted(data.n_splits, 'split')} from the files {pattern}"
    if protocol.split:
        parts = "all samples outside its test part" if protocol.use_validation else "its training part alone"
        return f"the official split, training on {parts} ({data.train_samples[0]} samples)"
    size = protocol.train_per_class or f"{100 * protocol.train_fraction:g}%"
    return f"{counted(data.n_splits, 'random split')}, training on {size} of each class"


def _features_text(manifest: RunManifest) -> str:
    config, search = manifest.config, manifest.search
    steps = ", ".join(manifest.data.features) or "as loaded"
    if search.features:
        others = "" if manifest.rows.keys() == search.rows.keys() else f". Rows without a search have {steps}"
        return f"chosen in each row's search, among {'; '.join(search.features)}{others}"
    return f"{steps}; {how_chosen(config.features_chosen, manifest)}" if config.features_chosen else steps


def _fitting_notes(data: Data) -> Iterator[str]:
    """Say which samples the feature steps learned from."""
    for scope, words in _FITTED.items():
        if learned := [what for what, fit_on in data.fitted if fit_on == scope]:
            yield f"Fitted {words}: {' and '.join(learned)}."


def _published_note(config: StoredConfig) -> str:
    caveat = config.not_comparable
    context = f" These figures are context only and not comparable: {sentence(caveat)}" if caveat else ""
    return f"Published: quoted from {sentence(config.published_in)}{context}"


def _row_notes(summary: pd.DataFrame, manifest: RunManifest) -> Iterator[str]:
    """Give each row's note, errors and warnings. Rows with the same remarks share a note."""
    names_by_text: dict[str, list[str]] = {}
    labels = labels_of(manifest.config)
    for (name, row), n_finished in zip(manifest.config.methods.items(), summary["n_splits"], strict=True):
        remarks = [row.note] if row.note else []
        if row.predictions:
            remarks.append(f"Imported from {PurePath(row.predictions).name}, and so without times or parameters")
        if outcome := manifest.rows.get(name):
            remarks += outcome_remarks(outcome, n_finished, manifest.data.n_splits)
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


def _copies_notes(protocol: StoredProtocol, data: Data) -> Iterator[str]:
    """Say whether test samples can be copies of training samples, and how many are."""
    if protocol.keep_together:
        kind, left_out = "an exact" if protocol.keep_together == "copies" else "an exact or near", fmean(data.left_out)
        cost = f" To that end {left_out:.1f} test samples of a split are left out, on average." if left_out else ""
        yield f"Duplicates are kept together: no test sample is {kind} copy of a training sample.{cost}"
    if any(data.test_copies):
        yield (
            f"Duplicates: on average {fmean(data.test_copies):.1f} of a split's {fmean(data.test_samples):.0f} test "
            "samples are exact copies of a training sample. They are scored like the others."
        )
