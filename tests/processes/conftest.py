import pytest

from tests.support.site import Site


@pytest.fixture
def install(tmp_path):
    return Site(tmp_path)
