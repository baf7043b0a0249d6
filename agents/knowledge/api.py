"""`/api/articles`: the help centre, for a shop's own servers."""

from collections.abc import Mapping
from datetime import timedelta
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.core.validators import URLValidator
from django.db import IntegrityError, transaction
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Article, ArticleRequest
from chatsite.lib.article_text import cut_into_passages
from chatsite.lib.languages import NAMES
from chatsite.tenants.api.views import Pages, ServiceView, Text, validated
from chatsite.web.problems import Problem, key_reused, not_found

KEYS_ARE_KEPT = timedelta(days=1)


class Flag(serializers.BooleanField):
    """Unlike its base, it does not take a number or a word for true or false."""

    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid", input=data)
        return data


class SentArticleSerializer(serializers.Serializer[Article]):
    key = Text(max_length=200, required=False, allow_blank=True, help_text="Your own name for it, unique in the shop.")
    title = Text(max_length=300)
    body = Text(help_text="Markdown.")
    url = Text(max_length=1000, required=False, allow_blank=True, help_text="Where citations lead.")
    language = serializers.ChoiceField(sorted(NAMES), required=False, allow_blank=True, help_text="Empty to detect it.")
    is_published = Flag(required=False)

    def validate_url(self, url: str) -> str:
        if url:
            URLValidator(["http", "https"])(url)
        return url

    def to_internal_value(self, data: Any) -> Any:
        """Refuse an unknown field, since a misspelt `is_published` would publish a draft.

        Those that only answers have are passed over, so that an article can be read, changed and sent back.
        """
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - ArticleSerializer().fields.keys())):
            raise serializers.ValidationError({"non_field_errors": [f"The field {unknown[0]!r} is not known."]})
        return super().to_internal_value(data)


class ListedArticleSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="public_id")
    key = serializers.CharField()
    title = serializers.CharField()
    url = serializers.CharField()
    link = serializers.CharField(help_text="`url`, or else the article's page on this site.")
    language = serializers.CharField()
    detected_language = serializers.CharField()
    is_published = serializers.BooleanField()
    imported_from = serializers.CharField(source="source")
    updated_at = serializers.DateTimeField()


class ArticleSerializer(ListedArticleSerializer):
    body = serializers.CharField()


class ArticlePages(Pages):
    ordering = "-id"


@extend_schema(tags=["Help centre"])
class ArticlesView(ServiceView):
    pagination_class = ArticlePages

    @extend_schema(
        summary="List the articles, newest first and without their bodies",
        operation_id="articles_list",
        responses=ListedArticleSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(Article.objects.defer("body"))
        return self.get_paginated_response(ListedArticleSerializer(page, many=True).data)

    @extend_schema(
        summary="Add an article, or update the one with the same key",
        parameters=[OpenApiParameter("Idempotency-Key", location=OpenApiParameter.HEADER)],
        request=SentArticleSerializer,
        responses={200: ArticleSerializer, 201: ArticleSerializer},
    )
    def post(self, request: Request) -> Response:
        fields = validated(SentArticleSerializer, request)
        passages = cut_into_passages(fields["body"])
        idempotency_key = request.headers.get("Idempotency-Key", "")
        try:
            article, status = self._once(idempotency_key, fields, passages)
        except IntegrityError:  # Another request has just used the article's key, or the Idempotency-Key.
            article, status = self._once(idempotency_key, fields, passages)
        return Response(ArticleSerializer(article).data, status=status)

    @transaction.atomic
    def _once(self, idempotency_key: str, fields: dict[str, Any], passages: list[str]) -> tuple[Article, int]:
        if not idempotency_key:
            return self._add_or_update(fields, passages)
        ArticleRequest.objects.filter(created_at__lt=timezone.now() - KEYS_ARE_KEPT).delete()
        sent = ArticleRequest(
            tenant=self.caller.tenant,
            key_digest=_digest(idempotency_key),
            fields_digest=_digest(sorted(fields.items())),
        )
        if earlier := ArticleRequest.objects.filter(key_digest=sent.key_digest).first():
            if earlier.fields_digest != sent.fields_digest:
                raise key_reused()
            return _find(earlier.article_id), earlier.status
        article, sent.status = self._add_or_update(fields, passages)
        sent.article_id = article.public_id
        sent.save()
        return article, sent.status

    def _add_or_update(self, fields: dict[str, Any], passages: list[str]) -> tuple[Article, int]:
        key = fields.get("key")
        stored = Article.objects.select_for_update().filter(key=key).first() if key else None
        article = stored or Article(tenant=self.caller.tenant)
        _apply(article, fields, passages)
        return article, 200 if stored else 201


@extend_schema(tags=["Help centre"])
class ArticleView(ServiceView):
    @extend_schema(summary="Read an article", responses=ArticleSerializer)
    def get(self, request: Request, article_id: UUID) -> Response:
        return Response(ArticleSerializer(_find(article_id)).data)

    @extend_schema(summary="Change the given fields", request=SentArticleSerializer, responses=ArticleSerializer)
    def patch(self, request: Request, article_id: UUID) -> Response:
        article = _find(article_id)
        (sent := SentArticleSerializer(data=request.data, partial=True)).is_valid(raise_exception=True)
        fields = sent.validated_data
        body = fields.get("body", article.body)
        passages = cut_into_passages(body)
        try:
            with transaction.atomic():
                article = _find(article_id, locked=True)
                _apply(article, fields, passages if fields.get("body", article.body) == body else None)
        except IntegrityError:
            raise Problem(409, "key_taken", "Another article has this key.") from None
        return Response(ArticleSerializer(article).data)

    @extend_schema(summary="Delete an article", responses={204: None})
    def delete(self, request: Request, article_id: UUID) -> Response:
        with transaction.atomic():
            _find(article_id, locked=True).delete()
        return Response(status=204)


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()


def _find(article_id: UUID, *, locked: bool = False) -> Article:
    articles = Article.objects.select_for_update() if locked else Article.objects.all()
    if article := articles.filter(public_id=article_id).first():
        return article
    raise not_found("article")


def _apply(article: Article, fields: dict[str, Any], passages: list[str] | None) -> None:
    """Save only a change, since saving has the article embedded and the help centre indexed again."""
    if "is_published" in fields:  # An import must not undo this choice.
        fields = fields | {"is_held_as_draft": False}
    if article.pk is None or any(getattr(article, name) != value for name, value in fields.items()):
        for name, value in fields.items():
            setattr(article, name, value)
        article.save(passages=passages)
