"""pcr and ridge at many values of p and of the penalty, for as few factorisations as possible."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spikelab.regression.features import Features
from spikelab.regression.numerics import interpolation_nodes, interpolation_weights, positions, sums_after
from spikelab.trial import Floats, Indices

_SPAN_COST = 2.5
"""The cost of going n features on from an anchor, in anchors."""


@dataclass(frozen=True)
class _Pass:
    """Points that are read off the curves from one anchor at a few penalties."""

    points: Indices
    last: int
    penalties: Floats
    weights: Floats
    """Points by penalties."""


@dataclass(frozen=True)
class _Span:
    first: int
    last: int
    passes: list[_Pass]


class Curve:
    """The plan for some points (p, penalty), made once. Calling it gives their bias and gain in one trial."""

    def __init__(self, n: int, eigenvalues: Floats, p: Indices, penalties: Floats) -> None:
        self.n, self.eigenvalues, self.p, self.penalties = n, eigenvalues, p, penalties
        self.rows = max(1, min(n, int(p.max())))
        self.ordinary = (penalties == 0) & (p <= n)
        others = np.flatnonzero(~self.ordinary)
        self.spans = list(self._spans(others[np.argsort(p[others])]))

    def __call__(self, factor: Floats) -> Floats:
        features = Features(factor[: self.rows], self.eigenvalues)
        parts = np.zeros((2, len(self.p)))
        if self.ordinary.any():
            parts[:, self.ordinary] = features.least_squares()[:, self.p[self.ordinary]]
        anchors = features.anchors((span.first, span.last) for span in self.spans)
        for span, anchor in zip(self.spans, anchors, strict=False):
            for each in span.passes:
                steps = self.p[each.points] - span.first
                for penalty, weights in zip(each.penalties, each.weights.T, strict=True):
                    parts[:, each.points] += weights * anchor.curve(penalty, each.last)[:, steps]
        return np.maximum(parts, 0)

    def _spans(self, points: Indices) -> Iterator[_Span]:
        """Cut points, in order of p, into spans that one anchor serves."""
        p, left_out = self.p[points], sums_after(self.eigenvalues)
        start = 0
        while start < len(points):
            first = int(p[start])
            stop = int(np.searchsorted(p, self._reach(first, left_out), side="right"))
            members, last = points[start:stop], int(p[stop - 1])
            passes = self._passes(members)
            curves = sum(len(each.penalties) for each in passes)
            apart = [members[same] for same in positions(p[start:stop].tolist()).values()]
            cost_apart = sum(min(curves, len(set(self.penalties[same]))) for same in apart)
            if cost_apart > curves * (1 + _SPAN_COST * (last - first) / self.rows) or self.rows < 64:
                yield _Span(first, last, passes)
            else:
                for same in apart:
                    yield _Span(int(self.p[same[0]]), int(self.p[same[0]]), self._passes(same))
            start = stop

    def _reach(self, p: int, left_out: Floats) -> int:
        """How far an anchor is trusted. Its curve is a sum of changes, so it must not fall by many digits."""
        if p <= self.n:
            return max(p, min(self.n, int(np.searchsorted(-left_out, -1e-3 * left_out[p])) - 1))
        return min(self.n + 32 * (p - self.n), p + max(self.n, 128))

    def _passes(self, points: Indices) -> list[_Pass]:
        """The risk is smooth in log(penalty), so a few curves give every penalty in a range."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.penalties[points])
        passes = []
        for close in positions(np.floor((logs - logs.max(initial=-700)) / -3).tolist()).values():
            members = points[close]
            penalties, which = np.unique(self.penalties[members], return_inverse=True)
            if len(penalties) > 2:
                nodes = interpolation_nodes(logs[close].min(), logs[close].max(), 1e-10)
                if len(nodes) < len(penalties):
                    weights = interpolation_weights(nodes, logs[close])
                    passes.append(_Pass(members, int(self.p[members].max()), np.exp(nodes), weights))
                    continue
            for index, same in positions(which.tolist()).items():
                last = int(self.p[members[same]].max())
                passes.append(_Pass(members[same], last, penalties[[index]], np.ones((len(same), 1))))
        return passes
