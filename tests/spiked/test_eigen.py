import numpy as np
import pytest

from spikelab.spiked import eigen


def with_spectrum(values):
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((len(values), len(values))))[0]
    return rotation * values @ rotation.T, rotation[:, np.argmax(values)]


@pytest.mark.parametrize("p", [2, 60, 200])
@pytest.mark.parametrize(("low", "high"), [(-10, 1), (-3, -1), (1, 1 + 1e-5), (0, 1e-60), (0, 1e60)])
def test_leading_is_the_largest_not_the_largest_in_size(p, low, high):
    matrix, vector = with_spectrum(np.linspace(low, high, p))
    pair = eigen.leading(matrix)
    assert pair.converged
    assert pair.value == pytest.approx(high, rel=1e-9, abs=0)
    assert abs(pair.vector @ vector) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("p", [1, 30, 200])
@pytest.mark.parametrize("value", [0.0, 2.0])
def test_a_multiple_of_the_identity(p, value):
    pair = eigen.leading(value * np.eye(p))
    assert pair.converged
    assert (pair.value, np.linalg.norm(pair.vector)) == pytest.approx((value, 1))


def test_restarts_reach_the_answer_and_their_limit_is_reported(monkeypatch):
    matrix, _ = with_spectrum(np.linspace(0, 1, 150))
    monkeypatch.setattr(eigen, "lanczos_steps", lambda p: 30)
    pair = eigen.leading(matrix)
    assert pair.converged
    assert pair.value == pytest.approx(1, abs=1e-12)
    monkeypatch.setattr(eigen, "MAX_RESTARTS", 1)
    assert not eigen.leading(matrix).converged
