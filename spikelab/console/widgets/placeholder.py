"""What an empty pane says."""

import textwrap

from rich.segment import Segment
from textual.strip import Strip
from textual.widget import Widget

from spikelab.console.words import fitted


def placeholder_line(widget: Widget, words: str, y: int) -> Strip:
    """Row `y` of a widget that holds only these words, centred."""
    width, height = widget.size
    lines = textwrap.wrap(fitted(words), max(1, min(width - 4, 60)))
    index = y - (height - len(lines)) // 2
    text = lines[index].center(width) if 0 <= index < len(lines) else ""
    return Strip([Segment(text, widget.rich_style)]).adjust_cell_length(width, widget.rich_style)
