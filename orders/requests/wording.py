"""What became of an action or a request, in sentences."""

from typing import Any

from chatsite.lib.texts import Text
from orders.requests.action import Action, kinds

_STATES = {
    "waiting": "has been requested, and is waiting for the shop's staff.",
    "unknown": "has been requested, but it isn't known yet whether that went through.",
    "done": "was requested, and has been dealt with.",
    "rejected": "was requested, and the shop has turned it down.",
    "replaced": "was requested, and has been replaced by a newer one.",
}


def describe_action(result: dict[str, Any]) -> Text:
    """An action's receipt."""
    action, number = kinds[result["action"]], result.get("order_number", "")
    if result["outcome"] == "requested":
        return Text("orders.request.waiting", request=action.heading(number))
    return action.text("done", order=number)


def describe_request(request: dict[str, Any], order_number: str) -> str:
    """One of the `requests` in a look-up's result, in English for the scripted provider."""
    about = f" ({request['about']})" if "about" in request else ""
    answer = f" The shop says: {request['answer']}" if "answer" in request else ""
    if answer and not answer.endswith((".", "!", "?", "…", "。")):
        answer += "."
    return f"{kinds[request['action']].heading(order_number)}{about} {_STATES[request['state']]}{answer}"


def describe_repeat(action: type[Action], order_number: str, statuses: set[str]) -> Text:
    """Say that this was requested before. `statuses` are those of the earlier requests."""
    heading = action.heading(order_number)
    if "unknown" in statuses:
        return Text("orders.request.repeated_unknown", request=heading)
    return Text("orders.request.repeated" if "done" in statuses else "orders.request.repeated_waiting", request=heading)
