"""Small data with known structure, and the plain definitions that fits are held against."""

from itertools import combinations

import numpy as np
import pandas as pd

from spikelab import fit_sparse_pca


def spiked(n=60, p=12, k=4, strength=1.5, seed=0):
    """The first k columns share a factor."""
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((n, p))
    rows[:, :k] += strength * rng.standard_normal((n, 1))
    return pd.DataFrame(rows, columns=[f"x{j}" for j in range(p)])


def regression(n=20, p=5, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p)) * np.linspace(3, 1, p) + rng.standard_normal(p)
    return x, x @ rng.standard_normal(p) + rng.standard_normal(n) + 4


def unchecked(data, k, **settings):
    return fit_sparse_pca(data, k, **{"permutations": 0, "resamples": 0} | settings)


def best_variance(matrix, k):
    supports = np.array(list(combinations(range(len(matrix)), k)))
    return np.linalg.eigvalsh(matrix[supports[:, :, None], supports[:, None, :]])[:, -1].max()


def vectors(fit):
    """Variables by components."""
    return np.array([[each.loadings.get(name, 0) for each in fit.components] for name in fit.names])


def textbook_pcr(x, y, new, components, scale=False):
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, ddof=1), np.inf) if scale else 1
    standard, new = (x - x.mean(axis=0)) / spread, (new - x.mean(axis=0)) / spread
    directions = np.linalg.svd(standard, full_matrices=False)[2][:components].T
    slopes = np.linalg.lstsq(standard @ directions, y - y.mean(), rcond=1e-10)[0]
    return y.mean() + new @ directions @ slopes
