from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

from spikelab.errors import InputError
from spikelab.spiked.sdp import solve
from tests.spiked.sdp.problems import assert_consistent, draw, spiked

both_solvers = pytest.mark.parametrize("solver", ["admm", "scs"])


def textbook(S, k):
    """X from the plain formulation, solved tightly, with none of the package's code."""
    import cvxpy as cp

    X = cp.Variable(S.shape, PSD=True)
    problem = cp.Problem(cp.Maximize(cp.trace(S @ X)), [cp.trace(X) == 1, cp.sum(cp.abs(X)) <= k])
    problem.solve(solver=cp.SCS, eps=1e-8)
    return X.value


@pytest.mark.parametrize(("k", "seed", "rank"), [(3, 0, 1), (6, 1, 2), (6, 9, 3), (9, 9, 4)])
def test_every_metric_agrees_with_a_tight_textbook_solve(k, seed, rank):
    S = spiked(24, 24, k, 0.5, seed)
    X = textbook(S, k)
    eigenvalues, vectors = np.linalg.eigh(X)
    assert (eigenvalues > 1e-3).sum() == rank
    for solver in ("admm", "scs"):
        solution = solve(S, k, solver=solver)
        assert_consistent(solution, S, k)
        assert solution.converged and solution.gap <= 1e-4
        assert solution.value - 1e-6 <= np.vdot(S, X) <= solution.bound + 1e-6
        assert solution.rank == rank
        assert solution.lambda1 == pytest.approx(eigenvalues[-1], abs=5e-3)
        assert abs(solution.vector @ vectors[:, -1]) > 1 - 1e-4


# Mean and standard error of overlap, λ₁ and value, from 200 trials of a textbook simulation solved by SCS.
@pytest.mark.parametrize(
    ("k", "means", "errors"),
    [
        (2, [0.5002, 0.9731, 2.0603], [0.0301, 0.0062, 0.0196]),
        (5, [0.3107, 0.9594, 2.6061], [0.0191, 0.0072, 0.0128]),
        (10, [0.2849, 0.8526, 3.1537], [0.0144, 0.0129, 0.0142]),
        (20, [0.2976, 0.8862, 3.7087], [0.0126, 0.0099, 0.0170]),
    ],
)
def test_figure_4_is_within_4_standard_errors_of_the_reference(k, means, errors):
    trials, scores = 50, []
    for seed in range(trials):
        S, z = draw(50, 50, k, 0.8, seed)
        solution = solve(S, k)
        assert solution.converged
        scores.append([abs(solution.vector @ z), solution.lambda1, solution.value])
    error_of_difference = np.multiply(errors, np.sqrt(1 + 200 / trials))
    assert (np.abs(np.mean(scores, axis=0) - means) < 4 * error_of_difference).all()


@both_solvers
def test_pitprops(public_data, solver):
    S = np.genfromtxt(public_data / "pitprops.csv", delimiter=",", skip_header=1)[:, 1:]
    for k, value in {4: 3.01716, 5: 3.45810, 6: 3.81373, 7: 4.03160}.items():
        assert solve(S, k, 1e-6, solver).value == pytest.approx(value, abs=1e-5)


@both_solvers
@pytest.mark.parametrize("limit", [1, 2, 7, 1000])
def test_the_bound_holds_at_any_iteration_limit(solver, limit, recwarn):
    S = spiked(12, 12, 4, 0.5)
    best = max(np.linalg.eigvalsh(S[np.ix_(kept, kept)])[-1] for kept in combinations(range(12), 4))
    solution = solve(S, 4, solver=solver, max_iterations=limit)
    assert_consistent(solution, S, 4)
    assert solution.bound >= max(best, solve(S, 4, 1e-9).value)
    assert solution.converged == (limit == 1000)
    assert solution.iterations < limit if solution.converged else solution.iterations == limit
    assert not recwarn


def _columns(indices):
    return spiked(30, 20, 4, 1)[np.ix_(indices, indices)]


