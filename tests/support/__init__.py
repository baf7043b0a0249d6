"""The helpers that tests share, in a folder for each subject."""

import pytest

pytest.register_assert_rewrite("tests.support.clients")
