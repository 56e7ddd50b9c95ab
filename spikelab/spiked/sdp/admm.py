"""ADMM between the set {X ⪰ 0, tr X = 1} and the ℓ₁ ball."""

import numpy as np

from spikelab.spiked.sdp.certificate import Candidate, feasible, off_diagonal, relative_gap, upper_bound
from spikelab.trial import Floats


def level(values: Floats, total: float) -> float:
    """The t at which Σ max(values − t, 0) = total."""
    descending = np.sort(values, axis=None)[::-1]
    return float(((descending.cumsum() - total) / np.arange(1, values.size + 1)).max())


def admm(C: Floats, k: float, tolerance: float, max_iterations: int) -> Candidate:
    penalty = 5.0 * k
    Z = np.zeros_like(C)
    for iteration in range(1, max_iterations + 1):
        off = off_diagonal(Z)
        t = max(level(np.abs(off), k - 1), 0)
        U = off.clip(-t, t)
        eigenvalues, vectors = np.linalg.eigh(Z - 2 * U + C / penalty)
        weights = eigenvalues - level(eigenvalues, 1)
        factor = vectors[:, weights > 0] * np.sqrt(weights[weights > 0])
        Z = factor @ factor.T + U
        if iteration % 10 == 0 or iteration == max_iterations:
            bound = upper_bound(C, penalty * U, k)
            if relative_gap(float(np.vdot(C, feasible(factor, k))), bound) <= tolerance:
                break
    return Candidate(factor, bound, iteration)
