import numpy as np

from spikelab.spiked.sdp.anderson import Anderson


def run(step, count):
    point = np.zeros(3)
    anderson = Anderson(point)
    for _ in range(count):
        point = anderson.advance(point, step(point))
    return point


def test_it_beats_the_plain_iteration():
    rates = np.array([0.05, 0.3, 1])
    assert np.abs(run(lambda point: rates * (1 - point), 30) - 1).max() < 0.01 * 0.95**30


def test_a_nearly_constant_step_is_not_extrapolated_far():
    assert np.abs(run(lambda point: 1 - 1e-9 * point, 10) - 10).max() < 1
