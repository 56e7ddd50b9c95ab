"""A run's progress on standard error."""

import sys
import time

from spikelab.cli import output
from spikelab.text import duration

LOG_SECONDS = 2.0


class ProgressLine:
    """One line that is rewritten on a terminal; in a log, lines that grow rarer as the work goes on."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._started = self._written = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def update(self, fraction: float, text: str, seconds_left: float | None = None) -> None:
        line = f"{int(100 * fraction):3}%  {text}  {duration(self.elapsed)}"
        line += f", {duration(seconds_left)} left" if seconds_left else ""
        if self._live:
            full, empty = "#." if output.ascii_only else "█░"
            bar = (full * int(20 * fraction)).ljust(20, empty)
            output.to_stderr(f"\r{output.fitted(f'{bar} {line}')[: output.width() - 1]}\x1b[K")
        elif time.monotonic() - self._written >= min(max(LOG_SECONDS, self.elapsed / 10), 60):
            self._written = time.monotonic()
            output.tell(line)

    def clear(self) -> None:
        if self._live:
            output.to_stderr("\r\x1b[K")
