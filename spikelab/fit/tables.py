"""Sorting a table's columns into numbers, text and row names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spikelab.errors import InputError
from spikelab.fit.cells import is_missing, numeric_column
from spikelab.fit.data import Data, listed
from spikelab.fit.layout import Grid

_NO_NAME = re.compile(r"|Unnamed: 0|\.\.\.1")
"""What R and pandas put above row names."""
_ROW_NAME = re.compile(
    r"(?i)(.*[ _.])?id|(row|sample|subject|patient)(id)?|index|row[ _.]?names?|obs|no\.?|#"
)


def from_memory(source: Any) -> Data:
    if isinstance(source, pd.Series):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    try:
        array: Any = np.ma.asarray(source.toarray() if hasattr(source, "toarray") else source)
        array = array.astype(float) if array.dtype == object or array.mask.any() else array
    except (TypeError, ValueError):
        raise InputError("the data must be a DataFrame, a matrix of numbers or a file's name") from None
    return from_array(array.filled(np.nan) if array.mask.any() else array.data)


def from_array(array: Any) -> Data:
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(
            f"the data must be a matrix of real numbers, not {array.dtype} of shape {array.shape}"
        )
    rows, columns = array.shape
    names = tuple(_distinct([""] * columns))
    return Data(np.array(array, float), names, pd.DataFrame(index=range(rows)), np.arange(rows), named=False)


def from_grid(grid: Grid, decimal: str) -> Data:
    header = grid.header or [""] * grid.cells.shape[1]
    if not len(grid.cells):
        raise InputError("has no rows of numbers below its first; check --sep and --skip-rows")
    data = _assembled(header, (column.tolist() for column in grid.cells.T), decimal, bool(grid.header))
    return replace(data, lines=grid.lines, notes=(*grid.notes, *data.notes))


def _from_frame(frame: pd.DataFrame) -> Data:
    if frame.empty:
        raise InputError("the DataFrame is empty")
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    numbers = iter(frame.iloc[:, numeric].to_numpy(float, na_value=np.nan).T)

    def column(place: int) -> Any:
        if numeric[place]:
            return next(numbers)
        series = frame.iloc[:, place]
        text = ["" if absent else str(cell) for cell, absent in zip(series, series.isna(), strict=True)]
        return tuple(text) if isinstance(series.dtype, pd.CategoricalDtype) else text

    data = _assembled(list(map(str, frame.columns)), map(column, range(len(numeric))), "", named=True)
    if frame.index.equals(pd.RangeIndex(len(frame))):
        return data
    name = _distinct([*data.names, *data.labels, str(frame.index.name or "row")])[-1]
    data.labels.insert(0, name, list(map(str, frame.index)))
    return data


def _assembled(header: Sequence[str], columns: Iterable[Any], decimal: str, named: bool) -> Data:
    """Each column is an array of numbers, a list of cells to be read, or a tuple of categories."""
    unnamed = named and _NO_NAME.fullmatch(header[0])
    names = _distinct(["row", *header[1:]] if unnamed and "row" not in header else header)
    numbers: dict[str, Any] = {}
    labels: dict[str, Any] = {}
    kinds: dict[str, list[str]] = {"row names": [], "text": [], "empty": []}
    faults: dict[str, dict[int, str]] = {}
    for place, (name, cells) in enumerate(zip(names, columns, strict=True)):
        values = cells if isinstance(cells, np.ndarray) else None
        if isinstance(cells, list) and (column := numeric_column(cells, decimal)):
            values, faults[name] = column
        identifies = values is not None and _ROW_NAME.fullmatch(name) and _distinct_integers(values)
        if (place == 0 and unnamed) or identifies:
            kinds["row names"].append(name)
            labels[name] = [f"{cell:.15g}" for cell in cells] if isinstance(cells, np.ndarray) else cells
        elif values is not None:
            numbers[name] = values
        else:
            kinds["empty" if all(map(is_missing, cells)) else "text"].append(name)
            labels[name] = list(cells)
    if not numbers:
        problem = f"no column holds numbers ({listed(names)}); check --sep, --decimal and --skip-rows"
        raise InputError(problem)
    notes = [f"Left out as {kind}: {listed(found)}." for kind, found in kinds.items() if found]
    if renamed := [new for old, new in zip(header, names, strict=True) if old and new.startswith(f"{old}.")]:
        notes.append(f"Renamed, since the name was taken: {listed(renamed)}.")
    matrix = np.array(list(numbers.values())).T
    rows = np.arange(len(matrix))
    frame = pd.DataFrame(labels, index=rows)
    return Data(matrix, tuple(numbers), frame, rows, faults=faults, notes=tuple(notes), named=named)


def _distinct_integers(values: Any) -> bool:
    return bool(np.array_equal(values, values.round()) and len(np.unique(values)) == len(values))


def _distinct(header: Sequence[str]) -> list[str]:
    """A column without a name is V and its number. A name's repeats end in .1, .2 and so on."""
    names: dict[str, None] = {}
    written, repeats = set(header), dict[str, int]()
    for place, given in enumerate(header, 1):
        name = stem = given or f"V{place}"
        while name in names or (name != given and name in written):
            repeats[stem] = repeats.get(stem, 0) + 1
            name = f"{stem}.{repeats[stem]}"
        names[name] = None
    return list(names)
