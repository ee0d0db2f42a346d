"""The table of ``lplc timing``. It reads only summary.csv and the manifest, so it can be rebuilt from a folder."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lplc.config.rows import TIMES
from lplc.errors import counted
from lplc.report.markup import Place, Table, sentence
from lplc.report.names import labels_of
from lplc.report.tables.results import outcome_remarks
from lplc.store.manifest import Data, StoredConfig, TimedOutcome, TimingManifest

_WHOLE_FIT, _DISTURBED = "\N{DAGGER}", "disturbed"
# A row that uses so many cores more than it has threads does work in parallel by itself.
_SPARE_CORES = 0.5

# The lines of summary.csv, by config and row.
Lines = Mapping[tuple[str, str], Any]


def timing_table(summary: pd.DataFrame, manifest: TimingManifest) -> Table:
    """Show the measured times, beside the published ones if any config quotes some."""
    lines = {(line["config"], line["method"]): line for line in summary.to_dict("records")}
    quoting = set(summary.dropna(how="all", subset=[f"paper_{key}" for key in TIMES])["config"])
    configs = [timed.config for timed in manifest.configs]
    header = ["Data", "Method", "Iterations", "Train", "Test"]
    if quoting:
        header += ["Published train", "Published test"]
    titles = _titles(manifest.configs)
    # A config that lacks a row shows it as the others do.
    labels = {name: label for config in configs[::-1] for name, label in labels_of(config).items()}
    rows: list[tuple[str, ...]] = []
    bold: set[Place] = set()
    for config in configs:
        shown = labels | labels_of(config)
        cells = [_cells(config, name, lines) for name in manifest.methods]
        bold |= {(len(rows) + line, column) for line, column in _quickest(cells)}
        rows += [
            (titles[config.name], shown.get(name, name), *figures)[: len(header)]
            for name, figures in zip(manifest.methods, cells, strict=True)
        ]
    notes = [
        *_measuring_notes(manifest),
        *_mark_notes(rows, manifest),
        *_published_notes([config for config in configs if config.name in quoting], titles),
        *(
            _data_note(titles[timed.config.name], timed.config, timed.data, timed.config.name in quoting)
            for timed in manifest.configs
            if timed.data
        ),
        *_row_notes(lines, manifest, titles),
    ]
    caption = "The times are medians over the splits."
    if bold:
        caption += " On each data set, the shortest measured time for an iteration and for a test sample is in bold."
    title = "Seconds per training iteration and per test sample"
    return Table(title, header, rows, notes, n_names=2, key="timing", caption=caption, bold=bold)


def _titles(configs: Sequence[TimedOutcome]) -> dict[str, str]:
    """Map each config's name to its title. Configs that share a title keep their names."""
    titles = {
        timed.config.name: timed.config.title or (timed.data.title if timed.data else timed.config.name)
        for timed in configs
    }
    return {name: title if list(titles.values()).count(title) == 1 else name for name, title in titles.items()}


def _quickest(cells: Sequence[tuple[str, ...]]) -> Iterator[Place]:
    """Find the shortest measured times in one config's ``_cells``, as printed. A whole fit is no iteration."""
    for position in (1, 2):
        seconds = pd.to_numeric(pd.Series([figures[position] for figures in cells]), errors="coerce")
        if seconds.count() > 1:
            yield from ((line, position + 2) for line in seconds.index[seconds == seconds.min()])


def _cells(config: StoredConfig, name: str, lines: Lines) -> tuple[str, ...]:
    """Format one row's iterations, its two measured times and its two published ones."""
    if name not in config.methods:
        return "", "absent", "absent", "", ""
    line = lines[config.name, name]
    train, test = (line[f"paper_{key}"] for key in TIMES)
    published = (
        "" if math.isnan(train) else np.format_float_positional(train, trim="-"),
        "" if math.isnan(test) else np.format_float_scientific(test, min_digits=2),
    )
    if not line["n_splits"]:
        word = "not run" if config.methods[name].quoted else "failed"
        return "", word, word, *published
    if not line["n_quiet"]:
        return "", _DISTURBED, _DISTURBED, *published
    if math.isnan(line["seconds_per_iteration"]):
        training = "", _three_digits(line["fit_seconds"]) + _WHOLE_FIT
    else:
        training = f"{line['n_iter']:g}", _three_digits(line["seconds_per_iteration"])
    return *training, f"{line['seconds_per_test_sample']:.2e}", *published


