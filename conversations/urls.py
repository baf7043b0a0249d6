"""The routes of the chat, the widget, the REST API and every protocol."""

from django.urls import include, path, re_path

from conversations.api import conversations, guests, openapi
from conversations.api.handoffs import HandoffsView, HandoffView
from conversations.chat import pages, widget
from conversations.chat.approval_page import approval_page
from conversations.protocols import mcp, native
from conversations.protocols.a2a import card
from conversations.protocols.a2a import views as a2a
from conversations.protocols.agui import views as agui
from conversations.protocols.openai import common, completions, responses

agent_routes = [
    path("v1/chat/completions", completions.create),
    path("v1/responses", responses.create),
    path("v1/responses/<response_id>", responses.retrieve),
    path("v1/responses/<response_id>/cancel", responses.cancel),
    path("v1/models", common.models),
    path("v1/models/<model>", common.models),
    re_path("^agui/?$", agui.run),
    re_path("^a2a/?$", a2a.serve),
    re_path("^mcp/?$", mcp.serve),
    path(".well-known/agent-card.json", card.agent_card),
]

urlpatterns = [
    path("api/chat", native.chat),
    *agent_routes,
    path("agents/<slug:tenant>/<slug:agent>/", include(agent_routes)),
    path("api/approvals/<approval_id>", native.decide),
    path("api/runs/<run_id>/events", native.follow),
    path("api/runs/<run_id>/stop", native.stop),
    path("api/runs/<uuid:run_id>/rating", conversations.RatingView.as_view()),
    path("api/conversations", conversations.ConversationList.as_view()),
    path("api/conversations/<uuid:conversation_id>", conversations.ConversationDetail.as_view()),
    path("api/conversations/<uuid:conversation_id>/messages", conversations.MessageList.as_view()),
    path("api/conversations/<uuid:conversation_id>/handoff", HandoffView.as_view()),
    path("api/handoffs", HandoffsView.as_view()),
    path("api/guests", guests.NewGuestView.as_view()),
    path("api/guests/code", guests.CodeView.as_view()),
    path("api/guests/merge", guests.MergeView.as_view()),
    path("widget/<slug:tenant>.js", widget.script),
    path("widget/<slug:tenant>.panel.js", widget.panel),
    path("widget/<slug:tenant>.cards.js", widget.cards, name="card_script"),
    path("widget/<slug:tenant>.texts.json", widget.page_texts),
    path("widget/<slug:tenant>/", widget.frame),
    path("demo/", widget.demo_storefront),
    path("demo/token", widget.demo_token),
    path("api/openapi.json", openapi.document, name="openapi"),
    path("api/docs", openapi.browser),
    path("approvals/<uuid:approval_id>", approval_page),
    path("", pages.chat_page, name="chat"),
]
