"""The names under which tables and figures show rows and data sets. The CSV files keep the config's own names."""

from collections import Counter

from lplc.methods import METHODS
from lplc.report.markup import one_line
from lplc.store.manifest import RunManifest, StoredConfig, StoredRow


def labels_of(config: StoredConfig) -> dict[str, str]:
    """Map each row's name to the one that is shown. Rows that would share one get their own names in brackets."""
    labels = {name: _label(name, row) for name, row in config.methods.items()}
    while shared := [label for label, count in Counter(labels.values()).items() if count > 1]:
        labels = {name: f"{label} ({name})" if label in shared else label for name, label in labels.items()}
    return labels


def label_of(config: StoredConfig, row: str) -> str:
    """Return the name that one row is shown under."""
    return labels_of(config)[row]


def title_of(manifest: RunManifest) -> str:
    """Return the name of a run's data set: the config's ``title``, or else that of the data."""
    return manifest.config.title or manifest.data.title


def _label(name: str, row: StoredRow) -> str:
    if row.label:
        return one_line(row.label)
    if name in METHODS and (row.method == name or row.quoted):
        return METHODS[name].published_name
    return one_line(name)
