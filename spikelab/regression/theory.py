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
"""Bias and gain, the codimension that sets the tails, and whether the bias has those tails too."""


def predict(jobs: Sequence[Job]) -> Prediction:
    prediction = Prediction.empty(len(jobs), len(METRICS))
    spectra = [Spectrum.of(job.cell) for job in jobs]
    names = [None if job.estimator.source_hash else job.estimator.name for job in jobs]
    for (name, spectrum), rows in positions(zip(names, spectra, strict=True)).items():
        if name is None:
            continue
        group = [jobs[row] for row in rows]
        n, noise = np.array([job.cell["n"] for job in group]), noise_variances(group)
        if name == "floor":
            prediction.theory[rows, RISK] = finite.floor(spectrum, n, noise)
            continue
        parts, codimension, biased = (_sample_pcr if name == "sample-pcr" else _ridge)(spectrum, group, n)
        prediction.theory[rows, :SECONDS] = _metrics(parts, noise)
        inflated = np.column_stack([biased | (noise > 0), biased, noise > 0])
        prediction.tails[rows, :SECONDS] = finite.tails(codimension)[:, None] * inflated

    # A limit's shape depends on neither N nor c_N, so a sweep over them is one computation.
    laws = (
        spectrum._replace(N=1, c_N=1)
        if name == "pcr" and not limits.obstacle(spectrum, job.cell["n"])
        else None
        for name, spectrum, job in zip(names, spectra, jobs, strict=True)
    )
    for law, rows in positions(laws).items():
        if law is not None:
            group = [jobs[row] for row in rows]
            cells = [job.cell for job in group]
            beta = np.array([cell["n"] / cell["N"] for cell in cells])
            parts = limits.risk_parts(law, beta, *limits.selection(law, cells))
            parts[0] *= [spectra[row].N / spectra[row].c_N for row in rows]
            prediction.limit[rows, :SECONDS] = _metrics(parts, noise_variances(group))
    return prediction


def _metrics(parts: Floats, noise: Floats) -> Floats:
    """Risk, bias and variance. What is unknown stays so, with or without noise."""
    bias, gain = parts
    variance = np.where(np.isnan(gain), np.nan, finite.times(noise, gain))
    return np.column_stack([bias + noise + variance, bias, variance])


def _ridge(spectrum: Spectrum, jobs: Sequence[Job], n: Indices) -> _Expected:
    p = spectrum.effective(jobs)
    penalties = spectrum.penalties(jobs, p)
    return *finite.ridge(spectrum, n, p, penalties), (spectrum.left_out[p] > 0) | ((penalties > 0) & (p <= n))


def _sample_pcr(spectrum: Spectrum, jobs: Sequence[Job], n: Indices) -> _Expected:
    """The risk is known only with no component, or with all: then it is pcr's."""
    p, rank = spectrum.effective(jobs), len(spectrum.eigenvalues)
    unlabelled = np.array([job.options["unlabelled"] for job in jobs])
    every = p >= np.minimum(n + unlabelled, rank)
    parts = np.where(every | (p == 0), finite.pcr(spectrum, n, np.where(every, rank, 0)), np.nan)
    return parts, finite.sample_codimension(n, p, rank, unlabelled), ~every & (unlabelled > 0)
