"""Which rows are ahead of the reference or behind it: as a frame, a table, marks, a note and a summary."""

from collections.abc import Iterator, Mapping

import pandas as pd

from lplc.errors import counted
from lplc.report.markup import Table, between, signed
from lplc.report.names import labels_of, title_of
from lplc.report.statistics.paired import CORRECTED_T, CROSSED_T, LEVEL, MCNEMAR, PAIRED_T, SIGN_FLIP, TWO_PART_T
from lplc.report.statistics.rows import stored_tests
from lplc.report.statistics.verdicts import (
    AHEAD,
    BEHIND,
    DECIDED,
    INCONCLUSIVE,
    NEW_DATA,
    NO_DIFFERENCE,
    NOT_TESTABLE,
    THIS_SET,
    adjusted_intervals,
)
from lplc.store.manifest import Case, StoredConfig
from lplc.store.reading import StoredRun

QUESTIONS = {THIS_SET: "on this data set", NEW_DATA: "on new data"}
_MARKS = {AHEAD: "◦", BEHIND: "•"}
_MOST_NAMED = 3  # rows with one verdict, in a note; more are only counted
_NEEDS = (
    "A test needs the same splits for both rows: two or more, or one fixed split. On new data, one test part can be "
    "tested only by a metric that is a share of its samples."
)
_TEST_NOTES = {
    PAIRED_T: f"On this data set: would more splits keep the order? This is the {PAIRED_T} over the splits.",
    TWO_PART_T: (
        f"On new data: would other samples of the same kind keep the order? This is lplc's {TWO_PART_T}, which allows "
        "for the draw of both the test and the training samples. It is unpublished, and checked by simulation."
    ),
    CORRECTED_T: (
        f"On new data: would other samples of the same kind keep the order? This is the {CORRECTED_T}, which uses "
        "only the splits' scores. Where few samples train, it decides little."
    ),
    CROSSED_T: (
        "On new data: all splits test on one test part. Would other test samples keep the order, with new draws from "
        f"the same training part? This is the {CROSSED_T}."
    ),
    **{
        test: (
            "One fixed split has no more splits to draw, so it is tested only on new data: would other test samples "
            f"keep the order, with the same training samples? This is the {test}, with approximate intervals."
        )
        for test in (MCNEMAR, SIGN_FLIP)
    },
}


def comparisons_of(run: StoredRun, reference: str) -> pd.DataFrame:
    """Test a stored run's rows against one of them. Against its own reference, its comparisons.csv serves."""
    if run.comparisons is not None and reference == run.case.reference:
        return run.comparisons
    return stored_tests(run, [name for name in run.case.rows if name != reference], reference)


def comparison_table(comparisons: pd.DataFrame, case: Case) -> Table:
    """Show comparisons.csv, which must have a line."""
    labels = labels_of(case.config)
    columns = {
        "Method": [labels[name] for name in comparisons["method"]],
        "Difference": [signed(difference) for difference in comparisons["difference"]],
        **verdict_columns(comparisons, with_p_values=True),
    }
    reference = labels[comparisons["reference"].iloc[0]]
    title = f"{title_of(case)}: each method against {reference}"
    caption = f"A difference is the method's score less that of {reference}, in points."
    key, notes = f"{case.config.name}-comparisons", notes_on_tests(comparisons)
    # A table that is too wide for its page is cut only between the two questions.
    attached = set(range(2, len(columns))) - {list(columns).index(QUESTIONS[NEW_DATA].capitalize())}
    return Table.of_columns(title, columns, notes, key=key, caption=caption, attached=attached)


def verdict_columns(tests: pd.DataFrame, *, with_p_values: bool = False) -> dict[str, list[str]]:
    """Return a table's columns by their headings: the splits won, and each question's verdicts with their intervals.

    ``tests`` is one whole family, from ``paired_tests`` or a CSV file. A line that has no verdict, such as a sweep's
    first case, gets empty cells. A question that no line answers gets no columns, unless it is the only one left.
    """
    columns = {}
    questions = _answered(tests) or [NEW_DATA]
    if THIS_SET in questions:
        columns["Won, tied, lost"] = [
            "" if pd.isna(wins) else f"{wins:.0f} : {ties:.0f} : {losses:.0f}"
            for wins, ties, losses in tests[["wins", "ties", "losses"]].to_numpy()
        ]
    for question in questions:
        # Headings must differ, as the keys of a table's columns.
        whose = "This set's" if question == THIS_SET else "New data's"
        columns[QUESTIONS[question].capitalize()] = list(tests[f"{question}verdict"].fillna(""))
        columns[f"{whose} interval"] = [between(*ends) for ends in adjusted_intervals(tests, question).to_numpy()]
        if with_p_values:
            columns[f"{whose} p"] = [p_text(p_value) for p_value in tests[f"{question}p_adjusted"]]
    return columns


