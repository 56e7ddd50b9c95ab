"""What the bars say, by what has the focus."""

from typing import TYPE_CHECKING

from spikelab.console.commands import COMMANDS
from spikelab.console.widgets.table import Table

if TYPE_CHECKING:
    from spikelab.console.lab import Lab

_SWEEPS = "Or a list (10, 20, 50), a range (10..150 step 10, 1..100 count 5 log) or an expression (2 * n)."
_PLOT = "Arrows or a click read values off the plot; 1 to 9 switch a series off and on."


def _in_results(lab: "Lab") -> bool:
    return lab.focused in lab.results.views.values()


def lecture(lab: "Lab") -> str:
    """With the forms out of sight, the value that + and - change is shown here."""
    row = lab.setup.form.row
    value = f"{row.label.strip()} = {row.text or row.default}" if row.kind == "value" else ""
    parts = ["live"] * lab.results.lecture + [value] * (lab.results.lecture and lab.has_class("-full"))
    return ": ".join(filter(None, parts))


def notes(lab: "Lab", details: str) -> tuple[str, str, str]:
    """The main text, a hint, and the main text's style."""
    setup, row = lab.setup, lab.setup.form.row
    if error := setup.fault:
        return str(error), "", "bold $text-error"
    if isinstance(lab.focused, Table):
        return details or lab.results.regime, "", ""
    if _in_results(lab):
        return lab.results.regime, _PLOT, ""
    if setup.editing and (parameter := row.parameter) and parameter.kind != "text":
        sweeps = parameter.kind in ("count", "real") and len(row.place) > 1 and row.place[0] != "plot"
        return "", f"{row.help} Give {parameter.valid}. {_SWEEPS * sweeps}", ""
    return lab.results.regime, row.help, ""


def keys(lab: "Lab") -> list[tuple[str, str, str]]:
    """The footer, most useful first."""

    def named(*names: str) -> list[tuple[str, str, str]]:
        return [(COMMANDS[name].key, name, f"screen.do('{name}')") for name in names]

    if lab.setup.editing:
        own = [("enter", "accept", ""), ("esc", "cancel", ""), ("^r", "run", "screen.do('run')")]
        return [*own, ("^p", "commands", "screen.do('commands')"), ("^q", "quit", "app.quit")]
    control, results = lab.control, lab.results
    running = named("stop", "detach") if control.job else named("stop") if control.running else named("run")
    if not _in_results(lab):
        row = lab.setup.form.row
        own = [("enter", "edit", ""), ("←→", "nudge", "")] if row.kind == "value" else [("enter", "open", "")]
        own += [("del", "remove", "")] * (row.kind == "entry")
        rest = named("presets", "view", "export", "history", "save", "full", "live")
    elif results.view == "plot":
        own = [("x", "axis", "screen.do('axis')"), *named("metric")]
        own += [("[ ]", "slice", "screen.do('slice')")] * bool(
            results.plot.figure and results.plot.figure.slices
        )
        rest = named("view", "export", "full", "overlay", "threshold", "presets", "history", "live")
    else:
        own = [("enter", "sort", ""), *named("metrics") * (results.view == "table")]
        rest = named("view", "export", "copy", "full", "compare", "presets", "history")
    return [*running, *own, *rest, ("tab", "pane", "app.focus_next"), *named("commands", "help", "quit")]
