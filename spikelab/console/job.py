"""A run as the console computes it, in a worker thread that never waits for the screen."""

import threading
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from spikelab.study.preset import Preset
from spikelab.study.study import resolve

if TYPE_CHECKING:
    from spikelab.engine.executors import Executor


class Wish(Enum):
    STOP = auto()
    DETACH = auto()


class Pool:
    """The executor, opened for the first run and kept warm for the next."""

    def __init__(self, kind: str = "processes", workers: int | None = None) -> None:
        self.kind, self.workers = kind, workers
        self._executor: Executor | None = None

    def open(self) -> "Executor":
        from spikelab.engine.executors import open_executor

        self._executor = self._executor or open_executor(self.kind, self.workers)
        return self._executor

    def close(self) -> None:
        if self._executor:
            self._executor.close()
            self._executor = None


class Job:
    """Computes what the run at `extends` lacks of a preset; a new run if that is None."""

    def __init__(self, preset: Preset, extends: Path | None, pool: Pool) -> None:
        self.preset, self._extends, self._pool = preset, extends, pool
        self.path: Path | None = None
        """Set once the run's file holds this study."""
        self.wish: Wish | None = None
        self.error: Exception | None = None
        self.detached = False
        self.over = threading.Event()

    def ask(self, wish: Wish) -> None:
        self.wish = wish

    def work(self) -> None:
        try:
            self._compute()
        except Exception as error:
            self.error = error
        finally:
            self.over.set()

    def _compute(self) -> None:
        from spikelab.engine.runner import Runner

        study, executor = resolve(self.preset), self._pool.open()
        executor.admit(study)
        if self.wish is Wish.STOP:
            return
        with Runner.reopen(self._extends, study) if self._extends else Runner.create(study) as runner:
            self.path = runner.path
            finished = runner.compute(executor, lambda: self.wish is not None)
            if not finished and self.wish is Wish.DETACH and not runner.stop_requested():
                runner.detach(self._pool.kind, self._pool.workers)
                self.detached = True
