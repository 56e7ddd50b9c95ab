"""A sample covariance S, as estimators read it. It need not be held as a p×p matrix."""

from abc import ABC, abstractmethod

from spikelab.trial import Floats, Indices


class Covariance(ABC):
    """Results may be shared with other estimators, so nobody writes to them."""

    n: int | None
    """The number of observations, where it is known."""
    p: int

    @abstractmethod
    def diagonal(self) -> Floats:
        """The p variances, in double precision."""

    @abstractmethod
    def submatrix(self, indices: Indices) -> Floats:
        """S restricted to these rows and columns, in double precision."""

    @abstractmethod
    def rows(self, indices: Indices) -> Floats:
        """Whole rows of S, shape (len(indices), p)."""

    @abstractmethod
    def dense(self) -> Floats:
        """All of S, in double precision."""
