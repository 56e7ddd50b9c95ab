"""Bounds on max ⟨C,X⟩ over X ⪰ 0, tr X = 1, Σ|Xᵢⱼ| ≤ k, for a symmetric C of trace zero.

The diagonal of X always takes 1 of the budget k, so only k − 1 is left for the other entries.
"""

from typing import NamedTuple

import numpy as np

from spikelab.trial import Floats

EPSILON = float(np.finfo(np.float64).eps)


class Candidate(NamedTuple):
    """What a method hands back."""

    factor: Floats
    """V, of shape (p, r) and norm 1. X = VVᵀ may still exceed the budget."""
    bound: float
    iterations: int


def feasible(factor: Floats, k: float) -> Floats:
    """VVᵀ, mixed with as much of its own diagonal as brings it within the budget."""
    X = factor @ factor.T
    diagonal = X.diagonal().copy()
    np.fill_diagonal(X, 0)
    spent = np.abs(X).sum()
    if spent > k - 1:
        X *= (k - 1) / spent
    np.fill_diagonal(X, diagonal)
    return X


def upper_bound(C: Floats, U: Floats, k: float) -> float:
    """λmax(C − U) + (k − 1)·max|Uᵢⱼ|: valid for every symmetric U with a zero diagonal."""
    eigenvalues = np.linalg.eigvalsh(C - U)
    rounding = len(C) * EPSILON * np.abs(eigenvalues).max()
    return float(eigenvalues[-1] + rounding + (k - 1) * np.abs(U).max())


def relative_gap(value: float, bound: float) -> float:
    """The gap as a share of the bound, which for C of trace zero is the gain over X = I/p."""
    return (bound - value) / bound if bound > max(value, 0) else 0.0


def off_diagonal(matrix: Floats) -> Floats:
    """A copy with a zero diagonal."""
    result = matrix.copy()
    np.fill_diagonal(result, 0)
    return result
