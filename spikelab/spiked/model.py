"""The single-spike model, equation 3: a trial's spike, and the covariance and data of each cell."""

import math
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from scipy.linalg import get_blas_funcs

from spikelab.errors import InputError
from spikelab.experiment import Cell
from spikelab.spiked import eigen
from spikelab.spiked.covariance import (
    Covariance,
    Explicit,
    FactorCovariance,
    MatrixCovariance,
    inner_products,
)
from spikelab.spiked.noise import Noise
from spikelab.spiked.sizes import MAX_DATA_ENTRIES
from spikelab.spiked.thresholding import Rule, Thresholded
from spikelab.trial import Draw, Floats, Indices


class Spikes:
    """A trial's spike for every k: a larger k adds coordinates to a smaller one's.

    Positions and signs are random, or an estimator that breaks ties by index would find them for free.
    """

    def __init__(self, p: int, draw: Draw) -> None:
        rng = draw.stream("spike", p)
        self._positions, self._normals = rng.permutation(p), rng.standard_normal(p)

    def __call__(self, k: int, shape: str) -> Floats:
        entries = self._normals[:k]
        if shape != "gaussian":
            entries = np.copysign(1.0 if shape == "flat" else np.arange(1, k + 1) ** -0.5, entries)
        spike = np.zeros(len(self._positions))
        spike[self._positions[:k]] = entries / math.sqrt(entries @ entries)
        return spike


class SpikedCovariance(Covariance):
    """S = hhᵀ + BᵀB in one cell, where only h differs from the cells that share the noise."""

    def __init__(self, noise: Noise, spike: Floats, cell: Cell) -> None:
        self.n, self.p = noise.route.n, noise.route.p
        self._noise, self._route, self.clock = noise, noise.route, noise.clock
        self._h = noise.along + (math.sqrt(cell["beta"]) * noise.u_norm) * spike
        self._leading_seconds = 0.0

    def noise_variance(self) -> float:
        return 1.0

    def diagonal(self) -> Floats:
        return self._noise.squares + self._h * self._h

    def submatrix(self, indices: Indices) -> Floats:
        h = self._h[indices]
        return inner_products(self._noise.columns(indices)) + h[:, None] * h

    def rows(self, indices: Indices) -> Floats:
        return self._explicit.rows(indices)

    def dense(self) -> Floats:
        return self.clock.without(lambda: self._matrix(np.float64))

    def strip(self, start: int, stop: int) -> Floats:
        return self._explicit.strip(start, stop)

    def for_search(self) -> Explicit:
        return self._explicit

    def multiply(self, vector: Floats) -> Floats:
        if self._route.wide or not self._route.compiled:
            return self._explicit.multiply(vector)
        upper = self._noise.upper_gram(self._noise.dtype)
        symv = get_blas_funcs("symv", dtype=upper.dtype)
        product: Floats = symv(1.0, upper.T, vector, beta=self._h @ vector, y=self._h, lower=True)
        return product

    def leading(self) -> eigen.Eigenpair:
        """Each estimator that uses the shared result is charged its time."""
        clock = self.clock
        if self._leading is None:
            start = clock.now()
            super().leading()
            self._leading_seconds = clock.now() - start
        else:
            clock.offset += self._leading_seconds
        return super().leading()

    def thresholded(self, rule: Rule) -> Thresholded:
        if not self._route.compiled:
            return super().thresholded(rule)
        dtype = self._noise.dtype
        add_product = self.clock.without(
            lambda: import_module("spikelab.spiked.kernel").add_product(dtype, rule.soft)
        )
        upper, h = self._noise.upper_gram(dtype), self._h.astype(dtype)
        diagonal, level = rule.entries(self.diagonal() - rule.shift).astype(dtype), rule.level_in(dtype)

        def multiply(vector: Floats) -> Floats:
            vector = vector.astype(dtype)
            product: Floats = diagonal * vector
            add_product(upper, h, level, level if rule.soft else None, vector, product)
            return product

        return Thresholded(self.p, multiply)

    def data(self) -> Floats:
        """An n×p matrix X with S = XᵀX/n."""
        n, p = self._route.n, self.p
        if n * p > MAX_DATA_ENTRIES:
            raise InputError(f"the data are formed for n * p up to {MAX_DATA_ENTRIES:,}, not {n * p:,}")
        direction, rest = self._noise.observations()
        data = np.outer(direction, self._h)
        data += rest
        data *= math.sqrt(n)
        return data

    @cached_property
    def _explicit(self) -> Explicit:
        return self.clock.without(self._formed)

    def _formed(self) -> Explicit:
        dtype = self._noise.dtype
        if self._route.wide:
            return FactorCovariance(np.column_stack([self._h.astype(dtype), self._noise.factor()]).T, self.n)
        return MatrixCovariance(self._matrix(dtype), self.n)

    def _matrix(self, dtype: Any) -> Floats:
        h = self._h.astype(dtype)
        matrix: Floats = np.einsum("i,j->ij", h, h)
        matrix += self._noise.gram(dtype)
        return matrix
