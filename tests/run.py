"""Runs the tests on SQLite, and at the same time those marked `postgresql` on PostgreSQL with Redis.

With REQUIRE_ALL=1, a missing program is a failure.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import services

CLIENTS = Path(__file__).parent / "clients"
NO_TESTS_CHOSEN = 5  # The exit status of pytest, as when `-k` names a test that runs only on SQLite.


def start_pytest(workers, *arguments, output=None, **env):
    env["PYTHONDONTWRITEBYTECODE"] = ""  # Many tests start a process, which would compile everything again.
    # Each worker keeps to neighbouring tests, which share Chromium and other fixtures, until it has none left.
    command = [sys.executable, "-m", "pytest", "-q", f"-n{workers}", "--dist=worksteal", *arguments, *sys.argv[1:]]
    return subprocess.Popen(command, env=os.environ | env, stdout=output, stderr=output)


def run_on_sqlite():
    print("\n=== Tests on SQLite ===", flush=True)
    with start_pytest(3) as run:
        return run.wait()


def run_on_both():
    """Each run has the processors while the other waits. PostgreSQL's report is held back, to keep the two apart."""
    with services.postgresql() as database, services.redis() as redis, tempfile.TemporaryFile("w+") as report:
        storage = {"TEST_DATABASE_URL": database.url, "TEST_REDIS_URL": redis.url}
        own_cache = "--override-ini=cache_dir=.pytest_cache/postgresql"  # It records the last failures.
        with start_pytest(2, "-m", "postgresql", own_cache, output=report, **storage) as run:
            failed = run_on_sqlite()
            print("\n=== Tests on PostgreSQL and Redis ===", flush=True)
        report.seek(0)
        print(report.read(), end="")
    if run.returncode == NO_TESTS_CHOSEN and sys.argv[1:]:
        return failed
    return failed | run.returncode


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

    failed = run_on_sqlite() if absent else run_on_both()
    for reason in skipped:
        print(f"SKIPPED: {reason}.")
    sys.exit(failed)


if __name__ == "__main__":
    main()
