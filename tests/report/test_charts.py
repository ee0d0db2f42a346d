import numpy as np
import pytest

from lplc.report.figures.charts import COLUMN_WIDTH, chart_of, lines_figure


def drawn(n_lines, published=None):
    lines = {f"method number {number}": np.array([[number, 1.0], [50, 1]]) for number in range(n_lines)}
    return lines_figure("", "size", [2, 4], "accuracy, %", lines, published)


@pytest.mark.slow
def test_a_long_legend_neither_covers_nor_squeezes_the_axes():
    few, many = drawn(1), drawn(20)
    assert [chart_of(figure, "", "", "").inches[0] for figure in (few, many)] == [COLUMN_WIDTH] * 2
    for figure in (few, many):
        figure.draw_without_rendering()
    legend = many.legends[0].get_window_extent()
    assert 0 <= legend.x0 < legend.x1 <= many.bbox.x1
    assert legend.y1 <= many.axes[0].get_tightbbox().y0
    assert many.axes[0].bbox.size == pytest.approx(few.axes[0].bbox.size, rel=0.03)


def test_published_figures_are_dashed_and_measured_ones_are_not():
    figure = drawn(1, {"method number 0": np.array([7, 8]), "famous": np.array([np.nan, 9])})
    styles = {line.get_ydata()[-1]: line.get_linestyle() for line in figure.axes[0].lines}
    assert styles == {50: "-", 8: "--", 9: "--"}
    assert "famous, published" in [text.get_text() for text in figure.legends[0].texts]
