"""Getting results out: asking for a file without losing another, and the clipboard."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from spikelab.console.widgets.dialogs import Ask, Dialog, Field, Fill
from spikelab.console.widgets.table import Table
from spikelab.console.words import explained, literal
from spikelab.errors import InputError, SpikelabError
from spikelab.results import targets
from spikelab.text import counted

if TYPE_CHECKING:
    import pandas as pd

CLIPBOARD_BYTES = 74_000
"""What terminals commonly take: 100,000 bytes once encoded."""


async def ask_file(
    app: App[Any],
    heading: str,
    suggestion: str,
    suffixes: Sequence[str],
    more: Sequence[Field] = (),
    check: Callable[[Mapping[str, str]], object] = dict,
) -> tuple[Path, dict[str, str]] | None:
    """A path that can be written, with the values of `more` fields. An existing file takes a second yes."""

    def checked(values: Mapping[str, str]) -> None:
        try:
            targets.check_targets([Path(values["File"])], suffixes)
        except InputError as error:
            raise InputError(error.problem) from None
        except (RuntimeError, OSError) as error:  # ~ of an unknown user, or too long a name
            raise InputError(str(error)) from None
        check(values)

    fields = [Field("File", suggestion, f"Ends in {', '.join(suffixes)}. Relative to {Path.cwd()}"), *more]
    while values := await app.push_screen_wait(Fill(heading, fields, checked)):
        path = Path(values["File"]).expanduser()
        question = Ask(f"{path} exists. Replace it?", "Choose another", "Replace", heading=heading)
        if not path.exists() or await app.push_screen_wait(question) == "Replace":
            return path, values
        fields = [field._replace(value=values[field.name]) for field in fields]
    return None


async def copy_table(app: App[Any], frame: "pd.DataFrame", suffix: str = ".tsv") -> None:
    """Through the terminal, so that it works over SSH."""
    from spikelab.results.formats import table_text

    text = await asyncio.to_thread(table_text, frame.head(CLIPBOARD_BYTES), suffix)
    copy_text(app, text, counted(len(frame), "row"))


def copy_text(app: App[Any], text: str, what: str) -> None:
    if len(text.encode()) > CLIPBOARD_BYTES:
        app.notify("That is too much for a terminal's clipboard; export a file.", severity="warning")
    else:
        app.copy_to_clipboard(text)
        app.notify(f"Sent {what} to the clipboard. Under tmux that needs `set-clipboard on`.", markup=False)


class Report(Dialog[None]):
    """A table that answers a question, to read, copy or export."""

    DEFAULT_CSS = "Report Static { margin-bottom: 1; } Report #details { height: 2; margin: 0; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("e", "export"),
        Binding("c", "copy"),
        Binding("q", "answer"),
    ]
    KEYS = (("enter", "sort"), ("e", "export"), ("c", "copy"), ("esc", "close"))

    def __init__(self, heading: str, frame: "pd.DataFrame", brief: "pd.DataFrame", remark: str) -> None:
        """`brief` is shown under the remark; `frame` is what is exported."""
        super().__init__(heading, classes="-large")
        self._frame, self._brief, self._remark = frame, brief, remark

    def contents(self) -> ComposeResult:
        yield Static(literal(self._remark), classes="muted")
        yield Table()
        yield Static(id="details", classes="muted")

    def on_mount(self) -> None:
        self.query_one(Table).show(self._brief)

    def on_table_highlighted(self, event: Table.Highlighted) -> None:
        self.query_one("#details", Static).update(literal(event.details), layout=False)

    async def action_copy(self) -> None:
        await copy_table(self.app, self._frame)

    @work
    async def action_export(self) -> None:
        from spikelab.results.export import write_table

        if answer := await ask_file(self.app, "Export", f"{self._heading.lower()}.csv", targets.TABLES):
            try:
                await asyncio.to_thread(write_table, self._frame, answer[0])
            except SpikelabError as error:
                self.notify(explained(error), severity="error", markup=False)
            else:
                self.notify(f"Wrote {answer[0].absolute()}", markup=False)
