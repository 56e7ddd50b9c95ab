import pytest

from spikelab.engine import catalog
from tests.console.driving import SMALL


@pytest.fixture
def preset(tmp_path):
    """The small preset as a file. Whatever still runs after the test is stopped."""
    (tmp_path / "small.toml").write_text(SMALL)
    yield str(tmp_path / "small.toml")
    for run in catalog.running():
        catalog.stop(run.path)
