"""Finding what a client names. Every id is looked up together with its owner."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import F, Model, Q, QuerySet

from agents.assembly import ServedAgent
from chatsite.lib.text import is_storable
from chatsite.runtime import database
from chatsite.tenants.access.callers import Caller
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.storage import prepared
from chatsite.web.problems import Problem, invalid, not_found
from conversations.models import Approval, Conversation, Run

Row = TypeVar("Row", bound=Model)

MAX_THREAD_ID = 200

# The comparison with the empty string lets the database use the partial index.
_sessions = prepared.Select(
    lambda: (
        Conversation.objects.filter(thread_id__gt="")
        .filter(**prepared.slots(Conversation, "customer", "agent", "protocol", "thread_id"))
        .values("id", "delegate")
    )
)


def as_uuid(text: object) -> UUID | None:
    try:
        return UUID(str(text))
    except ValueError:
        return None


def named(rows: QuerySet[Row], row_id: object) -> Row | None:
    """Return the row with this id, or `None`. For sync code; async code uses `one`."""
    return rows.filter(pk=pk).first() if (pk := as_uuid(row_id)) else None


def _owned(caller: Caller, path: str = "") -> dict[str, Any]:
    """Return the filter for a caller's conversations. A delegate reaches only those that it began."""
    own = {f"{path}customer": caller.customer, f"{path}is_hidden": False}
    return own | ({f"{path}delegate": caller.delegate} if caller.delegate else {})


def not_deleted(time_field: str) -> Q:
    """The filter for those of a conversation's rows that are newer than the customer's deletion of it, if any."""
    return Q(conversation__deleted_at=None) | Q(**{f"{time_field}__gt": F("conversation__deleted_at")})


def not_the_delegates() -> Problem:
    return Problem(403, "forbidden", "A delegate key can continue only a conversation that it began.")


def conversations_of(caller: Caller) -> QuerySet[Conversation]:
    with tenant_scope(caller.tenant.pk):
        return Conversation.objects.filter(**_owned(caller)).select_related("agent")


def runs_of(caller: Caller) -> QuerySet[Run]:
    with tenant_scope(caller.tenant.pk):
        runs = Run.objects.filter(not_deleted("started_at"), **_owned(caller, "conversation__"))
        return runs.select_related("conversation__agent")


def approvals_of(caller: Caller) -> QuerySet[Approval]:
    with tenant_scope(caller.tenant.pk):
        approvals = Approval.objects.filter(not_deleted("created_at"), conversation__customer=caller.customer)
        return approvals.select_related("conversation__agent")


async def first(rows: QuerySet[Row]) -> Row | None:
    """Return the first of the rows or `None`, reading on a database thread."""
    found: list[Any] = await database.read(list, rows[:1])
    return found[0] if found else None


async def one(rows: QuerySet[Row], row_id: object, thing: str) -> Row:
    """Return the row with a client's id, or raise a 404 `Problem` that names the kind of `thing`."""
    if (pk := as_uuid(row_id)) and (row := await first(rows.filter(pk=pk))):
        return row
    raise not_found(thing)


async def thread_of(caller: Caller, served: ServedAgent, protocol: str, thread_id: str) -> Conversation | None:
    """Return the caller's conversation that a protocol's own id names, if any. Two customers may use the same id."""
    if not 1 <= len(thread_id) <= MAX_THREAD_ID or not is_storable(thread_id):
        raise invalid(f"A thread or context id must be text of 1 to {MAX_THREAD_ID} characters.")
    with tenant_scope(caller.tenant.pk):
        found = await database.read(
            _sessions, customer=caller.customer.pk, agent=served.config.pk, protocol=protocol, thread_id=thread_id
        )
    if found and caller.delegate not in ("", found[0]["delegate"]):
        raise not_the_delegates()
    return await first(conversations_of(caller).filter(pk=found[0]["id"])) if found else None
