"""The admin's pages for orders, requests, shop rules and the connector."""

from orders.admin import pages  # noqa: F401  (importing registers them)
