"""What forms and dialogs are made of."""

from collections.abc import Sequence
from typing import ClassVar

from rich.style import Style
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Input, OptionList, Static

from spikelab.console.words import fitted, literal
from spikelab.text import one_line, printable


class TextField(Input):
    """One line. Its cursor does not blink, since an idle console sends nothing."""

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(
            printable(value), fitted(placeholder), restrict=r"[^\x00-\x1f\x7f-\x9f]*", compact=True
        )
        self.cursor_blink = False


class Switch(Static, can_focus=True):
    """One of a few words. Space, the side arrows or a click turn to the next."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space,right", "turn(1)"), Binding("left", "turn(-1)")]

    class Turned(Message):
        pass

    def __init__(self, choices: Sequence[str], value: str) -> None:
        super().__init__()
        self.choices, self.value = choices, value

    def render(self) -> Content:
        return literal(f"< {one_line(self.value)} >")

    def action_turn(self, step: int) -> None:
        self.value = self.choices[(self.choices.index(self.value) + step) % len(self.choices)]
        self.refresh()
        self.post_message(self.Turned())

    def on_click(self) -> None:
        self.action_turn(1)


class Listing(OptionList):
    """Options of one line each. Without colours the highlighted one is reversed, which CSS cannot do."""

    def render_line(self, y: int) -> Strip:
        strip = super().render_line(y)
        active = self.app.no_color and (self.has_focus or not self.can_focus)
        if active and self.scroll_offset.y + y == self.highlighted:
            return strip.apply_style(Style(reverse=True))
        return strip
