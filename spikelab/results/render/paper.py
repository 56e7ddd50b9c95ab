"""Figures for a paper, by matplotlib without pyplot. Users' text is never read as mathematics."""

import textwrap
import warnings
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure as Sheet
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from spikelab.results.axes import shown
from spikelab.results.figure import Axis, Curve, Figure, HeatMap, LinePlot
from spikelab.results.render.heat import value_label
from spikelab.results.render.look import ON_LIGHT
from spikelab.text import one_line

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0.9,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "spikelab",
    "text.usetex": False,
}
_MARKERS = "os^Dv*PX"
_POINTS = "*Xph"
_POINT: Any = {"markersize": 9, "markeredgecolor": "black", "markeredgewidth": 0.6}
_DASHES = {"theory": ":", "limit": "--", "bound": "-."}
_MOST_MARKERS = 40
_DOUBTFUL = 2.5
"""The size of the filled marker of a point with heavy tails."""


def write(figure: Figure, file: IO[bytes], kind: str) -> None:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        sheet = _heat_map(figure) if isinstance(figure, HeatMap) else _lines(figure)
        sheet.savefig(file, format=kind, dpi=300, bbox_inches="tight")


def _plain(text: str, width: int = 80) -> str:
    """An escaped dollar sign starts no formula."""
    return textwrap.fill(one_line(text), width).replace("$", r"\$")


def _caption(sheet: Sheet, figure: Figure) -> None:
    fixed = ", ".join(f"{name} = {shown(each.chosen)}" for name, each in figure.slices.items())
    sheet.suptitle("\n".join(_plain(line) for line in (figure.title, fixed) if line), fontsize=10)
    if figure.notes:
        notes = "\n".join(_plain(note, 120) for note in figure.notes)
        sheet.text(0.01, 0, notes, fontsize=7, color="0.35", verticalalignment="top")


def _lines(plot: LinePlot) -> Sheet:
    sheet = Sheet(figsize=(6.4, 3.8), layout="constrained")
    axes = sheet.add_subplot(
        xscale="log" if plot.x.log else "linear", yscale="log" if plot.y.log else "linear"
    )
    axes.set(xlabel=_plain(plot.x.label), ylabel=_plain(plot.y.label, 50))
    axes.set(xlim=_limits(plot.x, 0.02), ylim=_limits(plot.y, 0.02 if plot.y.fixed else 0.06))
    for side, axis in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        if not axis.log:
            side.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if plot.x.names:
        axes.set_xticks(range(len(plot.x.names)), [_plain(name, 20) for name in plot.x.names])
    axes.grid(color="0.92", linewidth=0.6)
    handles: dict[int, Line2D] = {}
    for curve in plot.curves:
        handles.setdefault(curve.group, _curve(axes, curve))
    entries = [(handle, _plain(plot.legend[group], 28)) for group, handle in sorted(handles.items())]
    roles = {curve.role for curve in plot.curves}
    entries += [(Line2D([], [], color="0.3", ls=_DASHES[role]), role) for role in _DASHES if role in roles]
    if any(curve.doubtful is not None and curve.doubtful.any() for curve in plot.curves):
        entries.append((Line2D([], [], color="0.3", ls="", marker="o", ms=_DOUBTFUL), "heavy tails"))
    entries += _marks(axes, plot)
    if entries:
        axes.legend(*zip(*entries, strict=True), loc="upper left", bbox_to_anchor=(1.01, 1))
    _caption(sheet, plot)
    return sheet


def _marks(axes: Axes, plot: LinePlot) -> list[tuple[Line2D, str]]:
    """No word stands among the curves: a line is named above the axes, a point in the legend."""
    shapes: dict[str, str] = {}
    uprights: dict[float, list[str]] = {}
    for mark in plot.marks:
        owner = plot.owner(mark)
        color = "0.45" if owner is None else ON_LIGHT[owner % 7]
        name = _plain(f"{mark.label} {mark.series * (owner is None)}", 28)
        if mark.y is None:
            axes.axvline(mark.x, color=color, linewidth=0.7, zorder=1.6)
            uprights.setdefault(mark.x, []).append(name)
        else:
            shape = shapes.setdefault(name, _POINTS[len(shapes) % len(_POINTS)])
            axes.plot(mark.x, mark.y, shape, mfc=color, zorder=4, **_POINT)
    if uprights:
        top = axes.secondary_xaxis("top")
        names = [", ".join(dict.fromkeys(each)) for each in uprights.values()]
        top.set_xticks(list(uprights), names, size=7, rotation=45, ha="left", rotation_mode="anchor")
        top.minorticks_off()
        top.spines["top"].set_visible(False)
    return [
        (Line2D([], [], ls="", marker=shape, mfc="0.7", **_POINT), name) for name, shape in shapes.items()
    ]


def _limits(axis: Axis, margin: float) -> tuple[float, float]:
    if axis.log:
        factor = (axis.high / axis.low) ** margin
        return axis.low / factor, axis.high * factor
    return axis.low - margin * (axis.high - axis.low), axis.high + margin * (axis.high - axis.low)


def _curve(axes: Axes, curve: Curve) -> Line2D:
    color, marker = ON_LIGHT[curve.group % 7], _MARKERS[curve.group % 8]
    y = np.where(np.isfinite(curve.y), curve.y, np.nan)
    if curve.role != "simulation":
        # Darker than its simulation and thinner, so that both show where they agree.
        dark = tuple(0.65 * part for part in matplotlib.colors.to_rgb(color))
        alone = marker if len(y) == 1 else ""
        return axes.plot(curve.x, y, color=dark, ls=_DASHES[curve.role], lw=1, marker=alone, zorder=3)[0]
    if curve.low is not None and curve.high is not None:
        if len(y) > _MOST_MARKERS:
            axes.fill_between(curve.x, curve.low, curve.high, color=color, alpha=0.25, linewidth=0)
        else:
            axes.vlines(curve.x, curve.low, curve.high, color=color, linewidth=0.9)
    every = 1 if len(y) <= _MOST_MARKERS else len(y) // 12
    # Hollow, so that markers which coincide all show.
    line = axes.plot(curve.x, y, color=color, marker=marker, markevery=every, markerfacecolor="none")[0]
    if curve.doubtful is not None:
        axes.plot(curve.x[curve.doubtful], y[curve.doubtful], marker, color=color, markersize=_DOUBTFUL)
    return line


def _heat_map(plot: HeatMap) -> Sheet:
    across = min(len(plot.panels), 2 if len(plot.panels) == 4 else 3)
    down = -(-len(plot.panels) // across)
    sheet = Sheet(figsize=(1.6 + 2.2 * across, 0.6 + 2.4 * down), layout="constrained")
    norm = (LogNorm if plot.color.log else Normalize)(plot.color.low, plot.color.high)
    for index, panel in enumerate(plot.panels):
        axes = sheet.add_subplot(down, across, index + 1, title=_plain(panel.label, 28))
        image = axes.imshow(
            panel.values, "viridis", norm, aspect="auto", interpolation="none", origin="lower"
        )
        for side, axis, values in ((axes.xaxis, plot.x, plot.x_values), (axes.yaxis, plot.y, plot.y_values)):
            ticks = range(0, len(values), -(-len(values) // 6))
            side.set_ticks(ticks, [_plain(value_label(axis, values[tick]), 12) for tick in ticks])
        axes.set(xlabel=_plain(plot.x.label), ylabel="" if index % across else _plain(plot.y.label))
    sheet.colorbar(image, ax=sheet.axes, label=_plain(plot.color.label))
    _caption(sheet, plot)
    return sheet
