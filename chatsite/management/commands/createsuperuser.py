"""The `createsuperuser` command, made to work on a new installation."""

from django.contrib.auth.management.commands import createsuperuser

from chatsite.tenants.management.base import SiteCommand


class Command(SiteCommand, createsuperuser.Command):
    """Django's command, which first sets up the database if it is empty."""
