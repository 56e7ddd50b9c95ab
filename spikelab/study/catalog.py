"""The experiments, and the estimators that each can use."""

from spikelab import regression, spiked
from spikelab.experiment import Estimator, Experiment, Parameter

EXPERIMENTS: dict[str, Experiment] = {each.name: each for each in (spiked.EXPERIMENT, regression.EXPERIMENT)}
KIND = Parameter("kind", "choice", "The experiment.", required=True, choices=tuple(EXPERIMENTS))

registered: dict[str, dict[str, Estimator]] = {kind: {} for kind in EXPERIMENTS}
"""The plug-ins loaded so far, by experiment and lower-case name."""


def estimators(experiment: Experiment) -> tuple[Estimator, ...]:
    """The built-in estimators and the plug-ins loaded so far."""
    return (*experiment.estimators, *registered[experiment.name].values())
