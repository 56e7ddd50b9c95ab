"""A sortable view of a DataFrame. Only the rows on the screen are formatted, so it may be long."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size, Spacing
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from spikelab.console.lane import Lane
from spikelab.console.widgets.placeholder import placeholder_line
from spikelab.console.words import ascii_only, fitted

if TYPE_CHECKING:
    import pandas as pd

WIDEST = 70


class _Column(NamedTuple):
    name: str
    values: Sequence[Any]
    text: Callable[[Any], str]
    width: int
    numeric: bool


def _prepared(frame: "pd.DataFrame", order: tuple[str, bool] | None) -> list[_Column]:
    """Widths are those of the first rows, the last, and some between."""
    import pandas as pd

    from spikelab.results.digits import plain

    if order and order[0] in frame:
        frame = frame.sort_values(order[0], ascending=order[1], kind="stable")
    columns = []
    for name, column in frame.items():
        values, numeric = column.array, pd.api.types.is_numeric_dtype(column)
        text = partial(plain, digits={"se": 2, "low": 3, "high": 3}.get(name, 4) if "se" in frame else 4)
        sample = [*values[:40], *values[:: len(values) // 40 + 1], *values[-40:]]
        floats = [plain(column.min(), 4), plain(column.max(), 4)] if numeric else []
        longest = max(cell_len(fitted(each)) for each in (f"{name}", *floats, *map(text, sample)))
        columns.append(_Column(str(name), values, text, min(longest, WIDEST) + 1, numeric))
    return columns


class Table(ScrollView, can_focus=True):
    """Call `show` with a DataFrame, or with None and the words for an empty pane."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"table--heading", "table--column", "table--cursor"}
    DEFAULT_CSS = """
    Table {
        height: 1fr;
        scrollbar-size: 1 1;
        & > .table--heading { background: $panel; text-style: bold; }
        & > .table--column { background: $panel; text-style: bold; }
        &:focus > .table--column { color: $text-accent; text-style: bold underline; }
        &:focus > .table--cursor { background: $block-cursor-background; color: $block-cursor-foreground; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1, 0)"),
        Binding("down", "move(1, 0)"),
        Binding("left", "move(0, -1)"),
        Binding("right", "move(0, 1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "page(-10_000_000)"),
        Binding("end", "page(10_000_000)"),
        Binding("enter", "sort"),
    ]

    @dataclass
    class Highlighted(Message):
        details: str
        """The long texts of the row under the cursor, in full."""

    def __init__(self, empty: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.frame: pd.DataFrame | None = None
        self._empty = empty
        self._columns: list[_Column] = []
        self._order: tuple[str, bool] | None = None
        self._row = self._column = 0
        self._lane = Lane(self)

    def show(self, frame: "pd.DataFrame | None", empty: str = "") -> None:
        self.frame, self._empty = frame, empty or self._empty
        order = self._order
        self._lane.submit(lambda: [] if frame is None or frame.empty else _prepared(frame, order), self._set)

    def _set(self, columns: list[_Column]) -> None:
        self._columns = columns
        self.virtual_size = Size(sum(each.width + 1 for each in columns), self._length + 1)
        self._row, self._column = self._within(self._row, self._column)
        self.refresh()
        self._tell()

    @property
    def _length(self) -> int:
        return len(self._columns[0].values) if self._columns else 0

    def _within(self, row: int, column: int) -> tuple[int, int]:
        return max(0, min(row, self._length - 1)), max(0, min(column, len(self._columns) - 1))

    def render_line(self, y: int) -> Strip:
        if not self._columns:
            return placeholder_line(self, self._empty, y)
        (left, top), style = self.scroll_offset, self.rich_style
        row = top + y - 1
        if y == 0:
            style = self.get_component_rich_style("table--heading")
            chosen = self.get_component_rich_style("table--column")
            segments = [
                Segment(_cell(each, each.name, self._arrow(each)), chosen if at == self._column else style)
                for at, each in enumerate(self._columns)
            ]
        elif row < self._length:
            style += self.get_component_rich_style("table--cursor") if row == self._row else None
            segments = [
                Segment("".join(_cell(each, each.text(each.values[row])) for each in self._columns), style)
            ]
        else:
            segments = []
        return Strip(segments).crop_extend(left, left + self.size.width, style)

    def _arrow(self, column: _Column) -> str:
        sorted_by_it = self._order and self._order[0] == column.name
        return ("v^" if ascii_only() else "▼▲")[self._order[1]] if self._order and sorted_by_it else " "

    def action_move(self, down: int, right: int) -> None:
        if not self._columns:
            return
        lines = {self._row + 1}
        self._row, self._column = self._within(self._row + down, self._column + right)
        left = sum(each.width + 1 for each in self._columns[: self._column])
        cell = Region(left, self._row + 1, self._columns[self._column].width + 1, 1)
        self.scroll_to_region(
            cell,
            spacing=Spacing(1, 0, 0, 0),
            animate=False,
            immediate=True,
            x_axis=bool(right),
            y_axis=bool(down),
        )
        for line in lines | {self._row + 1, self.scroll_offset.y}:
            self.refresh_line(line)
        self._tell()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2), 0)

    def action_sort(self) -> None:
        """Ascending, then descending, then as it came."""
        if self._columns:
            name = self._columns[self._column].name
            self._order = {(name, True): (name, False), (name, False): None, None: (name, True)}.get(
                self._order, (name, True)
            )
            self.show(self.frame)

    def on_click(self, event: events.Click) -> None:
        if self._columns and (offset := event.get_content_offset(self)):
            ends = accumulate(each.width + 1 for each in self._columns)
            column = sum(end <= offset.x + self.scroll_offset.x for end in ends)
            row = offset.y + self.scroll_offset.y - 1 if offset.y else self._row
            self.action_move(row - self._row, column - self._column)
            if offset.y == 0:
                self.action_sort()

    def on_focus(self) -> None:
        self._tell()

    def _tell(self) -> None:
        if self.has_focus:
            texts = (each.text(each.values[self._row]) for each in self._columns if not each.numeric)
            self.post_message(self.Highlighted("  ".join(text for text in texts if len(text) > 20)))


def _cell(column: _Column, text: str, end: str = " ") -> str:
    """A number is never cut: one that is wider than its column moves the rest of its row."""
    text = fitted(text)
    if column.numeric:
        return text.rjust(column.width) + end
    return set_cell_size(f" {text}", column.width) + end