AWKWARD = {
    "one variable": (np.array([[3.0]]), 1),
    "identity": (0.1 * np.eye(7), 3),
    "zero": (np.zeros((5, 5)), 2),
    "all ones": (np.ones((9, 9)), 4),
    "one observation": (spiked(1, 20, 4, 1), 4),
    "p much above n": (spiked(4, 40, 5, 1), 5),
    "n much above p": (spiked(50_000, 15, 4, 0.01), 4),
    "identity to nine digits": (np.eye(15) + 1e-9 * spiked(15, 15, 4, 1), 4),
    "no signal": (spiked(25, 25, 5, 0), 5),
    "huge signal": (spiked(25, 25, 5, 1e12), 5),
    "duplicate columns": (_columns(np.arange(20) // 3), 5),
    "constant columns": (np.pad(_columns(np.arange(10)), 4), 4),
    "unequal units": (spiked(30, 20, 4, 1) * np.outer(*[np.geomspace(1e-3, 1e3, 20)] * 2), 4),
    "correlations at k = 1": (np.corrcoef(spiked(30, 10, 4, 1)), 1),
    "indefinite": (spiked(20, 20, 4, 1) - spiked(20, 20, 4, 5, seed=1), 4),
}


@both_solvers
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_matrices_are_certified(name, solver):
    S, k = AWKWARD[name]
    solution = solve(S, k, solver=solver)
    assert_consistent(solution, S, k)
    assert solution.converged


def test_k_of_one_picks_the_largest_variance():
    S = spiked(20, 20, 1, 1)
    solution = solve(S, 1)
    assert np.array_equal(solution.vector, np.eye(20)[S.diagonal().argmax()])
    assert solution.bound == pytest.approx(S.diagonal().max(), rel=1e-14)


@pytest.mark.parametrize("k", [20, 1000])
def test_k_of_p_or_more_is_plain_pca(k):
    S = spiked(20, 20, 5, 1)
    eigenvalues, vectors = np.linalg.eigh(S)
    solution = solve(S, k)
    assert solution.bound == pytest.approx(eigenvalues[-1], rel=1e-12)
    assert abs(solution.vector @ vectors[:, -1]) == pytest.approx(1, abs=1e-12)
    assert solution.iterations == 0


def test_equal_correlations_have_a_known_optimum():
    solution = solve(0.7 * np.eye(12) + 0.3, 5)
    assert solution.value - 1e-12 <= 1 + 0.3 * 4 <= solution.bound


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (3.7, 0), (1, 1000)])
def test_units_and_a_common_variance_do_not_matter(scale, shift):
    S = spiked(30, 30, 6, 1)
    plain, changed = solve(S, 6), solve(scale * S + shift * np.eye(30), 6)
    assert changed.matrix == pytest.approx(plain.matrix, abs=1e-6)
    assert (changed.bound - shift) / scale == pytest.approx(plain.bound, rel=1e-6)


@both_solvers
def test_solves_repeat_exactly_in_any_thread_and_leave_s_alone(solver):
    S = spiked(16, 16, 5, 1)
    S.flags.writeable = False
    sizes = [3, 5, 7] * 2
    alone = {k: solve(S, k, solver=solver) for k in set(sizes)}
    with ThreadPoolExecutor(3) as pool:
        for k, solution in zip(sizes, pool.map(lambda k: solve(S, k, solver=solver), sizes), strict=True):
            assert np.array_equal(solution.matrix, alone[k].matrix)
            assert solution.bound == alone[k].bound


def test_a_tolerance_beyond_single_precision_is_reached():
    assert solve(spiked(30, 30, 5, 1), 5, tolerance=1e-9).gap <= 1e-9


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("S", np.ones((2, 3))),
        ("S", np.ones((0, 0))),
        ("S", np.full((2, 2), np.nan)),
        ("k", 0),
        ("k", np.nan),
        ("tolerance", 0),
        ("solver", "mosek"),
        ("max_iterations", 0),
    ],
)
def test_bad_input_names_its_key(key, value):
    with pytest.raises(InputError) as error:
        solve(**{"S": np.eye(3), "k": 2, key: value})
    assert error.value.key == key
