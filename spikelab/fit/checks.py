"""Is the component more than noise, and would other rows have chosen the same variables?"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from spikelab.fit.covariances import of_rows
from spikelab.fit.procedure import Found, Procedure
from spikelab.fit.settings import Progress
from spikelab.fit.standard import Standard
from spikelab.trial import Draw, Floats, Indices

THREADED_CELLS = 100_000
"""Smaller fits spend their time in Python, where threads only wait for each other."""
MOST_THREADS, THREAD_BYTES = 8, 1e9
"""The bytes are what all threads together may hold, at about six copies of the data each."""
ROTATED_ROWS = 100
"""From this many rows per column, columns are rotated, which is far quicker than shuffling them."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Significance:
    observed: float
    permuted: Floats
    """The variance that the same procedure finds in each copy with independent columns."""

    @property
    def p_value(self) -> float:
        """The data count as one of the copies, and ties count against them: so the level is exact."""
        return (1 + int((self.permuted >= self.observed * (1 - 1e-12)).sum())) / (1 + len(self.permuted))


@dataclass(frozen=True, eq=False)
class Stability:
    frequencies: Floats
    """For each variable, the share of resamples that chose it."""
    shared: Indices
    """For each resample, how many of the fit's variables it chose."""


@dataclass(frozen=True, eq=False)
class Checks:
    deviations: Floats
    """The rows that were fitted: centred, and perhaps scaled."""
    scale: bool
    procedure: Procedure
    k: int
    seed: int
    workers: int
    progress: Progress

    def significance(self, permutations: int) -> Significance:
        n, p = self.deviations.shape
        rotated = n >= ROTATED_ROWS * p

        def statistic(rows: Floats, rng: Generator) -> float:
            return self.procedure.component(of_rows(rows, self.procedure.is_plugin), self.k, rng).variance

        # One shuffle of whole rows, so that no rotation lines up rows that are alike for being close.
        rng = Draw(self.seed, 0).stream("observed")
        columns = np.ascontiguousarray(self.deviations[rng.permutation(n)].T)

        def permuted(rng: Generator) -> float:
            if rotated:
                return statistic(np.array([np.roll(column, rng.integers(n)) for column in columns]).T, rng)
            return statistic(rng.permuted(columns, axis=1).T, rng)

        copies = np.array(self._repeat(permuted, permutations, "permutations"))
        return Significance(statistic(columns.T, rng), copies)

    def stability(self, fit: Sequence[Found], resamples: int) -> list[Stability]:
        """For each component. A resample's components are paired with the fit's: their order may swap."""
        n, p = self.deviations.shape
        rows, vectors = np.ascontiguousarray(self.deviations), np.array([found.vector for found in fit])

        def resampled(rng: Generator) -> dict[int, Indices]:
            deviations = Standard.applied_to(rows[rng.integers(n, size=n)], self.scale)[0]
            again = self.procedure.components(
                of_rows(deviations, self.procedure.is_plugin), self.k, len(fit), rng
            )
            if len(fit) == 1 or not again:
                return dict(enumerate(found.support for found, _ in again))
            from scipy.optimize import linear_sum_assignment

            likeness = np.abs(vectors @ np.array([found.vector for found, _ in again]).T)
            pairs = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
            return {own: again[other][0].support for own, other in pairs}

        counts, shared = np.zeros((len(fit), p)), np.zeros((len(fit), resamples), np.intp)
        for resample, supports in enumerate(self._repeat(resampled, resamples, "resamples")):
            for place, support in supports.items():
                counts[place, support] += 1
                shared[place, resample] = np.isin(support, fit[place].support).sum()
        return list(map(Stability, counts / resamples, shared))

    def _repeat(self, work: Callable[[Generator], T], count: int, stage: str) -> list[T]:
        """Each repetition has its own stream, so the results do not depend on the number of threads."""
        threads = min(self.workers, MOST_THREADS, int(THREAD_BYTES // (6 * self.deviations.nbytes)))
        alone = threads < 2 or self.deviations.size < THREADED_CELLS or self.procedure.is_plugin
        pool, results = ThreadPoolExecutor(max(threads, 1), "spikelab-fit"), list[T]()
        streams = (Draw(self.seed, number).stream(stage) for number in range(count))
        try:
            with threadpool_limits(1):
                self.progress(0, stage)
                for result in map(work, streams) if alone else pool.map(work, streams):
                    results.append(result)
                    self.progress(len(results) / count, stage)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return results
