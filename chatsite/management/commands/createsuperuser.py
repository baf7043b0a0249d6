from django.contrib.auth.management.commands import createsuperuser

from chatsite.tenants.management.base import SiteCommand


class Command(SiteCommand, createsuperuser.Command):
    """Django's own, which this way sets up an empty database first."""
