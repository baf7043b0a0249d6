"""No admin page overwrites a change made since it was opened, or carries out the same form twice."""

from chatsite.tenants.admin_guard.pages import GuardedAdmin, ignores_changes, own_transactions
from chatsite.tenants.admin_guard.stamps import Stamp

__all__ = ["GuardedAdmin", "Stamp", "ignores_changes", "own_transactions"]
