import numpy as np
import pytest
from scipy.optimize import brentq

from spikelab.spiked.sdp.certificate import off_diagonal
from spikelab.spiked.sdp.projections import Budget, positive_factor


def symmetric(seed):
    M = np.random.default_rng(seed).standard_normal((12, 12))
    return M + M.T


@pytest.mark.parametrize("expected_rank", [0, 12])
@pytest.mark.parametrize("shift", [-100, -3, 100])
def test_both_routines_keep_the_positive_eigenvalues(expected_rank, shift):
    M = symmetric(0) + shift * np.eye(12)
    values, vectors = np.linalg.eigh(M)
    V = positive_factor(M, expected_rank)
    np.testing.assert_allclose(V @ V.T, vectors * values.clip(0) @ vectors.T, atol=1e-10)


def test_the_budget_is_projected_on_exactly_whatever_came_before():
    d = np.geomspace(0.1, 2, 12)
    weights, k = np.outer(d, d), 3
    budget = Budget(weights, k)
    for seed, size in enumerate([1, 100, 1e-3, 1]):
        Z = size * symmetric(seed)

        def shrunk(t, Z=Z):
            return off_diagonal(np.sign(Z) * (np.abs(Z) - t * weights).clip(0))

        def overspent(t):
            return np.vdot(weights, np.abs(shrunk(t))) - (k - 1)

        Y = Z - budget.excess(Z)
        level = brentq(overspent, 0, 1e6) if overspent(0) > 0 else 0
        np.testing.assert_allclose(off_diagonal(Y), shrunk(level), atol=1e-9)
        assert (weights * Y).trace() == pytest.approx(1)
