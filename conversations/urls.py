from django.urls import path

from conversations import pages
from conversations.protocols import native, rest

urlpatterns = [
    path("api/chat", native.chat),
    path("api/conversations", rest.ConversationList.as_view()),
    path("api/conversations/<uuid:conversation_id>/messages", rest.MessageList.as_view()),
    path("", pages.chat_page, name="chat"),
]
