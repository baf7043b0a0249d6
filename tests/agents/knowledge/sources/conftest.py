import pytest

from tests.support.fakes.website import Website


@pytest.fixture
def web(shop, settings):
    with Website() as website:
        settings.ALLOWED_PRIVATE_HOSTS = [website.host]
        yield website
