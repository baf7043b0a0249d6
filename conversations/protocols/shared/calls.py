"""One authenticated request, on its way to the engine."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from agents.assembly import ServedAgent, find_agent
from chatsite.tenants.access.callers import Caller, identify
from chatsite.tenants.access.throttle import spend_permit
from chatsite.web.language import asked_language
from chatsite.web.problems import Problem, not_found
from chatsite.web.site import site_url
from conversations.engine import Turn, Watch, earlier_run, start_turn
from conversations.engine.turns.turn import Attempt, digest
from conversations.handoff.limits import spend_shared_permit


@dataclass(slots=True)
class Call:
    """An authenticated request to a protocol. Its view gets one from `admit`, and begins the turn with `start`."""

    request: HttpRequest
    caller: Caller
    protocol: str
    agent: str | None
    """The slug of the agent that the URL names, if it names one."""

    @property
    def origin(self) -> str:
        """The site's own address, for links in the response."""
        return site_url(request=self.request)

    @property
    def attempt(self) -> Attempt:
        request = self.request
        is_retry = request.META.get("HTTP_X_STAINLESS_RETRY_COUNT", "0") != "0"  # Sent by OpenAI's SDKs.
        return Attempt(request.META.get("HTTP_IDEMPOTENCY_KEY", ""), digest(request.path, request.body), is_retry)

    async def served(self, named: str | None = None) -> ServedAgent:
        """Return the agent that the body has `named`, or the URL's, or the default. A conflict is a 404."""
        if named and self.agent and named != self.agent:
            raise not_found("agent")
        return await find_agent(self.caller.tenant, named or self.agent)

    async def repeated(self) -> Watch | None:
        """A watch on the earlier run, if this request is a repeat that must not start another."""
        run = await earlier_run(self.caller, self.attempt)
        return Watch(run) if run else None

    async def start(self, served: ServedAgent, **fields: Any) -> Watch:
        """Start a turn with these fields of `Turn`, and return a watch that the caller must release."""
        fields.setdefault("attempt", self.attempt)
        fields["asked_language"] = asked_language(self.request)
        turn = Turn(caller=self.caller, served=served, protocol=self.protocol, **fields)
        try:
            await spend_shared_permit(self.request, self.caller, turn.conversation)
            return await start_turn(turn)
        except Problem as problem:
            raise problem.in_language(turn.language) from None


async def authenticate(request: HttpRequest, protocol: str, route: dict[str, Any]) -> Call:
    """Identify the caller without counting the request. A URL that names another tenant is a 404."""
    caller = await identify(request)
    if route.get("tenant", caller.tenant.slug) != caller.tenant.slug:
        raise not_found("agent")
    return Call(request, caller, protocol, route.get("agent"))


async def admit(request: HttpRequest, protocol: str, route: dict[str, Any], *, reading: bool = False) -> Call:
    """Authenticate and count the request, before its body is looked at."""
    call = await authenticate(request, protocol, route)
    try:
        await spend_permit(request, call.caller, reading=reading)
    except Problem:
        # A repeat only reads its run. Refusing it would tell the client that nothing had been done.
        if reading or not call.attempt.key:
            raise
        await spend_permit(request, call.caller, reading=True)
        if not await earlier_run(call.caller, call.attempt):
            raise
    return call
