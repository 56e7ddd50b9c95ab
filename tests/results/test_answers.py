import numpy as np
import pytest

import spikelab
from spikelab.results.compare import _newcombe
from tests.support import REGRESSION, run


@pytest.fixture
def known_law():
    """An estimator that succeeds with probability 1 - k / (2 n^0.5), so the crossing is at √n."""

    @spikelab.estimator("spiked")
    def dice(sample, k, size: float):
        ranked = sample.covariance.diagonal().argsort()
        return ranked[-k:] if sample.rng.random() > k / (2 * size**0.5) else ranked[:k]


def test_crossing_and_exponent_of_a_known_law(known_law):
    grid = ("n=16, 64", "variables.c=0.5, 0.75, 1.25, 1.5", "k=c * sqrt(n)", "beta=9999", "trials=300")
    result = run(*grid, "estimators=dice", "dice.size=n")
    table = spikelab.threshold(result, "k")
    assert not {"k", "c"} & set(table.columns) and table["n"].tolist() == [16, 64]
    se = 2 * np.sqrt(table["n"] * 0.25 / 300)  # the binomial error at one half, over the slope
    assert (abs(table["crossing"] - np.sqrt(table["n"])) < 3 * se).all()
    assert ((table["high"] - table["low"]) / se).between(2, 6).all()
    row = table.iloc[0]
    assert row["exponent"] == pytest.approx(np.log(table["crossing"][1] / row["crossing"]) / np.log(4))
    assert row["exponent_low"] < 0.5 < row["exponent_high"]
    scaled = spikelab.threshold(result, "k / sqrt(n)")
    assert scaled["crossing"].tolist() == pytest.approx(table["crossing"] / [4, 8])


def test_a_rising_crossing_meets_exact_theory():
    result = run("n=20..140 step 20", "k=3", "beta=2", "estimators=dt", "trials=300")
    curve, (row,) = result.table("success"), spikelab.threshold(result, "n", level=0.7).itertuples()
    assert row.direction == "rises"
    assert abs(row.crossing - np.interp(0.7, curve["theory"], curve["n"])) < 3 * (row.high - row.low) / 3.92


def test_a_curve_that_rises_and_falls_has_two_crossings():
    sweep = "ct.threshold=0, 0.1, 0.2, 0.3, 0.4, 0.6, 1, 3"
    result = run("n=100", "p=400", "k=3", "beta=1.5", "estimators=ct", sweep, "trials=20")
    assert spikelab.threshold(result, "threshold")["direction"].tolist() == ["rises", "falls"]


def test_threshold_says_when_the_grid_does_not_reach():
    result = run("beta=500")
    table = spikelab.threshold(result, "k")
    assert table["crossing"].isna().all() and table["note"].str.contains("stays above 0.5").all()
    with pytest.raises(spikelab.InputError, match="swept axes: k"):
        spikelab.threshold(result, "n")
    with pytest.raises(spikelab.InputError, match="--level"):
        spikelab.threshold(result, "k", level=90)


def test_compare_is_paired():
    result = run("trials=40", "ct.threshold=0.2, 0.4")
    table = spikelab.compare(result, "ct", "pca", "overlap")
    assert len(table) == 6
    row = table.query("k == 4 and threshold == 0.2").iloc[0]
    a, b = result.raw("overlap", "ct", "k=4, threshold=0.2"), result.raw("overlap", "pca", "k=4")
    differences = a["value"] - b["value"]
    assert (row["difference"], row["se"]) == pytest.approx((differences.mean(), differences.sem()))
    assert row["se"] < np.hypot(a["value"].sem(), b["value"].sem())


def test_replay_gives_the_data_that_was_scored():
    result = run()
    arrays = spikelab.replay(result, 7, "k=4")
    data = arrays["data"]
    scored = result.raw("eigenvalue", "pca", "k=4")["value"][7]
    assert np.linalg.eigvalsh(data.T @ data / 40)[-1] == pytest.approx(scored)
    with pytest.raises(spikelab.InputError, match="leaves 3; try --where 'k=2'"):
        spikelab.replay(result, 7)


def test_every_crossing_of_a_double_descent_is_found():
    table = spikelab.threshold(run("n=20", "N=60", "kappa=2", text=REGRESSION).id, "p", level=0.3)
    assert table["direction"].tolist() == ["falls", "rises", "falls"]
    assert "heavy" in table["note"][1] and table["crossing"].is_monotonic_increasing


def test_a_curve_gets_the_same_interval_alone_and_the_exponent_follows_a_derived_n():
    result = run("variables.m=5, 6", "n=2^m", "k=1..12", "trials=30")
    every = spikelab.threshold(result, "k").query("m == 6 and estimator == 'ct'").iloc[0]
    alone = spikelab.threshold(result, "k", estimator="ct", where="n=64").iloc[0]
    assert (every["low"], every["high"]) == (alone["low"], alone["high"]) and every["exponent"] > 0


def test_a_difference_of_proportions_has_a_score_interval():
    table = spikelab.compare(run("beta=500", "ct.threshold=0.2, 0.4"), "ct", "dt", "success", "threshold=0.2")
    wilson_gap = 1 - 12 / (12 + 1.959964**2)  # no trial tells them apart, yet the interval has width
    assert table[["low", "high"]].to_numpy() == pytest.approx(np.tile([-wilson_gap, wilson_gap], (3, 1)))


def test_the_interval_for_paired_proportions_covers():
    counts = np.random.default_rng(0).multinomial(40, [0.5, 0.2, 0.05, 0.25], 4000) / 40
    a, b, discordant = counts[:, 0] + counts[:, 1], counts[:, 0] + counts[:, 2], counts[:, 1] + counts[:, 2]
    low, high = _newcombe(a, b, np.sqrt((discordant - (a - b) ** 2) / 39), np.full(4000, 40))
    assert np.mean((low < 0.15) & (high > 0.15)) > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 4000)
    assert np.median(high - low) < 1.15 * 3.92 * np.sqrt((0.25 - 0.15**2) / 40)
