"""Throwaway PostgreSQL, Redis and nginx servers on free ports."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

NGINX_EXAMPLE = Path(__file__).parents[3] / "docs/examples/nginx.conf"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def find_program(name):
    elsewhere = glob.glob(f"/usr/lib/postgresql/*/bin/{name}") + glob.glob(f"/usr/sbin/{name}")
    return shutil.which(name) or max(elsewhere, default=None)


def find_chromium():
    """The headless shell comes first, since it opens a page in about half the time."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def wait_for_port(port, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"{process.args} did not start listening")


class Service:
    """A process that can be stopped and started again on the same port."""

    def __init__(self, command, port, url="", **options):
        self.command, self.port, self.url = command, port, url
        self._options = {"stdout": subprocess.DEVNULL, **options}

    def start(self):
        self.process = subprocess.Popen(self.command, **self._options)
        wait_for_port(self.port, self.process)
        return self

    def stop(self, signal=15):
        self.process.send_signal(signal)
        self.process.wait()

    __enter__ = start

    def __exit__(self, *exception):
        self.stop()


@contextmanager
def postgresql(*, durable=False):
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        data, port = f"{folder}/data", free_port()
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.check_call(
            [find_program("initdb"), data, "-U", "chatsite", "-A", "trust", "-E", "UTF8", "-N"], **options
        )
        command = [find_program("postgres"), "-D", data, "-p", str(port), "-k", folder, "-h", "127.0.0.1"]
        url = f"postgresql://chatsite@127.0.0.1:{port}/postgres"
        server = Service(command + ["-F"] * (not durable), port, url, stderr=subprocess.DEVNULL, **options).start()
        try:
            while subprocess.call([find_program("pg_isready"), "-q", "-d", url]):
                time.sleep(0.05)
            yield server
        finally:
            server.stop(3)


def redis():
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--databases", "64"]
    return Service(command, port, f"redis://127.0.0.1:{port}")


@contextmanager
def nginx(port, *upstream_ports):
    """The documented configuration, on a certificate of its own."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        request = [
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
            "/CN=test",
        ]
        files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
        subprocess.check_call(["openssl", *request, *files], cwd=folder, stderr=subprocess.DEVNULL)
        site = NGINX_EXAMPLE.read_text()
        for documented, actual in {
            "listen 80;": f"listen 127.0.0.1:{free_port()};",
            "listen 443": f"listen 127.0.0.1:{port}",
            ":8001 ": f":{upstream_ports[0]} ",
            ":8002 ": f":{upstream_ports[1]} ",
            "/etc/ssl/chatsite": folder,
            "/var/log/nginx": folder,
        }.items():
            site = site.replace(documented, actual)
        paths = " ".join(
            f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        main = f"daemon off; pid {folder}/pid; events {{}} http {{ access_log off; {paths} {site} }}"
        Path(folder, "nginx.conf").write_text(main)
        command = [find_program("nginx"), "-c", f"{folder}/nginx.conf", "-e", f"{folder}/errors"]
        with Service(command, port, f"https://127.0.0.1:{port}") as server:
            yield server
