"""The confusion plot of a run."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure


def plot_confusion(counts: pd.DataFrame, title: str, axis_names: tuple[str, str], path: Path) -> None:
    """Cells are shaded by their share of the row."""
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    figure = Figure(figsize=(6, 5.2))
    axes = figure.add_axes((0.24, 0.2, 0.72, 0.7))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(counts.shape[1]), counts.columns, rotation=40, ha="right", parse_math=False)
    axes.set_yticks(range(counts.shape[0]), counts.index, parse_math=False)
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
    axes.set_title(title, fontsize=10, parse_math=False)
    for row, values in enumerate(counts.to_numpy()):
        for column, count in enumerate(values):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, f"{count:.0f}", ha="center", va="center", color=colour)
    figure.savefig(path, dpi=100)
