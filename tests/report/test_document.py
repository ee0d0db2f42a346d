import re
import shutil
from pathlib import Path

import pytest

from lplc.errors import InputError
from lplc.report.chapters import Chapter, Exhibit
from lplc.report.document import document_files
from lplc.report.markup import Table
from lplc.store.document import refuse_foreign_document, write_document

REFERENCE = Path(__file__).parents[2] / "results" / "reference"
OUT, MARK = Path("out"), "by lplc"


def write(**figures):
    refuse_foreign_document(OUT, MARK)
    files = {
        "experiments.tex": f"% {MARK} {figures}",
        **{f"figures/{name}.pdf": text for name, text in figures.items()},
    }
    write_document(OUT, MARK, files, beside={"report.html": str(figures)})


def contents():
    return {path.relative_to(OUT).as_posix(): path.read_text() for path in OUT.rglob("*") if path.is_file()}


def test_only_lplcs_own_figures_are_replaced_or_removed():
    write(kept="1", unused="1", edited="1")
    (OUT / "figures/edited.pdf").write_text("redrawn")
    (OUT / "figures/mine.pdf").write_text("1")
    write(kept="2")
    figures = {name: text for name, text in contents().items() if name.startswith("figures/")}
    assert figures == {"figures/kept.pdf": "2", "figures/edited.pdf": "redrawn", "figures/mine.pdf": "1"}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("experiments.tex", "my section", "was not written by lplc"),
        ("experiments.tex", f"% {MARK}\nand my edits", "has changed since lplc wrote it"),
        ("experiments.sha256", "my list", "was not written by lplc"),
        ("figures/old.pdf", "redrawn", "is not as lplc wrote it"),
        ("figures/new.pdf", "my figure", "is not as lplc wrote it"),
    ],
)
def test_a_users_file_stops_the_whole_report(name, text, words):
    write(old="1")
    (OUT / name).write_text(text)
    before = contents()
    with pytest.raises(InputError, match=words):
        write(old="2", new="2")
    assert contents() == before


def test_the_list_of_digests_cannot_remove_a_file_elsewhere():
    write(old="1")
    Path("old.pdf").write_text("1")
    digests = OUT / "experiments.sha256"
    digests.write_text(digests.read_text().replace("figures/old", "figures/../../old"))
    write()
    assert Path("old.pdf").exists()


def test_long_words_and_letters_that_pdflatex_lacks_do_not_stop_it(compiles):
    letters = [*map(chr, range(0x80, 0x500)), *map(chr, range(0x2000, 0x2070)), "猫", "\N{GRINNING FACE}"]
    rows = [["".join(letters[start : start + 16]), "1"] for start in range(0, len(letters), 16)]
    name = f"猫 {'W' * 200}"
    chapter = Chapter(name, [Exhibit(Table(name, ["a", "b"], rows), f"shows {name}")])
    Path("experiments.tex").write_text(document_files(MARK, [(name, name)], [chapter])["experiments.tex"], "utf-8")
    compiles(Path("experiments.tex"))


def test_the_papers_results_compile_after_a_move_and_all_is_referred_to(cli, compiles, pastes):
    folders = [path.parent for path in sorted(REFERENCE.glob("**/manifest.json"))]
    assert cli("report", *folders, "--out", OUT).exit_code == 0
    moved = Path(shutil.move(OUT, "another place"))
    compiles(moved / "experiments.tex")
    pastes((moved / "tables.tex").read_text("utf-8"))
    text = (moved / "experiments.tex").read_text("utf-8")
    assert set(re.findall(r"\\label{(.*?)}", text)) == set(re.findall(r"(?m)^\w+~\\ref{(.*?)}", text))
    assert sorted(re.findall(r"{figures/(.*?)}", text)) == sorted(path.name for path in moved.glob("figures/*"))
    assert text.count(r"\includegraphics") == (moved / "report.html").read_text("utf-8").count("<img ")
