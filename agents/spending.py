"""Hard caps on what models cost. Call these inside a transaction, in the tenant's scope.

Under a cap, a call is entered in the ledger before it is made, at the most that it can cost, and corrected afterwards.
"""

import logging
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, DateField, F, Model, Prefetch, Q, QuerySet, Sum, Value
from django.urls import reverse
from django.utils import timezone

from agents.models import Budget, ModelCall, Spend
from chatsite.tenants import mail
from chatsite.tenants.models import Role
from chatsite.tenants.prepared import Select, Slot, Update, insert, slots
from chatsite.tenants.scope import tenant_scope
from chatsite.tenants.signin import site_url

logger = logging.getLogger(__name__)

RESERVED = "reserved"
WARNING_PERCENT = 80


class CapReached(Exception):
    pass


class Allowance(NamedTuple):
    spend: Spend
    most_microdollars: int | None
    most_tokens: int | None

    @property
    def percent(self) -> int:
        shares = [(self.spend.microdollars, self.most_microdollars), (self.spend.tokens, self.most_tokens)]
        return max(used * 100 // most if most else 100 for used, most in shares if most is not None)

    def admits(self, call: ModelCall) -> bool:
        if self.most_tokens is not None and self.spend.tokens + call.tokens > self.most_tokens:
            return False
        return (
            self.most_microdollars is None
            or self.spend.microdollars + (call.microdollars or 0) <= self.most_microdollars
        )


_DAY, _MONTH = Slot("day", DateField()), Slot("month", DateField())
_PAYER, _MICRODOLLARS, _TOKENS = (Slot(name, BigIntegerField()) for name in ("payer", "microdollars", "tokens"))


def _columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def _sums(day: Any, month: Any, payer: Any) -> QuerySet[Spend]:
    current = Q(period="day", starts_on=day) | Q(period="month", starts_on=month)
    return Spend.objects.filter(current, payer__in=[Value(Spend.SHOP), payer])  # type: ignore[misc]


# The budget's row puts a tenant's calls in a queue, across processes.
_lock_budget = Select(lambda: Budget.objects.select_for_update().values(*_columns(Budget)))
_read_sums = Select(lambda: _sums(_DAY, _MONTH, _PAYER).values(*_columns(Spend)))
_add_to_sums = Update(
    lambda: _sums(_DAY, _MONTH, _PAYER), microdollars=F("microdollars") + _MICRODOLLARS, tokens=F("tokens") + _TOKENS
)
_correct = Update(
    lambda: ModelCall.objects.filter(outcome=RESERVED, **slots(ModelCall, "run_id", "created_at")),
    **slots(ModelCall, *ModelCall.MEASURED),
)


def reserve(call: ModelCall) -> bool:
    """Enter the call in the ledger if every cap has room for it."""
    for row in _lock_budget():
        for allowance in _allowances(Budget(**row), call, call.customer_id):
            if allowance.most_microdollars is not None and call.microdollars is None:
                logger.error("%s has no known price, so it cannot be called under a cap in dollars.", call.model)
                return False
            if not allowance.admits(call):
                _warn(allowance, 100, call)
                return False
        _add(call, call.microdollars or 0, call.tokens)
    insert([call])
    return True


def settle(reservation: ModelCall, call: ModelCall) -> None:
    """Put the call as it turned out in the reservation's place."""
    budgets = _lock_budget()
    if _correct(**vars(call) | {"run_id": reservation.run_id, "created_at": reservation.created_at}) and budgets:
        _add(reservation, (call.microdollars or 0) - (reservation.microdollars or 0), call.tokens - reservation.tokens)
        for allowance in _allowances(Budget(**budgets[0]), reservation, None):
            if allowance.percent >= WARNING_PERCENT:
                _warn(allowance, WARNING_PERCENT, reservation)


def release(calls: QuerySet[ModelCall]) -> None:
    """For calls whose process is gone. Each is charged its prompt, as an estimate."""
    for reservation in calls.filter(outcome=RESERVED):
        cost = reservation.microdollars and reservation.microdollars * reservation.input_tokens // reservation.tokens
        guess = {"input_tokens": reservation.input_tokens, "output_tokens": 0, "microdollars": cost}
        with tenant_scope(reservation.tenant_id):
            settle(reservation, ModelCall(outcome="interrupted", estimated=True, **guess))


def recount(*customer_ids: int) -> None:
    """After ledger rows have moved between them."""
    _lock_budget()
    Spend.objects.filter(payer__in=customer_ids).delete()


def with_standing(budgets: QuerySet[Budget]) -> QuerySet[Budget]:
    sums = _sums(**_periods(timezone.localdate()), payer=Value(Spend.SHOP)).order_by("period")
    return budgets.prefetch_related(Prefetch("tenant__sums", sums, "current_sums"))


def standing(budget: Budget) -> list[Allowance]:
    """The shop's own caps, as far as they have been counted. The budget comes from `with_standing`."""
    return [Allowance(spend, *budget.caps("shop", spend.period)) for spend in vars(budget.tenant)["current_sums"]]


def _allowances(budget: Budget, call: ModelCall, customer_id: int | None) -> Iterator[Allowance]:
    periods = _periods(call.created_at.date())
    stored = {
        (row["payer"], row["period"]): Spend(**row) for row in _read_sums(**periods, payer=customer_id or Spend.SHOP)
    }
    for who, payer in {"shop": Spend.SHOP, **({"customer": customer_id} if customer_id else {})}.items():
        for period, starts_on in periods.items():
            if (caps := budget.caps(who, period)) != (None, None):
                yield Allowance(stored.get((payer, period)) or _from_ledger(budget, payer, period, starts_on), *caps)


def _periods(day: date) -> dict[str, date]:
    return {"day": day, "month": day.replace(day=1)}


def _add(call: ModelCall, microdollars: int, tokens: int) -> None:
    payer = call.customer_id or Spend.SHOP
    _add_to_sums(**_periods(call.created_at.date()), payer=payer, microdollars=microdollars, tokens=tokens)


def _from_ledger(budget: Budget, payer: int, period: str, starts_on: date) -> Spend:
    calls = ModelCall.objects.filter(created_at__gte=datetime.combine(starts_on, time(), UTC))
    totals = (calls.filter(customer=payer) if payer else calls).aggregate(
        microdollars=Sum("microdollars", default=0), tokens=Sum(F("input_tokens") + F("output_tokens"), default=0)
    )
    return Spend.objects.create(tenant_id=budget.tenant_id, payer=payer, period=period, starts_on=starts_on, **totals)


def _warn(allowance: Allowance, percent: int, call: ModelCall) -> None:
    spend, is_test = allowance.spend, call.conversation_id is None
    if spend.payer == Spend.SHOP and spend.warned_at_percent < percent and not is_test:
        Spend.objects.filter(pk=spend.pk).update(warned_at_percent=percent)
        state = "has no room for another answer" if percent == 100 else f"is {percent}% used"
        subject = f"{spend.tenant}: the budget for this {spend.period} {state}"
        link = site_url(reverse("admin:agents_budget_changelist"))
        body = f"At the cap the assistant stops answering, and customers are passed to your staff.\n\n{link}\n"
        mail.send(mail.staff_addresses(Role.OWNER), subject, body)
