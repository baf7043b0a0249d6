"""Sharing the workers, leases, and periodic jobs."""

import asyncio
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from chatsite.runtime import database
from chatsite.tenants.jobs import workers
from chatsite.tenants.jobs.tasks import task, tasks
from chatsite.tenants.jobs.workers import Line, may_start
from chatsite.tenants.models import Job, Storefront
from chatsite.tenants.scope import tenant_in_scope, tenant_scope
from conversations.models import HandoffSettings
from tests.support.clients.api import at_once, eventually
from tests.support.clients.handoffs import ask_for_person
from tests.support.fakes.models import Response


@pytest.fixture
def declare(site):
    known = set(tasks)
    yield task
    eventually(lambda: not workers.workers._running)
    for name in tasks.keys() - known:
        del tasks[name]


def test_a_hanging_webhook_holds_up_neither_codes_nor_another_tenants_webhook(
    shop, other_shop, upstream, smtp, settings
):
    settings.ALLOWED_PRIVATE_HOSTS, hanging = ["127.0.0.1"], threading.Event()
    upstream.will(lambda body: (body["data"]["tenant"] == "demo" and hanging.wait(60), Response([]))[1])
    for each in (shop, other_shop):
        each.set(HandoffSettings, webhook_url=upstream.url), each.set(Storefront, allows_guests=True)
    try:
        alice = shop.client("alice")
        for _ in range(18):
            ask_for_person(alice)
        eventually(lambda: upstream.received)
        ask_for_person(other_shop.client("alice"))
        for each in (shop, other_shop):
            each.guest().post("/api/guests/code", json={"email": f"guest@{each.tenant.slug}.example"})
        eventually(lambda: len(smtp.received) == 2 and len(upstream.received) > 1)
        # All of that happened while the first call was still hanging.
        assert [body["data"]["tenant"] for body in upstream.bodies] == ["demo", "other"]
    finally:
        Job.objects.filter(lease="").delete()
        hanging.set()


def test_no_tenant_or_kind_takes_all_the_workers_and_some_are_kept_for_codes():
    def started(lines):
        running = []
        for line in lines:
            running += [line] * may_start(line, running)
        return running

    ordinary = [name for name, each in tasks.items() if not each.is_urgent]
    assert len(started(Line(1, name) for name in ordinary)) == 2
    assert len(started(Line(tenant, "deliver_mail") for tenant in range(9))) == 3
    assert len(started(Line(tenant, "deliver_code") for tenant in range(9))) == 3
    busy = started(Line(tenant, name) for tenant in range(9) for name in ordinary)
    assert len(busy) == 4 and may_start(Line(0, "deliver_code"), busy)


@pytest.mark.postgresql
def test_tenants_take_turns_and_each_job_runs_in_its_tenants_scope(shop, other_shop, declare, monkeypatch):
    monkeypatch.setattr(workers, "MOST_OF_ONE_KIND", 1)
    served = []
    note = declare("note")(lambda: served.append(tenant_in_scope()))
    for each, count in ((shop, 5), (other_shop, 2)):
        with tenant_scope(each.tenant.pk):
            for _ in range(count):
                note.later(timedelta(hours=1))
    Job.objects.update(due_at=timezone.now())
    eventually(lambda: len(served) == 7)
    assert served[:4].count(other_shop.tenant.pk) == 2 and served[4:] == [shop.tenant.pk] * 3


@pytest.mark.postgresql
def test_a_long_job_keeps_its_lease(declare):
    done = threading.Event()
    declare("long")(lambda: done.wait(30))()
    running = Job.objects.filter(name="long").exclude(lease="")
    eventually(lambda: workers.workers._running and running.update(due_at=timezone.now() + timedelta(seconds=5)))
    database.wait_for(workers.workers.renew_leases)
    assert running.get().due_at > timezone.now() + workers.LEASE / 2
    done.set()
    eventually(lambda: not Job.objects.filter(name="long"))


def test_a_server_that_is_stopping_lets_its_jobs_end(declare):
    done = threading.Event()
    declare("sending")(lambda: done.wait(30))
    job = Job.objects.create(name="sending", lease="mine", due_at=timezone.now() + timedelta(hours=1))

    async def stop_during_the_job():
        stopping = workers.Workers()
        stopping._start(Line(None, job.name), job)
        asyncio.get_running_loop().call_later(0.2, done.set)
        await stopping.stop()
        return done.is_set()

    try:
        assert asyncio.run(stop_during_the_job()) and not Job.objects.filter(name="sending")
    finally:
        done.set()


@pytest.mark.postgresql
def test_a_job_of_a_dead_process_is_run_again_and_one_that_keeps_failing_is_dropped(declare):
    attempts = []
    declare("failing", retries=2, retry_delay=0)(lambda: (attempts.append(1), 1 / 0))
    Job.objects.create(name="failing", lease="of the dead", attempts=1, due_at=timezone.now())
    eventually(lambda: not Job.objects.filter(name="failing"))
    assert len(attempts) == 2


@pytest.mark.postgresql
def test_a_periodic_task_has_one_job_however_many_processes_start(declare):
    runs = []
    declare("hourly", every=timedelta(hours=1))(lambda: runs.append(1))
    at_once(4, lambda _: workers.schedule_periodic_tasks())
    hourly = Job.objects.filter(name="hourly")
    assert hourly.update(due_at=timezone.now()) == 1
    eventually(lambda: hourly.filter(attempts=1, lease="", due_at__gt=timezone.now() + timedelta(minutes=59)))
    assert runs == [1]
