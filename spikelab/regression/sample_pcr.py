"""The exact risk, given the rows, of regression on their own principal components."""

import numpy as np

from spikelab.regression.components import principal_components, regression_path
from spikelab.regression.curve import Curve
from spikelab.regression.numerics import squares_after, squares_before, sums_after, sums_before
from spikelab.trial import Floats, Indices


class SampleCurve:
    """Bias and gain (see `features`) at some numbers of components, all from one decomposition."""

    def __init__(self, n: int, eigenvalues: Floats, p: Indices) -> None:
        self.scales, self.p = np.sqrt(eigenvalues), p
        self.all_kept = Curve(n, eigenvalues, np.array([len(eigenvalues)]), np.zeros(1))
        self.rows = self.all_kept.rows

    def __call__(self, factor: Floats, unlabelled: Floats) -> Floats:
        rank = len(self.scales)
        data = np.vstack([factor[:rank, :rank], unlabelled[:rank, :rank]]) * self.scales
        labelled, count = min(len(factor), rank), min(data.shape)
        components = principal_components(data, graded=self.scales[count - 1] < 1e-6 * self.scales[0])
        path = regression_path(components, labelled)
        steps = path.steps * self.scales[:, None]

        # The bias is what is left with every component, plus what the discarded ones would have removed:
        # a sum of squares, where tr Σ less the kept ones would cancel.
        if len(unlabelled):
            sizes, seen = steps.T @ steps, path.weights.T @ components.left[:labelled]
            seen *= components.singular_values
            bias = squares_after(sizes, seen @ seen.T)
            gain = squares_before(sizes, path.weights.T @ path.weights)
        else:  # the terms are orthogonal
            sizes = np.einsum("ij,ij->j", steps, steps)
            bias, gain = sums_after(sizes * components.singular_values**2), sums_before(sizes)
        return np.array([bias + self.all_kept(factor)[0], gain])[:, np.minimum(self.p, count)]
