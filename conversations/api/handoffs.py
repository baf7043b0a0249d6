"""The customer's side of a handoff."""

from functools import partial

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chatsite.runtime import database
from chatsite.tenants.access.throttle import spend_permit
from chatsite.tenants.api.views import AddressSerializer, validated
from chatsite.tenants.jobs import mail
from chatsite.web.problems import Problem
from conversations.api.conversations import ConversationsView
from conversations.engine import takeover
from conversations.engine.asking import ask_for_person
from conversations.handoff import records


class HandoffRequestSerializer(serializers.Serializer[None]):
    conversationId = serializers.UUIDField(allow_null=True, default=None)


@extend_schema(tags=["Handoff"])
class HandoffsView(ConversationsView):
    serializer_class = HandoffRequestSerializer

    @extend_schema(summary="Ask for a person, in this conversation or a new one")
    def post(self, request: Request) -> Response:
        self.conversations()
        named = validated(HandoffRequestSerializer, request)["conversationId"]
        return Response({"conversationId": database.wait_for(ask_for_person, self.http_request, self.caller, named)})


@extend_schema(tags=["Handoff"])
class HandoffView(ConversationsView):
    serializer_class = AddressSerializer

    @extend_schema(summary="Leave an address for the reply")
    def patch(self, request: Request, conversation_id: str) -> Response:
        conversation, address = self.get_object(), validated(AddressSerializer, request)["email"]
        if not mail.is_available(self.caller.tenant):
            raise Problem(409, "mail_unavailable", "Replies cannot be mailed at the moment. They appear in the chat.")
        database.wait_for(spend_permit, self.http_request, self.caller)
        database.wait_for(takeover.change, conversation, partial(records.leave_address, conversation.pk, address))
        return Response({"email": address})

    @extend_schema(summary="Stop waiting, and go back to the assistant")
    def delete(self, request: Request, conversation_id: str) -> Response:
        conversation = self.get_object()
        database.wait_for(
            takeover.change, conversation, partial(records.end, conversation.pk, "returned", by_customer=True)
        )
        return Response(status=204)
