"""A conversation as staff read it."""

import json
from itertools import groupby
from typing import Any

from django.utils.safestring import SafeString

from agents.models import WithheldStatement
from chatsite.lib.direction import direction_of, keep_in_order
from chatsite.lib.markdown import render_markdown
from conversations import strings
from conversations.models import Conversation, Message
from conversations.models.approvals import attach_approvals


def transcript_of(conversation: Conversation, most: int = 1000) -> dict[str, Any]:
    """The context of `admin/transcript.html`."""
    latest = list(conversation.messages.select_related("run").defer("run__events").order_by("-id")[:most])
    attach_approvals(latest)
    withheld = list(WithheldStatement.objects.filter(conversation_id=conversation.pk).order_by("id"))
    turns = [
        {
            "run": run,
            "messages": list(map(_shown, messages)),
            "withheld": [statement for statement in withheld if run and statement.run_id == run.pk],
        }
        for run, messages in groupby(reversed(latest), key=lambda message: message.run)
    ]
    return {"conversation": conversation, "turns": turns, "cut_short": len(latest) == most}


def _shown(message: Message) -> dict[str, Any]:
    text = _notice_in_english(message) if message.role == Message.Role.NOTICE else message.text
    body: str | SafeString = text
    if message.role in (Message.Role.ASSISTANT, Message.Role.STAFF):
        body = render_markdown(message.text)
    elif message.role == Message.Role.TOOL:
        body = json.dumps(json.loads(message.text), indent=2, ensure_ascii=False)
    direction = direction_of(text)
    return {"row": message, "body": keep_in_order(body, direction), "direction": direction}


def _notice_in_english(notice: Message) -> str:
    """It is stored in the customer's language, which staff may not read."""
    texts = strings.english()
    if ending := vars(notice)["ending"]:
        return str(ending.notice_in(texts))
    return texts.get(f"notice_{notice.notice}", notice.text).replace("{name}", notice.author)
