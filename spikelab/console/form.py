"""A pane of keys and values. As in a spreadsheet, a row is a text field only while it is being edited,
which leaves the plain letters free for commands."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input

from spikelab.console.rows import Row
from spikelab.console.widgets.fields import Listing, TextField
from spikelab.console.words import fitted, literal
from spikelab.errors import InputError
from spikelab.study.preset import Place
from spikelab.text import one_line


class Sheet(Listing):
    """Up and down go on into the neighbouring pane."""

    def action_cursor_up(self) -> None:
        if self.highlighted:
            super().action_cursor_up()
        elif isinstance(previous := self._neighbour(-1), Sheet):
            previous.action_last()
            self.screen.set_focus(previous)

    def action_cursor_down(self) -> None:
        if self.highlighted != self.option_count - 1:
            super().action_cursor_down()
        elif isinstance(following := self._neighbour(1), Sheet):
            following.action_first()
            self.screen.set_focus(following)

    def _neighbour(self, step: int) -> Widget:
        chain = self.screen.focus_chain
        return chain[(chain.index(self) + step) % len(chain)]


class Form(Widget):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "ask('down')"),
        Binding("right", "ask('up')"),
        Binding("delete,backspace", "ask('remove')"),
        Binding("escape", "end('cancel')"),
        Binding("up", "end('accept', -1)"),
        Binding("down", "end('accept', 1)"),
    ]

    @dataclass
    class Asked(Message):
        form: "Form"
        wish: Literal["open", "up", "down", "remove"]
        typed: str = ""

    @dataclass
    class Typed(Message):
        text: str

    @dataclass
    class Ended(Message):
        how: Literal["accept", "cancel", "leave"]
        move: int = 0

    def __init__(self, title: str, id: str) -> None:
        super().__init__(id=id)
        self.border_title = title
        self.rows: list[Row] = []
        self.sheet, self.field = Sheet(compact=True), TextField()
        self.field.select_on_focus = False
        self._looks: list[object] = []
        self._label_width = 0

    def compose(self) -> ComposeResult:
        yield self.sheet
        yield self.field

    @property
    def row(self) -> Row:
        return self.rows[self.sheet.highlighted or 0]

    @property
    def editing(self) -> bool:
        return self.field.display

    def show(self, rows: list[Row], error: InputError | None) -> None:
        """The highlight stays on its key where that is still there."""
        place, index = (self.row.place, self.sheet.highlighted or 0) if self.rows else ((), 0)
        self.rows = rows
        labels = [cell_len(fitted(row.label)) for row in rows if row.kind == "value"]
        self._label_width = min(max(labels, default=0), 16) + 2
        prompts = [self._prompt(row, bool(error and row.is_blamed(error))) for row in rows]
        looks: list[object] = [(prompt.plain, prompt.spans) for prompt in prompts]
        if looks != self._looks:
            self._looks, top = looks, self.sheet.scroll_y
            self.sheet.set_options(prompts)
            self.sheet.scroll_y = top
        places = [row.place for row in rows]
        self.sheet.highlighted = places.index(place) if place in places else min(index, len(rows) - 1)

    def _prompt(self, row: Row, blamed: bool) -> Content:
        if row.kind == "add":
            return literal(f" {row.label}", "dim")
        if row.kind == "entry":
            heading = Content(f" {row.label[0]}") + literal(f" {one_line(row.label[1:])}", "bold")
            return heading + literal(f"  {row.text}", "dim")
        label = literal(
            ("!" if blamed else " ") + row.label.replace("\n", " "), "bold $text-error" if blamed else ""
        )
        label = label.truncate(self._label_width - 1, pad=True) + " "
        if row.value is None:
            return label + literal(row.default, "dim")
        return label + literal(row.text, "$text-error" if blamed else "bold")

    def go_to(self, place: Place) -> None:
        self.sheet.highlighted = [row.place for row in self.rows].index(place)
        self.screen.set_focus(self.sheet)

    def begin(self, text: str, select: bool) -> None:
        """Lay the text field over the highlighted row's value."""
        self.sheet.scroll_to_highlight()
        line = (self.sheet.highlighted or 0) - round(self.sheet.scroll_y)
        self.field.styles.offset = (self._label_width, line)
        self.field.styles.width = max(4, self.sheet.scrollable_size.width - self._label_width)
        with self.prevent(Input.Changed):
            self.field.value = text
        self.field.display = True
        self.field.cursor_position = len(text)
        if select:
            self.field.select_all()
        self.screen.set_focus(self.field, scroll_visible=False)

    def close(self) -> None:
        if self.screen.focused is self.field:
            self.screen.set_focus(self.sheet)
        self.field.display = False

    def on_key(self, event: events.Key) -> None:
        if not self.editing and event.character and event.character in "0123456789.":
            event.stop()
            self.post_message(self.Asked(self, "open", event.character))

    def on_option_list_option_selected(self) -> None:
        self.post_message(self.Asked(self, "open"))

    def action_ask(self, wish: Literal["up", "down", "remove"]) -> None:
        self.post_message(self.Asked(self, wish))

    def action_end(self, how: Literal["accept", "cancel"], move: int = 0) -> None:
        self.post_message(self.Ended(how, move))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.editing == (action == "end")

    def on_input_changed(self, event: Input.Changed) -> None:
        self.post_message(self.Typed(event.value))

    def on_input_submitted(self) -> None:
        self.action_end("accept")

    def on_input_blurred(self) -> None:
        if self.editing and self.app.app_focus:
            self.post_message(self.Ended("leave"))
