"""Starting the servers under test, each on the first core. The driver and the stand-in model get the last."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

HERE = Path(__file__).resolve().parent
LOG = Path(tempfile.gettempdir(), "chatsite-benchmark.log")
MANAGE = [sys.executable, str(HERE.parent / "manage.py")]
SERVER_CORE, LOAD_CORE = (str(pick(os.sched_getaffinity(0))) for pick in (min, max))

CALL = """
import json, sys
sys.path.insert(0, {folder!r})
import filling
from chatsite.tenants.scope import all_tenants
with all_tenants():
    print(json.dumps(filling.{name}(*{arguments!r})))
"""


@dataclass
class Server:
    port: int
    pid: int
    headers: list[str] = field(default_factory=list)
    other_pids: list[int] = field(default_factory=list)

    def drive(self, protocol: str, rate: float, seconds: float, *options: str) -> dict:
        command = ["taskset", "-c", LOAD_CORE, sys.executable, str(HERE / "drive.py"), "--port", str(self.port)]
        command += ["--protocol", protocol, *(f"--pid={pid}" for pid in (self.pid, *self.other_pids))]
        command += ["--rate", str(rate), "--seconds", str(seconds), *(f"--header={h}" for h in self.headers), *options]
        return json.loads(subprocess.check_output(command))


def family(pids: list[int]) -> list[psutil.Process]:
    return [member for pid in pids for member in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command: list[str], port: int, core: str, env: dict[str, str] | None = None) -> Iterator[Server]:
    process = subprocess.Popen(
        ["taskset", "-c", core, *command], env=env, stdout=subprocess.DEVNULL, stderr=LOG.open("a")
    )
    try:
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None:
                raise SystemExit(f"{' '.join(command)} exited with {process.returncode}: see {LOG}")
            time.sleep(0.1)
        yield Server(port, process.pid)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def model_server(pace_ms: float = 20) -> Iterator[str]:
    port = free_port()
    command = [sys.executable, str(HERE / "upstream.py"), "--port", str(port), "--pace", str(pace_ms)]
    with listening(command, port, LOAD_CORE):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def peer(name: str, endpoint: str) -> Iterator[Server]:
    port = free_port()
    with listening([str(HERE / "peer.sh"), name, str(port), endpoint], port, SERVER_CORE) as server:
        yield server


class Site:
    """The demo shop with every default feature on. The limits are raised, and still counted."""

    def __init__(self, folder: str, **env: str) -> None:
        self.folder = Path(folder)
        limits = {"CHAT_RATE_LIMIT": "1000000/m", "CHAT_TOKEN_LIMIT": "1000000000/d"}
        self.env = os.environ | {"DATA_DIR": folder, **limits, **env}
        self.manage("demo")
        self.key = self.manage("issue_key", "--tenant", "demo", "--customer", "alice")

    def manage(self, *arguments: str | Path) -> str:
        return subprocess.check_output([*MANAGE, *arguments], env=self.env, text=True).strip()

    def call(self, name: str, *arguments: object) -> Any:
        return json.loads(
            self.manage("shell", "-v0", "-c", CALL.format(folder=str(HERE), name=name, arguments=arguments))
        )

    def use_model(self, endpoint: str, provider: str = "openai") -> None:
        self.env |= {"AI_PROVIDER": provider, "AI_ENDPOINT": endpoint, "AI_MODEL": "yardstick", "AI_API_KEY": "unused"}

    @contextmanager
    def serving(self, **env: str) -> Iterator[Server]:
        port = free_port()
        with listening([*MANAGE, "serve", "--port", str(port)], port, SERVER_CORE, self.env | env) as server:
            server.headers = [f"Authorization: Bearer {self.key}"]
            yield server


@contextmanager
def site(**env: str) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        yield Site(folder, **env)


@contextmanager
def chatsite(endpoint: str, *, model_in_admin: bool = False, **env: str) -> Iterator[Server]:
    with site(**env) as demo:
        if model_in_admin:
            demo.call("model_in_admin", endpoint)
            demo.env["ALLOWED_PRIVATE_HOSTS"] = "127.0.0.0/8"  # A network, so that each connection is still checked.
        else:
            demo.use_model(endpoint)
        with demo.serving() as server:
            yield server
