"""Questions to the run: where a curve crosses a level, and how far two estimators differ."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from spikelab.console.widgets.dialogs import Field, Fill
from spikelab.console.widgets.saving import Report
from spikelab.errors import InputError
from spikelab.study.plot_check import plotted
from spikelab.study.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from spikelab.console.lab import Lab
    from spikelab.results.run import Run

WHERE = Field("Where", help="Only the cells that meet a condition, such as n >= 1000. Empty for all.")
_NO_TRIALS = "That needs trials: r runs the study."


def _metric(study: Study) -> Field:
    names = [name for method in study.methods for name in method.estimator.metrics]
    return Field(
        "Metric", plotted(study.plot.metrics, study, "plot.y")[0][1], choices=list(dict.fromkeys(names))
    )


async def _ask(
    lab: "Lab",
    heading: str,
    fields: Sequence[Field],
    answer: Callable[["Run", Mapping[str, str]], tuple["pd.DataFrame", str]],
) -> None:
    """A question that the run cannot answer comes back with the reason, and with what was typed."""
    study = lab.setup.study()
    if not (lab.control.path or lab.control.job):
        raise InputError(_NO_TRIALS)

    def computed(values: Mapping[str, str]) -> tuple["pd.DataFrame", "pd.DataFrame", str]:
        from spikelab.console.analysis import brief, stored_run

        run = stored_run(study, lab.control.path)
        if run is None:
            raise InputError(_NO_TRIALS)
        table, remark = answer(run, values)
        return table, brief(table, (*study.columns, "estimator_a", "estimator_b", "metric")), remark

    while values := await lab.app.push_screen_wait(Fill(heading, fields)):
        try:
            report = await asyncio.to_thread(computed, values)
        except InputError as error:
            lab.notify(f"{error.key.lstrip('-')} {error.problem}".strip(), severity="error")
            fields = [field._replace(value=values[field.name]) for field in fields]
        else:
            await lab.app.push_screen_wait(Report(heading, *report))
            return


async def threshold(lab: "Lab") -> None:
    def answer(run: "Run", values: Mapping[str, str]) -> tuple["pd.DataFrame", str]:
        from spikelab.results.threshold import threshold

        along, metric = values["Along"], values["Metric"]
        try:
            level = float(values["Level"])
        except ValueError:
            raise InputError("must be a number, such as 0.5", "level") from None
        table = threshold(run, along, level, metric, where=values["Where"])
        remark = (
            f"Where {metric} crosses {level:g} along {along}, with a 95% interval from resampling trials."
        )
        return table, remark + f" The exponent is the a in {along} ∝ n^a." * ("exponent" in table)

    study, figure = lab.setup.study(), lab.results.plot.figure
    fields = [
        Field(
            "Along", figure.x.label if figure else "", f"An axis ({', '.join(study.axes)}) or an expression."
        ),
        Field("Level", "0.5", "The value of the metric whose crossing is wanted."),
        _metric(study),
        WHERE,
    ]
    await _ask(lab, "Threshold", fields, answer)


async def compare(lab: "Lab") -> None:
    def answer(run: "Run", values: Mapping[str, str]) -> tuple["pd.DataFrame", str]:
        from spikelab.results.compare import compare

        first, second, metric = values["First"], values["Second"], values["Metric"]
        table = compare(run, first, second, metric, values["Where"])
        return (
            table,
            f"{metric} of {first} (a) minus that of {second} (b), paired by trial, with a 95% interval.",
        )

    study = lab.setup.study()
    labels = [method.label for method in study.methods if method.estimator.simulated]
    if len(labels) < 2:
        raise InputError("A comparison needs two estimators: a adds one.")
    fields = [Field("First", labels[0], choices=labels), Field("Second", labels[1], choices=labels)]
    await _ask(lab, "Compare", [*fields, _metric(study), WHERE], answer)
