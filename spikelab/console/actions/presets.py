"""Opening, saving and editing presets. Unsaved edits and existing files are never lost without a question."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from spikelab import files
from spikelab.console.draft import made_saved_folder
from spikelab.console.job import Wish
from spikelab.console.widgets.dialogs import Ask, Choice, Choose, Field, Fill
from spikelab.console.words import explained
from spikelab.errors import InputError, SpikelabError
from spikelab.study import library
from spikelab.study.preset import Preset

if TYPE_CHECKING:
    from spikelab.console.lab import Lab

_FILE = object()


async def settle_edits(lab: "Lab") -> bool:
    """Whether the draft may be dropped now."""
    lab.setup.end_edit()
    if not lab.draft.dirty:
        return True
    question = Ask(
        f"{lab.draft.preset.name} has unsaved edits.", "Save", "Discard", "Cancel", heading="Edits"
    )
    answer = await lab.app.push_screen_wait(question)
    if answer == "Save":
        await save(lab)
    return answer == "Discard" or not lab.draft.dirty


async def wish_for_run(lab: "Lab") -> Wish | None:
    """What is to become of a run that the screen leaves. None if the user would rather stay."""
    if not lab.control.job:
        return Wish.STOP
    question = "A run is going. Stop it, or keep it running in the background?"
    answer = await lab.app.push_screen_wait(Ask(question, "Keep running", "Stop", "Cancel", heading="Run"))
    return {"Keep running": Wish.DETACH, "Stop": Wish.STOP}.get(answer or "")


async def settle_run(lab: "Lab") -> bool:
    """Whether the screen may turn to another run now."""
    if wish := await wish_for_run(lab):
        await lab.control.end(wish)
    return wish is not None


async def browse(lab: "Lab") -> None:
    choices = [
        Choice(
            each.path,
            [each.name, each.kind + " (saved)" * (each.source == "saved"), each.title],
            each.description,
        )
        for each in library.list_presets()
    ]
    choices.append(Choice(_FILE, ["Open a file", "", ""], "A preset anywhere else."))
    path = await lab.app.push_screen_wait(Choose("Presets", choices, lab.draft.preset.path))
    if path is _FILE:
        await open_file(lab)
    elif path:
        await _load(lab, _readable(path))


def _readable(source: str | Path) -> Preset:
    preset = library.find_preset(source)
    preset.data  # noqa: B018  (raises on a syntax error)
    return preset


async def open_file(lab: "Lab") -> None:
    field = Field("File", help=f"A preset's path, relative to {Path.cwd()}")
    values = await lab.app.push_screen_wait(
        Fill("Open", [field], lambda typed: _readable(Path(typed["File"])))
    )
    if values:
        await _load(lab, _readable(Path(values["File"])))


async def _load(lab: "Lab", preset: Preset) -> None:
    if await settle_edits(lab) and await settle_run(lab):
        lab.open(preset)
        lab.control.follow(None)
        lab.setup.check(final=True)


async def save(lab: "Lab") -> None:
    """A bare name goes among the user's presets. Built-in presets are never overwritten by default."""
    draft, own = lab.draft, lab.draft.preset.path

    def target(values: Mapping[str, str]) -> Path:
        name = values["Name"]
        if not name:
            raise InputError("give a name or a path")
        if "/" in name or name.lower().endswith(".toml"):
            path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111  (Path raises on an unknown user)
            path = path if path.suffix.lower() == ".toml" else path.with_name(f"{path.name}.toml")
        else:
            path = made_saved_folder() / f"{name}.toml"
        files.check_writable(path, key="")
        return path

    if own is None or own.parent == library.BUILT_IN:
        name = f"my-{draft.preset.name}"
    else:
        name = own.stem if own.parent == library.saved_folder() else str(own)
    about = "A name, under which `spikelab NAME` finds it; or a path that ends in .toml."
    while values := await lab.app.push_screen_wait(
        Fill("Save the preset", [Field("Name", name, about)], target)
    ):
        path, name = target(values), values["Name"]
        question = Ask(f"{path} exists. Replace it?", "Choose another", "Replace", heading="Save the preset")
        if (
            not path.exists()
            or draft.came_from(path)
            or await lab.app.push_screen_wait(question) == "Replace"
        ):
            try:
                draft.save(path)
            except SpikelabError as error:
                lab.notify(explained(error), severity="error")
            else:
                lab.notify(f"Saved {path}")
                lab.setup.check()
            return


async def edit(lab: "Lab") -> None:
    """The editor gets a copy, so the preset's own file changes only when the user saves."""
    preset = lab.draft.preset
    with TemporaryDirectory() as folder:
        copy = Path(folder) / f"{Path(preset.name).name[:80] or 'preset'}.toml"
        files.write_text(copy, preset.text)
        while True:
            _run_editor(lab.app, copy)
            try:
                lab.setup.change(replace(preset, text=_readable(copy).text))
                return
            except InputError as error:
                question = Ask(str(error), "Edit again", "Discard", heading="That is not TOML")
                if await lab.app.push_screen_wait(question) == "Discard":
                    return


def _run_editor(app: Any, path: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with app.suspend():
        app.lent = True
        # Through the shell, as git does: the variable may hold options.
        status = subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True, check=False).returncode
        app.lent = False
    if status:
        app.notify(
            f"The editor, {editor}, ended with status {status}. $EDITOR names another.", severity="warning"
        )


async def add_estimator(lab: "Lab") -> None:
    lab.remove_class("-full")
    await lab.setup.add_estimator()


def undo(lab: "Lab") -> None:
    if lab.draft.undo():
        lab.setup.check(final=True)
    else:
        lab.notify("There is nothing to undo.")
