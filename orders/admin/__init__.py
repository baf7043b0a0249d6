"""The admin's pages for orders, products, shop rules and the connector."""

from orders.admin import pages, products  # noqa: F401  (importing registers them)
