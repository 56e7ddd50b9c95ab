"""Tables as text. Whatever a user typed stays text in each format."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from spikelab.results.digits import estimate, plain, side_by_side
from spikelab.text import printable

Parts = Iterable[pd.DataFrame]
"""A table in pieces with the same columns, so that a large one is never held whole."""


def _inert(value: Any) -> Any:
    """A spreadsheet takes text that starts like a formula for one, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _delimited(parts: Parts, separator: str) -> Iterator[str]:
    for number, part in enumerate(parts):
        safe = part.set_axis(range(part.shape[1]), axis=1)
        for position, column in safe.items():
            if not pd.api.types.is_numeric_dtype(column):
                safe[position] = column.map({value: _inert(value) for value in column.dropna().unique()})
        header = [_inert(name) for name in part.columns] if number == 0 else False
        yield safe.to_csv(sep=separator, index=False, header=header, lineterminator="\n")


def json_value(value: Any) -> Any:
    """JSON has no NaN or infinity: what is missing is null, and what is infinite is "inf" or "-inf"."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _json(parts: Parts) -> Iterator[str]:
    records = (record for part in parts for record in part.to_dict("records"))
    yield "["
    for number, record in enumerate(records):
        yield (
            ("," if number else "")
            + "\n"
            + json.dumps({name: json_value(each) for name, each in record.items()})
        )
    yield "\n]\n"


def _markdown(parts: Parts) -> Iterator[str]:
    def line(cells: Iterable[Any]) -> str:
        texts = (re.sub(r"([\\`*\[\]<>|&~$!]|\b_|_\b)", r"\\\1", plain(cell)) for cell in cells)
        return f"| {' | '.join(texts)} |\n"

    for number, part in enumerate(parts):
        if number == 0:
            yield line(part.columns)
            yield (
                "|"
                + "".join("---:|" if pd.api.types.is_numeric_dtype(each) else "---|" for each in part.dtypes)
                + "\n"
            )
        yield from map(line, part.itertuples(index=False))


_TEX = {each: "\\" + each for each in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "√": r"$\surd$",
    "≤": r"$\leq$", "≥": r"$\geq$", "∞": r"$\infty$", "−": "$-$", "≈": r"$\approx$", "λ": r"$\lambda$",
    "Λ": r"$\Lambda$", "ο": "o", "≪": r"$\ll$", "≫": r"$\gg$", "‖": r"$\|$", "≠": r"$\neq$",
}  # fmt: skip
_TEX |= {each: f"$\\{unicodedata.name(each).split()[-1].lower()}$" for each in "αβγδεζηθικμνξπρστυφχψω"}
_TEX |= {each: f"$\\{unicodedata.name(each).split()[-1].title()}$" for each in "ΓΔΘΞΠΣΦΨΩ"}
_TEX |= {each: f"$^{unicodedata.normalize('NFKC', each)}$" for each in "⁰¹²³⁴⁵⁶⁷⁸⁹ᵀᵃ"}
_TEX |= {each: f"$_{unicodedata.normalize('NFKC', each)}$" for each in "₀₁₂₃₄₅₆₇₈₉ᵢⱼ"}


def _tex_cell(value: Any) -> str:
    if isinstance(value, tuple):
        mean, se, power = estimate(*value)
    elif isinstance(value, float) and not math.isnan(value):
        mean, _, exponent = plain(value).partition("e")
        se, power = "", int(exponent or 0)
    else:
        return plain(value).translate(str.maketrans(_TEX))
    text = (f"{mean} \\pm {se}" if se else mean).replace("inf", r"\infty")
    return f"${f'({text})' if se else text} \\times 10^{{{power}}}$" if power else f"${text}$"


def _tex(parts: Parts) -> Iterator[str]:
    def line(cells: Iterable[Any]) -> str:
        return " & ".join(map(_tex_cell, cells)) + " \\\\\n"

    table = pd.concat(parts, ignore_index=True)
    yield "% Needs \\usepackage{booktabs}.\n"
    headings = [list(table.columns)]
    if "theory" in table:
        trials = sorted(set(table["trials"].dropna())) if "trials" in table else []
        fixed, table = side_by_side(table)
        yield "% " + ", ".join(f"{name} = {plain(value)}" for name, value in fixed.items()) + "\n"
        if trials:
            span = " to ".join(map(str, sorted({trials[0], trials[-1]})))
            yield f"% Mean and standard error over {span} trials; failed ones count only against success.\n"
        below = [
            " ".join(filter(None, (metric, kind != "mean" and kind))) for _, metric, kind in table.columns
        ]
        headings = [[estimator for estimator, _, _ in table.columns], below]
    yield f"\\begin{{tabular}}{{{'r' * table.shape[1]}}}\n\\toprule\n"
    yield from map(line, headings)
    yield "\\midrule\n"
    yield from map(line, table.itertuples(index=False))
    yield "\\bottomrule\n\\end{tabular}\n"


FORMATS: dict[str, Callable[[Parts], Iterator[str]]] = {
    ".csv": lambda parts: _delimited(parts, ","),
    ".tsv": lambda parts: _delimited(parts, "\t"),
    ".json": _json,
    ".md": _markdown,
    ".tex": _tex,
}


def table_text(table: pd.DataFrame, suffix: str = ".csv") -> str:
    return "".join(FORMATS[suffix]([table]))
