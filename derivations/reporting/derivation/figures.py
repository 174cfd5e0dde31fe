"""A figure's panels as inline SVG. This is the only module that needs Matplotlib."""

from __future__ import annotations

import io
from collections.abc import Sequence
from itertools import cycle

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from derivations.estimation.derivation import Panel

_RED, _GREEN, _POINTS = "#c0392b", "#2e8b57", ("#1f4e9c", "#b4690e")


def as_svg(panels: Sequence[Panel]) -> str:
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    drawing = io.StringIO()
    with matplotlib.rc_context(
        {"svg.hashsalt": "derivations", "font.family": "STIXGeneral", "font.size": 12}
    ):
        figure = Figure(figsize=(5 + 1.75 * columns, 1 + 2.5 * rows), layout="constrained")
        for place, panel in enumerate(panels, 1):
            _draw(panel, figure.add_subplot(rows, columns, place))
        handles, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = drawing.getvalue()
    return svg[svg.index("<svg") :]


def _draw(panel: Panel, axes: Axes) -> None:
    colours = cycle(_POINTS)
    for label, style, x, y, upper in panel.series:
        if style == "band":
            axes.fill_between(list(x), list(y), list(upper), color=_RED, alpha=0.15, linewidth=0, label=label)
        elif style == "points":
            axes.plot(list(x), list(y), "o", color=next(colours), fillstyle="none", label=label)
        else:
            axes.plot(list(x), list(y), color=_RED if style == "line" else _GREEN, label=label)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label, ylim=panel.y_range)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
