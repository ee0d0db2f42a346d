"""Draw charts, without changing matplotlib's global state for good. No text is read as a formula."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator, NullLocator

from lplc.config.sections import value_text
from lplc.report.figures.fonts import warn_of_missing_letters
from lplc.report.markup import one_line, spread
from lplc.solvers.arrays import Array

_DPI = 150
_STYLE = {
    "text.parse_math": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    # Okabe and Ito's colours, which colour-blind readers can tell apart.
    "axes.prop_cycle": "cycler(color=['0072b2', 'd55e00', '009e73', 'cc79a7', 'e69f00', '56b4e9', '000000'])",
    "grid.color": "#e6e6e6",
    "figure.constrained_layout.use": True,
    "figure.dpi": _DPI,
}
INK, ACCENT, GREY = "#006ba4", "#c85200", "#555555"
_PUBLISHED: dict[str, Any] = {"linestyle": "--", "linewidth": 0.7, "markerfacecolor": "white", "markeredgewidth": 0.7}
# In inches: the width of a journal's column, and that of both columns.
COLUMN_WIDTH, PAGE_WIDTH = 3.4, 7.0
_MOST_TICKS, _MOST_CELLS, _MOST_BANDS, _MOST_PANELS = 8, 12, 4, 5
# So many letters of a tick's or a legend's size fit across a column.
_LETTERS_ACROSS = 54


@dataclass(frozen=True)
class Chart:
    """A finished figure. Its texts are plain, as those of a ``markup.Table`` are."""

    key: str  # what its file's name and its LaTeX label are made of
    title: str
    caption: str  # the sentences that follow the title
    png: bytes
    pdf: bytes | None  # a stored sweep may lack it
    remark: str = ""  # shown below the caption on the page, and not in a paper

    @property
    def inches(self) -> tuple[float, float]:
        """The width and the height at which it was drawn, from the PNG file's header."""
        return int.from_bytes(self.png[16:20]) / _DPI, int.from_bytes(self.png[20:24]) / _DPI


def chart_of(figure: Figure, key: str, title: str, caption: str) -> Chart:
    """Save a figure in both formats."""
    return Chart(key, title, caption, file_of(figure, "png"), file_of(figure, "pdf"))


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style of all figures. It also serves as a decorator."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # `file_of` gives one warning in place of one for each letter that the font lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support", UserWarning)
        yield


@styled()
def file_of(figure: Figure, kind: str) -> bytes:
    """Save a figure as "png" or "pdf". It gets no date, so that the same figure is the same file."""
    figure.savefig(file := io.BytesIO(), format=kind, metadata={"CreationDate": None} if kind == "pdf" else None)
    if kind == "png":  # every figure is saved as one
        warn_of_missing_letters(text.get_text() for text in figure.findobj(Text))
    return file.getvalue()


@styled()
def lines_figure(
    title: str,
    label: str,
    values: Sequence[Any],
    quantity: str,
    lines: Mapping[str, Array],
    published: Mapping[str, Array] | None = None,
) -> Figure:
    """Draw named lines over one parameter's ``values``. Each is (n_values, 2), with the mean and the deviation.

    ``published`` figures are (n_values,) each, with NaN where there is none. They get hollow marks and dashes, in
    the colour of the measured line of their name.
    """
    figure, axes = new_chart(title, height=2.4)
    places = _lay_out_x_axis(axes, values)
    order = np.argsort(places)
    quoted = {name: np.asarray(means, float) for name, means in (published or {}).items() if np.isfinite(means).any()}
    keys: dict[str, Line2D] = {}
    for number, (name, marker) in enumerate(zip({**lines, **quoted}, cycle("osD^vP"), strict=False)):
        look: dict[str, Any] = {"color": f"C{number}", "marker": marker, "markersize": 3}
        if name in quoted:
            (dashes,) = axes.plot(places[order], quoted[name][order], **look, **_PUBLISHED)
        if name not in lines:
            keys[f"{short(name, 28)}, published"] = dashes
            continue
        mean, std = lines[name][order].T
        (keys[name],) = axes.plot(places[order], mean, **look, linewidth=1.1, markevery=math.ceil(len(mean) / 30) or 1)
        if len(lines) <= _MOST_BANDS:
            axes.fill_between(places[order], mean - std, mean + std, color=look["color"], alpha=0.15, linewidth=0)
        else:  # more bands would hide each other
            axes.vlines(places[order], mean - std, mean + std, color=look["color"], alpha=0.4, linewidth=0.6)
    if quoted.keys() & lines.keys():
        keys["dashed: published"] = Line2D([], [], color=GREY, marker="o", markersize=3, **_PUBLISHED)
    axes.set(xlabel=short(label), ylabel=_in_two_lines(quantity))
    axes.ticklabel_format(axis="y", useOffset=False)
    legend_below(figure, keys)
    return figure


