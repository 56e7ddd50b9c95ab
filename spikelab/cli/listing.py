"""The commands that list, stop and delete."""

import time
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from spikelab.cli import output


def _write(records: Sequence[dict[str, Any]], columns: Sequence[str], targets: Sequence[str]) -> None:
    if targets:
        import pandas as pd

        from spikelab.results.export import write_table
        from spikelab.results.targets import TABLES, check_targets

        check_targets(targets, TABLES)
        for target in targets:
            write_table(pd.DataFrame(records, columns=columns), target)


def presets(options: Namespace) -> int:
    from spikelab.study.library import list_presets

    found = list_presets()
    _write([each._asdict() | {"path": str(each.path)} for each in found], found[0]._fields, options.out)
    if "-" not in options.out:
        rows = [(each.name, each.kind, each.source, each.title) for each in found]
        output.show_columns([("name", "kind", "source", "title"), *rows])
    return output.DONE


def runs(options: Namespace) -> int:
    from spikelab.engine.catalog import list_runs

    columns = (
        "id",
        "name",
        "status",
        "trials_done",
        "trials",
        "started",
        "revisions",
        "kind",
        "preset",
        "title",
        "path",
    )
    records: list[dict[str, Any]] = [
        run._asdict()
        | {
            "trials_done": run.trials_done,
            "started": time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started)) if run.started else "",
            "path": str(run.path),
        }
        for run in list_runs()
    ]
    _write(records, columns, options.out)
    if "-" in options.out:
        return output.DONE
    rows = [
        (
            *(run["id"], run["name"], run["status"], f"{run['trials_done']}/{run['trials']}", run["started"]),
            (run["preset"] or run["title"])
            + (f" (revision {run['revisions']})" if run["revisions"] > 1 else ""),
        )
        for run in records
    ]
    output.show_columns([("id", "name", "status", "trials", "started", "preset"), *rows])
    if not rows:
        output.tell("No runs yet. Start one with `spikelab run quickstart`.")
    return output.DONE


def stop(options: Namespace) -> int:
    from spikelab.engine import catalog

    path = catalog.find_run(options.run)
    stopped = catalog.stop(path)
    run = catalog.info(path)
    state = f"{run.trials_done} of {run.trials} trials are stored"
    output.tell(
        f"Stopped run {run.id}; {state}."
        if stopped
        else f"Run {run.id} is not running ({run.status}); {state}."
    )
    if run.status != "finished":
        output.tell(f"Resume with: {catalog.resume_command(path)}")
    return output.DONE


def delete(options: Namespace) -> int:
    from spikelab.engine import catalog

    for path in dict.fromkeys(map(catalog.find_run, options.runs)):
        catalog.delete(path)
        output.tell(f"Deleted run {path.stem}.")
    return output.DONE
