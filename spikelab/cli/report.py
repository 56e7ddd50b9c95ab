"""Tables and plots on standard output."""

import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spikelab.cli import output
from spikelab.results.describe import Plotter
from spikelab.results.digits import plain, side_by_side, with_error
from spikelab.results.export import write_table
from spikelab.results.figure import Figure
from spikelab.results.run import Run
from spikelab.study.plot_check import plotted
from spikelab.study.study import Study
from spikelab.text import counted

MOST_ROWS = 40


def show_figure(figure: Figure) -> None:
    from rich.console import Console

    from spikelab.results.render import draw

    width = min(output.width(), 120)
    console = Console(file=sys.stdout, width=width, highlight=False)
    with console.capture() as captured:
        console.print(draw(figure, width, 24, ascii_only=output.ascii_only), soft_wrap=True)
    print(captured.get())


def show_fixed(fixed: dict[str, object]) -> None:
    if fixed:
        output.show(", ".join(f"{name} = {plain(value)}" for name, value in fixed.items()))


def show_table(table: pd.DataFrame, parameters: Sequence[str] = ()) -> None:
    """Any table. Of `parameters`, those that never vary go on one line above it."""
    table = table.dropna(axis=1, how="all") if len(table) else table
    fixed = [name for name in parameters if name in table and table[name].nunique(dropna=False) == 1]
    show_fixed({name: table[name].iloc[0] for name in fixed})
    table = table.drop(columns=fixed)
    rows = [[plain(cell, 5) for cell in row] for row in table.itertuples(index=False)]
    output.show_columns(
        [list(map(str, table.columns)), *rows], list(map(pd.api.types.is_numeric_dtype, table.dtypes))
    )


def write_tables(table: pd.DataFrame, targets: Sequence[str]) -> None:
    for target in targets:
        write_table(table, target)


def show_results(study: Study, table: pd.DataFrame, whole: str) -> None:
    """The plot, and the plotted metrics side by side. `whole` says how to get the whole table."""
    show_figure(Plotter(study, table).figure(table))
    pairs = plotted(study.plot.metrics, study, "plot.y")
    fixed, frame = side_by_side(table[pd.MultiIndex.from_frame(table[["estimator", "metric"]]).isin(pairs)])
    show_fixed(fixed)
    some = frame.iloc[np.unique(np.linspace(0, len(frame) - 1, MOST_ROWS + 1).round().astype(int))]
    headings = [
        [estimator for estimator, _, _ in frame.columns],
        [
            metric
            if kind == "mean"
            else kind
            if len({name for _, name in pairs}) == 1
            else f"{metric} {kind}"
            for _, metric, kind in frame.columns
        ],
    ]
    rows = [
        [
            with_error(*cell) if isinstance(cell, tuple) else plain(cell, 4 if name[0] else 6)
            for name, cell in zip(frame.columns, row, strict=True)
        ]
        for row in some.itertuples(index=False)
    ]
    if len(frame.columns):
        output.show_columns(headings + rows, [True] * len(frame.columns))
    parts = ["Mean ± standard error."] * ("mean" in table) + [f"{len(some)} of {len(frame):,} rows."] * (
        len(some) < len(frame)
    )
    output.show(" ".join([*parts, f"The whole table: {whole}"]))


def tell_trouble(run: Run) -> bool:
    """Say where trials failed or did not converge. True if any failed."""
    table = run.table(run.study.experiment.metrics[0].name)
    totals = table.groupby("estimator", sort=False)[["trials", "failed", "unconverged"]].sum()
    for label, (trials, failed, unconverged) in totals.iterrows():
        fits = counted(trials, "fit")
        if unconverged:
            output.tell(f"{label}: {unconverged:,} of {fits} hit the iteration limit, and still count.")
        if failed:
            first = run.failures(most=1, estimator=label).iloc[0]
            cell = "".join(
                f", {axis}={plain(first[axis])}" for axis in run.study.axes if pd.notna(first[axis])
            )
            output.tell(
                f"{label}: {failed:,} of {fits} failed. Trial {first['trial']}{cell}: {first['reason']}"
            )
    return bool(totals["failed"].any())
