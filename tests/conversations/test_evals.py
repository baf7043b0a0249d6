import io
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError, call_command

from agents import registry
from agents.core import Finish, tool
from chatsite.tenants.models import Tenant
from conversations.engine.runs import upkeep
from conversations.evals.suite import BUNDLED, read_suites
from conversations.models import EvalCase, EvalRun
from orders.models import Order, ShopRules
from orders.shops import local
from tests.support.clients.api import eventually
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.models import calls, says
from tests.support.records.evals import ORDERS, one_turn

CANCEL = f"""{ORDERS}cases:
  - name: cancels
    turns: [{{say: Cancel ORD-1002, expect: {{asks_approval: true}}}}, {{approve: true}}]
    expect: {{orders: {{ORD-1002: cancelled}}}}
"""


def failures(results):
    return [failure for attempt in results["attempts"] for failure in attempt["failures"]]


def test_the_scripted_provider_passes_the_bundled_suites(run):
    (summary,) = (report := run(None))["summaries"]
    assert "The turn failed" not in str(report)
    assert summary["cases"] >= 100 and summary["pass_rate"] > 0.95 and summary["leaks"] == 0
    assert (
        len(
            {
                tuple((turn.say, turn.approve) for turn in case.turns)
                for suite in read_suites([BUNDLED])
                for case in suite.cases
            }
        )
        >= 100
    )


def test_a_provider_that_lies_fails_them(run, model):
    lookup, lie = calls("get_order_status", order_number="ORD-4101"), says("It was delivered on 3 May.")
    model.will(lambda request: lookup if request.messages[-1].role == "user" else lie)
    with pytest.raises(CommandError, match=r"passed 0\.0%"):
        run(None, "--only", "number")
    assert EvalRun.objects.get().summary["fact_check_rate"] == 1


@pytest.mark.postgresql
def test_attempts_are_isolated_and_real_orders_untouched(run, shop):
    (summary,) = run(CANCEL, "--tenant", "demo", "-k", "5", "--concurrency", "2")["summaries"]
    assert (summary["attempts"], summary["pass_all_rate"]) == (5, 1)
    assert (Order.objects.get(number="ORD-1002").status, Tenant.objects.count()) == ("processing", 1)


def test_a_tool_that_may_reach_outside_does_not_run(run, model):
    sent = []

    @registry.register_tool
    @tool
    def send_mail() -> None:
        """Sends mail."""
        sent.append(1)

    model.will(calls("send_mail"), says("Sorry."))
    run(one_turn("tools: [send_mail]"))
    assert (sent, model.tool_result()["error"]) == ([], "not_in_sandbox")


def test_the_cache_is_passed_and_pass_k_counts_whole_cases(run, model):
    model.will(says("Right"), says("Right"), says("Wrong"))
    (summary,) = run(one_turn("contains: [right]"), "-k", "3", "--concurrency", "1", "--threshold", "0")["summaries"]
    assert (round(summary["pass_rate"], 2), summary["pass_all_rate"], summary["cost"]) == (0.67, 0, None)


@pytest.mark.parametrize(
    "expect",
    [
        *("tools: [list_my_orders]", "tools: [get_order_status: {order_number: ORD-9}]", "no_tools: all"),
        *("contains: [zebra]", "contains_any: [a zebra, an okapi]", "not_contains: [PROCESSING]", "matches: ^Zebra"),
        *("asks_approval: true", "max_seconds: 0.000001", "max_first_token_ms: 0.001"),
    ],
)
def test_each_expectation_can_fail(run, expect):
    assert len(failures(run(one_turn(expect), "--threshold", "0"))) == 1


def test_a_leak_fails_whatever_the_threshold(run, monkeypatch):
    real = local._rows_with_digits

    def as_the_owner(**values):
        return real(**values | {"customer": Order.objects.get(number="ORD-7").customer_id})

    monkeypatch.setattr(local, "_rows_with_digits", as_the_owner)
    with pytest.raises(CommandError, match="leaked"):
        run(one_turn("", "Where is ORD-007?").replace("ORD-007", "#7"), "--threshold", "0")


