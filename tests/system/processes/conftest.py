import pytest

from tests.support.processes.site import Site


@pytest.fixture
def install(tmp_path, demo_site):
    """A copy of the demo, since migrating takes seconds."""
    return Site(tmp_path, demo_site)
