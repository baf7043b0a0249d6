"""The REST API for a customer's conversations."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chatsite.tenants.api.views import Pages, TenantView, Text, validated
from chatsite.tenants.jobs import mail
from chatsite.web.problems import Problem, not_found
from conversations import figures
from conversations.engine import deleting
from conversations.engine.turns import lookups, storage
from conversations.handoff import records
from conversations.known_numbers import mask_cards_in
from conversations.models import Approval, Conversation, Message, RequestEnding, Run
from conversations.models.approvals import attach_approvals

SHOWN_ROLES = (
    Message.Role.USER,
    Message.Role.ASSISTANT,
    Message.Role.APPROVAL,
    Message.Role.STAFF,
    Message.Role.NOTICE,
)


class ConversationSerializer(serializers.Serializer[Conversation]):
    id = serializers.UUIDField(read_only=True)
    title = Text(max_length=200)
    agent = serializers.CharField(source="agent.slug", read_only=True)
    createdAt = serializers.DateTimeField(source="created_at", read_only=True)
    updatedAt = serializers.DateTimeField(source="updated_at", read_only=True)

    def update(self, conversation: Conversation, fields: dict[str, Any]) -> Conversation:
        conversation.title = mask_cards_in(conversation, fields.get("title", conversation.title))[:200]
        Conversation.objects.filter(pk=conversation.pk).update(title=conversation.title)
        return conversation


class RequestEndingSerializer(serializers.Serializer[RequestEnding]):
    """How a request that was left with the shop has ended."""

    state = serializers.ChoiceField(RequestEnding.State.values)
    action = serializers.CharField()
    orderNumber = serializers.CharField(source="order_number", allow_blank=True)
    about = serializers.CharField(allow_blank=True)
    message = serializers.CharField(allow_blank=True)
    approvalId = serializers.UUIDField(source="approval_id", allow_null=True)


class ApprovalStateSerializer(serializers.Serializer[Approval]):
    approvalId = serializers.UUIDField(source="id")
    tool = serializers.CharField()
    summary = serializers.CharField()
    status = serializers.ChoiceField(Approval.Status.values, source="state")
    reason = serializers.ChoiceField(Approval.Reason.values, allow_blank=True)
    text = serializers.CharField(source="outcome_text", allow_blank=True)
    expiresAt = serializers.DateTimeField(source="expires_at")
    ending = RequestEndingSerializer(allow_null=True)


class MessageSerializer(serializers.Serializer[Message]):
    id = serializers.CharField()
    runId = serializers.UUIDField(source="run_id", allow_null=True)
    clientId = serializers.CharField(source="client_id", allow_blank=True)
    role = serializers.ChoiceField([role.value for role in SHOWN_ROLES])
    text = serializers.CharField()
    cards = serializers.ListField(source="shown_cards", child=serializers.DictField())
    author = serializers.CharField(allow_blank=True)
    notice = serializers.CharField(allow_blank=True)
    approval = ApprovalStateSerializer(allow_null=True)
    ending = RequestEndingSerializer(allow_null=True)
    runStatus = serializers.ChoiceField(Run.Status.values, source="run.state", allow_null=True)
    finishReason = serializers.CharField(source="run.finish_reason", allow_blank=True, default="")
    rating = serializers.CharField(source="run.rating", allow_blank=True, default="")
    createdAt = serializers.DateTimeField(source="created_at")


class RatingSerializer(serializers.Serializer[Run]):
    rating = serializers.ChoiceField(["up", "down"])
    comment = Text(source="rating_comment", max_length=1000, allow_blank=True, default="")


class NewestFirst(Pages):
    ordering = "-updated_at"


class MessagePages(Pages):
    def get_ordering(self, request: Any, queryset: Any, view: Any) -> tuple[str, ...]:
        return ("-id",) if request.query_params.get("order") == "newest" else ("id",)

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        paged = super().get_paginated_response_schema(schema)
        paged["properties"]["runningRunId"] = {"type": ["string", "null"], "description": "The turn under way, if any."}
        paged["properties"]["handoff"] = {"type": ["object", "null"], "description": "Set while staff are called."}
        paged["properties"]["language"] = {"type": "string", "description": "The customer's, or empty if unknown."}
        return paged


class ConversationsView(TenantView):
    def conversations(self) -> QuerySet[Conversation]:
        if self.caller.credential == "delegate":
            raise Problem(403, "forbidden", "A delegate key can chat, but cannot read or change stored conversations.")
        return lookups.conversations_of(self.caller)

    def get_object(self) -> Conversation:
        if conversation := self.conversations().filter(pk=self.kwargs["conversation_id"]).first():
            return conversation
        raise not_found("conversation")


@extend_schema(summary="List conversations, the latest first", tags=["Conversations"])
class ConversationList(ConversationsView, generics.ListAPIView[Any]):
    serializer_class = ConversationSerializer
    pagination_class = NewestFirst

    def get_queryset(self) -> QuerySet[Conversation]:
        return self.conversations()


@extend_schema(tags=["Conversations"])
@extend_schema_view(
    get=extend_schema(summary="Read a conversation"),
    patch=extend_schema(summary="Rename a conversation"),
    delete=extend_schema(summary="Delete a conversation and its messages"),
)
class ConversationDetail(ConversationsView, generics.RetrieveUpdateDestroyAPIView[Any]):
    serializer_class = ConversationSerializer
    http_method_names = ("get", "patch", "delete")

    def perform_destroy(self, conversation: Conversation) -> None:
        deleting.delete_for_customer(conversation, str(self.caller))


@extend_schema(
    summary="List a conversation's messages",
    tags=["Conversations"],
    parameters=[OpenApiParameter("order", description="`newest` puts the latest first.")],
)
class MessageList(ConversationsView, generics.ListAPIView[Any]):
    serializer_class = MessageSerializer
    pagination_class = MessagePages

    def list(self, request: Request, conversation_id: str) -> Response:
        # Read first: a turn that ends in between can still be followed, but one that was missed cannot.
        runs = Run.objects.filter(conversation=(conversation := self.get_object()), status=Run.Status.RUNNING)
        running = runs.values_list("pk", flat=True).first()
        handoff = records.current(conversation.pk)
        response = super().list(request)
        response.data["handoff"] = handoff and {
            "status": handoff.status,
            "agentIsQuiet": handoff.agent_is_quiet,
            "email": handoff.contact_email,
            "offersMail": mail.is_available(self.caller.tenant),
        }
        response.data["runningRunId"] = running
        response.data["language"] = conversation.language
        return response

    def get_queryset(self) -> QuerySet[Message]:
        messages = Message.objects.filter(conversation=self.kwargs["conversation_id"], role__in=SHOWN_ROLES)
        messages = messages.exclude(text="", cards="").filter(lookups.not_deleted("created_at"))
        return messages.select_related("run").defer("run__events", "run__protocol_data")

    def paginate_queryset(self, queryset: Any) -> Any:
        messages: Any = super().paginate_queryset(queryset)
        attach_approvals(messages)
        return messages


@extend_schema(tags=["Conversations"])
class RatingView(ConversationsView):
    serializer_class = RatingSerializer

    @extend_schema(summary="Rate an answer")
    def put(self, request: Request, run_id: str) -> Response:
        self._rate(run_id, **(rating := validated(RatingSerializer, request)))
        return Response(RatingSerializer(rating).data)

    @extend_schema(summary="Take a rating back")
    def delete(self, request: Request, run_id: str) -> Response:
        self._rate(run_id, rating="", rating_comment="")
        return Response(status=204)

    @transaction.atomic
    def _rate(self, run_id: str, rating: str, rating_comment: str) -> None:
        runs = Run.objects.filter(lookups.not_deleted("started_at"), pk=run_id, conversation__in=self.conversations())
        if (run := runs.select_for_update(of=["self"]).select_related("conversation__agent").first()) is None:
            raise not_found("run")
        if run.status == Run.Status.RUNNING:
            raise storage.busy()
        runs.update(rating=rating, rating_comment=mask_cards_in(run.conversation, rating_comment))
        change = {f"rated_{way}": (rating == way) - (run.rating == way) for way in ("up", "down")}
        figures.count(
            run.tenant_id, run.conversation.agent.slug, run.model, change, run.conversation_id, run.started_at.date()
        )
