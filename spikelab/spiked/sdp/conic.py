"""The reference route: cvxpy and SCS, held to the same certificate."""

import numpy as np

from spikelab.spiked.sdp.certificate import Bracket
from spikelab.spiked.sdp.projections import positive_factor


def scs(bracket: Bracket, tolerance: float, max_iterations: int) -> None:
    """Narrow the bracket to the tolerance. SCS stops on its residuals, so they are tightened until it is."""
    import cvxpy as cp

    C = bracket.C
    X = cp.Variable(C.shape, symmetric=True)
    cone = X >> 0
    constraints = [cone, cp.trace(X) == 1, cp.sum(cp.abs(X)) <= bracket.k]
    problem = cp.Problem(cp.Maximize(cp.sum(cp.multiply(C, X))), constraints)
    accuracy = tolerance
    while bracket.gap > tolerance and bracket.iterations < max_iterations:
        problem.solve(
            solver="SCS", eps=accuracy, max_iters=max_iterations - bracket.iterations, warm_start=True
        )
        bracket.iterations += max(problem.solver_stats.num_iters, 1)
        bracket.offer_factor(positive_factor(X.value, len(C)))
        bracket.offer_dual(C + cone.dual_value)
        accuracy /= 4