def _three_digits(seconds: float) -> str:
    exponent = int(f"{seconds:.2e}".partition("e")[2])
    return f"{seconds:.{max(0, 2 - exponent)}f}"


def _measuring_notes(manifest: TimingManifest) -> list[str]:
    """Say what was measured, and on which machine."""
    libraries = sorted({f"{blas['internal_api']} {blas['version']}" for blas in manifest.blas})
    is_searched = any(timed.search.rows for timed in manifest.configs)
    software = ", ".join([f"Python {manifest.versions['python']}", *libraries])
    return [
        "Train: the whole fit, its start included, divided by its iterations. Test: the time to classify the test "
        "samples in batches, divided by their number. All are medians over the splits, with the configs' parameters "
        f"{'or those that the search of each split chose, ' if is_searched else ''}and without feature extraction.",
        f"Measured one task at a time, with {counted(manifest.threads, 'thread')}, on {manifest.cpu} "
        f"({manifest.system}; {software}).",
    ]


def _mark_notes(rows: Iterable[tuple[str, ...]], manifest: TimingManifest) -> Iterator[str]:
    """Explain the marks that the table uses."""
    figures = "".join(cell for row in rows for cell in row[2:])
    if _WHOLE_FIT in figures:
        yield f"{_WHOLE_FIT} The whole fit, since the method reports no iterations."
    if _DISTURBED in figures:
        yield f"Disturbed: on every split, other processes used over {manifest.most_other_cores:g} cores."


def _published_notes(configs: Iterable[StoredConfig], titles: Mapping[str, str]) -> Iterator[str]:
    """Cite each source of published times once."""
    names_by_source: dict[str, list[str]] = {}
    for config in configs:
        names_by_source.setdefault(config.times_published_in, []).append(titles[config.name])
    for source, names in names_by_source.items():
        scope = f" for {', '.join(names)}" if len(names_by_source) > 1 else ""
        yield f"Published{scope}: quoted from {sentence(source)} Times from another machine are context only."


def _data_note(title: str, config: StoredConfig, data: Data, quotes_times: bool) -> str:
    sentences = [
        f"{title}: {counted(data.n_splits, 'split')}; the first has {data.train_samples[0]} training and "
        f"{data.test_samples[0]} test samples in {data.classes} classes, with {counted(data.n_features, 'feature')}",
        data.corruption,
    ]
    if quotes_times and config.not_comparable:
        sentences.append(f"The published setting is not comparable: {config.not_comparable}")
    return " ".join(map(sentence, filter(None, sentences)))


def _row_notes(lines: Lines, manifest: TimingManifest, titles: Mapping[str, str]) -> Iterator[str]:
    """Tell of each row's errors and warnings, and of what makes its times less exact."""
    for timed in manifest.configs:
        for name, outcome in timed.rows.items():
            line = lines[timed.config.name, name]
            n_splits, n_quiet = int(line["n_splits"]), int(line["n_quiet"])
            remarks = outcome_remarks(outcome, n_splits, timed.data.n_splits) if timed.data else []
            if 0 < n_quiet < n_splits:
                remarks.append(f"Leaves out {counted(n_splits - n_quiet, 'split')} that other processes disturbed")
            if line["own_cores"] > manifest.threads + _SPARE_CORES:
                remarks.append(f"Used up to {line['own_cores']:.1f} cores, with threads or processes of its own")
            if remarks:
                row = f"{labels_of(timed.config)[name]} on {titles[timed.config.name]}"
                yield f"{row}: {' '.join(map(sentence, remarks))}"
