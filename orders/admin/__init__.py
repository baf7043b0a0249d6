"""The admin's pages for orders, products, shop rules and the connector."""

from orders.admin import mappings, pages, products  # noqa: F401  (importing registers them)
from orders.admin.contradictions import check  # noqa: F401
