"""The route of an article's public page."""

from django.urls import path

from agents.knowledge.pages import article_page

urlpatterns = [path("help/<uuid:public_id>", article_page, name="article")]
