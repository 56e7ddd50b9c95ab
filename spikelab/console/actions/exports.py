"""Files and the clipboard. They get what the screen shows: the study in the forms, with its trials."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from spikelab.console.actions.answers import WHERE
from spikelab.console.actions.views import shown_figure
from spikelab.console.widgets.dialogs import Choice, Choose, Field
from spikelab.console.widgets.saving import ask_file, copy_table, copy_text
from spikelab.console.words import ascii_only
from spikelab.errors import InputError
from spikelab.results import targets
from spikelab.study.study import Study

if TYPE_CHECKING:
    from spikelab.console.analysis import Picture
    from spikelab.console.lab import Lab
    from spikelab.results.figure import Figure

_FORMATS = {
    ".csv": ("table", "a row per cell, estimator and metric"),
    ".tsv": ("table", "the same, with tabs"),
    ".json": ("table", "a list of records"),
    ".md": ("table", "Markdown"),
    ".tex": ("table", "LaTeX booktabs, estimators side by side"),
    ".pdf": ("figure", "the plot as it is set up here, for a paper"),
    ".svg": ("figure", "the same, with text that can be edited"),
    ".png": ("figure", "the same, at 300 dots an inch"),
    ".txt": ("figure", "the same, in characters"),
    ".toml": ("preset", "reproduces the run"),
    ".sqlite": ("run", "every trial; opens on another machine"),
}
_SHAPES = _LONG, _WIDE, _RAW = "summary", "estimators side by side", "single trials"
_SELECTION = (
    Field("Metrics", help="Such as success, overlap. Empty for all."),
    Field("Estimators", help="Labels, with commas. Empty for all."),
    WHERE,
    Field("Rows", choices=_SHAPES),
)


async def export(lab: "Lab") -> None:
    study, results = lab.setup.study(), lab.results
    choices = [Choice(suffix, [suffix, *about]) for suffix, about in _FORMATS.items()]
    suffix = await lab.app.push_screen_wait(Choose("Export", choices))
    if suffix is None:
        return
    kind = _FORMATS[suffix][0]
    listing = results.view if kind == "table" and results.view in ("theory", "failures") else ""
    name = "-".join(filter(None, [study.preset.name, listing.replace("theory", "landmarks")])) + suffix
    suffixes = [each for each, (other, _) in _FORMATS.items() if other == kind]
    more = _SELECTION if kind == "table" and not listing else ()

    def check(values: Mapping[str, str]) -> None:
        if more and results.picture:
            results.picture.check_selection(*_selection(values))

    answer = await ask_file(lab.app, f"Export the {kind}", name, suffixes, more, check)
    if answer is None:
        return
    target, values = answer
    async with lab.exporting:
        if kind == "figure":
            figure = await _figure(lab)
            from spikelab.results.export import write_figure

            await asyncio.to_thread(write_figure, figure, target, ascii_only())
        else:
            await asyncio.to_thread(_write, study, lab.control.path, target, listing, values)
    lab.notify(f"Wrote {target.absolute()}")


async def _picture(lab: "Lab") -> "Picture":
    """That of the forms, even if the last edit is not on the screen yet."""
    lab.setup.study()
    lab.update()
    return await lab.results.current()


async def _figure(lab: "Lab") -> "Figure":
    await _picture(lab)
    return shown_figure(lab).without(lab.results.plot.hidden)


def _selection(values: Mapping[str, str]) -> tuple[list[str], list[str], str]:
    metrics, estimators = ([values[name]] if values.get(name) else [] for name in ("Metrics", "Estimators"))
    return metrics, estimators, values.get("Where", "")


def _write(study: Study, path: Path | None, target: Path, listing: str, values: Mapping[str, str]) -> None:
    from spikelab import api
    from spikelab.console.analysis import stored_run
    from spikelab.results import export, select

    run = stored_run(study, path)
    metrics, estimators, where = _selection(values)
    wide, raw = values.get("Rows") == _WIDE, values.get("Rows") == _RAW
    if listing == "theory":
        export.write_table(api.landmarks(study), target)
    elif run and listing:
        export.write_table(run.failures(), target)
    elif run:
        api.export(run, target, metric=metrics, estimator=estimators, where=where, wide=wide, raw=raw)
    elif raw or listing or targets.suffix(target) == targets.RUN_FILE:
        raise InputError("There are no trials yet: r runs the study.")
    else:
        table = api.theory(study)
        kept = select.selected(table, study, metrics, estimators, where)
        export.write_results(study, lambda: table[kept].reset_index(drop=True), target, study.plot, wide)


async def copy(lab: "Lab") -> None:
    """The view on the screen: a table with tabs, which spreadsheets take, or the plot in characters."""
    results = lab.results
    if table := results.tables.get(results.view):
        await _picture(lab)
        if table.frame is None:
            raise InputError("There is nothing to copy yet.")
        await copy_table(lab.app, table.frame)
        return
    choices = [
        Choice(".tsv", ["table", "with tabs, for a spreadsheet"]),
        Choice(".md", ["table", "Markdown"]),
        Choice(".tex", ["table", "LaTeX"]),
        Choice(".txt", ["plot", "in characters"]),
        Choice(".toml", ["preset", ""]),
    ]
    suffix = await lab.app.push_screen_wait(Choose("Copy to the clipboard", choices))
    if suffix == ".toml":
        copy_text(lab.app, lab.draft.preset.text, "the preset")
    elif suffix == ".txt":
        figure = await _figure(lab)
        from spikelab.results.render import draw

        copy_text(lab.app, draw(figure, 80, 24, ascii_only=ascii_only()).plain, "the plot")
    elif suffix:
        picture = await _picture(lab)
        await copy_table(lab.app, await asyncio.to_thread(picture.plotted_rows), suffix)