def legend_below(figure: Figure, keys: Mapping[str, Any]) -> None:
    """Put a legend of these names and their marks below the axes. The figure grows by it, so they keep their size."""
    names = [textwrap.fill(one_line(name), _LETTERS_ACROSS - 14, max_lines=3, placeholder="…") for name in keys]
    for n_columns in (4, 3, 2, 1):
        legend = figure.legend(
            keys.values(), names, loc="outside lower center", ncols=n_columns, frameon=False, columnspacing=1
        )
        width, height = legend.get_window_extent().transformed(figure.dpi_scale_trans.inverted()).size
        if width <= figure.get_figwidth() - 0.05 or n_columns == 1:
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + height)


@styled()
def cases_figure(title: str, cases: Sequence[str], quantity: str, points: Array) -> Figure:
    """Draw each case against a line through the first. ``points`` is (n_cases, 2), with the mean and the deviation."""
    figure, axes = new_chart(title, height=0.7 + 0.27 * len(cases))
    mean, std = points.T
    axes.axvline(np.nan_to_num(mean[0]), color=ACCENT, linewidth=0.8)
    axes.errorbar(mean, range(len(cases)), xerr=np.nan_to_num(std), fmt="o", color=INK, markersize=4, capsize=2)
    axes.set_yticks(range(len(cases)), [textwrap.fill(short(case, 44), 24) for case in cases])
    axes.set(xlabel=_in_two_lines(quantity), ylim=(len(cases) - 0.5, -0.5))
    return figure


@styled()
def grid_figure(
    title: str, labels: Sequence[str], values: Sequence[Sequence[Any]], quantity: str, points: Array
) -> Figure:
    """Draw a heat map over two parameters. ``points`` is (n_down, n_across, 2), with the mean and the deviation."""
    n_down, n_across = points.shape[:2]
    figure, axes = new_chart(title, height=float(np.clip(1.2 + 0.26 * n_down, 2, 4.2)))
    means = np.ma.masked_invalid(points[..., 0])
    # Cells near chance would leave all good ones the same colour, so a wide scale starts at the lower quartile.
    is_wide = means.count() > 0 and means.max() - means.min() > 20
    lowest = float(np.quantile(means.compressed(), 0.25)) if is_wide else None
    mesh = axes.pcolormesh(means, cmap="viridis", vmin=lowest, edgecolors="white", linewidth=0.5)
    extend = "min" if is_wide else "neither"
    figure.colorbar(mesh, label=textwrap.fill(quantity, 44), extend=extend, aspect=35, location="bottom", pad=0.02)
    for set_ticks, ticks in ((axes.set_yticks, values[0]), (axes.set_xticks, values[1])):
        step = math.ceil(len(ticks) / _MOST_CELLS)
        set_ticks(np.arange(len(ticks))[::step] + 0.5, [tick_text(value) for value in ticks[::step]])
    axes.set(ylabel=short(labels[0]), xlabel=short(labels[1]))
    axes.grid(False)
    _slant_long_ticks(axes)
    if max(n_down, n_across) <= _MOST_CELLS:  # a larger grid has no room for a figure in each cell
        for down, across in np.ndindex(n_down, n_across):
            mean, std = points[down, across]
            text = spread(mean, std, ".1f").replace(" ± ", "\n±") or "failed"
            colour = "white" if not np.isnan(mean) and np.asarray(mesh.norm(mean)) < 0.6 else "black"
            axes.text(across + 0.5, down + 0.5, text, ha="center", va="center", fontsize=6, color=colour)
    return figure


