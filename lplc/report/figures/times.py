"""Draw accuracy against time, with each point's name where it covers the least."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from lplc.report.figures.charts import ACCENT, INK, new_chart, short, styled, tick_text
from lplc.solvers.arrays import Array


@styled()
def time_figure(seconds: "pd.Series[float]", scores: "pd.Series[float]", quantity: str, reference: str) -> Figure:
    """Draw each row's score against its time, with its name beside it. Both are indexed by the rows' names."""
    figure, axes = new_chart("", height=max(2.4, 1.2 + 0.14 * len(scores)))
    axes.scatter(seconds, scores, s=10, c=[ACCENT if name == reference else INK for name in scores.index], zorder=3)
    axes.set(xscale="log", xlabel="seconds to fit and test one split (median)", ylabel=quantity)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(float(f"{value:.2g}"))))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.2, 0.08)
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, seconds.min() / 2), max(high, seconds.max() * 2))
    if high < 300 * low:  # the powers of ten alone would be too few
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 30 * low else (1, 3)))
    figure.draw_without_rendering()  # so that the points have their final places
    figure.set_layout_engine("none")
    _name_points(axes, list(scores.index), np.column_stack([seconds, scores]))
    return figure


def _name_points(axes: Axes, names: Sequence[str], points: Array) -> None:
    """Write each name at the nearest place where it covers the least. A line leads to one that is far off."""

    def write(name: str, point: Any, across: int, lift: int, line: dict[str, Any] | None = None) -> Any:
        side = "left" if across > 0 else "right"
        return axes.annotate(
            short(name, 24),
            point,
            (across, lift),
            textcoords="offset points",
            arrowprops=line,
            ha=side,
            va="center",
            fontsize=6.5,
        )

    pixels = axes.figure.dpi / 72  # in a point
    taken = [Bbox.from_bounds(x - 6, y - 5, 12, 10) for x, y in axes.transData.transform(points)]
    offsets = sorted(
        product((4, -4, 22, -22, 40, -40), (0, 5, -5, 12, -12, 20, -20, 28, -28, 36, -36)),
        key=lambda offset: math.hypot(*offset),
    )
    for name, point in zip(names, points, strict=True):
        trial = write(name, point, 0, 0)
        size, (x, y) = trial.get_window_extent().size, axes.transData.transform(point)
        trial.remove()
        boxes = [_box_beside(x + across * pixels, y + lift * pixels, size, across) for across, lift in offsets]
        # To stick out of the axes is worse than one overlap.
        outside = [box.x0 < axes.bbox.x0 or box.x1 > axes.bbox.x1 or box.y0 < axes.bbox.y0 for box in boxes]
        best = int(np.argmin([box.count_overlaps(taken) for box in boxes] + 1.5 * np.array(outside)))
        across, lift = offsets[best]
        line = {"arrowstyle": "-", "linewidth": 0.4, "shrinkA": 0, "relpos": (across < 0, 0.5)}
        write(name, point, across, lift, line if math.hypot(across, lift) > 8 else None)
        taken.append(boxes[best])


def _box_beside(x: float, y: float, size: Any, across: int) -> Bbox:
    """Return the box of a text that starts at a pixel if ``across`` is positive, and otherwise ends there."""
    width, height = size
    return Bbox.from_bounds(x if across > 0 else x - width, y - height / 2, width, height)
