from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Article, ArticleRequest, Passage
from tests.support.clients.api import assert_problem, at_once
from tests.support.clients.commands import found

RETURNS = {"key": "returns", "title": "Rückgabe", "body": "Sie können die Ware zurückgeben."}


@pytest.fixture
def service(shop):
    return shop.client(None)


@pytest.mark.postgresql
def test_an_article_is_added_read_changed_and_deleted(service):
    added = service.post("/api/articles", json=RETURNS)
    article, path = added.json(), f"/api/articles/{added.json()['id']}"
    assert (added.status_code, article["detected_language"], article["is_published"]) == (201, "de", True)
    assert service.get(path).json() == article and found("Waren") == ["Rückgabe"]
    changed = service.patch(path, json={"body": "Nur mit Etikett."}).json()
    assert changed["title"] == "Rückgabe" and (found("Waren"), found("Etikett")) == ([], ["Rückgabe"])
    service.patch(path, json={"is_published": False})
    assert found("Etikett") == []
    assert service.delete(path).status_code == 204 and not Passage.objects.exists()
    assert_problem(service.get(path), 404)


@pytest.mark.postgresql
def test_a_key_names_one_article_and_a_repeat_changes_nothing(service, other_shop):
    assert other_shop.client(None).post("/api/articles", json=RETURNS).status_code == 201
    answers = at_once(4, lambda _: service.post("/api/articles", json=RETURNS))
    assert sorted(answer.status_code for answer in answers) == [200, 200, 200, 201]
    assert len({(answer.json()["id"], answer.json()["updated_at"]) for answer in answers}) == 1
    other = service.post("/api/articles", json={"title": "Other", "body": "Text"}).json()
    assert_problem(service.patch(f"/api/articles/{other['id']}", json={"key": "returns"}), 409)
    first = service.get("/api/articles?limit=1").json()
    second = service.get(first["next"]).json()
    assert [each["title"] for each in first["results"] + second["results"]] == ["Other", "Rückgabe"]
    assert second["next"] is None


def test_an_article_that_was_read_can_be_sent_back_changed(service):
    article = service.post("/api/articles", json=RETURNS).json()
    changed = service.patch(f"/api/articles/{article['id']}", json=article | {"title": "Retoure", "imported_from": "x"})
    assert changed.status_code == 200 and Article.objects.values_list("title", "source").get() == ("Retoure", "")


def test_bad_fields_are_named_and_nothing_is_saved(service):
    bad = {"title": "", "body": "a\0", "url": "ftp://x.example", "language": "xx", "is_published": "no", "publish": 0}
    for name, value in bad.items():
        refusal = service.post("/api/articles", json=RETURNS | {name: value})
        assert refusal.status_code in (400, 422) and name in refusal.json()["detail"]
    assert not Article.objects.exists()


def test_only_the_shops_own_service_key_reaches_an_article(service, alice, other_shop):
    path = f"/api/articles/{service.post('/api/articles', json=RETURNS).json()['id']}"
    rival = other_shop.client(None)
    for method in ("GET", "PATCH", "DELETE"):
        assert_problem(alice.request(method, path, json={"title": "x"}), 403)
        assert_problem(rival.request(method, path, json={"title": "x"}), 404)
    assert_problem(alice.get("/api/articles"), 403)
    assert rival.get("/api/articles").json()["results"] == []
    assert Article.objects.get().title == "Rückgabe"


@pytest.mark.postgresql
def test_a_repeated_idempotency_key_writes_once(service, other_shop):
    def post(client=service, **changes):
        fields = {"title": "Returns", "body": "In 30 days."} | changes
        return client.post("/api/articles", json=fields, headers={"Idempotency-Key": "first"})

    answers = at_once(4, lambda _: post())
    assert {(answer.status_code, answer.json()["id"]) for answer in answers} == {
        (201, str(Article.objects.get().public_id))
    }
    assert_problem(post(body="In 14 days."), 422)
    assert post(other_shop.client(None), body="In 14 days.").status_code == 201
    path = f"/api/articles/{answers[0].json()['id']}"
    service.patch(path, json={"body": "In 60 days."})
    assert post().json()["body"] == "In 60 days."
    service.delete(path)
    assert_problem(post(), 404)
    ArticleRequest.objects.update(created_at=timezone.now() - timedelta(days=2))
    assert post(body="In 14 days.").status_code == 201


def test_a_late_repeat_does_not_undo_a_newer_post(service):
    for key, body in (("first", "Old"), ("second", "New"), ("first", "Old")):
        service.post("/api/articles", json=RETURNS | {"body": body}, headers={"Idempotency-Key": key})
    assert Article.objects.get().body == "New"
