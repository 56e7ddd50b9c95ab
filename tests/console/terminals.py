"""What the tests through a real terminal share."""

from contextlib import suppress

import psutil

from spikelab.engine import catalog
from tests.support import wait_for

ENDLESS = ("--set", "trials=10000000", "--workers", "1")
GOING = r" [1-9]\d*/10000000 trials"


def assert_goes_on():
    (before,) = catalog.list_runs()
    assert before.status == "running"
    wait_for(lambda: catalog.info(before.path).fraction > before.fraction)
    return before


def are_gone(processes):
    """Call it with processes that were alive."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return bool(processes)
