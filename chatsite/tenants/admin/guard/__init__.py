"""No admin page overwrites a change made since it was opened, or carries out the same form twice."""

from chatsite.tenants.admin.guard.ahead import once
from chatsite.tenants.admin.guard.pages import GuardedAdmin, ignores_changes, in_steps, own_transactions
from chatsite.tenants.admin.guard.stamps import Stamp

__all__ = ["GuardedAdmin", "Stamp", "ignores_changes", "in_steps", "once", "own_transactions"]
