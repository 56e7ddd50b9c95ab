"""The Textual application: themes, and the ways of leaving."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.filter import LineFilter, NoColor

from spikelab.console import themes
from spikelab.console.actions import presets
from spikelab.console.job import Wish
from spikelab.console.lab import Lab
from spikelab.console.words import fitted

INTERRUPTED = 130


class Console(App[None]):
    TITLE = "spikelab"
    CSS_PATH = "console.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours lists the keys, and sends nothing while it waits
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", priority=True),
        Binding("ctrl+c", "interrupt", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]

    def __init__(
        self, lab: Callable[[], Lab], ascii_only: bool = False, driver: type[Driver] | None = None
    ) -> None:
        super().__init__(driver_class=driver)
        self._make_lab, self.ascii_only = lab, ascii_only
        self.animation_level = "none"
        self.edits_settled = False
        """The user has said what becomes of unsaved edits."""
        self.lent = False
        """The terminal is an editor's for now, and so is Ctrl+C."""
        self._asking = False
        self._early_signal = 0
        self._events: asyncio.AbstractEventLoop | None = None
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        wanted = themes.remembered()
        self.theme = wanted if wanted in self.available_themes else themes.DARK.name

    def get_default_screen(self) -> Lab:
        self.lab = self._make_lab()  # widgets can be made only while the app runs
        self._events = asyncio.get_running_loop()
        if self._early_signal:
            self.signalled(self._early_signal)
        return self.lab

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Under NO_COLOR, Textual's own filters would send greys."""
        return [NoColor()] if self.no_color else super().get_line_filters()

    @property
    def sent(self) -> int:
        """The bytes written to the terminal so far."""
        return int(getattr(self._driver, "sent", 0))

    def notify(self, message: str, **settings: Any) -> None:
        """Messages hold users' text, so they are never markup."""
        settings["markup"] = False
        super().notify(fitted(message), **settings)

    def signalled(self, number: int) -> None:
        """From a signal handler. The run hears of it at once, even if the screen is stuck on a dead link."""
        if number == signal.SIGINT and self.lent:
            return
        wish, status = (Wish.DETACH, 0) if number == signal.SIGHUP else (Wish.STOP, INTERRUPTED)
        if self._events is None:
            self._early_signal = number
            return
        self.lab.control.close(wish)
        self._events.call_soon_threadsafe(self.leave, wish, status)

    def leave(self, wish: Wish, status: int = 0) -> None:
        self.lab.control.close(wish)
        self.exit(return_code=status)

    def action_interrupt(self) -> None:
        self.leave(Wish.STOP, INTERRUPTED)

    async def action_quit(self) -> None:
        if not self._asking:
            self._asking = True
            self._ask_and_leave()

    @work
    async def _ask_and_leave(self) -> None:
        try:
            if (wish := await presets.wish_for_run(self.lab)) and await presets.settle_edits(self.lab):
                self.edits_settled = True
                if self.lab.exporting.locked():
                    self.notify("Leaving once the export is written.")
                async with self.lab.exporting:
                    self.leave(wish)
        finally:
            self._asking = False
