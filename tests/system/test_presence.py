import time

from chatsite.runtime import presence
from chatsite.tenants.storage import batches


def test_a_long_job_pauses_for_sqlites_lock_only_while_a_server_runs(transactional_db, settings, tmp_path, monkeypatch):
    settings.DATA_DIR, pauses = tmp_path, []
    monkeypatch.setattr(batches, "sleep", pauses.append)
    batches.step(time.monotonic)
    assert not pauses
    presence.announce_server()
    batches.step(time.monotonic)
    assert len(pauses) == 1


def test_a_running_server_is_noticed(site):
    assert presence.may_be_serving()
