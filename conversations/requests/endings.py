"""Tells the customer, the confirmation's card and the model how a request has ended."""

import msgspec
from asgiref.sync import async_to_sync
from django.db import transaction

from agents import core
from agents.models import AgentConfig
from chatsite.lib.texts import ENGLISH, worded
from conversations import strings
from conversations.handoff import records
from conversations.handoff.pings import ping
from conversations.models import Approval, Conversation, Message, RequestEnding
from conversations.requests import customer_mail
from orders.models import OrderRequest
from orders.requests.action import action_of, kinds
from orders.tools.news import news_of


def tell_of_ending(request: OrderRequest, during_turn: bool = False, **signal: object) -> None:
    """Runs in the transaction that closes the request, so each is told once."""
    is_replaced = request.status == OrderRequest.Status.REPLACED  # The customer did that, and needs no call back.
    conversation = _locked_conversation(request)
    if is_replaced and (conversation is None or conversation.is_hidden):
        return
    conversation = conversation or _new_conversation(request)
    ending = unsaved_ending(request, request.status, request.answer, conversation.language)
    ending.conversation, ending.approval = conversation, _approval_of(request)
    ending.notice = Message.objects.create(
        tenant_id=request.tenant_id,
        conversation=conversation,
        role=Message.Role.NOTICE,
        text=ending.notice_in(strings.standard(conversation.language)),
        notice=request.status,
        author=request.order_number,
        hidden_from_model=True,
    )
    ending.save()
    _store_for_model(conversation, news_of(request))
    records.unhide(conversation, ending.notice)
    if not is_replaced:
        customer_mail.send(request, ending, conversation.language)
    if not during_turn:  # A ping would hold up a thread that every turn's writes share.
        transaction.on_commit(lambda: async_to_sync(ping)(conversation.tenant_id, conversation.pk))


def unsaved_ending(request: OrderRequest, state: str, message: str, language: str = ENGLISH) -> RequestEnding:
    return RequestEnding(
        tenant_id=request.tenant_id,
        state=state,
        action=request.kind,
        order_number=request.order_number,
        about=worded(action_of(request).subject, language),
        message=message,
    )


def _store_for_model(conversation: Conversation, news: core.ToolResult) -> None:
    """Store a result that holds its own call, since no run made one. `engine.turns.history` gives it its place."""
    Message.objects.create(
        tenant_id=conversation.tenant_id,
        conversation=conversation,
        role=Message.Role.TOOL,
        text=news.content,
        calls=msgspec.json.encode([news.call]).decode(),
        call_id=news.call.id,
        tool=news.call.name,
    )


def _approval_of(request: OrderRequest) -> Approval | None:
    if request.conversation_id is None:
        return None
    approvals = Approval.objects.filter(conversation=request.conversation_id)
    if request.call_id:
        return approvals.filter(call_id=request.call_id).first()
    # A request that names no call was stored right after its confirmation.
    confirmed = approvals.filter(
        tool=kinds[request.kind].tool_name,
        status__in=(Approval.Status.APPROVED, Approval.Status.COMPLETED),
        summary__contains=request.order_number,
        decided_at__lte=request.created_at,
    )
    return confirmed.order_by("-decided_at").first()


def _locked_conversation(request: OrderRequest) -> Conversation | None:
    key = request.conversation_id
    if key and (conversation := Conversation.objects.filter(pk=key).select_for_update().first()):
        Conversation.lock(conversation.pk)
        return conversation
    return None


def _new_conversation(request: OrderRequest) -> Conversation:
    conversation = Conversation.objects.create(
        tenant_id=request.tenant_id,
        customer_id=request.customer_id,
        agent=AgentConfig.objects.get(tenant=request.tenant_id, is_default=True),
        protocol="chat",
        language=request.language,
        is_hidden=True,
    )
    OrderRequest.objects.filter(pk=request.pk).update(conversation_id=conversation.pk)
    return conversation
