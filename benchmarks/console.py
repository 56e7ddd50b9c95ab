"""The console, through a real pseudo-terminal."""

from collections.abc import Iterator

from benchmarks import console_cases as cases
from benchmarks.harness import Figure, relative, span


def console() -> Iterator[Figure]:
    frame = cases.first_frame()
    yield relative("First frame", frame["console"], frame["bare"], "a bare Textual app")
    for preset in ("ct-vs-dt", "sdp-vs-dt"):
        yield Figure(f"A key during `{preset}`, 95th percentile", span(cases.key_latency(preset)["p95"]))
    yield Figure("Sent while idle", f"{cases.bytes_idle():.0f} B/s")
    for preset in ("quickstart", "phase-diagram"):
        yield Figure(f"Sent during `{preset}` at 200×55", f"{cases.bytes_running(preset) / 1000:.1f} kB/s")
    yield Figure("From an edit to a new 1,000-point theory curve, worst of 10", span(cases.theory_delay()))
    yield Figure("From Ctrl+C during `ct-vs-dt` to the exit", span(cases.interrupt()))
