"""The standing check that compares the articles' figures with the shop's rules."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, Max
from django.utils.text import Truncator

from agents.models import Article
from chatsite.lib.article_text import without_comments
from chatsite.tenants.jobs import alerts
from chatsite.tenants.scope import current_tenant
from orders.admin.contradictions.figures import Figure, figures_in
from orders.rules import current_rules, exchange_days
from orders.wording import counted

NAMED_ARTICLES = 3
LATE_COMMITS = timedelta(minutes=1)
"""How long after its time of change an article may still become visible."""


class _Reading(NamedTuple):
    state: dict[str, object]
    latest: datetime | None
    figures: dict[int, list[Figure]]
    """By article, for those that have any."""


class _Rule(NamedTuple):
    subject: str
    value: Decimal | int
    written: str


_readings: dict[int, _Reading] = {}


@alerts.standing_check
def contradicted_rules() -> Iterator[alerts.Finding]:
    if not (figures := _figures_by_article()):
        return
    shop = current_rules()
    rules = {
        "return_days": _days("the time for a return", shop.return_days),
        "exchange_days": _days("the time for an exchange", exchange_days(shop)),
        "return_fee": _fee("the fee for a return", shop.return_fee, shop.fee_currency),
        "exchange_fee": _fee("the fee for an exchange", shop.exchange_fee, shop.fee_currency),
        "restocking_percent": _Rule("the restocking fee", shop.restocking_percent, f"{shop.restocking_percent}%"),
    }
    published = Article.objects.filter(pk__in=figures, is_published=True).order_by("pk")
    against: dict[str, list[str]] = {}
    for pk, title in published.values_list("pk", "title"):
        own = [each for each in figures[pk] if not shop.fee_currency or each.currency in ("", shop.fee_currency)]
        for name, figure in _contradictions(own, rules).items():
            against.setdefault(name, []).append(f"“{Truncator(title).chars(60)}” says “{figure.written}”")
    for name, claims in against.items():
        if more := len(claims[NAMED_ARTICLES:]):
            claims[NAMED_ARTICLES:] = [f"and there is another figure in {counted(more, 'more article')}"]
        text = (
            f"Under Shop rules, {rules[name].subject} is {rules[name].written}, but the article {', '.join(claims)}. "
            "The assistant quotes the articles and acts on the rules, so change one of them."
        )
        yield alerts.Finding(f"articles:{name}", text, "admin:agents_article_changelist")


def _days(subject: str, days: int) -> _Rule:
    return _Rule(subject, days, counted(days, "day"))


def _fee(subject: str, amount: Decimal, currency: str) -> _Rule:
    return _Rule(subject, amount, f"{amount:.2f} {currency}".strip())


def _contradictions(figures: list[Figure], rules: dict[str, _Rule]) -> dict[str, Figure]:
    """An article that also gives a rule's own figure is taken to list exceptions to it."""
    agreed = {name for each in figures for name in each.rules if each.least <= rules[name].value <= each.most}
    return {each.rules[0]: each for each in reversed(figures) if agreed.isdisjoint(each.rules)}


def _figures_by_article() -> dict[int, list[Figure]]:
    """The check runs every minute, so it reads only the articles that have changed since."""
    state = Article.objects.aggregate(count=Count("pk"), latest=Max("updated_at"))
    before = _readings.get(current_tenant(), _Reading({}, None, {}))
    if before.state == state:
        return before.figures
    changed = Article.objects.filter(updated_at__gte=before.latest - LATE_COMMITS) if before.latest else Article.objects
    figures = dict(before.figures)
    ids = list(changed.values_list("pk", flat=True))
    for start in range(0, len(ids), 20):
        rows = Article.objects.filter(pk__in=ids[start : start + 20])
        columns = ("pk", "language", "detected_language", "title", "body")
        for pk, chosen, detected, title, body in rows.values_list(*columns):
            figures[pk] = figures_in(without_comments(body), chosen or detected, title)
    figures = {pk: own for pk, own in figures.items() if own}
    _readings[current_tenant()] = _Reading(state, state["latest"], figures)
    return figures
