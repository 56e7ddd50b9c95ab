from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own folder of runs and saved presets."""
    monkeypatch.setenv("SPIKELAB_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("SPIKELAB_WORKERS", raising=False)
    return tmp_path / "home"


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    import scipy.linalg  # noqa: F401  (the limit reaches only libraries that are loaded)

    with threadpool_limits(1):
        yield


@pytest.fixture
def public_data():
    """The folder of public data sets, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are absent")
    return folder
