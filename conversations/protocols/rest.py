"""The REST API for a customer's conversations."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers

from chatsite.tenants.problems import Problem, not_found
from chatsite.tenants.rest import Pages, TenantView
from conversations.models import Conversation, Message


class ConversationSerializer(serializers.Serializer[Conversation]):
    id = serializers.UUIDField(read_only=True)
    title = serializers.CharField(max_length=200)
    agent = serializers.CharField(source="agent.slug", read_only=True)
    createdAt = serializers.DateTimeField(source="created_at", read_only=True)
    updatedAt = serializers.DateTimeField(source="updated_at", read_only=True)


class MessageSerializer(serializers.Serializer[Message]):
    id = serializers.CharField()
    runId = serializers.UUIDField(source="run_id")
    role = serializers.ChoiceField(["user", "assistant"])
    text = serializers.CharField(allow_blank=True)
    runStatus = serializers.CharField(source="run.state")
    finishReason = serializers.CharField(source="run.finish_reason", allow_blank=True)
    createdAt = serializers.DateTimeField(source="created_at")


class NewestFirst(Pages):
    ordering = "-updated_at"


class MessagePages(Pages):
    def get_ordering(self, request: Any, queryset: Any, view: Any) -> tuple[str, ...]:
        return ("-id",) if request.query_params.get("order") == "newest" else ("id",)


class ConversationsView(TenantView):
    def conversations(self) -> QuerySet[Conversation]:
        if self.caller.credential == "delegate":
            raise Problem(403, "forbidden", "A delegate key can chat, but cannot read or change stored conversations.")
        return Conversation.objects.filter(customer=self.caller.customer).select_related("agent")

    def conversation(self) -> Conversation:
        if conversation := self.conversations().filter(pk=self.kwargs["conversation_id"]).first():
            return conversation
        raise not_found("conversation")


class ConversationList(ConversationsView, generics.ListAPIView[Any]):
    serializer_class = ConversationSerializer
    pagination_class = NewestFirst

    def get_queryset(self) -> QuerySet[Conversation]:
        return self.conversations()


class MessageList(ConversationsView, generics.ListAPIView[Any]):
    serializer_class = MessageSerializer
    pagination_class = MessagePages

    def get_queryset(self) -> QuerySet[Message]:
        messages = Message.objects.filter(conversation=self.conversation()).select_related("run")
        return messages.exclude(role=Message.Role.TOOL).exclude(text="")
