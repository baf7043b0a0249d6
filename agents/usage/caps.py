"""Hard caps on what models cost. Call these inside a transaction, in the tenant's scope.

Under a cap, a call is entered in the ledger before it is made, at the most that it can cost, and corrected afterwards.
"""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, DateField, F, Model, Prefetch, Q, QuerySet, Sum, Value
from django.utils import timezone

from agents.models import Budget, ModelCall, Spend
from chatsite.tenants.jobs import alerts
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.scope import current_tenant, tenant_scope
from chatsite.tenants.storage.prepared import Select, Slot, Update, insert, slots

RESERVED = "reserved"
WARNING_PERCENT = 80
GIVEN_UP_AFTER = timedelta(minutes=10)
"""Nobody waits any longer for a reservation, since the process that made it may be gone."""


class CapReached(Exception):
    """A cap has no room for a call. The text tells staff why."""


class Shortage(NamedTuple):
    """Why a call could not be reserved."""

    reason: str
    may_pass: bool = False
    """The call is kept out only by what other calls have set aside."""
    payer: int = Spend.SHOP


class Allowance(NamedTuple):
    """One cap of a payer for a period, and how much of it is used."""

    spend: Spend
    most_microdollars: int | None
    most_tokens: int | None
    microdollars: int
    tokens: int

    @classmethod
    def of(cls, spend: Spend, caps: tuple[int | None, int | None]) -> "Allowance":
        return cls(spend, *caps, spend.microdollars, spend.tokens)

    def without_reservations(self) -> "Allowance":
        with tenant_scope(self.spend.tenant_id):
            held = _totals(ModelCall.objects.filter(outcome=RESERVED), self.spend.payer, self.spend.starts_on)
        return self._replace(microdollars=self.microdollars - held["microdollars"], tokens=self.tokens - held["tokens"])

    @property
    def percent(self) -> int:
        shares = [(self.microdollars, self.most_microdollars), (self.tokens, self.most_tokens)]
        return max(used * 100 // most if most else 100 for used, most in shares if most is not None)

    def admits(self, call: ModelCall) -> bool:
        if self.most_tokens is not None and self.tokens + call.tokens > self.most_tokens:
            return False
        return self.most_microdollars is None or self.microdollars + (call.microdollars or 0) <= self.most_microdollars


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


def reserve(call: ModelCall, *, is_answer: bool) -> Shortage | None:
    """Enter the call in the ledger if every cap has room for it. Owners are told when an answer is refused."""
    for row in _lock_budget():
        allowances = list(_allowances(Budget(**row), call, call.customer_id))
        if call.microdollars is None and any(each.most_microdollars is not None for each in allowances):
            return Shortage(no_price(call.model))
        if short := [each for each in allowances if not each.admits(call)]:
            return _shortage(short, call, is_answer)
        _add(call, call.microdollars or 0, call.tokens)
    insert([call])
    return None


def _shortage(short: list[Allowance], call: ModelCall, is_answer: bool) -> Shortage:
    release(ModelCall.objects.filter(created_at__lt=call.created_at - GIVEN_UP_AFTER))
    for allowance in short:
        if not allowance.without_reservations().admits(call):
            if is_answer:
                _warn(allowance, 100)
            return Shortage(f"The budget for this {allowance.spend.period} has no room for another call.")
    return Shortage("Other calls have set the budget aside.", may_pass=True, payer=short[-1].spend.payer)


def settle(reservation: ModelCall, call: ModelCall) -> None:
    """Put the call as it turned out in the reservation's place."""
    budgets = _lock_budget()
    if _correct(**vars(call) | {"run_id": reservation.run_id, "created_at": reservation.created_at}) and budgets:
        _add(reservation, (call.microdollars or 0) - (reservation.microdollars or 0), call.tokens - reservation.tokens)
        for allowance in _allowances(Budget(**budgets[0]), reservation, None):
            may_be_news = allowance.spend.warned_at_percent < WARNING_PERCENT <= allowance.percent
            if may_be_news and allowance.without_reservations().percent >= WARNING_PERCENT:
                _warn(allowance, WARNING_PERCENT)


def release(calls: QuerySet[ModelCall]) -> None:
    """Close the reservations of calls whose process is gone. Their use is unknown, so they stay charged in full."""
    calls.filter(outcome=RESERVED).update(outcome="interrupted")


def has_cap_in_dollars() -> bool:
    return any(
        budget.caps(payer, period)[0] is not None
        for budget in Budget.objects.all()
        for payer in ("shop", "customer")
        for period in ("day", "month")
    )


def no_price(model: str, profile_key: str = "price") -> str:
    """Return the message for staff that a model cannot be used because its price is unknown."""
    return (
        f"The price of {model} is not known, so it cannot be used under a cap in dollars. "
        f"Give “{profile_key}” in the model's profile, or cap only tokens."
    )


def recount(*customer_ids: int) -> None:
    """Drop these customers' running totals after ledger rows have moved between them, so that they are summed anew."""
    _lock_budget()
    Spend.objects.filter(payer__in=customer_ids).delete()


def with_standing(budgets: QuerySet[Budget]) -> QuerySet[Budget]:
    """Prefetch each budget's sums for the shop as a whole, for today and for this month."""
    sums = _sums(**_periods(timezone.localdate()), payer=Value(Spend.SHOP)).order_by("period")
    return budgets.prefetch_related(Prefetch("tenant__sums", sums, "current_sums"))


def standing(budget: Budget) -> list[Allowance]:
    """Return the shop's own caps with their use so far. The budget must come from `with_standing`."""
    return [
        Allowance.of(spend, budget.caps("shop", spend.period)).without_reservations()
        for spend in vars(budget.tenant)["current_sums"]
    ]


def _allowances(budget: Budget, call: ModelCall, customer_id: int | None) -> Iterator[Allowance]:
    periods = _periods(call.created_at.date())
    stored = {
        (row["payer"], row["period"]): Spend(**row) for row in _read_sums(**periods, payer=customer_id or Spend.SHOP)
    }
    for who, payer in {"shop": Spend.SHOP, **({"customer": customer_id} if customer_id else {})}.items():
        for period, starts_on in periods.items():
            if (caps := budget.caps(who, period)) != (None, None):
                yield Allowance.of(stored.get((payer, period)) or _from_ledger(budget, payer, period, starts_on), caps)


def _periods(day: date) -> dict[str, date]:
    return {"day": day, "month": day.replace(day=1)}


def _add(call: ModelCall, microdollars: int, tokens: int) -> None:
    payer = call.customer_id or Spend.SHOP
    _add_to_sums(**_periods(call.created_at.date()), payer=payer, microdollars=microdollars, tokens=tokens)


def _from_ledger(budget: Budget, payer: int, period: str, starts_on: date) -> Spend:
    totals = _totals(ModelCall.objects.all(), payer, starts_on)
    return Spend.objects.create(tenant_id=budget.tenant_id, payer=payer, period=period, starts_on=starts_on, **totals)


def _totals(calls: QuerySet[ModelCall], payer: int, since: date) -> dict[str, int]:
    calls = calls.filter(created_at__gte=datetime.combine(since, time(), UTC))
    return (calls.filter(customer=payer) if payer else calls).aggregate(
        microdollars=Sum("microdollars", default=0), tokens=Sum(F("input_tokens") + F("output_tokens"), default=0)
    )


def _warn(allowance: Allowance, percent: int) -> None:
    """Note that the shop has reached this share of a cap, and have the check that alerts its owners run now."""
    spend = allowance.spend
    if spend.payer == Spend.SHOP and spend.warned_at_percent < percent:
        Spend.objects.filter(pk=spend.pk).update(warned_at_percent=percent)
        _review_budget()


@task("review_budget")
def _review_budget() -> None:
    alerts.review(current_tenant())
