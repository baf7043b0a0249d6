import logging

from opentelemetry.trace import StatusCode

from agents.core import ProviderError
from agents.models import ToolAudit
from chatsite.tenants.access.signin import signin_path
from conversations.engine.runs import upkeep
from tests.support.clients.api import eventually, until
from tests.support.fakes.models import Gate, says


def spans_of(exported):
    eventually(lambda: not upkeep.live)
    return sorted(exported.spans.get_finished_spans(), key=lambda span: span.start_time)


def histograms(exported):
    data = exported.metrics.get_metrics_data()
    scopes = [scope for resource in (data.resource_metrics if data else ()) for scope in resource.scope_metrics]
    return {metric.name: metric.data.data_points for scope in scopes for metric in scope.metrics}


def test_a_turn_is_one_trace(alice, exported):
    answer = alice.ask("Where is ORD-1001?")
    request, agent, *children = spans = spans_of(exported)
    assert [span.name for span in spans] == [
        "POST api/chat",
        "invoke_agent support",
        "chat scripted-v1",
        "execute_tool get_order_status",
        "chat scripted-v1",
    ]
    assert agent.parent.span_id == request.context.span_id
    assert {span.parent.span_id for span in children} == {agent.context.span_id}
    assert {f"{span.context.trace_id:032x}" for span in spans} == {ToolAudit.objects.get().trace_id}
    assert agent.end_time >= children[-1].end_time
    assert agent.attributes["gen_ai.usage.output_tokens"] == answer.ending["usage"]["outputTokens"]
    chat = dict(children[-1].attributes)
    assert chat["gen_ai.provider.name"] == "scripted"
    assert (chat["gen_ai.request.max_tokens"], chat["gen_ai.response.finish_reasons"]) == (600, ("stop",))
    assert chat["gen_ai.conversation.id"] == answer.conversation


def test_a_callers_trace_is_continued(alice, exported):
    alice.headers["traceparent"] = f"00-{'ab' * 16}-{'cd' * 8}-01"
    alice.ask()
    assert {f"{span.context.trace_id:032x}" for span in spans_of(exported)} == {"ab" * 16}


def test_the_four_histograms_are_recorded(alice, model, exported):
    alice.ask()
    recorded = histograms(exported)
    for name in ("duration", "time_to_first_chunk", "time_per_output_chunk"):
        assert [point.count for point in recorded[f"gen_ai.client.operation.{name}"]] == [1]
    tokens = {point.attributes["gen_ai.token.type"]: point.sum for point in recorded["gen_ai.client.token.usage"]}
    assert tokens == {"input": 10, "output": 5}


def test_a_cache_hit_makes_no_model_span_and_no_tokens(alice, model, exported):
    alice.ask()
    spans_of(exported), exported.spans.clear(), histograms(exported)
    alice.ask()
    assert [span.name for span in spans_of(exported)] == ["POST api/chat", "invoke_agent support"]
    assert "gen_ai.client.token.usage" not in histograms(exported)


def test_content_is_recorded_only_when_the_operator_asks(alice, shop, exported, monkeypatch):
    def recorded():
        return "".join(span.to_json() for span in spans_of(exported))

    alice.ask("Where is ORD-1001? Call me on 555-0199")
    alice.get(link := signin_path(shop.customers["alice"]))
    for secret in ("555-0199", "ORD-1001", "shipped", "alice", "support assistant", link[-20:]):
        assert secret not in recorded()
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
    alice.ask("Where is ORD-1001? Call me on 555-0198")
    assert "555-0198" in recorded() and "shipped" in recorded()


def test_a_failure_is_an_error_without_its_text(alice, model, exported):
    model.will([ProviderError("the prompt was: private words")])
    alice.ask()
    chat = spans_of(exported)[-1]
    assert (chat.status.status_code, chat.attributes["error.type"]) == (StatusCode.ERROR, "provider_error")
    assert not any("private words" in span.to_json() for span in spans_of(exported))


def test_stop_is_not_an_error(alice, model, exported, caplog):
    model.will(says("Half", Gate()))
    with alice.asking() as events:
        until(events, "delta")
    spans = spans_of(exported)
    assert [span.status.status_code for span in spans] == [StatusCode.UNSET] * 3
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]
