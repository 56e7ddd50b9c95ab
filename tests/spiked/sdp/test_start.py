import numpy as np
import pytest
from scipy.linalg import block_diag

from spikelab.spiked.sdp import solve, start
from tests.spiked.sdp.problems import assert_consistent, spiked


@pytest.mark.parametrize(("k", "beta", "seed"), [(5, 3, 0), (5, 0.5, 1), (7, 0, 2), (10, 0, 3)])
def test_a_working_set_gives_the_whole_problem_s_solution(k, beta, seed, monkeypatch):
    S = spiked(120, 120, k, beta, seed)
    fast = solve(S, k)
    monkeypatch.setattr(start, "LEAST_WORKING_SET", len(S))
    whole = solve(S, k)
    assert_consistent(fast, S, k)
    assert fast.converged and whole.converged
    assert max(fast.value, whole.value) <= min(fast.bound, whole.bound)
    assert fast.lambda1 == pytest.approx(whole.lambda1, abs=0.01)
    assert abs(fast.vector @ whole.vector) > 0.999


def test_a_strong_spike_needs_no_iteration_on_the_whole_matrix():
    solution = solve(spiked(300, 300, 8, 3), 8)
    assert solution.converged
    assert solution.iterations == 0


def test_a_working_set_that_misses_the_optimum_is_not_believed(monkeypatch):
    # Nothing links the noise, where the working set is put, to the spike.
    spike = spiked(100, 20, 4, 2)
    S = block_diag(spiked(100, 100, 1, 0), spike)
    on_working_set = start._on_working_set
    monkeypatch.setattr(
        start, "_on_working_set", lambda bracket, _, *rest: on_working_set(bracket, -np.arange(120), *rest)
    )
    solution, optimum = solve(S, 4), solve(spike, 4, 1e-8)
    assert solution.converged and solution.iterations > 0
    assert solution.bound >= optimum.value
    assert abs(solution.vector[100:] @ optimum.vector) > 0.999


def test_an_unfinished_working_set_still_bounds_the_optimum():
    S = spiked(120, 120, 5, 1)
    early = solve(S, 5, max_iterations=3)
    assert_consistent(early, S, 5)
    assert not early.converged
    assert early.bound >= solve(S, 5).value
