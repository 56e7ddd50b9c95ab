"""A real Dask scheduler and real workers on loopback."""

import socket
import subprocess
import sys

import pytest

import spikelab
from spikelab.engine import cluster
from tests.support import assert_same_numbers, run, study, wait_for

distributed = pytest.importorskip("distributed")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def dask(tmp_path):
    started = []

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
        ]
        started.append(
            subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(dask):
    @spikelab.estimator("spiked")
    def guess(sample, k):
        return sample.rng.standard_normal(30)

    address = free_address()
    dask("scheduler", "--host", address)
    workers = [dask("worker", address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny") for _ in range(2)]
    with distributed.Client(address, timeout=60, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        killed_at = []

        def kill_one(progress):
            if progress.trials_done and not killed_at:
                workers[0].kill()
                killed_at.append(progress.fraction)

        overrides = ("trials=400", "estimators=dt,ct,guess")
        table = spikelab.run(study(*overrides), executor=address, progress=kill_one).table()
        assert killed_at[0] < 1
        assert_same_numbers(table, run(*overrides).table())

        def pretend():
            from spikelab.engine import cluster

            cluster.__version__ = "0.0.1"
            cluster._identity.cache_clear()

        wait_for(lambda: len(client.nthreads()) == 1)
        client.run(pretend)
        with pytest.raises(spikelab.InputError, match=r"another version: spikelab 0\.0\.1"):
            spikelab.run(study(), executor=address)


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with pytest.raises(spikelab.InputError, match="--executor: no Dask scheduler answers"):
        spikelab.run(study(), executor=free_address())
    assert spikelab.list_runs() == []
