"""One BLAS thread for the length of a solve.

NumPy and SciPy each bring a pool of threads that spin while idle. A loop that alternates between the two
runs several times slower with them than without.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  (the controller sees only libraries that are loaded)
from threadpoolctl import ThreadpoolController

_controller = ThreadpoolController()
_lock = threading.Lock()
_limit = ExitStack()
_solves = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so of overlapping solves the first sets it and the last lifts it."""
    global _solves
    with _lock:
        if not _solves:
            _limit.enter_context(_controller.limit(limits=1, user_api="blas"))
        _solves += 1
    try:
        yield
    finally:
        with _lock:
            _solves -= 1
            if not _solves:
                _limit.close()