def notes_on_tests(*families: pd.DataFrame) -> list[str]:
    """Explain the columns of ``verdict_columns``, and name the tests behind them. Each frame needs its ``test``."""
    used = [PAIRED_T] if any(THIS_SET in _answered(tests) for tests in families) else []
    used += dict.fromkeys(test for tests in families for test in tests["test"].dropna() if test)
    notes = [_TEST_NOTES[test] for test in used]
    if used:
        notes.append(
            f"Verdicts are at the {LEVEL:.0%} level after Holm's adjustment for all rows that were tested together. "
            f"The {1 - LEVEL:.0%} intervals are widened to match, so they exclude 0 exactly beside ahead and behind. "
            "Inconclusive does not mean equal."
        )
    if any((tests["verdict"] == NOT_TESTABLE).any() for tests in families):
        notes.append(_NEEDS)
    return notes


def marks_of(comparisons: pd.DataFrame) -> dict[str, str]:
    """Give each row that differs from the reference a sign, once for each question that is decided."""
    marks: dict[str, str] = {}
    for question in _answered(comparisons):
        for name, verdict in comparisons[["method", f"{question}verdict"]].to_numpy():
            if verdict in DECIDED:
                marks[name] = marks.get(name, "") + _MARKS[verdict]
    return marks


def marks_legend(reference_label: str) -> str:
    """Explain the signs of ``marks_of``, in words that hold for every protocol."""
    return (
        f"{_MARKS[BEHIND]} is behind {reference_label} and {_MARKS[AHEAD]} ahead of it, at the {LEVEL:.0%} level with "
        "Holm's adjustment: once on this data set, and twice on new data too. Where one test holds, there is one mark."
    )


def comparison_note(comparisons: pd.DataFrame, config: StoredConfig) -> Iterator[str]:
    """Yield the short note that sums up the verdicts, unless the reference is the only row."""
    if len(comparisons):
        labels = labels_of(config)
        tests = {THIS_SET: PAIRED_T, NEW_DATA: " or ".join(filter(None, comparisons["test"].unique()))}
        answers = [
            f"{QUESTIONS[question].capitalize()} ({tests[question]}): {_in_words(comparisons, question, labels)}."
            for question in _answered(comparisons)
        ]
        yield f"Against {labels[comparisons['reference'].iloc[0]]}. {' '.join(answers) or f'Not testable. {_NEEDS}'}"


def comparison_summary(comparisons: pd.DataFrame, config: StoredConfig) -> str:
    """Say in a sentence for each question how the reference fares. The text is empty if nothing was tested."""
    labels, sentences = labels_of(config), []
    for question in _answered(comparisons):
        verdicts = comparisons.set_index("method")[f"{question}verdict"]
        verdicts = verdicts[verdicts != NOT_TESTABLE]
        better = [labels[name] for name in verdicts.index[verdicts == AHEAD]]
        n_open = (verdicts == INCONCLUSIVE).sum()
        left_open = f"; against {n_open} the test is inconclusive" if n_open else ""
        sentences.append(
            f"{QUESTIONS[question].capitalize()}, {labels[comparisons['reference'].iloc[0]]} is ahead of "
            f"{(verdicts == BEHIND).sum()} of {counted(len(verdicts), 'other method')}, and behind "
            f"{', '.join(better) or 'none'}{left_open}."
        )
    return " ".join(sentences)


def p_text(p_value: float) -> str:
    """Write a p-value to three places, with which it stays on its side of the level."""
    if pd.isna(p_value):
        return ""
    if p_value < 0.001:
        return "< 0.001"
    return f"{max(p_value, LEVEL + 0.001) if p_value > LEVEL else p_value:.3f}"


def _answered(tests: pd.DataFrame) -> list[str]:
    """List the questions for which some line has a test."""
    return [question for question in QUESTIONS if tests[f"{question}p_adjusted"].notna().any()]


def _in_words(comparisons: pd.DataFrame, question: str, labels: Mapping[str, str]) -> str:
    """Group the rows by their verdicts. Those that are ahead matter most to a reader, so they are always named."""
    groups = []
    for verdict in (AHEAD, BEHIND, INCONCLUSIVE, NO_DIFFERENCE, NOT_TESTABLE):
        names = [labels[name] for name in comparisons.loc[comparisons[f"{question}verdict"] == verdict, "method"]]
        if len(names) > _MOST_NAMED and verdict != AHEAD:
            groups.append(f"{len(names)} methods {verdict}")
        elif names:
            groups.append(f"{', '.join(names)} {verdict}")
    return "; ".join(groups)
