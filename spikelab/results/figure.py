"""What a plot shows, apart from how it is drawn. One description feeds console, command line and files."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from spikelab.trial import Floats, Indices

Role = Literal["simulation", "theory", "limit", "bound"]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    """The range of the data, or the user's. `low < high`, and `low > 0` if logarithmic."""
    log: bool = False
    fixed: bool = False
    """The range is the user's or the metric's own: do not widen it to round ticks."""
    names: tuple[str, ...] = ()
    """For an axis of choices, the name at 0, 1, 2..."""


@dataclass(frozen=True)
class Curve:
    """Points in order of x. NaN or inf in y breaks the line."""

    group: int
    """Its entry in the legend. A simulation and its theory share one, and its colour."""
    role: Role
    x: Floats
    y: Floats
    rows: Indices
    """Each point's position in the result table; empty for a bound."""
    low: Floats | None = None
    high: Floats | None = None
    """The 95% interval, NaN where there is none."""
    doubtful: Any = None
    """True at points whose tails are heavy: the interval is too narrow, or y is the median."""


@dataclass(frozen=True)
class Mark:
    """A landmark on the x axis; a point if it has a y."""

    label: str
    x: float
    y: float | None = None


@dataclass(frozen=True)
class Slice:
    """A further axis, of which the plot shows one value."""

    values: tuple[Any, ...]
    chosen: Any


@dataclass(frozen=True)
class LinePlot:
    title: str
    x: Axis
    y: Axis
    legend: tuple[str, ...]
    """The label of each group."""
    curves: tuple[Curve, ...]
    marks: tuple[Mark, ...] = ()
    slices: dict[str, Slice] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """Short remarks to show under the plot."""

    @cached_property
    def stops(self) -> Floats:
        """Every x at which some curve has a point, ascending."""
        return np.unique(np.concatenate([np.zeros(0), *(curve.x for curve in self.curves)]))


@dataclass(frozen=True)
class Panel:
    label: str
    values: Floats
    """By y value, then x value. NaN where there is no cell or no trial yet."""


@dataclass(frozen=True)
class HeatMap:
    title: str
    x: Axis
    y: Axis
    color: Axis
    x_values: Floats
    y_values: Floats
    """Ascending. Each value has one column or row of equal size."""
    panels: tuple[Panel, ...]
    slices: dict[str, Slice] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


Figure = LinePlot | HeatMap
