"""The exact risk, given X, of least squares and ridge on the first p features.

With A the map from y to the coefficients, averaging over θ and the noise leaves two numbers:

    bias = ‖Σ^½(I − AX)‖²    and    gain = ‖Σ^½A‖²,    so that    risk = bias + σ²(1 + gain).

X is upper triangular here, so its i-th row has the scale of the i-th eigenvalue. That is what keeps
Gram matrices accurate on steep spectra: their Cholesky factors do not care how rows are scaled.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from spikelab.regression.numerics import squares_after, squares_before, sums_before
from spikelab.trial import Floats


def triangular_inverse(upper: Floats) -> Floats:
    inverse, status = lapack.dtrtri(upper.T, lower=True)
    if status:
        raise np.linalg.LinAlgError("the sample is singular")
    return np.asarray(inverse.T)


def _inverse_root(gram: Floats) -> Floats:
    """The upper triangular W with WWᵀ = gram⁻¹."""
    lower, status = lapack.dpotrf(gram.T, lower=True)
    if status:
        raise np.linalg.LinAlgError("the sample is singular to working precision")
    return triangular_inverse(lower.T)


def _times_upper(matrix: Floats, upper: Floats) -> Floats:
    return np.asarray(blas.dtrmm(1.0, upper.T, matrix.T, lower=True).T)


def _gram(matrix: Floats) -> Floats:
    return matrix @ matrix.T


class Features:
    """One trial's X for one spectrum. Its head is the square that its first columns make."""

    def __init__(self, factor: Floats, eigenvalues: Floats) -> None:
        self.eigenvalues = eigenvalues
        self.head = h = min(len(factor), len(eigenvalues))
        self.X = factor[:h, : len(eigenvalues)] * np.sqrt(eigenvalues)
        self.triangle = factor[:h, :h]
        self.inverse = triangular_inverse(self.triangle)
        self.head_gram, self.tail_gram = _gram(self.X[:, :h]), _gram(self.X[:, h:])

    def least_squares(self) -> Floats:
        """Bias and gain for p = 0..head. Σ^½A is a sum of rank-one terms, one more for each feature."""
        steps = _gram(self.inverse.T)
        from_head = squares_after(steps, self.head_gram)
        from_tail = squares_before(steps, self.tail_gram) + self.eigenvalues[self.head :].sum()
        return np.array([from_head + from_tail, sums_before(steps.diagonal())])

    @cached_property
    def similar(self) -> Floats:
        """RΣR⁻¹ on the head."""
        return _times_upper(self.triangle * self.eigenvalues[: self.head], self.inverse)

    def anchors(self, spans: Iterable[tuple[int, int]]) -> Iterator["Anchor"]:
        """An anchor for each span of p, in increasing order. Their Gram matrices are running sums."""
        done, gram, weighted = self.head, np.zeros_like(self.head_gram), np.zeros_like(self.head_gram)
        head_weighted = self._weighted(self.head, 0, self.head)
        for p, last in spans:
            if p < self.head:
                m = last  # the rows below are zero in every column of the span
                omitted = _gram(self.X[:m, p : self.head]) + self.tail_gram[:m, :m]
                zero = gram[:m, :m]
                yield Anchor(self, p, _gram(self.X[:m, :p]), zero, self._weighted(m, 0, p), zero, omitted)
            else:
                gram = gram + _gram(self.X[:, done:p])
                weighted = weighted + self._weighted(self.head, done, p)
                done = p
                omitted = self.tail_gram - gram if p < len(self.eigenvalues) else np.zeros_like(gram)
                yield Anchor(self, p, self.head_gram, gram, head_weighted, weighted, omitted)

    def _weighted(self, rows: int, start: int, stop: int) -> Floats:
        return _gram(self.X[:rows, start:stop] * np.sqrt(self.eigenvalues[start:stop]))


@dataclass(frozen=True)
class Anchor:
    """Sums of xxᵀ (`gram`) and λxxᵀ (`weighted`) over the first p columns x, within the head and after it."""

    features: Features
    p: int
    head_gram: Floats
    tail_gram: Floats
    head_weighted: Floats
    tail_weighted: Floats
    omitted_gram: Floats

    def curve(self, penalty: float, last: int) -> Floats:
        """Bias and gain for p..last features, where A = X_Pᵀ(X_P·X_Pᵀ + penalty)⁻¹."""
        features, p = self.features, self.p
        rest = self.tail_gram + penalty * np.eye(len(self.head_gram))
        inverse = _gram(_inverse_root(self.head_gram + rest))
        spread = inverse @ (self.head_weighted + self.tail_weighted) @ inverse  # AᵀΣA
        gain = np.trace(spread)

        # ‖Σ^½(I − AX_P)‖², with the head's large eigenvalues cancelled on paper rather than in floats.
        if p <= features.head:
            kept = np.sum((features.inverse[:p, :p] @ (penalty * inverse[:p, :p]) @ features.X[:p, :p]) ** 2)
        else:
            kept = np.vdot(inverse, features.similar @ rest - self.tail_weighted) - penalty * gain
            kept += features.eigenvalues[features.head : p].sum()
        bias = kept + np.vdot(spread, self.omitted_gram) + features.eigenvalues[p:].sum()

        start = np.array([[bias], [gain]])
        return start if last == self.p else start + self._changes(inverse, spread, last)

    def _changes(self, inverse: Floats, spread: Floats, last: int) -> Floats:
        """What each further feature changes. It takes one term yyᵀ off the inverse (Woodbury's identity).

        AᵀΣA then becomes AᵀΣA − PYᵀ − YPᵀ + YHYᵀ, over the first so many columns of P, Y and H.
        """
        rows, features = len(inverse), self.features
        eigenvalues = features.eigenvalues[self.p : last]
        new = features.X[:rows, self.p : last]
        solved = inverse @ new
        root = _inverse_root(new.T @ solved + np.eye(len(eigenvalues)))
        Y, whitened = _times_upper(solved, root), _times_upper(new, root)
        P = spread @ whitened
        H = whitened.T @ P + _gram(root.T * np.sqrt(eigenvalues))

        def change(weighted_Y: Floats) -> Floats:
            return squares_before(H, Y.T @ weighted_Y) - 2 * sums_before(np.einsum("ij,ij->j", P, weighted_Y))

        whole = features.head_gram[:rows, :rows] + features.tail_gram[:rows, :rows]
        return np.array([change(whole @ Y) - 2 * sums_before(eigenvalues - H.diagonal()), change(Y)])
