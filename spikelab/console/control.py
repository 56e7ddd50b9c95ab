"""The run on the screen, whether this console computes it or another process does."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from textual.screen import Screen
from textual.timer import Timer
from textual.worker import WorkerCancelled

from spikelab.console.draft import essence
from spikelab.console.job import Job, Pool, Wish
from spikelab.console.lane import Lane
from spikelab.console.words import explained
from spikelab.engine import catalog
from spikelab.study.preset import Preset

POLL_SECONDS = 0.2


class Control:
    """Progress is read from the run's file in both cases. `changed` is told of every news."""

    def __init__(self, screen: Screen[Any], pool: Pool, changed: Callable[[], None]) -> None:
        self._screen, self.pool, self._changed = screen, pool, changed
        self.path: Path | None = None
        self.info: catalog.RunInfo | None = None
        self.job: Job | None = None
        self._preset: Preset | None = None
        self._next: Preset | None = None
        self._closing = False
        self._timer: Timer | None = None
        self._polls = Lane(screen, self._unreadable)

    @property
    def running(self) -> bool:
        return self.job is not None or (self.info is not None and self.info.status == "running")

    def holds(self, preset: Preset) -> bool:
        """Whether the run's latest study has this preset's table."""
        return self._preset is not None and essence(self._preset) == essence(preset)

    def follow(self, path: Path | None, preset: Preset | None = None) -> None:
        """Show a stored run, whose latest study is `preset`, or none. A job must have ended."""
        self.path, self._preset, self.info = path, preset, None
        self._poll()
        self._changed()

    def start(self, preset: Preset) -> None:
        """Compute what is missing. A job on other settings is stopped first."""
        if self._closing:
            return
        if self.job:
            self._next = preset
            self.job.ask(Wish.STOP)
            return
        kinds = {str(each.get(("model", "kind"))).lower() for each in (preset, self._preset or preset)}
        self.job = Job(preset, self.path if len(kinds) == 1 else None, self.pool)
        self._screen.run_worker(self._attend(self.job))
        self._poll()
        self._changed()

    async def _attend(self, job: Job) -> None:
        try:
            await self._screen.run_worker(job.work, "run", thread=True).wait()
        except WorkerCancelled:  # the console is leaving; the thread goes on until it has met the wish
            return
        self._adopt(job)
        self.job, following, self._next = None, self._next, None
        if isinstance(job.error, catalog.AlreadyRunning) and self.path != job.error.path:
            self._screen.notify(f"This study is already running, as {job.error.path.stem}. Showing that run.")
            self.follow(job.error.path, job.preset)
        elif isinstance(job.error, catalog.AlreadyRunning):
            self._screen.notify(
                "The run is going elsewhere: s stops it, n starts a new one.", severity="warning"
            )
        elif job.error:
            self._screen.notify(explained(job.error), severity="error", timeout=15)
        elif job.detached and job.path:
            self._screen.notify(f"Run {job.path.stem} goes on in the background, also after you quit.")
        if following:
            self.start(following)
        elif self.path:
            self._poll()
        else:
            self._changed()

    async def end(self, wish: Wish) -> None:
        """Stop or detach this console's job, and wait for that."""
        self._next = None
        if self.job:
            self.job.ask(wish)
            self._changed()
        while self.job:
            await asyncio.sleep(0.02)

    def close(self, wish: Wish) -> None:
        """The console is leaving. The first wish stands. Safe in a signal handler."""
        stopping = self.job and self.job.wish is Wish.STOP and self._next is None
        if self.job and not (self._closing or stopping):
            self.job.ask(wish)
        self._closing = True

    def _adopt(self, job: Job) -> None:
        if job.path:
            self.path, self._preset = job.path, job.preset

    def _poll(self) -> None:
        if self.job:
            self._adopt(self.job)
        if path := self.path:
            self._polls.submit(lambda: catalog.info(path), self._polled)
        else:
            self._poll_again()

    def _polled(self, info: catalog.RunInfo) -> None:
        if info.path == self.path:
            self.info = info
            self._changed()
        self._poll_again()

    def _poll_again(self) -> None:
        if self._timer:
            self._timer.stop()
        if self.running:
            self._timer = self._screen.set_timer(POLL_SECONDS, self._poll)

    def _unreadable(self, error: Exception) -> None:
        self._screen.notify(explained(error), severity="error")
        if self.job:
            self._poll_again()
        else:
            self.follow(None)
