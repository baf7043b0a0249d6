"""Embedding servers differ in how many texts they take, and may swap the model behind a name."""

import json

import pytest

from agents.models import Article, Passage
from chatsite.tenants.jobs import alerts
from tests.support.clients.commands import found
from tests.support.fakes.models import Response

JSON = {"content-type": "application/json"}


class Embedder:
    size, most, status = 2, 100, 400

    def __call__(self, body):
        if len(body["input"]) > self.most:
            return Response([b'{"error": {"message": "batch size is invalid"}}'], status=self.status, headers=JSON)
        vectors = [[1.0, 0.0] if "Norway" in text or "Oslo" in text else [0.0, 1.0] for text in body["input"]]
        data = [{"index": n, "embedding": each + [0.0] * (self.size - 2)} for n, each in enumerate(vectors)]
        return Response([json.dumps({"data": data}).encode()], headers=JSON)


@pytest.fixture
def embedder(shop, openai_server, settings):
    settings.AI_EMBEDDING_MODEL = "embedder"
    openai_server.will(embedder := Embedder())
    for number in range(12):
        Article.objects.create(tenant=shop.tenant, title=f"Part {number}", body="It is made of steel.")
    Article.objects.create(tenant=shop.tenant, title="Delivery", body="We ship to Norway.")
    return embedder


@pytest.mark.parametrize("status", [400, 413])
def test_a_refused_batch_is_sent_in_smaller_ones(embedder, monkeypatch, status):
    reported = []
    monkeypatch.setattr(alerts, "failing", lambda *alert: reported.append(alert))
    embedder.most, embedder.status = 5, status
    assert found("Oslo") == ["Delivery"]
    assert not Passage.objects.filter(embedded_by="") and not reported


@pytest.mark.postgresql
@pytest.mark.parametrize("is_edited", [False, True])
def test_vectors_of_another_size_are_made_again(embedder, is_edited):
    assert found("Oslo") == ["Delivery"]
    embedder.size = 3
    if is_edited:
        Article.objects.first().save()
    assert found("Oslo") == ["Delivery"]
    assert {len(vector) for vector in Passage.objects.values_list("vector", flat=True)} == {12}
