"""The routes of an article's public page, and of the articles' REST API."""

from django.urls import path

from agents.knowledge import api
from agents.knowledge.pages import article_page

urlpatterns = [
    path("help/<uuid:public_id>", article_page, name="article"),
    path("api/articles", api.ArticlesView.as_view()),
    path("api/articles/<uuid:article_id>", api.ArticleView.as_view()),
]
