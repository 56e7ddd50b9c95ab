"""The commands that compute trials."""

import pickle
import signal
import sys
from argparse import Namespace
from contextlib import redirect_stdout, suppress
from pathlib import Path

from spikelab import api
from spikelab.cli import output
from spikelab.cli.progress import ProgressLine
from spikelab.engine import catalog
from spikelab.engine.executors import Executor, open_executor
from spikelab.engine.revisions import recall
from spikelab.engine.runner import Progress, Runner
from spikelab.engine.store import Store
from spikelab.errors import InputError, SpikelabError
from spikelab.results import targets
from spikelab.study.study import Study, resolve
from spikelab.text import counted, duration

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


def run(options: Namespace) -> int:
    return _start(options, api.load_preset(options.preset, options.set, options.plugin))


def resume(options: Namespace) -> int:
    path = catalog.find_run(options.run)
    if options.inherited_lock is not None:  # from Runner.detach, which sends the plug-ins along
        study = resolve(recall(Store(path))[0], pickle.load(sys.stdin.buffer))
    elif options.preset:
        study = api.load_preset(options.preset, options.set, options.plugin)
    else:
        study = api.stored_study(path, options.set, options.plugin)
    return _start(options, study, path, options.inherited_lock)


class _Terminal:
    """Notes what happens to the terminal, for the run's loop to act on between two saves."""

    def __init__(self, present: bool) -> None:
        self.present = present
        self._signals: set[int] = set()
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        for number in _INTERRUPTS if under_nohup else (*_INTERRUPTS, signal.SIGHUP):
            signal.signal(number, lambda received, _frame: self._signals.add(received))

    @property
    def interrupted(self) -> bool:
        return not self._signals.isdisjoint(_INTERRUPTS)

    @property
    def lost(self) -> bool:
        return self.present and (signal.SIGHUP in self._signals or output.terminal_lost)

    def interrupt_at_once(self) -> None:
        for number in _INTERRUPTS:
            signal.signal(number, signal.default_int_handler)


def _start(options: Namespace, study: Study, path: Path | None = None, lock: int | None = None) -> int:
    """A new run, or the one at `path`. With an inherited `lock`, this is the background process."""
    targets.check_targets(options.out, targets.OF_A_RUN, keep=[path, study.preset.path])
    if options.detach and "-" in options.out:
        raise InputError("a detached run has no standard output; name a file", "--out")
    with open_executor(options.executor, options.workers) as executor:
        executor.admit(study)
        terminal = _Terminal(present=lock is None)
        with Runner.reopen(path, study, lock) if path else Runner.create(study, options.name) as runner:
            if options.detach:
                output.show(_detach(runner, options))
                return output.DONE
            if _compute(runner, executor, terminal, options.out):
                # The lock is held until the files are written, so that a run that is not running has them.
                executor.close()
                terminal.interrupt_at_once()
                return _deliver(runner.path, study, options.out, quiet=not terminal.present)
            if terminal.lost and not (terminal.interrupted or runner.stop_requested()):
                _detach(runner, options)
                return output.DONE
            again = catalog.resume_command(runner.path, options.out)
            done = f"{runner.progress.trials_done} of {study.trials}"
            output.tell(f"Stopped after {done} trials. Resume with: {again}")
            return output.INTERRUPTED


def _compute(runner: Runner, executor: Executor, terminal: _Terminal, out: list[str]) -> bool:
    """Compute with progress shown. True if the run is finished."""
    study, again = runner.study, catalog.resume_command(runner.path, out)
    facts = [counted(len(study.points), "cell"), counted(study.trials, "trial"), str(executor)]
    if runner.progress.fraction:
        facts.append(f"{runner.progress.fraction:.0%} stored already")
    title = study.title or study.preset.name
    output.tell(f"Run {catalog.reference(runner.path)}: {title} ({', '.join(facts)})")
    line = ProgressLine()

    def report(now: Progress) -> None:
        line.update(now.fraction, f"{now.trials_done}/{now.trials} trials", now.seconds_left)

    try:
        with redirect_stdout(sys.stderr):  # a plug-in's prints must not land in a table
            finished = runner.compute(executor, lambda: terminal.interrupted or terminal.lost, report)
    except SpikelabError as error:
        raise SpikelabError(f"{error}\nThe trials stored so far are safe. Resume with: {again}") from None
    finally:
        line.clear()
    if finished:
        output.tell(f"Finished in {duration(line.elapsed)}.")
    return finished


def _detach(runner: Runner, options: Namespace) -> str:
    """Hand the run to the background, with standard output if a table is due there. Gives the run's id."""
    stdout = sys.stdout if "-" in options.out and not sys.stdout.isatty() else None
    arguments = [f"--out={target}" for target in options.out if stdout or target != "-"]
    if options.ascii:
        arguments.append("--ascii")
    runner.detach(options.executor, options.workers, arguments, stdout)
    name = catalog.reference(runner.path)
    output.tell(f"Run {name} goes on in the background. See it with `spikelab watch {name}`.")
    return name


def _deliver(path: Path, study: Study, out: list[str], quiet: bool) -> int:
    from spikelab.cli.report import show_results, tell_trouble
    from spikelab.results.run import Run

    run = Run(path, study=study)
    with suppress(BrokenPipeError):  # whoever read the output has seen enough
        api.export(run, *sorted(out, key=lambda target: target == "-"), ascii_only=output.ascii_only)
        if not quiet and "-" not in out:
            show_results(study, run.table(), f"spikelab export {catalog.reference(path)}")
    return output.FAILED if tell_trouble(run) else output.DONE
