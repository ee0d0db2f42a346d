"""Draw the picture of docs/field.md: a query of COIL-20, its code, and what each of three classes rebuilds of it."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import lplc
from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.workers import share_cores

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "pictures" / "field.png"
NAMES = {0: "duck", 2: "car", 17: "cup"}
VIEWS = 72  # of each object, five degrees apart
TRAINING_VIEWS = [0, 12, 24, 36]
QUERY_VIEW = 4


def main():
    views = load_inputs(load_config("coil20"), share_cores(1, 1)).trials[0].features
    atoms = views[np.array([VIEWS * number + view for number in NAMES for view in TRAINING_VIEWS])]
    labels, query = np.repeat(list(NAMES), len(TRAINING_VIEWS)), views[np.array([QUERY_VIEW])]
    code = lplc.CRC(lam=0.01).fit(atoms, labels).transform(query)[0]

    figure = Figure(figsize=(7.4, 4), layout="constrained")
    grid = figure.subplots(3, 8, width_ratios=[1, 0.4, 1, 1, 1, 1, 0.4, 1])
    for axes in grid.flat:
        axes.set_axis_off()

    def show(axes, image, title):
        axes.imshow(image.reshape(32, 32), cmap="gray", vmin=0, vmax=query.max())
        axes.set_title(title, fontsize=10)

    show(grid[1, 0], query, "query")
    grid[1, 1].text(0.5, 0.5, "≈", fontsize=18, ha="center", va="center")
    for line, (number, name) in zip(grid, NAMES.items(), strict=True):
        of_class = labels == number
        for axes, atom, weight in zip(line[2:6], atoms[of_class], code[of_class], strict=True):
            show(axes, atom, f"{weight:+.2f} \N{MULTIPLICATION SIGN}")
        line[6].text(0.5, 0.5, "→", fontsize=18, ha="center", va="center")
        rebuilt = code[of_class] @ atoms[of_class]
        show(line[7], rebuilt, f"the {name}'s part,\nresidual {np.linalg.norm(query - rebuilt):.2f}")
    figure.savefig(PICTURE, dpi=130)


if __name__ == "__main__":
    main()
