import pytest

pytest.register_assert_rewrite("tests.support.browser", "tests.support.client", "tests.support.guests")
