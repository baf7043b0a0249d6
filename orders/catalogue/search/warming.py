"""Indexes the catalogues after a server's start and after a change, so that no shopper has to wait for that."""

from contextlib import suppress

from django.db.models import Count

from chatsite.runtime import database
from chatsite.runtime.isolation.parent import Refused
from chatsite.runtime.lifecycle import Timer
from chatsite.tenants.models import changes
from chatsite.tenants.scope import all_tenants
from orders.catalogue.search import searching
from orders.models import Product

PAUSE_SECONDS = 1
MOST_WARMED_PRODUCTS = 200_000
FEWEST_WARMED_PRODUCTS = 100
"""A smaller catalogue is indexed in a moment, so it does not make every server load the search."""
"""Fewer than a process keeps, so that warming one index does not push out another."""


class Warmer:
    def __init__(self) -> None:
        self._is_due, self._is_changing = True, False

    def note_change(self) -> None:
        self._is_due = self._is_changing = True

    async def warm_if_due(self) -> None:
        """It waits for a pause, since an import changes the catalogue with every batch."""
        was_changing, self._is_changing = self._is_changing, False
        if self._is_due and not was_changing:
            self._is_due = False
            for tenant_id in await database.blocking(_tenants_to_warm):
                with suppress(Refused):  # It has been logged, and must not hold up the other tenants.
                    await searching.warm(tenant_id)


def _tenants_to_warm() -> list[int]:
    """Those with the largest catalogues, whose shoppers would wait longest."""
    with all_tenants():
        listed = Product.objects.filter(is_listed=True, tenant__is_active=True)
        counted = listed.values_list("tenant").annotate(count=Count("*"))
        sizes = list(counted.filter(count__gte=FEWEST_WARMED_PRODUCTS).order_by("-count"))
    chosen: list[int] = []
    room = MOST_WARMED_PRODUCTS
    for tenant_id, count in sizes:
        if count + 100 <= room or not chosen:  # Even the smallest index takes the room of 100 products.
            chosen.append(tenant_id)
            room -= count + 100
    return chosen


_warmer = Warmer()
changes.listen(Product.topic, _warmer.note_change)
timer = Timer(PAUSE_SECONDS, _warmer.warm_if_due)
