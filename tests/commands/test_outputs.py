"""lplc replaces or deletes only what it wrote and nobody has changed, and never an input."""

import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import lplc
from lplc.cli import main
from lplc.files import file_digest
from lplc.outputs.owner import DIGESTS, Output
from lplc.sources import PACKAGE

OUT = Path("out")
REFERENCE = PACKAGE.parent / "results" / "reference"
COMMANDS = {
    "run": "run c.yaml --jobs 1 --out out",
    "sweep": "sweep c.yaml --jobs 1 --out out",
    "tune": "tune c.yaml --jobs 1 --out out",
    "timing": "timing c.yaml --out out",
    "report": "report ran --out out",
    "reproduce": "reproduce --paper paper.yaml --jobs 1 --out out",
    "leaderboard": "leaderboard --sets digits --out out",
    "data show": "data show c.yaml --jobs 1 --out out",
    "splits": "splits c.yaml --jobs 1 --out out/splits.csv",
    "init": "init set.npz --out out/set.yaml",
    "fit": "fit c.yaml --method crc --jobs 1 --out out/model.lplc",
}
SLOW = ("timing", "reproduce", "leaderboard")  # they start processes, or read all stored results
WRITE_NO_USERS_FILE = {"predict", "methods", "data list", "data fetch", "data verify", "data check-mirrors"}


@pytest.fixture(autouse=True)
def _inputs(small, digits, monkeypatch):
    """A config that makes every optional file. Figures are not drawn, but start as real ones do."""
    X, y = digits.X[digits.y < 3], digits.y[digits.y < 3]
    np.savez("set.npz", X=np.vstack([X, X[:1]]), y=np.append(y, y[0]))
    config = small(
        dataset={"loader": "table", "path": "set.npz"},
        protocol={"train_per_class": 5, "splits": 1, "tune": "per-split", "folds": 2},
        methods={"crc": {"grid": {"lambda": [0.1, 1]}}, "ridge": {"tune": False}},
        sweeps={"s": {"row": "ridge", "vary": {"lambda": [1, 2]}}},
    )
    Path(config).rename("c.yaml")
    paper = {"title": "A", "row": "crc", "tables": [{"config": "c.yaml", "timed": True}], "timing": {"rows": ["crc"]}}
    Path("paper.yaml").write_text(json.dumps(paper))
    starts = {"png": b"\x89PNG", "pdf": b"%PDF"}
    monkeypatch.setattr(Figure, "savefig", lambda _, file, **options: file.write(starts[options["format"]]))
    monkeypatch.setattr(Figure, "draw_without_rendering", lambda _: None)


@pytest.fixture
def command(cli):
    """Runs one of COMMANDS, with further options."""

    def run(name, *options):
        if name == "report" and not Path("ran").exists():
            lplc.run("c.yaml", "ran", jobs=1)
        return cli(*COMMANDS[name].split(), *options)

    return run


def cases(names):
    return [pytest.param(name, marks=[pytest.mark.slow] if name in SLOW else []) for name in names]


