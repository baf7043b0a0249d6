import pytest

from tests.support.processes.site import Site


@pytest.fixture(scope="session")
def demo_site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("demo"))
    site.set_up_demo()
    return site


@pytest.fixture
def install(tmp_path, demo_site):
    """A copy of the demo, since migrating takes seconds."""
    return Site(tmp_path, demo_site)
