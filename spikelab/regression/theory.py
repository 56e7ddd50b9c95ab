"""What theory expects of each job: at its finite size, in the paper's limit, and of its tails."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spikelab.experiment import Job
from spikelab.regression import METRICS, RISK, SECONDS, finite, limits
from spikelab.regression.landmarks import landmarks, regime
from spikelab.regression.numerics import positions
from spikelab.regression.spectrum import Spectrum, noise_variances
from spikelab.trial import Floats, Indices, Prediction

__all__ = ["landmarks", "predict", "regime"]

_Expected = tuple[Floats, Floats, NDArray[np.bool_]]
"""Bias and gain, the codimension that sets the tails, and whether omitted features act as noise."""


def predict(jobs: Sequence[Job]) -> Prediction:
    prediction = Prediction.empty(len(jobs), len(METRICS))
    groups = positions(
        None if job.estimator.function else (job.estimator.name, Spectrum.of(job.cell)) for job in jobs
    )
    for key, rows in groups.items():
        if key is None:
            continue
        (name, spectrum), group = key, [jobs[row] for row in rows]
        n, noise = np.array([job.cell["n"] for job in group]), noise_variances(group)
        if name == "floor":
            prediction.theory[rows, RISK] = finite.floor(spectrum, n, noise)
            continue
        parts, codimension, omits = (_sample_pcr if name == "sample-pcr" else _ridge)(spectrum, group, n)
        prediction.theory[rows, :SECONDS] = _metrics(parts, noise)
        inflated = np.column_stack([omits | (noise > 0), omits, noise > 0])
        prediction.tails[rows, :SECONDS] = finite.tails(codimension)[:, None] * inflated
        if name == "pcr":
            prediction.limit[rows, :SECONDS] = _metrics(_limit(spectrum, group, n), noise)
    return prediction


def _metrics(parts: Floats, noise: Floats) -> Floats:
    """Risk, bias and variance. What is unknown stays so, with or without noise."""
    bias, gain = parts
    variance = np.where(np.isnan(gain), np.nan, finite.times(noise, gain))
    return np.column_stack([bias + noise + variance, bias, variance])


def _ridge(spectrum: Spectrum, jobs: Sequence[Job], n: Indices) -> _Expected:
    p = spectrum.effective(jobs)
    return *finite.ridge(spectrum, n, p, spectrum.penalties(jobs, p)), spectrum.left_out[p] > 0


def _sample_pcr(spectrum: Spectrum, jobs: Sequence[Job], n: Indices) -> _Expected:
    """The risk is known only with no component, or with all: then it is pcr's."""
    p, rank = spectrum.effective(jobs), len(spectrum.eigenvalues)
    unlabelled = np.array([job.options["unlabelled"] for job in jobs])
    every = p >= np.minimum(n + unlabelled, rank)
    parts = np.where(every | (p == 0), finite.pcr(spectrum, n, np.where(every, rank, 0)), np.nan)
    return parts, finite.sample_codimension(n, p, rank, unlabelled), ~every & (unlabelled > 0)


def _limit(spectrum: Spectrum, jobs: Sequence[Job], n: Indices) -> Floats:
    parts = np.full((2, len(jobs)), np.nan)
    rows = [row for row, job in enumerate(jobs) if not limits.obstacle(spectrum, job.cell["n"])]
    if rows:
        alpha, cuts = limits.selection(spectrum, [jobs[row].cell for row in rows])
        parts[:, rows] = limits.risk_parts(spectrum, n[rows] / spectrum.N, alpha, cuts)
    return parts
