"""The real application on a real socket, with two tenants. Only the provider is replaced."""

import fcntl
import io
import json
import os
import pickle
import socket
import threading
from dataclasses import dataclass
from itertools import filterfalse

import pytest
import uvicorn
from django.core.cache import caches
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.test import TransactionTestCase
from opentelemetry.sdk.metrics import Histogram
from opentelemetry.sdk.metrics.export import AggregationTemporality, InMemoryMetricReader
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from agents import registry
from agents.middleware import fallback
from agents.providers.routing import provider_for
from chatsite import telemetry
from chatsite.tenants.jobs import alerts
from chatsite.tenants.scope import all_tenants
from conversations.engine.runs import admission, upkeep
from orders.catalogue.search import warming
from orders.demo import add_demo_orders
from tests.support.clients.api import eventually
from tests.support.clients.commands import manage
from tests.support.fakes.models import FakeModel, FakeServer
from tests.support.fakes.smtp import MailServer
from tests.support.processes.site import Site
from tests.support.records.shops import TODAY, Shop


def pytest_collection_modifyitems(config, items):
    """Tests run on SQLite. Those that depend on storage are marked `postgresql`, and `make test` repeats them there."""
    if not os.environ.get("TEST_DATABASE_URL"):
        config.hook.pytest_deselected(items=list(filter(_needs_postgresql, items)))
        items[:] = filterfalse(_needs_postgresql, items)


def _needs_postgresql(item):
    return any(marker.kwargs.get("only") for marker in item.iter_markers("postgresql"))


def _empty_tables(test_case=None):
    """Several times quicker than Django's flush, which also rebuilds the permissions."""
    tables = set(connection.introspection.django_table_names()) - {"django_content_type", "auth_permission"}
    for attempts_left in (2, 1, 0):
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                for table in sorted(tables):
                    cursor.execute(f"DELETE FROM {table}")
            return
        except DatabaseError:  # The server's background work added or locked a row meanwhile.
            if not attempts_left:
                raise


TransactionTestCase._fixture_teardown = _empty_tables


@pytest.fixture(scope="session")
def demo_site(tmp_path_factory):
    """An installation to copy. Migrating takes seconds, so the first worker that needs it sets it up for all."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    with (folder / "demo.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (saved := folder / "demo.pickle").exists():
            site = Site(tmp_path_factory.mktemp("demo"))
            site.starts_cold = True
            site.set_up_demo()
            saved.write_bytes(pickle.dumps(site))
        return pickle.loads(saved.read_bytes())


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker, demo_site, tmp_path_factory):
    """Gives this worker an emptied copy of the demo's database, where pytest-django would migrate a new one."""
    copy = Site(tmp_path_factory.mktemp("database"), demo_site)
    is_postgresql = connection.vendor == "postgresql"
    connection.settings_dict["NAME"] = copy.database if is_postgresql else str(copy.folder / "data/chatsite.sqlite3")
    with django_db_blocker.unblock():
        _empty_tables()


@dataclass
class Exported:
    spans: InMemorySpanExporter
    metrics: InMemoryMetricReader


@pytest.fixture(scope="session")
def exported():
    result = Exported(InMemorySpanExporter(), InMemoryMetricReader({Histogram: AggregationTemporality.DELTA}))
    telemetry.install([SimpleSpanProcessor(result.spans)], [result.metrics])
    return result


@pytest.fixture(scope="session")
def base_url(exported, django_db_setup, django_db_blocker):
    from chatsite.asgi import application

    alerts.timer.seconds = 0.25  # Many tests wait for an alert to be saved.
    warming.timer.seconds = 10**6  # Tests that search on an event loop of their own share this server's indexes.
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(application, log_config=None, access_log=False, timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with django_db_blocker.unblock():
        thread.start()
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join(20)


@pytest.fixture
def site(base_url, transactional_db, exported, monkeypatch):
    """The test's own thread sees every tenant. The server's threads do not."""
    for name in ("default", "replies"):
        caches[name].clear()
    provider_for.cache_clear()
    alerts._unsaved.clear()
    alerts._open.clear()
    exported.spans.clear()
    exported.metrics.get_metrics_data()
    monkeypatch.setattr(admission, "STRAINED_SECONDS", 600)  # A busy test machine is no overload.
    monkeypatch.setattr(fallback, "FIRST_PAUSE_SECONDS", 0.001)
    for name in ("tools", "providers"):
        monkeypatch.setattr(registry, name, dict(getattr(registry, name)))
    for layers in (registry.agent_middleware, registry.tool_middleware, registry.chat_middleware):
        monkeypatch.setattr(layers, "entries", list(layers.entries))
    with all_tenants():
        yield base_url
    for run in list(upkeep.live.values()):
        run.task.get_loop().call_soon_threadsafe(run.stop, "interrupted")
    eventually(lambda: not upkeep.live)


@pytest.fixture
def shop(site):
    demo = Shop("demo", site)
    add_demo_orders(demo.customers, TODAY)
    return demo


@pytest.fixture
def other_shop(site):
    """Its customers have the same ids as the demo shop's, and no orders."""
    return Shop("other", site)


@pytest.fixture
def alice(shop):
    with shop.client("alice") as client:
        yield client


@pytest.fixture
def bob(shop):
    with shop.client("bob") as client:
        yield client


@pytest.fixture
def outsider(other_shop):
    with other_shop.client("alice") as client:
        yield client


@pytest.fixture
def model(site, settings):
    fake = FakeModel()
    registry.register_provider("fake", lambda spec: fake)
    settings.AI_PROVIDER, settings.AI_MODEL, settings.AI_OPTIONS = "fake", "fake-1", {}
    return fake


@pytest.fixture
def upstream():
    with FakeServer() as server:
        yield server
        server.shutdown()


@pytest.fixture
def openai_server(upstream, site, settings):
    settings.AI_PROVIDER, settings.AI_MODEL, settings.AI_OPTIONS = "openai", "mock", {}
    settings.AI_ENDPOINT, settings.AI_API_KEY = f"{upstream.url}/v1", "sk-operator-secret"
    return upstream


@pytest.fixture
def ollama_server(upstream, site, settings):
    settings.AI_PROVIDER, settings.AI_MODEL, settings.AI_OPTIONS = "ollama", "mock", {}
    settings.AI_ENDPOINT = upstream.url
    return upstream


@pytest.fixture
def smtp(settings):
    with MailServer() as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        yield server


@pytest.fixture
def load(other_shop, tmp_path):
    """Imports text or bytes into a tenant with no orders, and returns its export."""

    def import_orders(content, *arguments):
        (path := tmp_path / "orders").write_bytes(content.encode() if isinstance(content, str) else content)
        manage("import_orders", path, "--tenant", "other", *arguments)
        return manage("export_orders", "--tenant", "other")

    return import_orders


@pytest.fixture
def run(site, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "_timers", [])  # The command has an event loop of its own.

    def run_evals(source, *arguments):
        (path := tmp_path / "suite.yaml").write_text(source or "")
        paths = [path] if source else []
        call_command("run_evals", *paths, "--json", tmp_path / "out.json", *arguments, stdout=io.StringIO())
        return json.loads((tmp_path / "out.json").read_text())

    return run_evals
