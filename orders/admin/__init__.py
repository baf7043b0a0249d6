"""The admin's pages for orders, shop rules and the connector."""

from orders.admin import pages  # noqa: F401  (importing registers them)
