"""What became of an action or a request, in sentences."""

from typing import Any

from orders.requests.action import Action, kinds

_WAITING = ", and is waiting for the shop's staff"
_STATES = {
    "waiting": f"has been requested{_WAITING}.",
    "unknown": "has been requested, but it isn't known yet whether that went through.",
    "done": "was requested, and has been dealt with.",
    "rejected": "was requested, and the shop has turned it down.",
    "replaced": "was requested, and has been replaced by a newer one.",
}


def describe_action(result: dict[str, Any]) -> str:
    action, number = kinds[result["action"]], result.get("order_number", "")
    if result["outcome"] == "requested":
        return f"{action.heading(number)} {_STATES['waiting']}"
    return action.when_done.format(number)


def describe_request(request: dict[str, Any], order_number: str) -> str:
    """One of the `requests` in a look-up's result."""
    about = f" ({request['about']})" if "about" in request else ""
    answer = f" The shop says: {request['answer']}" if "answer" in request else ""
    if answer and not answer.endswith((".", "!", "?", "…", "。")):
        answer += "."
    return f"{kinds[request['action']].heading(order_number)}{about} {_STATES[request['state']]}{answer}"


def describe_repeat(action: type[Action], order_number: str, statuses: set[str]) -> str:
    """Say that this was requested before. `statuses` are those of the earlier requests."""
    heading = action.heading(order_number)
    if "unknown" in statuses:
        return f"{heading} {_STATES['unknown']} The shop's staff will check, so it was not sent again."
    return f"{heading} had already been requested{_WAITING * ('done' not in statuses)}."
