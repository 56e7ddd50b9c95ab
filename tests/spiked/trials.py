"""Trials without the engine."""

import numpy as np

from spikelab.experiment import Estimator, Job
from spikelab.spiked import EXPERIMENT
from spikelab.spiked.model import SpikedCovariance, Spikes
from spikelab.spiked.noise import draw_noise
from spikelab.trial import Draw, Scores

METRICS = [metric.name for metric in EXPERIMENT.metrics]


def cell(n, p, k, beta, **others):
    return {"n": n, "p": p, "k": k, "beta": float(beta), "spike": "flat", "noise": "gaussian"} | others


def job(where, name, **options):
    estimator = next(estimator for estimator in EXPERIMENT.estimators if estimator.name == name)
    defaults = {option.name: option.default for option in estimator.options if option.default is not None}
    return Job(where, estimator, defaults | options)


def plugin_job(where, function, **options):
    return Job(
        where,
        Estimator(function.__name__, "", EXPERIMENT.plugin_metrics, function=function, source_hash="test"),
        options,
    )


def score(jobs, trials, seed=0):
    trial = EXPERIMENT.simulation.prepare(jobs)
    results = [Scores.empty(len(jobs), len(METRICS)) for _ in range(trials)]
    for number, scores in enumerate(results):
        trial(Draw(seed, number), scores)
    return results


def simulate(jobs, trials, seed=0):
    """Each metric as an array of trials by jobs. No trial may fail."""
    results = score(jobs, trials, seed)
    assert not [scores.failures for scores in results if scores.failures]
    return dict(zip(METRICS, np.moveaxis([scores.values for scores in results], 2, 0), strict=True))


def drawn(where, trial=0):
    """A trial's covariance and spike."""
    draw = Draw(0, trial)
    spike = Spikes(where["p"], draw)(where["k"], where["spike"])
    return SpikedCovariance(draw_noise(where, draw), spike, where), spike
