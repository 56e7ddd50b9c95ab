"""The commands that open the console."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from spikelab import api
from spikelab.cli import output
from spikelab.errors import InputError
from spikelab.study.library import DEFAULT, find_preset
from spikelab.study.preset import Preset


def console(options: Namespace) -> int:
    piped = options.preset == "-"
    _need_terminal(keyboard=not piped)
    api.load_plugins(options.plugin)
    preset = find_preset(options.preset or DEFAULT)
    if options.preset or options.set:
        from spikelab.study.overrides import overridden
        from spikelab.study.study import resolve

        preset = overridden(preset, options.set)
        resolve(preset)
    if piped:
        os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDONLY), 0)
    return _launch(options, preset, chosen=bool(options.preset or options.set), start=options.run)


def watch(options: Namespace) -> int:
    from spikelab.engine.catalog import find_run, info

    path = info(find_run(options.run)).path
    _need_terminal(keyboard=True)
    api.load_plugins(options.plugin)
    return _launch(options, find_preset(DEFAULT), watch=path)


def _need_terminal(keyboard: bool) -> None:
    if not (sys.stdout.isatty() and (sys.stdin.isatty() or not keyboard)):
        raise InputError("the console needs a terminal: connect with `ssh -t`, or use `spikelab run PRESET`")


def _launch(
    options: Namespace, preset: Preset, chosen: bool = False, start: bool = False, watch: Path | None = None
) -> int:
    from spikelab.console import launch

    return launch(
        preset,
        chosen=chosen,
        start=start,
        watch=watch,
        executor=options.executor,
        workers=options.workers,
        ascii_only=output.ascii_only,
    )
