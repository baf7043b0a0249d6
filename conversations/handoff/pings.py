"""Tells open pages that a conversation has changed. They then fetch it, with their credentials checked anew."""

import asyncio
import logging
from uuid import UUID

from channels.layers import get_channel_layer

logger = logging.getLogger(__name__)

EVERY_INBOX = "inbox"


def conversation_group(conversation_id: UUID) -> str:
    return f"conversation.{conversation_id.hex}"


def inbox_group(tenant_id: int) -> str:
    return f"inbox.{tenant_id}"


async def ping(tenant_id: int, conversation_id: UUID, *, staff_only: bool = False) -> None:
    """Tell the inboxes, and unless `staff_only` the customer's pages, to fetch again. A failure is only logged."""
    groups = [inbox_group(tenant_id), EVERY_INBOX, *([] if staff_only else [conversation_group(conversation_id)])]
    try:
        async with asyncio.timeout(1):
            for group in groups:
                await get_channel_layer().group_send(group, {"type": "changed"})
    except Exception as error:
        logger.error("Open pages could not be told of a change, and will find it when they next poll: %r", error)
