"""The `runserver` command: daphne's, since Django's own collects each stream before sending it.

daphne is not listed as an app, because that would load Twisted into every process, the production server included.
"""

from daphne.management.commands import runserver


class Command(runserver.Command):  # type: ignore[misc]
    """The development server."""
