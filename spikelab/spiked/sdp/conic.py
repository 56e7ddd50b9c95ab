"""The reference route: cvxpy and SCS, held to the same certificate."""

import numpy as np

from spikelab.spiked.sdp.certificate import Candidate, feasible, off_diagonal, relative_gap, upper_bound
from spikelab.trial import Floats


def scs(C: Floats, k: float, tolerance: float, max_iterations: int) -> Candidate:
    import cvxpy as cp

    X = cp.Variable(C.shape, symmetric=True)
    cone = X >> 0
    problem = cp.Problem(
        cp.Maximize(cp.sum(cp.multiply(C, X))), [cone, cp.trace(X) == 1, cp.sum(cp.abs(X)) <= k]
    )
    accuracy, iterations = tolerance, 0
    while True:
        problem.solve(solver="SCS", eps=accuracy, max_iters=max_iterations - iterations, warm_start=True)
        iterations += max(problem.solver_stats.num_iters, 1)
        weights, vectors = np.linalg.eigh(X.value)
        factor = vectors[:, weights > 0] * np.sqrt(weights[weights > 0])
        factor /= np.linalg.norm(factor)
        bound = upper_bound(C, off_diagonal(C + cone.dual_value), k)
        gap = relative_gap(float(np.vdot(C, feasible(factor, k))), bound)
        if gap <= tolerance or iterations >= max_iterations:
            return Candidate(factor, bound, iterations)
        accuracy /= 4
