"""Reading settings from the environment, with errors that name the variable."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from dotenv import load_dotenv
from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from chatsite.lib.text import entries

T = TypeVar("T")

boolean = TypeAdapter(bool).validate_python
count = TypeAdapter(NonNegativeInt).validate_python
positive = TypeAdapter(PositiveInt).validate_python
seconds = TypeAdapter[float](Annotated[FiniteFloat, Field(gt=0)]).validate_python
json_object = TypeAdapter(dict[str, Any]).validate_json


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
    except ValidationError as error:  # Its full text quotes the value, which may hold a secret.
        raise ImproperlyConfigured(f"{name}: {error.errors()[0]['msg']}") from None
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


def one_of(choices: Any) -> Callable[[str], str]:
    """Make a parser for the lower-case words of a `Literal`, which takes them in any case."""
    choice = TypeAdapter[str](choices)
    return lambda value: choice.validate_python(value.lower())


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
