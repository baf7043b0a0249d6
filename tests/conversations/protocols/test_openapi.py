import subprocess
import sys
from pathlib import Path

import pytest

from chatsite.lib.rates import Rate
from tests.support.fakes.models import calls, says

# A body can fit the schema and still be refused, as when its messages do not end with the user's.
CONFIG = """
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400", "404", "409", "422"]

[[operations]]
include-path = "/api/guests/merge"  # It refuses the service key that the other routes are tried with.
checks.positive_data_acceptance.expected-statuses = ["403"]
"""


@pytest.mark.postgresql(only=True)  # It takes a while, and PostgreSQL is the stricter of the two.
def test_schemathesis_finds_no_fault(shop, alice, site, settings, model, tmp_path):
    settings.CHAT_RATE_LIMIT = settings.CHAT_TOKEN_LIMIT = Rate(10**9, 60)
    model.will(calls("cancel_order", order_number="ORD-1002"), says("Noted."))
    alice.ask()
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site}/api/openapi.json", "--checks", "all"]
    command += ["--header", f"Authorization: Bearer {shop.client(None).key}", "--header", "X-Customer-Id: alice"]
    command += ["--seed", "1", "--max-examples", "10"]
    result = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
    assert result.returncode == 0, result.stdout[-20_000:]
