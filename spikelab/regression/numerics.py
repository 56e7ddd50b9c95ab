"""Small numerical tools that the simulation and the theory share."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np
from numpy.polynomial import chebyshev

from spikelab.trial import Floats, Indices

Key = TypeVar("Key", bound=Hashable)

NODES = chebyshev.chebpts1(14)
"""Where to evaluate a smooth function on [-1, 1] in order to interpolate it."""
_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))


def interpolation_weights(x: Floats) -> Floats:
    """For each x, the weights of a function's values at `NODES` that give its value at x."""
    weights: Floats = np.cos(np.outer(np.arccos(np.clip(x, -1, 1)), np.arange(len(NODES)))) @ _COEFFICIENTS
    return weights


def increasing_root(function: Callable[[Floats], tuple[Floats, Floats]], low: Floats, high: Floats) -> Floats:
    """The roots of increasing functions, given value and slope: Newton's method, kept inside a bracket."""
    x = (low + high) / 2
    last = high - low
    settled = np.zeros(len(x), dtype=bool)
    for _ in range(200):
        value, slope = function(x)
        low, high = np.where(value <= 0, x, low), np.where(value >= 0, x, high)
        with np.errstate(all="ignore"):
            newton = x - value / slope
        trusted = (low <= newton) & (newton <= high) & (abs(newton - x) <= last / 2)
        step = np.where(settled, 0, np.where(trusted, newton, (low + high) / 2) - x)
        x, last = x + step, abs(step)
        settled |= last <= np.where(trusted, 1e-11, 1e-15 * (1 + abs(x)))
        if settled.all():
            break
    return x


def sums_before(terms: Floats) -> Floats:
    """The sums of the first 0, 1, 2, ... terms."""
    return np.concatenate([[0.0], np.cumsum(terms)])


def sums_after(terms: Floats) -> Floats:
    """The sums that are left without the first 0, 1, 2, ... terms. Nothing is subtracted."""
    return sums_before(terms[::-1])[::-1]


def squares_before(left: Floats, right: Floats) -> Floats:
    """‖Σ aᵢbᵢᵀ‖² over the first 0, 1, 2, ... terms, from the Gram matrices of the aᵢ and of the bᵢ."""
    products = left * right
    return sums_before(2 * np.tril(products, -1).sum(axis=1) + products.diagonal())


def squares_after(left: Floats, right: Floats) -> Floats:
    """The same over the terms that are left without the first 0, 1, 2, ..."""
    return squares_before(left[::-1, ::-1], right[::-1, ::-1])[::-1]


def positions(keys: Iterable[Key]) -> dict[Key, Indices]:
    """Where each distinct key occurs."""
    found = defaultdict(list)
    for position, key in enumerate(keys):
        found[key].append(position)
    return {key: np.array(rows) for key, rows in found.items()}