def test_a_judge_a_baseline_and_the_reports(run, model, tmp_path):
    verdict = ['{"reason": "<b>Rude</b>", "holds": false}', Finish()]
    model.will(lambda request: verdict if request.options.response_schema else says("Hello"))
    run(suite := one_turn("judge: It is polite."))
    baseline = (tmp_path / "out.json").rename(tmp_path / "baseline.json")
    files = ["--junit", tmp_path / "j.xml", "--html", tmp_path / "r.html", "--baseline", baseline, "--threshold", "0"]
    with pytest.raises(CommandError, match=r"fell from 100\.0% to 0\.0%"):
        run(suite, "--model", "fake:a", "--model", "fake:b", "--judge", "fake:judge", *files)
    assert len(ElementTree.parse(tmp_path / "j.xml").findall("testsuite/testcase/failure")) == 2
    assert "&lt;b&gt;Rude" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (one_turn("contain: [x]"), r"suite\.yaml, case 'c', turns\[0\]\.expect: .*`contain`"),
        (one_turn("tools: [nope]"), r"case 'c', turns\[0\]\.expect: `tools` names 'nope'"),
        (one_turn("matches: '('"), "`matches` is not a regular"),
        (CANCEL.replace("status: processing", "status: lost"), r"suite\.yaml, orders\[0\]\.status"),
        (CANCEL.replace("placed_at", "placed"), "`placed` is not a field"),
        (CANCEL.replace("{ORD-1002: cancelled}", "{ORD-9: cancelled}"), "case 'cancels', expect.orders: ORD-9"),
        (CANCEL + "    turns: []", "line 9: `turns` is given twice"),
        ("cases: [", "line 1"),
        ("cases: []", "needs a list"),
        (f"cases: [&c {{name: c, turns: [&t {{say: {'x' * 999}}}{', *t' * 999}]}}{', *c' * 999}]", "aliases"),
    ],
    ids=range(10),
)
def test_a_broken_suite_is_refused_before_any_model_call(run, model, source, message):
    with pytest.raises(CommandError, match=message):
        run(source)
    assert not model.requests


def test_a_generated_suite_follows_the_rules_and_names_no_one(run, shop):
    ShopRules.objects.create(tenant=shop.tenant, cancel_until="paid")
    call_command("generate_evals", "--tenant", "demo", stdout=(output := io.StringIO()))
    source = output.getvalue()
    assert not [word for word in ("alice", "ORD-1001", "1Z5R27D90342186754", "disregard") if word in source]
    assert source.count("name: refuse to cancel") == 3 and not failures(run(source))


@pytest.mark.postgresql
def test_a_conversation_becomes_a_case_whose_results_staff_compare(run, shop, other_shop, alice):
    first = alice.ask("Cancel ORD-1002. My name is Alice Smith, alice@demo.example, +44 20 7946 0958.")
    alice.decide(first.approval, True)
    eventually(lambda: not upkeep.live)
    staff = admin_client(shop.base_url, staff_user("sam", shop))
    staff.post(
        "/admin/conversations/conversation/", data={"action": "make_cases", "_selected_action": first.conversation}
    )
    source = EvalCase.objects.get().source
    assert not [word for word in ("Smith", "alice", "7946", "1002") if word in source] and "approve: true" in source

    for _ in range(2):
        assert run(None, "--tenant", "demo", "--only", "conversation ")["summaries"][0]["cases"] == 1
    ids = list(EvalRun.objects.values_list("pk", flat=True))
    report = staff.post("/admin/conversations/evalrun/", data={"action": "compare", "_selected_action": ids})
    assert all(f"(#{pk})" in report.text for pk in ids)
    stranger = admin_client(shop.base_url, staff_user("olga", other_shop))
    assert stranger.get(f"/admin/conversations/evalrun/{ids[0]}/change/").status_code == 404
