"""The semidefinite relaxation of sparse PCA, solved with a certificate."""

from spikelab.spiked.sdp.solver import MAX_ITERATIONS, Solution, solve

__all__ = ["MAX_ITERATIONS", "Solution", "solve"]
