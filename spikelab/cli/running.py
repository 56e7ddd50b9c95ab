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
from spikelab.engine.executors import open_executor
from spikelab.engine.revisions import recall
from spikelab.engine.runner import Runner
from spikelab.engine.store import Store
from spikelab.errors import InputError, SpikelabError
from spikelab.results import targets
from spikelab.study.study import Study, resolve
from spikelab.text import counted, duration


def run(options: Namespace) -> int:
    return _compute(options, api.load_preset(options.preset, options.set, options.plugin), None)


def resume(options: Namespace) -> int:
    path = catalog.find_run(options.run)
    if options.inherited_lock is not None:  # from Runner.detach, which sends the plug-ins along
        return _compute(options, resolve(recall(Store(path))[0], pickle.load(sys.stdin.buffer)), path)
    if options.preset:
        return _compute(options, api.load_preset(options.preset, options.set, options.plugin), path)
    return _compute(options, api.stored_study(path, options.set, options.plugin), path)


class _Signals:
    """Notes what arrives, for the run's loop to act on between two saves."""

    def __init__(self) -> None:
        self.interrupted = self.hung_up = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if (
                number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN
            ):  # nohup has dealt with it
                signal.signal(number, self._note)

    def _note(self, number: int, _frame: object) -> None:
        if number == signal.SIGHUP:
            self.hung_up = True
        else:
            self.interrupted = True

    def interrupt_at_once(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)


def _compute(options: Namespace, study: Study, path: Path | None) -> int:
    targets.check_targets(options.out, targets.OF_A_RUN, keep=[path, study.preset.path])
    if options.detach and "-" in options.out:
        raise InputError("a detached run has no standard output; name a file", "--out")
    in_background = path is not None and options.inherited_lock is not None
    with open_executor(options.executor, options.workers) as executor:
        executor.admit(study)
        signals = _Signals()
        opened = (
            Runner.reopen(path, study, options.inherited_lock) if path else Runner.create(study, options.name)
        )
        with opened as runner:
            name = catalog.reference(runner.path)
            if options.detach:
                runner.detach(_handed_on(options, stdout=False))
                output.show(name)
                output.tell(f"Running in the background. See it with `spikelab watch {name}`.")
                return output.DONE

            def lost_terminal() -> bool:
                return not in_background and (signals.hung_up or output.terminal_lost)

            again = catalog.resume_command(runner.path, options.out)
            size = f"{counted(len(study.points), 'cell')}, {counted(study.trials, 'trial')}"
            stored = f", {runner.progress.fraction:.0%} stored already" if path else ""
            output.tell(f"Run {name}: {study.title or study.preset.name} ({size}{stored}; {executor})")
            line = ProgressLine()
            try:
                with redirect_stdout(sys.stderr):  # a plug-in's prints must not land in a table
                    finished = runner.compute(
                        executor,
                        lambda: signals.interrupted or lost_terminal(),
                        lambda now: line.update(
                            now.fraction, f"{now.trials_done}/{now.trials} trials", now.seconds_left
                        ),
                    )
            except SpikelabError as error:
                raise SpikelabError(
                    f"{error}\nThe trials stored so far are safe. Resume with: {again}"
                ) from None
            finally:
                line.clear()
            if not finished and lost_terminal() and not (signals.interrupted or runner.stop_requested()):
                keep_stdout = "-" in options.out and not sys.stdout.isatty()
                runner.detach(_handed_on(options, keep_stdout), sys.stdout if keep_stdout else None)
                output.tell(f"The terminal is gone; run {name} goes on in the background.")
                return output.DONE
            if not finished:
                done = runner.progress.trials_done
                output.tell(f"Stopped after {done} of {study.trials} trials. Resume with: {again}")
                return output.INTERRUPTED
            output.tell(f"Finished in {duration(line.elapsed)}.")
            # The lock is held until the files are written, so that a run that is not running has them.
            executor.close()
            signals.interrupt_at_once()
            return _deliver(runner.path, study, options.out, quiet=in_background)


def _handed_on(options: Namespace, stdout: bool) -> list[str]:
    """The options that the background process needs."""
    arguments = [f"--out={target}" for target in options.out if stdout or target != "-"]
    arguments += [f"--workers={options.workers}"] * (options.workers is not None) + [
        "--ascii"
    ] * options.ascii
    return [*arguments, f"--executor={options.executor}"]


def _deliver(path: Path, study: Study, out: list[str], quiet: bool) -> int:
    from spikelab.cli.report import show_results, tell_trouble
    from spikelab.results.run import Run

    run = Run(path, study=study)
    with suppress(BrokenPipeError):  # whoever read the output has seen enough
        api.export(run, *sorted(out, key=lambda target: target == "-"), ascii_only=output.ascii_only)
        if not quiet and "-" not in out:
            show_results(study, run.table(), f"spikelab export {catalog.reference(path)}")
    return output.FAILED if tell_trouble(run) else output.DONE
