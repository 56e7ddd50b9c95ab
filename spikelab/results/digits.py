"""Numbers for reading: as many digits as the standard error supports."""

import math
from typing import Any

import pandas as pd

from spikelab.results.select import pivot
from spikelab.results.table import USE_MEDIAN
from spikelab.text import one_line


def plain(value: Any, digits: int = 6) -> str:
    """Any cell of a table, on one line; empty if it does not exist."""
    if pd.isna(value):
        return ""
    return f"{value:.{digits}g}" if isinstance(value, float) else one_line(str(value))


def estimate(mean: float, se: float) -> tuple[str, str, int]:
    """A mean and its standard error, to the error's second digit, and the power of ten that they share."""
    if not (math.isfinite(mean) and math.isfinite(se) and se > 1e-12 * abs(mean)):
        mantissa, _, exponent = plain(mean, 4).partition("e")
        return mantissa, "", int(exponent or 0)
    magnitude = math.floor(math.log10(max(abs(mean), se)))
    power = 0 if -4 < magnitude < 5 else magnitude
    places = 1 - math.floor(math.log10(float(f"{se:.2g}") / 10.0**power) + 1e-9)
    mean_text, se_text = (
        f"{round(each / 10.0**power, places) + 0.0:.{max(places, 0)}f}" for each in (mean, se)
    )
    return mean_text, se_text, power


def with_error(mean: float, se: float) -> str:
    value, error, power = estimate(mean, se)
    text = f"{value} ± {error}" if error else value
    return f"{f'({text})' if error else text}e{power}" if power else text


def side_by_side(table: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """The parameters that never vary, and a row per cell with a column per estimator and metric.

    Columns are named (estimator, metric, kind). Kind `mean` holds pairs of a mean and its standard error, or
    words where only the median means anything.
    """
    if "mean" in table:
        pairs = pd.Series(list(zip(table["mean"], table["se"], strict=True)), index=table.index, dtype=object)
        heavy = table["note"].isin(USE_MEDIAN)
        pairs[heavy] = [f"median {plain(median, 4)}" for median in table.loc[heavy, "median"]]
        table = table.assign(mean=pairs.where(table["mean"].notna()))
    frame = pivot(table, ["mean", "theory", "limit", "failed", "unconverged"])
    fixed = [name for name in frame.columns if not name[0] and frame[name].nunique(dropna=False) == 1]
    return {name[2]: frame[name].iloc[0] for name in fixed if frame[name].notna().any()}, frame.drop(
        columns=fixed
    )
