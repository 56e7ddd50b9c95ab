"""Timing calls and commands."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SPIKELAB = str(Path(sys.executable).with_name("spikelab"))


class Figure(NamedTuple):
    work: str
    ours: str
    beside: str = ""
    ratio: str = ""


class Cost(NamedTuple):
    seconds: float
    parent_bytes: int
    worker_bytes: int
    """The peak resident memory of the largest worker."""


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2]


def quietly(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True, stdin=subprocess.DEVNULL)


def spikelab(*arguments: object) -> Cost:
    """The whole command as a user meets it, from start-up to the printed table."""
    started, peaks = time.perf_counter(), {}
    command = [SPIKELAB, *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while True:
            try:
                _, messages = process.communicate(timeout=0.1)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error, OSError, IndexError):
                    peaks |= {each.pid: _peak(each.pid) for each in (process, *process.children())}
    if process.returncode:
        raise RuntimeError(f"{command} failed: {messages}")
    return Cost(time.perf_counter() - started, peaks.pop(process.pid, 0), max(peaks.values(), default=0))


def _peak(pid: int) -> int:
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def run(preset: str, *settings: str, workers: int | None = None) -> Cost:
    options = [f"--set={each}" for each in settings] + [f"--workers={workers}"] * bool(workers)
    return spikelab("run", preset, *options)


def span(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 3 else f"{ratio:.2f}×"


def faster(work: str, ours: float, theirs: float, beside: str) -> Figure:
    ratio = f"{times(theirs / ours)} faster" if ours <= theirs else f"{times(ours / theirs)} slower"
    return Figure(work, span(ours), f"{beside}: {span(theirs)}", ratio)


def relative(work: str, ours: float, theirs: float, beside: str) -> Figure:
    return Figure(work, span(ours), f"{beside}: {span(theirs)}", f"{times(ours / theirs)} its time")
