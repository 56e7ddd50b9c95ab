"""Real processes and real signals. A plug-in holds trials back, so that no test races a run's end."""

import os
import random
import resource
import signal
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

import spikelab
from tests.support import SPIKED_MODEL, assert_same_numbers, start, wait_for

GATED = """\
import pathlib, time
import spikelab

@spikelab.estimator("spiked")
def gated(sample, k):
    here = pathlib.Path(__file__).parent
    if (here / "hang").exists():
        (here / "hanging").touch()
        sum(range(10**12))  # holds the GIL, as a long solve does
    if (here / "slow").exists():
        time.sleep(0.02)
    return sample.rng.standard_normal(30)
"""
RUN = ("run", "a.toml", "--plugin", "gated.py", "--workers", 1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gated.py").write_text(GATED)
    estimators = '[[estimators]]\nname = "dt"\n[[estimators]]\nname = "gated"\n'
    (tmp_path / "a.toml").write_text(SPIKED_MODEL.replace("trials = 12", "trials = 300") + estimators)
    (tmp_path / "slow").touch()
    yield tmp_path
    for process in working_in(tmp_path):
        with suppress(psutil.Error):
            process.kill()


def working_in(folder):
    every = psutil.process_iter(["cwd", "status"])
    return [
        each
        for each in every
        if each.info["cwd"] == str(folder) and each.info["status"] != "zombie" and each.pid != os.getpid()
    ]


def workers_of(process):
    return [
        each for each in psutil.Process(process.pid).children() if "LokyProcess" in " ".join(each.cmdline())
    ]


def latest():
    return next(iter(spikelab.list_runs()), None)


def wait_for_trials(more_than=0):
    return wait_for(lambda: latest() and latest().trials_done > more_than and latest())


def assert_resumes_to_an_unbroken_run(folder):
    (folder / "slow").unlink(missing_ok=True)
    (folder / "hang").unlink(missing_ok=True)
    resumed = spikelab.resume("last", plugins=["gated.py"], executor="threads", workers=1)
    assert_same_numbers(resumed.table(), spikelab.run("a.toml", executor="threads", workers=1).table())


def test_kill_9_at_random_moments(folder):
    moments = random.Random(1)
    arguments, stored = RUN, 0
    for _ in range(3):
        with start(*arguments) as process:
            seen = wait_for_trials(stored).trials_done
            time.sleep(moments.uniform(0, 0.3))
            process.kill()
        stored = latest().trials_done
        assert latest().status == "crashed" and stored >= seen
        assert set(spikelab.open_run().table()["trials"]) == {stored}
        arguments = ("resume", "last", *RUN[2:])
    wait_for(lambda: not working_in(folder))
    assert_resumes_to_an_unbroken_run(folder)


def test_workers_inside_a_long_solve_die_with_their_parent(folder):
    (folder / "hang").touch()
    with start(*RUN) as process:
        wait_for((folder / "hanging").exists)
        process.kill()
        wait_for(lambda: not working_in(folder))
    assert latest().status == "crashed"


def test_a_killed_worker_costs_no_trial(folder):
    with start(*RUN) as process:
        wait_for_trials()
        workers_of(process)[0].kill()
        (folder / "slow").unlink()
        _, messages = process.communicate()
    assert process.returncode == 0 and "Traceback" not in messages
    assert latest().status == "finished"
    assert_resumes_to_an_unbroken_run(folder)


@pytest.mark.parametrize("how", ["ctrl+c", "sigterm", "stop"])
def test_stopping_inside_a_long_solve(folder, how):
    with start(*RUN, start_new_session=True) as process:
        stored = wait_for_trials().trials_done
        (folder / "hang").touch()
        wait_for((folder / "hanging").exists)
        if how == "stop":
            assert spikelab.stop("last")
        else:
            os.killpg(process.pid, signal.SIGINT if how == "ctrl+c" else signal.SIGTERM)
        _, messages = process.communicate(timeout=30)
    assert process.returncode == 130 and "Traceback" not in messages and "Warning" not in messages
    assert f"spikelab resume {latest().id} --plugin" in messages
    assert latest().status == "stopped" and latest().trials_done >= stored
    wait_for(lambda: not working_in(folder))


def test_ctrl_c_while_workers_are_in_python(folder):
    with start(*RUN, start_new_session=True) as process:
        wait_for_trials()
        os.killpg(process.pid, signal.SIGINT)
        _, messages = process.communicate(timeout=30)
    assert process.returncode == 130 and "spikelab resume" in messages and "Traceback" not in messages


def test_ctrl_c_returns_with_threads_too(folder):
    (folder / "gated.py").write_text(GATED.replace("sum(range(10**12))", "time.sleep(999)"))
    (folder / "hang").touch()
    with start(*RUN, "--executor", "threads") as process:
        wait_for((folder / "hanging").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


@pytest.mark.parametrize("how", ["detach", "hang-up", "broken pipe"])
def test_a_run_goes_on_in_the_background(folder, how):
    with start(
        *RUN, "--out", "table.csv", *["--detach"] * (how == "detach"), start_new_session=True
    ) as process:
        if how == "broken pipe":
            process.stderr.close()
        wait_for_trials()
        if how == "hang-up":
            (folder / "gated.py").write_text("half an edit (")
            os.killpg(process.pid, signal.SIGHUP)
        assert process.wait(30) == 0
        assert process.stdout.read().strip() == (latest().id if how == "detach" else "")
    assert latest().status == "running"
    heir = next(each for each in working_in(folder) if "resume" in each.cmdline())
    assert heir.nice() >= min(19, os.nice(0) + 10)
    (folder / "slow").unlink()
    wait_for(lambda: latest().status == "finished")
    assert set(pd.read_csv("table.csv")["trials"]) == {300}
    wait_for(lambda: not working_in(folder))


def test_a_full_disk_keeps_what_was_stored(folder):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (45_000, 45_000))

    with start(*RUN, preexec_fn=little_room) as process:
        _, messages = process.communicate()
    assert process.returncode == 1 and "spikelab resume" in messages and "Traceback" not in messages
    assert 0 < spikelab.open_run().table()["trials"].min() < 300
    assert_resumes_to_an_unbroken_run(folder)


def test_lack_of_memory_is_no_failure_and_does_not_loop(folder):
    @spikelab.estimator("spiked")
    def gated(sample, k):
        raise MemoryError

    with pytest.raises(spikelab.SpikelabError, match="ran out of memory"):
        spikelab.run("a.toml", executor="threads", workers=1)
    assert set(spikelab.open_run().table()["failed"]) == {0}
