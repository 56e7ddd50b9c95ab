"""Choosing rows of a result table, and reshaping it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from spikelab.errors import InputError, unknown
from spikelab.expressions import parse
from spikelab.study.plot_check import labels_named
from spikelab.study.study import Study


def column_values(table: pd.DataFrame, name: str) -> Any:
    """A column as floats with NaN for what is empty, or as text."""
    column = table[name]
    if pd.api.types.is_numeric_dtype(column) or column.isna().all():
        return column.to_numpy(float, na_value=np.nan)
    return column.fillna("").astype(str).to_numpy(str)


def evaluate(text: str, table: pd.DataFrame, columns: Sequence[str], key: str) -> Any:
    """A column, or an expression over columns, in every row."""
    if text in columns:
        return column_values(table, text)
    expression = parse(text, key)
    expression.check_names(list(columns), key)
    scope = {name: column_values(table, name) for name in expression.names if name in columns}
    return np.broadcast_to(expression.over(scope, key), len(table))


def holds(where: str, table: pd.DataFrame, columns: Sequence[str], key: str = "--where") -> Any:
    """Which rows meet a condition. `k=5, noise=student` is read as `k == 5 and noise == 'student'`."""
    pairs = [part.partition("=") for part in where.split(",")]
    if all(
        name.strip() in columns and value and not any(c in value for c in "=<>") for name, _, value in pairs
    ):
        met = np.ones(len(table), dtype=bool)
        for name, _, value in pairs:
            values = column_values(table, name.strip())
            if values.dtype.kind == "U":
                met &= np.char.lower(values) == value.strip(" '\"").lower()
            else:
                met &= np.isclose(
                    values, evaluate(value, table, columns, key).astype(float), rtol=1e-12, atol=0
                )
        return met
    values = evaluate(where, table, columns, key)
    if values.dtype.kind == "U":
        raise InputError(f"'{where}' is no condition; write one like k <= 20", key)
    return np.nan_to_num(values) != 0


def labels(names: Sequence[str], study: Study, key: str) -> list[str]:
    found = []
    for name in names:
        meant = labels_named(name, study) or [
            each for part in name.split(",") for each in _labels(part, study, key)
        ]
        found += meant
    return found


def _labels(name: str, study: Study, key: str) -> list[str]:
    meant = labels_named(name.strip(), study)
    if not meant:
        raise unknown("estimator", name, [method.label for method in study.methods], key)
    return meant


def metric_names(names: Sequence[str], study: Study, key: str = "--metric") -> list[str]:
    known = [
        each.name
        for each in study.experiment.metrics
        if any(each.name in m.estimator.metrics for m in study.methods)
    ]
    wanted = [part.strip().lower() for name in names for part in name.split(",")]
    for name in wanted:
        if name not in known:
            raise unknown("metric", name, known, key)
    return wanted


def selected(
    table: pd.DataFrame,
    study: Study,
    metrics: Sequence[str] = (),
    estimators: Sequence[str] = (),
    where: str = "",
) -> Any:
    """Which rows have one of the metrics, one of the estimators, and meet the condition."""
    keep = np.ones(len(table), dtype=bool)
    if metrics:
        keep &= table["metric"].isin(metric_names(metrics, study)).to_numpy()
    if estimators:
        keep &= table["estimator"].isin(labels(estimators, study, "--estimator")).to_numpy()
    if where:
        keep &= holds(where, table, [name for name in study.columns if name in table])
    if not keep.any():
        raise InputError("no row is left by this choice of --metric, --estimator and --where")
    return keep


def pivot(table: pd.DataFrame, values: Sequence[str]) -> pd.DataFrame:
    """One row per cell, and columns (estimator, metric, value) in the table's order."""
    parameters = list(table.columns[: table.columns.get_loc("estimator")])
    repeat = table.groupby([*parameters, "estimator", "metric"], dropna=False, sort=False).cumcount()
    cell = table.assign(_=repeat).groupby([*parameters, "_"], dropna=False, sort=False).ngroup()
    cells = table[parameters].set_axis(cell).loc[lambda frame: ~frame.index.duplicated()]
    columns = {("", "", name): cells[name] for name in parameters}
    for (estimator, metric), rows in table.set_axis(cell).groupby(["estimator", "metric"], sort=False):
        columns |= {(estimator, metric, name): rows[name] for name in values if rows[name].notna().any()}
    return pd.DataFrame(columns, index=cells.index).reset_index(drop=True)


def widened(table: pd.DataFrame) -> pd.DataFrame:
    """Estimators and metrics side by side: `ct.success` is the mean, `ct.success.se` its standard error."""
    frame = pivot(table, [name for name in ("mean", "se", "theory", "limit") if name in table])
    return frame.set_axis(
        [".".join(filter(None, name)).removesuffix(".mean") for name in frame.columns], axis=1
    )
