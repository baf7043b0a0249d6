"""Reading settings from the environment, with errors that name the variable."""

import json
import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_network
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from dotenv import load_dotenv

from chatsite.lib.text import entries

T = TypeVar("T")


def load_env_file() -> None:
    try:
        load_dotenv(Path.cwd() / ".env", encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise ImproperlyConfigured(".env is not UTF-8 text. Save it as UTF-8.") from None


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def parsed(name: str, parse: Callable[[str], T], default: T) -> T:
    try:
        return parse(value) if (value := text(name)) else default
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


def names(name: str, parse: Callable[[str], str] = str) -> list[str]:
    return parsed(name, lambda value: [parse(entry) for entry in entries(value)], [])


def host(value: str) -> str:
    if "://" in value or value.endswith("/"):
        raise ValueError(f"expected a host like chat.example.com, not the URL {value!r}")
    return value


def network(value: str) -> str:
    return value if value == "*" else str(ip_network(value, strict=False))


def module(value: str) -> str:
    if not find_spec(package := value.partition(".")[0]):
        raise ValueError(f"there is no module {package!r} on Python's path")
    return value


def data_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"DATA_DIR: {path} cannot be used as a folder: {error.strerror}") from None
    return path


def boolean(value: str) -> bool:
    if value.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError(f"expected true or false, not {value!r}")
    return value.lower() in ("1", "true", "yes", "on")


def one_of(*choices: str) -> Callable[[str], str]:
    def choose(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(f"expected {' or '.join(choices)}, not {value!r}")
        return value.lower()

    return choose


def count(value: str) -> int:
    if not value.isdecimal():
        raise ValueError(f"expected a whole number, not {value!r}")
    return int(value)


def positive(value: str) -> int:
    if not count(value):
        raise ValueError("expected a number above zero")
    return int(value)


def seconds(value: str) -> float:
    if not value.replace(".", "", 1).isdecimal() or not float(value):
        raise ValueError(f"expected a number of seconds above zero, not {value!r}")
    return float(value)


def json_object(value: str) -> dict[str, Any]:
    if not isinstance(result := json.loads(value), dict):
        raise ValueError("expected a JSON object")
    return result


def origin(value: str) -> str:
    url = urlsplit(value)
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise ValueError(f"expected an address without a path, like https://chat.example.com, not {value!r}")
    return f"{url.scheme}://{url.netloc}"


def private_file(folder: Path, name: str) -> Path:
    """Return a file that only its owner can read, creating it empty if need be."""
    if not (data_folder(folder) / name).exists():
        (folder / name).touch(mode=0o600)
    return folder / name


def generated_secret(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=data_folder(folder)) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            with suppress(FileExistsError):
                os.link(draft.name, path)  # Of two processes that start at once, only one can win.
    return path.read_text().strip()