def files(folder=OUT):
    """The visible files by name, but for the stored fits."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file() and "records" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def plant(contents):
    shutil.rmtree(OUT, ignore_errors=True)
    for name, content in contents.items():
        (OUT / name).parent.mkdir(parents=True, exist_ok=True)
        (OUT / name).write_bytes(content)


def test_every_command_is_listed():
    names = {*main.commands, *(f"data {name}" for name in main.commands["data"].commands)} - {"data"}
    assert names == COMMANDS.keys() | WRITE_NO_USERS_FILE


@pytest.mark.slow
def test_no_command_harms_a_users_file_under_any_name_that_a_command_writes(command, fits):
    names = set()
    for name in COMMANDS:
        plant({})
        assert command(name).exit_code == 0
        names |= {*files(), *(path.relative_to(OUT).as_posix() for path in OUT.rglob("seen.txt"))}
    assert {"predictions.csv", "cv-per-split.csv", "duplicates.png", "report/overview.pdf", "sweeps/s.md"} < names
    for planted in (names, {DIGESTS}):
        mine = {name: f"my {name}".encode() for name in planted}
        for name in COMMANDS:
            plant(mine)
            fits.clear()
            assert (name, command(name).exit_code, fits) == (name, 2, [])
            assert {name: (OUT / name).read_bytes() for name in mine} == mine
            assert files().keys() <= names & mine.keys()


@pytest.mark.parametrize("name", cases(COMMANDS))
def test_each_file_that_was_edited_stops_its_command_before_any_fit(command, fits, name):
    assert command(name).exit_code == 0
    written = files()
    assert written
    for file, content in written.items():
        (OUT / file).write_bytes(content + b" ")
        for records in OUT.rglob("records"):
            shutil.rmtree(records)
        fits.clear()
        result = command(name)
        assert (result.exit_code > 0, str(OUT / file) in result.stderr) == (True, True), file
        assert (OUT / file).read_bytes() == content + b" "
        # A figure's name is known only once the results are.
        assert not fits or "figures/" in file
        (OUT / file).write_bytes(content)


@pytest.mark.parametrize("state", ["as written", "without digests", "checked out on Windows"])
@pytest.mark.parametrize("name", cases(name for name in COMMANDS if name not in ("init", "reproduce")))
def test_a_command_replaces_its_own_files(command, name, state):
    command(name)
    if state == "without digests":
        (OUT / DIGESTS).unlink()
        (OUT / "tuned.yaml").unlink(missing_ok=True)  # it may have been edited, and so is kept
        as_an_older_report()
    if state == "checked out on Windows":
        for path in OUT.rglob("*"):
            if path.name == DIGESTS or path.suffix in (".csv", ".json", ".md", ".tex", ".html", ".yaml"):
                path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert command(name).exit_code == 0
    assert not (OUT / "experiments.sha256").exists()
    assert not any(b"\r\n" in content for file, content in files().items() if file.endswith(".csv"))


def as_an_older_report():
    """Those listed the digests of the document and its figures."""
    if (document := OUT / "experiments.tex").exists():
        paths = [document, *OUT.glob("figures/*")]
        lines = [f"{file_digest(path)}  {path.relative_to(OUT).as_posix()}" for path in paths]
        (OUT / "experiments.sha256").write_text("\n".join([document.read_text("utf-8").split("\n")[0], *lines, ""]))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_fresh_clones_reference_results_can_be_renewed(line_end):
    paths = [path for path in REFERENCE.rglob("[!.]*.*") if path.parent != REFERENCE]
    ignored = ("records", "figures", "experiments", "confusion", "predictions", "tuned")
    names = [path.relative_to(REFERENCE).as_posix() for path in paths]
    names = [name for name in names if not any(word in name for word in ignored)]
    contents = {name: (REFERENCE / name).read_bytes() for name in names}
    plant(
        {
            name: text if name[-3:] in ("png", "pdf") else text.replace(b"\n", line_end)
            for name, text in contents.items()
        }
    )
    assert len(names) > 150
    for name in names:
        folder, sweeps, file = name.partition("/sweeps/")
        if sweeps:
            Output(OUT / folder, "sweep").check([f"sweeps/{file}"])
        else:
            folder, _, file = name.rpartition("/")
            writer = folder if folder in ("report", "timing") else "tune" if file == "cv.csv" else "run"
            Output(OUT / folder, writer).check([file])


@pytest.mark.parametrize("has_digests", [True, False])
@pytest.mark.parametrize("header", ["sample,label,score", "method,sample,label,predicted,margin"])
def test_a_users_predictions_are_neither_deleted_nor_read(cli, command, has_digests, header):
    command("run", "--splits", 2)
    (OUT / "predictions.csv").write_text(mine := f"{header}\na,b,c\n")
    if not has_digests:
        (OUT / DIGESTS).unlink()
    assert command("run", "--splits", 1).exit_code == 2
    assert command("run", "--splits", 3).exit_code == 0
    assert cli("report", OUT).exit_code == 0
    assert (OUT / "predictions.csv").read_text() == mine


@pytest.mark.parametrize("has_digests", [True, False])
def test_outdated_files_go_unless_they_were_changed(command, has_digests):
    command("run")
    (OUT / "cv-per-split.csv").write_text("mine")
    if not has_digests:
        (OUT / DIGESTS).unlink()
    assert command("run", "--splits", 2, "--set", "protocol.tune=null").exit_code == 0
    assert ("predictions.csv" in files(), files()["cv-per-split.csv"]) == (False, b"mine")


@pytest.mark.parametrize("name", ["counts.csv", "montage.png", "duplicates.png"])
def test_data_show_keeps_a_file_that_only_looks_like_its_own(command, name):
    command("data show")
    plant(mine := {name: files()[name]})
    assert (command("data show").exit_code, files()) == (2, mine)


def test_a_data_set_under_an_outputs_name_is_kept(cli, small, digits):
    pd.DataFrame(digits.X).add_prefix("x").assign(label=digits.y).to_csv("counts.csv", index=False)
    before = Path("counts.csv").read_bytes()
    result = cli("data", "show", small(dataset={"loader": "table", "path": "counts.csv"}), "--out", ".")
    assert (result.exit_code, "counts.csv" in result.stderr, Path("counts.csv").read_bytes()) == (2, True, before)


def test_a_picture_of_lplcs_that_has_become_a_sample_is_kept(cli, small, command):
    command("data show")
    (OUT / "counts.csv").unlink()  # beside it, the montage is passed over as lplc's own
    for number, name in enumerate(["one.png", "two.png", "me.png"]):
        Image.new("L", (4, 4), 50 * number).save(OUT / name)
    before = files()
    config = small(dataset={"loader": "images", "path": "out", "class_pattern": "^(.)"})
    result = cli("data", "show", config, "--out", OUT, "--jobs", 1)
    assert (result.exit_code, "montage.png is an input" in result.stderr, files()) == (2, True, before)


def test_a_file_of_lplcs_that_a_config_extends_is_kept(cli, command):
    command("tune")
    before = files()
    Path("child.yaml").write_text("extends: out/tuned.yaml")
    assert (cli("tune", "child.yaml", "--out", OUT).exit_code, files()) == (2, before)


def test_a_link_is_the_users(command):
    command("fit")
    (OUT / "model.lplc").rename("best.lplc")
    (OUT / "model.lplc").symlink_to(Path("best.lplc").resolve())
    assert (command("fit").exit_code, (OUT / "model.lplc").is_symlink()) == (2, True)


def test_a_file_that_comes_during_the_fits_is_kept(command, monkeypatch):
    fit = lplc.CRC.fit
    monkeypatch.setattr(lplc.CRC, "fit", lambda *given: (OUT / "table.md").write_text("mine") and fit(*given))
    assert (command("run").exit_code, files()) == (2, {"table.md": b"mine"})


@pytest.mark.parametrize("name", ["summary.csv", "predictions.csv", "tables.md"])
def test_a_file_that_is_open_in_excel_leaves_the_folder_as_it_was(cli, command, monkeypatch, name):
    def unless_open(move):
        def moved(source, target):
            if OUT / name in (source, target):
                raise PermissionError(errno.EACCES, "It is being used by another process")
            return move(source, target)

        return moved

    command("run")
    cli("report", OUT)
    before = files()
    with monkeypatch.context() as patch:
        for method in ("rename", "replace"):
            patch.setattr(Path, method, unless_open(getattr(Path, method)))
        result = command("run", "--splits", 2)
    assert (result.exit_code, str(OUT / name) in result.stderr, files()) == (2, True, before)
    assert not list(OUT.rglob("*.tmp"))
    assert command("run", "--splits", 2).exit_code == 0


@pytest.mark.parametrize("has_digests", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_kill_at_any_move_leaves_no_mixture_and_nothing_that_looks_foreign(command, monkeypatch, has_digests):
    def copying(move):
        def moved(source, target):
            if source.parent == OUT:  # a copy of the folder is what a kill at this moment would leave
                states.append(shutil.copytree(OUT, Path(f"killed-{len(states)}")))
            return move(source, target)

        return moved

    command("run")
    if not has_digests:
        (OUT / DIGESTS).unlink()
    before, states = files(), []
    with monkeypatch.context() as patch:
        for method in ("rename", "replace"):
            patch.setattr(Path, method, copying(getattr(Path, method)))
        command("run", "--splits", 2)
    after = files()
    assert len(states) == len(before) + len(after)
    for state in states:
        assert "manifest.json" not in files(state) or files(state) == before
        lplc.run("c.yaml", state, splits=2, jobs=1)
        assert (files(state).keys(), list(state.glob("*.tmp"))) == (after.keys(), [])


def test_a_line_that_was_cut_short_harms_no_other(command):
    command("run")
    with (OUT / DIGESTS).open("ab") as file:
        file.write(b'\n{"format_version": 1, "fi')
    assert [command("run", "--seed", seed).exit_code for seed in (1, 2)] == [0, 0]


@pytest.mark.parametrize(
    ("name", "change"),
    [("run", ["--seed", 1]), ("sweep", ["--splits", 2]), pytest.param("timing", [], marks=pytest.mark.slow)],
)
def test_a_report_goes_when_its_results_change(cli, command, name, change):
    command(name)
    results = files().keys()
    cli("report", OUT)
    assert files().keys() > results
    assert command(name, *change).exit_code == 0
    assert files().keys() == results


@pytest.mark.slow
def test_a_report_stays_while_its_results_do_and_an_edited_document_keeps_its_figures(cli, command):
    command("run")
    command("sweep")
    cli("report", OUT)
    reported = files().keys()
    command("run")
    assert files().keys() == reported
    (OUT / "experiments.tex").write_text("my paper")
    result = command("run", "--seed", 1)
    assert "experiments.tex" in result.stderr
    assert any(name.startswith("figures/") for name in files())
    assert reported - files().keys() == {"report.html", "tables.md", "tables.tex"}


def test_a_report_deletes_only_its_own_unchanged_figures(cli, command):
    command("sweep")
    cli("report", OUT, "--out", "shown")
    (figure,) = Path("shown/figures").iterdir()
    mine = Path(shutil.copy(figure, "shown/figures/mine.pdf"))
    lplc.run("c.yaml", "ran", jobs=1)
    assert cli("report", "ran", "--out", "shown").exit_code == 0
    assert (figure.exists(), mine.exists()) == (False, True)
    cli("report", OUT, "--out", "shown")
    figure.write_text("redrawn")
    assert (cli("report", "ran", "--out", "shown").exit_code, figure.read_text()) == (0, "redrawn")


def test_a_tuned_config_without_a_digest_may_have_been_edited_and_is_kept(cli, small):
    Path("tuned.yaml").write_text(text := "# Written by `lplc tune`, and then changed\nextends: small.yaml\n")
    result = cli("tune", small(), "--out", ".", "--methods", "crc", "--jobs", 1)
    assert (result.exit_code, Path("tuned.yaml").read_text()) == (2, text)
