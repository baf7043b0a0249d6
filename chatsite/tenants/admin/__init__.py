"""What every app's admin pages are built on, and the pages for tenants, customers, keys and the team."""

from chatsite.tenants.admin import accounts, team  # noqa: F401  (importing registers them)
