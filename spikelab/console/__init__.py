"""The console. Nothing heavy is imported before its first frame; what needs NumPy runs in threads."""

import gc
import os
from pathlib import Path

from spikelab.study.preset import Preset


def launch(
    preset: Preset,
    *,
    chosen: bool = True,
    start: bool = False,
    watch: Path | None = None,
    executor: str = "processes",
    workers: int | None = None,
    ascii_only: bool = False,
) -> int:
    """Open the console and return its exit status. Unless the preset was `chosen`, a running run is shown."""
    # A key's effect can take two or three frames to show. Frames are drawn only when something has changed.
    os.environ.setdefault("TEXTUAL_FPS", "200")
    gc.disable()  # until the first frame: starting makes many objects and no garbage
    from spikelab.console.life import serve

    return serve(preset, chosen, start, watch, executor, workers, ascii_only)
