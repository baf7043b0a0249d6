"""Takes card numbers out of what a client sent, before the transaction that stores it begins."""

import dataclasses

from chatsite.lib import cards, offload
from chatsite.runtime import database
from chatsite.tenants.scope import tenant_scope
from conversations.engine.turns.turn import Turn
from conversations.known_numbers import known_numbers


async def without_cards(turn: Turn) -> Turn:
    """Return the turn with card numbers masked. The customer's own order and tracking numbers stay whole."""
    tenant_id = turn.caller.tenant.pk
    texts = {(turn.text or "").strip(), turn.hearsay, *turn.client_results.values()}
    size = sum(map(len, texts))
    found = await offload.if_long(tenant_id, size, _find, texts)
    if not found:
        return turn
    conversation_id = turn.conversation.pk if turn.conversation else None
    with tenant_scope(tenant_id):
        known = await database.read(known_numbers, turn.caller.customer, conversation_id)
    return await offload.if_long(tenant_id, size + sum(map(len, known)), _masked, turn, found, known)


def _find(texts: set[str]) -> dict[str, list[cards.Card]]:
    return {text: found for text in texts if (found := cards.find_cards(text))}


def _masked(turn: Turn, found: dict[str, list[cards.Card]], known: list[str]) -> Turn:
    def masked(text: str) -> str:
        return cards.masked(text, found[text], known) if text in found else text

    return dataclasses.replace(
        turn,
        text=turn.text and masked(turn.text.strip()),
        hearsay=masked(turn.hearsay),
        client_results={call_id: masked(result) for call_id, result in turn.client_results.items()},
    )
