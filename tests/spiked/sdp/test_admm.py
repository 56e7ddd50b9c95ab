import numpy as np
import pytest

from spikelab.spiked.sdp import solve
from tests.spiked.sdp.problems import spiked


def test_a_typical_solve_takes_tens_of_iterations():
    counts = [solve(spiked(50, 50, k, 0.8, seed=k), k).iterations for k in range(2, 26)]
    assert np.mean(counts) < 80


@pytest.mark.parametrize("seed", range(10))
def test_unequal_variances_do_not_stall_it(seed):
    rng = np.random.default_rng(seed)
    rows = (rng.standard_normal((20, 30)) + rng.standard_normal((20, 1))) * rng.lognormal(size=30)
    assert solve(np.cov(rows.T), 4, max_iterations=300).converged
