"""Know the files of a folder that has no digests: one from before lplc kept them, or a copy without its hidden files.

Such a file is lplc's if it starts as lplc's do, and if the manifest beside it, or what serves as one, implies it.
"""

import json
import re
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

from scipy.io.matlab import MatReadError, whosmat

from lplc.files import file_digest

_REPORT = r"Written by `lplc (report|leaderboard)`"
# For each pattern of names: what is found near the start of such a file, and the command that writes it. Where that
# is None, `_implied_by` has it.
_FORMS = {
    "manifest.json": (r"\A\{", None),
    "runs.csv": (r"\A(config,)?method,split,accuracy,", None),
    "summary.csv": (r"\A(config,)?method,n_splits,", None),
    "table.md": (r"\A## ", None),
    "table.tex": (r"\A% Needs \\usepackage", None),
    "timing.csv": (r"\Amethod,fit_seconds,", None),
    "confusion.csv": (r"\Amethod,label,predicted,count$", None),
    "comparisons.csv": (r"\Amethod,reference,", None),
    "predictions.csv": (r"\Amethod,sample,label,predicted,margin$", None),
    "cv-per-split.csv": (r"\Amethod,split,features,stage,", None),
    "reference-split-0.json": (r"\A\{.*format_version", None),
    "records/seen.txt": (r"\A\n[0-9a-f]{16}$", "run"),
    "cv.csv": (r"\Amethod,split,features,stage,", "tune"),
    "sweeps/*.json": ('"format": "lplc sweep"|"command": "sweep"', "sweep"),
    "sweeps/*.md": ("Written by `lplc sweep`", "sweep"),
    "sweeps/*.tex": ("Written by `lplc sweep`", "sweep"),
    "sweeps/*.csv": (r"\Amethod,", None),
    "claims.*": ("Written by `lplc reproduce`", "report"),
    "report.html": (_REPORT, None),
    "tables.*": (_REPORT, None),
    "experiments.*": (_REPORT, None),
    "leaderboard.csv": (r"\Amethod,mean_rank,", None),
    "duplicates.csv": (r"\Agroup,sample,class,kind$", "data show"),
    "counts.csv": (r"\Aclass,samples(,train|,validation|,test)*$", None),
    "*.png": (r"\A\x89PNG", None),
    "*.pdf": (r"\A%PDF", None),
}


def older_command(folder: Path, name: str) -> str | None:
    """Return the command that wrote the file, or None if it is not known as lplc's."""
    for pattern, (form, command) in _FORMS.items():
        if fnmatchcase(name, pattern) and re.search(form, _start(folder / name), re.MULTILINE):
            return command or _implied_by(folder, name)
    return _single_file_command(folder / name)


def _start(path: Path) -> str:
    """Return the first characters, if there is a file. A CSV file's header may be quoted, which does not count."""
    if not path.is_file():
        return ""
    with path.open(encoding="latin-1") as file:
        text = file.read(1024)
    return text.replace('"', "") if path.suffix == ".csv" else text


def _implied_by(folder: Path, name: str) -> str | None:
    """Return the command whose other files in the folder show that it wrote one of this name."""
    if name.startswith("sweeps/"):
        return older_command(folder, f"{name.rpartition('.')[0]}.json")
    if name in ("report.html", "tables.md", "tables.tex", "experiments.sha256"):
        return mark[1] if (mark := re.search(_REPORT, _start(folder / name))) else None
    if name == "experiments.tex" or name.startswith("figures/"):
        command, listing = older_command(folder, "experiments.sha256"), folder / "experiments.sha256"
        return command if command and f"{file_digest(folder / name)}  {name}\n" in listing.read_text("utf-8") else None
    if name == "duplicates.png" and _start(folder / "duplicates.csv").count("\n") < 2:
        return None
    witnesses = {
        **dict.fromkeys(["overview.png", "overview.pdf"], "claims.md"),
        **dict.fromkeys(["counts.csv", "montage.png", "duplicates.png"], "duplicates.csv"),
        "leaderboard.csv": "report.html",
    }
    return older_command(folder, witnesses[name]) if name in witnesses else _manifest_command(folder, name)


def _manifest_command(folder: Path, name: str) -> str | None:
    """Return ``run`` or ``timing`` if the folder's manifest implies the file. One with damaged details still counts."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except (OSError, ValueError):
        return None
    match manifest:
        case {"command": "run", "cases": [dict(case)]}:  # format version 1 has these keys at its top
            manifest |= case
    match name, manifest:
        case "manifest.json" | "runs.csv" | "summary.csv" | "table.md" | "table.tex", {"versions": {"lplc": _}}:
            return manifest.get("command", "run")
        case "timing.csv" | "confusion.csv" | "comparisons.csv" | "reference-split-0.json", {"data": {"n_splits": _}}:
            return "run"
        case "predictions.csv", {"data": {"n_splits": 1}}:
            return "run"
        case "cv-per-split.csv", {"data": _, "config": {"protocol": {"tune": "per-split"}}}:
            return "run"
    return None


def _single_file_command(path: Path) -> str | None:
    """Know a model or an export, which can have any name. An export to which the user has added something is theirs."""
    start = _start(path)
    try:
        if start.startswith("PK"):
            with zipfile.ZipFile(path) as archive:
                if "model.json" in archive.namelist():
                    return "fit"
                return "splits" if archive.comment == b"written by lplc splits" else None
        if start.startswith("MATLAB 5.0 MAT-file, written by lplc splits"):
            variables = r"labels|train|test|classes|names|features(_of|_\d+)?"
            return "splits" if all(re.fullmatch(variables, name) for name, _, _ in whosmat(path)) else None
        if start.startswith("split,sample,part,name,label,"):
            with path.open(encoding="latin-1") as file:
                return "splits" if re.fullmatch(r"(\w+,){4}label(,feature_\d+)+\n", file.readline()) else None
    except (OSError, TypeError, ValueError, MatReadError, zipfile.BadZipFile):
        return None
    return None
