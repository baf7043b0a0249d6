"""An installation of its own, driven through `manage.py` in other processes."""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis

from tests.support.clients.api import Client
from tests.support.processes.forking import Fork
from tests.support.processes.services import find_program, free_port, wait_for_port

ROOT = Path(__file__).parents[3]


class Site:
    starts_cold = False
    """Whether each process is a new interpreter. That is slower, and is for tests of start-up, exit and memory."""

    def __init__(self, folder, original=None, **env):
        self.folder, self.key, self.database = folder, original and original.key, f"site_{uuid.uuid4().hex}"
        if original and (original.folder / "data").exists():
            shutil.copytree(original.folder / "data", folder / "data")
        kept = {
            name: value for name, value in os.environ.items() if name not in ("DJANGO_SETTINGS_MODULE", "SECRET_KEY")
        }
        self.env = {name: value for name, value in kept.items() if value}
        self.env |= {"DATA_DIR": str(folder / "data"), "PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1", **env}
        if server := os.environ.get("TEST_DATABASE_URL"):
            with psycopg.connect(server, autocommit=True) as connection:
                connection.execute(
                    f"CREATE DATABASE {self.database} TEMPLATE {original.database if original else 'template1'}"
                )
            self.env |= {"DATABASE_URL": f"{server.rpartition('/')[0]}/{self.database}", "SECRET_KEY": "only-for-tests"}
            with redis.from_url(self.env["REDIS_URL"]) as cache:
                cache.flushdb()

    def _start(self, arguments, env, **streams):
        command, options = [ROOT / "manage.py", *arguments], {"env": self.env | env, "cwd": self.folder, **streams}
        return subprocess.Popen([sys.executable, *command], **options) if self.starts_cold else Fork(command, **options)

    def attempt(self, *arguments, **env):
        with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
            process = self._start(arguments, env, stdout=stdout, stderr=stderr)
            try:
                status = process.wait(120)
            finally:
                process.kill()
            printed = [Path(file.name).read_text() for file in (stdout, stderr)]
        return subprocess.CompletedProcess(arguments, status, *printed)

    def manage(self, *arguments, **env):
        result = self.attempt(*arguments, **env)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def run(self, program, *arguments):
        subprocess.check_call([find_program(program), *arguments], cwd=self.folder)

    def shell(self, code):
        """With the models imported, and every tenant in view."""
        return self.manage(
            "shell", "-v0", "-c", f"from django_scopes import scopes_disabled\nwith scopes_disabled(): exec({code!r})"
        )

    def set_up_demo(self):
        self.key = self.manage("demo").partition("Bearer ")[2].partition("'")[0]
        return self.key

    def use_model_server(self, upstream):
        self.env |= {"AI_PROVIDER": "OpenAI", "AI_MODEL": "mock", "AI_ENDPOINT": upstream.url, "AI_API_KEY": "k"}

    @contextmanager
    def serving(self, key=None, *options, daphne=False, port=None):
        """A client of a running server, whose process is `client.server`."""
        port = port or free_port()
        arguments = ["runserver", "--noreload", str(port)] if daphne else ["serve", "--port", str(port), *options]
        with (self.folder / "server.log").open("a") as log:
            process = self._start(arguments, {}, stdout=log, stderr=log)
        try:
            wait_for_port(port, process)
            with Client(f"http://127.0.0.1:{port}", key) as client:
                client.server = process
                yield client
        finally:
            process.terminate()
            process.wait(60)

    def everything_stored(self):
        """The database's files or its dump, and all of Redis."""
        if "DATABASE_URL" not in self.env:
            return b"".join(path.read_bytes() for path in (self.folder / "data").glob("*sqlite3*"))
        with redis.from_url(self.env["REDIS_URL"]) as cache:
            cached = b"".join(cache.get(key) or b"" for key in cache.scan_iter())
        return cached + subprocess.check_output([find_program("pg_dump"), self.env["DATABASE_URL"]])

    @property
    def log(self):
        return (self.folder / "server.log").read_text()