@styled()
def overview_figure(tables: Mapping[str, pd.DataFrame], reference: str) -> Figure:
    """Draw a panel for each table, from a frame of its rows with the columns mean, std and paper_mean."""
    names = sorted({name for rows in tables.values() for name in rows.index}, key=lambda row: (row != reference, row))
    n_down = math.ceil(len(tables) / _MOST_PANELS)
    n_across = math.ceil(len(tables) / n_down)
    figure = Figure(figsize=(COLUMN_WIDTH if n_across == 1 else PAGE_WIDTH, n_down * (0.8 + 0.14 * len(names))))
    panels = figure.subplots(n_down, n_across, sharey=True, squeeze=False).ravel()
    for unused in panels[len(tables) :]:
        unused.remove()
    for axes, (title, rows) in zip(panels, tables.items(), strict=False):
        places = np.array([names.index(name) for name in rows.index])
        mean, std, published = rows[["mean", "std", "paper_mean"]].to_numpy(float).T
        for shown, colour in ((rows.index != reference, INK), (rows.index == reference, ACCENT)):
            axes.errorbar(mean[shown], places[shown], xerr=np.nan_to_num(std[shown]), fmt="o", color=colour, ms=3.5)
        axes.plot(published, places, "x", color=GREY, markersize=4.5, markeredgewidth=0.9, zorder=3)
        if reference in rows.index:
            axes.axvline(rows["mean"][reference], color=ACCENT, linewidth=0.7)
        axes.set_yticks(range(len(names)), [short(name, 24) for name in names])
        axes.set(title=textwrap.fill(short(title), 18), xlabel="accuracy, %", ylim=(len(names) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    keys = {
        "measured, ± standard deviation": Line2D([], [], color=INK, marker="o", ms=3.5),
        "published, where comparable": Line2D([], [], color=GREY, marker="x", linestyle=""),
    }
    legend_below(figure, keys)
    return figure


def new_chart(title: str, height: float) -> tuple[Figure, Axes]:
    """Start a figure as wide as a column, and ``height`` inches high. Call it within ``styled``."""
    heading = textwrap.wrap(one_line(title), 48, max_lines=3)
    figure = Figure(figsize=(COLUMN_WIDTH, height + 0.15 * len(heading)))
    if heading:
        figure.suptitle("\n".join(heading), fontsize=8)
    return figure, figure.subplots()


def _lay_out_x_axis(axes: Axes, values: Sequence[Any]) -> Array:
    """Choose a scale and ticks that suit the values, and return each one's place on the axis."""
    step = math.ceil(len(values) / _MOST_TICKS) or 1
    places = np.arange(len(values), dtype=float)
    if values and all(type(value) in (int, float) for value in values):
        places = np.array(values, dtype=float)
        gaps = np.diff(np.sort(places))
        unevenness = np.ptp(gaps) if len(gaps) else 0
        if places.min() > 0 and places.max() >= 30 * places.min() and unevenness > 0:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        elif unevenness > 0 and gaps.min() < np.ptp(places) / 40 < unevenness:
            # Values such as 0, 0.001, 1 and 1000 fit neither scale, so they are spaced evenly by rank.
            places = places.argsort().argsort().astype(float)
        elif step > 1:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=all(type(value) is int for value in values)))
            return places
    axes.set_xticks(places[::step], [tick_text(value) for value in values[::step]])
    _slant_long_ticks(axes)
    return places


def _slant_long_ticks(axes: Axes) -> None:
    """Turn the labels of the horizontal axis if they would run into each other."""
    labels = axes.get_xticklabels()
    if len(labels) * max((len(label.get_text()) + 1 for label in labels), default=0) > _LETTERS_ACROSS - 8:
        for label in labels:
            label.set(rotation=40, ha="right", rotation_mode="anchor")


def _in_two_lines(quantity: str) -> str:
    """Put what an axis's label has in brackets on a line of its own."""
    return quantity.replace(" (", "\n(", 1)


def tick_text(value: Any) -> str:
    """Label a tick. Very small and very large numbers are written as in 1e-5."""
    if isinstance(value, int | float) and value and not 0.01 <= abs(value) < 1e4 and np.isfinite(value):
        return np.format_float_scientific(value, 2, trim="-", exp_digits=1).replace("+", "")
    return short(value_text(value), 14)


def short(text: str, most: int = 40) -> str:
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
