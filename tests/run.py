"""Runs the tests on SQLite, then those marked `postgresql` on PostgreSQL with Redis.

With REQUIRE_ALL=1, a missing program is a failure.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.processes import services

CLIENTS = Path(__file__).parent / "clients"
NO_TESTS_CHOSEN = 5  # The exit status of pytest, as when `-k` names a test that runs only on SQLite.


def pytest(title, *arguments, **env):
    print(f"\n=== Tests on {title} ===", flush=True)
    env["PYTHONDONTWRITEBYTECODE"] = ""  # Many tests start a process, which would compile everything again.
    # Each worker keeps to neighbouring tests, which share Chromium and other fixtures, until it has none left.
    command = [sys.executable, "-m", "pytest", "-q", "-n3", "--dist=worksteal", *arguments]
    return subprocess.call(command, env=os.environ | env)


def main():
    absent = [name for name in ("initdb", "redis-server") if not services.find_program(name)]
    skipped = [f"the run on PostgreSQL and Redis, for want of {' and '.join(absent)}"] if absent else []
    if not services.find_chromium():
        skipped.append("the browser tests, for want of Chromium")
    skipped += [f"the tests with {name}" for name in ("nginx", "php") if not services.find_program(name)]
    if not services.find_program("npm"):
        skipped.append("the tests with the AG-UI client, for want of Node.js")
    elif not (CLIENTS / "node_modules").exists():
        subprocess.check_call(["npm", "ci", "--silent"], cwd=CLIENTS)
    if skipped and os.environ.get("REQUIRE_ALL"):
        sys.exit(f"Would have to skip {'; '.join(skipped)}.")

    failed = pytest("SQLite", *sys.argv[1:])
    if not absent:
        with services.postgresql() as database, services.redis() as redis:
            storage = {"TEST_DATABASE_URL": database.url, "TEST_REDIS_URL": redis.url}
            status = pytest("PostgreSQL and Redis", "-m", "postgresql", *sys.argv[1:], **storage)
        if status != NO_TESTS_CHOSEN or not sys.argv[1:]:
            failed |= status
    for reason in skipped:
        print(f"SKIPPED: {reason}.")
    sys.exit(failed)


if __name__ == "__main__":
    main()
