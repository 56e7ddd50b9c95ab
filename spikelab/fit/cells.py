"""Cells of text as numbers."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from spikelab.errors import InputError
from spikelab.trial import Floats

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", ".", "-", "--", "–", "—", "?"]
)


def _number(decimal: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{groups}][0-9]{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?")


_SPACES = " \u00a0\u202f'’"
_NUMBER = {".": _number(".", "," + _SPACES), ",": _number(",", "." + _SPACES), "": _number(".", _SPACES)}
"""By decimal mark. While that is not known, 1,234 is no number."""
_DECORATION = " \t\u00a0<>~$€£¥%()*'"


class Column(NamedTuple):
    values: Floats
    """NaN where a cell is no number."""
    faults: dict[int, str]
    """The text of those cells, by row."""


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def number(cell: str, decimal: str) -> float:
    """NaN for what is no finite number."""
    text = cell.strip().replace("−", "-")
    if not _NUMBER[decimal].fullmatch(text):
        return np.nan
    value = float(re.sub(rf"[^-+0-9eE{decimal or '.'}]", "", text).replace(",", "."))
    return value if np.isfinite(value) else np.nan


def looks_numeric(cell: str) -> bool:
    """A number under either decimal mark, even one like <0.1 or 12% that will not be read as such."""
    text = cell.strip(_DECORATION).replace("−", "-")
    return any(_NUMBER[mark].fullmatch(text) for mark in ".,") or text.lower() in ("inf", "-inf")


def decimal_mark(cells: Iterable[str], comma_is_usual: bool) -> str:
    """The mark that more of the cells can only be read with; empty if they do not tell."""
    lead, either = 0, []
    for cell in map(str.strip, cells):
        by_point, by_comma = (bool(_NUMBER[mark].fullmatch(cell)) for mark in ".,")
        lead += by_point - by_comma
        if by_point and by_comma and ("," in cell or "." in cell):
            either.append(cell)
    if lead:
        return "." if lead > 0 else ","
    if not (comma_is_usual and either):
        return ""
    if not any("," in cell for cell in either):
        raise InputError(
            f"the point in {either[0]} could mark decimals or thousands; give . or ,", "--decimal"
        )
    return ","


def numeric_column(cells: Sequence[str], decimal: str) -> Column | None:
    """None for a column of text: one where most cells that hold anything do not look like numbers."""
    joined = "\n".join(cells)
    # Python reads 1_2 as 12, and under a decimal comma 1.234 is a thousand and more.
    if "_" not in joined and not (decimal == "," and "." in joined):
        with suppress(ValueError):
            spelled = joined.replace(",", ".").split("\n") if decimal == "," else cells
            values: Floats = np.array(spelled, dtype=float)
            if len(values) == len(cells) and np.isfinite(values).all():
                return Column(values, {})
    read = {cell: number(cell, decimal) for cell in set(cells)}
    values = np.array([read[cell] for cell in cells])
    faults = {row: cells[row].strip() for row in np.flatnonzero(np.isnan(values)).tolist()}
    filled = [cell for cell in faults.values() if not is_missing(cell)]
    words = sum(not looks_numeric(cell) for cell in filled)
    numbers = len(cells) - len(faults) + len(filled) - words
    return Column(values, faults) if numbers >= max(words, 1) else None
