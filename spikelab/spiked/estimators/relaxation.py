"""The semidefinite relaxation as an estimator."""

from numpy.random import Generator

from spikelab.spiked.covariance import Covariance
from spikelab.spiked.estimators.estimate import Estimate, from_direction
from spikelab.spiked.sizes import check_sdp


def sdp(
    covariance: Covariance, k: int, rng: Generator, tolerance: float = 1e-4, solver: str = "admm"
) -> Estimate:
    """Algorithm 1 (d'Aspremont, El Ghaoui, Jordan and Lanckriet). The extras hold X as `matrix`."""
    from spikelab.spiked.sdp import solve

    check_sdp(covariance.p, solver)
    solution = solve(covariance.dense(), k, tolerance=tolerance, solver=solver)
    return from_direction(
        solution.vector,
        k,
        solution.converged,
        matrix=solution.matrix,
        bound=solution.bound,
        sdp_value=solution.value,
        sdp_lambda1=solution.lambda1,
        sdp_rank=solution.rank,
        sdp_gap=solution.gap,
    )
