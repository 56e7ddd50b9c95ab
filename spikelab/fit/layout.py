"""Finding the table among a file's rows: below any title, above any footnote, with or without a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spikelab.errors import InputError
from spikelab.fit.cells import is_missing, looks_numeric, number
from spikelab.text import counted

SAMPLED_ROWS, SAMPLED_COLUMNS = 9, 500
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Grid:
    cells: NDArray[Any]
    """Rows by columns of text."""
    lines: Sequence[int]
    """Each row's line in the file; empty after transposing."""
    notes: tuple[str, ...]
    header: Sequence[str] = ()

    def transposed(self) -> "Grid":
        return Grid(self.cells.T, (), self.notes)


def find_table(rows: list[Row], transposed: bool) -> Grid:
    """The rectangle of cells, header included, among rows that are not empty."""
    width = Counter(len(row.cells) for row in _body_sample(rows)).most_common(1)[0][0]
    usual = max(len(row.filled) for row in _body_sample(rows))

    def is_remark(row: Row) -> bool:
        filled = row.filled
        fits = len(row.cells) >= width - 1 and not "".join(row.cells[width:]).strip()
        sparse = 2 * len(filled) <= usual and not all(looks_numeric(x) or is_missing(x) for x in filled)
        return not looks_numeric(filled[0]) and (sparse or not fits)

    title = list(takewhile(is_remark, rows[:-1]))
    rows = rows[len(title) :]
    if len(rows) > 2 and len(rows[0].cells) < width and not transposed and not _has_numbers(rows[1]):
        title.append(rows.pop(0))  # one cell short, like a header from R, but above the real one
    if title and _has_numbers(rows[0]):  # then the last of them may be the header, or data
        last = title[-1]
        if len(last.cells) == width and len(last.filled) > 1:
            rows.insert(0, title.pop())
        elif len(last.cells) != width and 2 * len(last.filled) >= usual > 1:
            raise _wrong_width(last, width, f"If it is a title, give --skip-rows {last.line}")
    totals = set() if transposed else _TOTALS - {cell.lower() for cell in rows[0].filled}
    footer = list(takewhile(lambda row: _is_footer(row, usual, totals), rows[:0:-1]))
    rows = rows[: len(rows) - len(footer)]

    last_is_used = any("".join(row.cells[width - 1 :]).strip() for row in rows)
    if len(rows[0].cells) == width - 1 and last_is_used:
        rows[0] = Row(rows[0].line, ("", *rows[0].cells))  # R names no column of row names
    cells = np.full((len(rows), width), "", dtype=object)
    for place, row in enumerate(rows):
        if len(row.cells) < width - (not last_is_used) or "".join(row.cells[width:]).strip():
            raise _wrong_width(
                row, width, "Correct it (a missing cell is NA), or name the separator with --sep"
            )
        cells[place, : len(row.cells)] = row.cells[:width]
    used = [any(map(str.strip, column)) for column in cells.T]
    notes = tuple(
        f"Skipped line {row.line}: {' '.join(row.filled)[:60]}" for row in (*title[:5], *footer[::-1][:5])
    )
    return Grid(cells if all(used) else cells[:, used], [row.line for row in rows], notes)


def split_header(grid: Grid, header: str) -> Grid:
    """Take the names off the first row, if that is what it holds."""
    if header == "no" or (header == "auto" and not _has_header(grid)):
        return replace(grid, notes=(*grid.notes, "No header: the columns are named V1, V2, ..."))
    return Grid(grid.cells[1:], grid.lines[1:], grid.notes, [name.strip() for name in grid.cells[0]])


def _body_sample(rows: Any) -> Any:
    """Some rows from the middle, where neither a title nor a header is."""
    start = len(rows) // 2
    return rows[start : start + min(SAMPLED_ROWS, 1 + len(rows) // 3)]


def _has_numbers(row: Row) -> bool:
    return any(looks_numeric(cell) or cell == "NA" for cell in row.cells[1:])


def _is_footer(row: Row, usual: int, totals: set[str]) -> bool:
    """A footnote, or a row of totals."""
    first, *others = row.filled
    worded = (" " in first or len(row.cells) == 1) and not looks_numeric(first)
    return first.lower().rstrip(":") in totals or (worded and not others and usual > 1)


def _wrong_width(row: Row, width: int, advice: str) -> InputError:
    return InputError(
        f"line {row.line} has {counted(len(row.cells), 'cell')}, and others {width:,}. {advice}"
    )


def _has_header(grid: Grid) -> bool:
    first, body = grid.cells[0, :SAMPLED_COLUMNS], _body_sample(grid.cells)[:, :SAMPLED_COLUMNS]
    numeric = [any(map(looks_numeric, column)) for column in body.T]
    above = first[numeric]
    words = [cell for cell in above if not (looks_numeric(cell) or is_missing(cell))]
    if 2 * len(words) >= len(above) or (not first[0].strip() and _names_rows(grid.cells[1:, 0])):
        return True

    # Names may be numbers, such as years or wavelengths. Those come in order, as data seldom do.
    steps, next_steps = _steps(above), _steps(body[0][numeric])
    if words and _ordered(steps):
        return True
    even = len(steps) > 1 and np.allclose(steps, steps[0], atol=0) and not np.array_equal(steps, next_steps)
    ordered = _ordered(steps) and (even or (len(steps) > 7 and not _ordered(next_steps)))
    # Or they are codes: whole numbers above fractions, or down a named first column of a transposed file.
    fractions = not any(cell.strip().isdecimal() for cell in body[0][numeric])
    codes = len(set(above)) == len(above) > 1 and all(cell.strip().isdecimal() for cell in above)
    if words or ordered or (codes and (fractions or not (grid.lines or numeric[0]))):
        shown = ", ".join(first[:4])[:60]
        raise InputError(f"the first row ({shown}, ...) could be names or data; give yes or no", "--header")
    return False


def _names_rows(column: NDArray[Any]) -> bool:
    """Whether a column under an empty corner holds different names or whole numbers."""
    measured = any(looks_numeric(cell) and not cell.strip().isdecimal() for cell in column)
    return len(set(column)) == len(column) and not measured


def _steps(cells: NDArray[Any]) -> Any:
    values = np.array([number(cell.replace(",", "."), "") for cell in cells])
    return np.diff(values[np.isfinite(values)])


def _ordered(steps: NDArray[np.float64]) -> bool:
    return bool((steps > 0).all() or (steps < 0).all())
