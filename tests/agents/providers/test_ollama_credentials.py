import asyncio

import pytest

from agents.core import ModelSpec
from agents.providers.ollama import OllamaChat
from chatsite.web import outbound
from tests.support.fakes.models import Response


@pytest.mark.parametrize(("key", "sent"), [("", None), ("own", "Bearer own")])
def test_embedding_sends_the_models_key_and_never_the_operators(upstream, monkeypatch, key, sent):
    monkeypatch.setenv("OLLAMA_API_KEY", "the-operators")
    upstream.will(Response([b'{"embeddings": [[0.5]], "prompt_eval_count": 3}']))
    chat = OllamaChat(ModelSpec("ollama", "m", endpoint=f"{upstream.url}/proxy/api/", api_key=key, trusted=True))

    async def embed():
        try:
            return await chat.embed("m", ["text"])
        finally:
            await outbound.close_connections()

    assert asyncio.run(embed()) == ([[0.5]], 3)
    (request,) = upstream.received
    assert (request.path, request.headers.get("authorization")) == ("/proxy/api/embed", sent)
