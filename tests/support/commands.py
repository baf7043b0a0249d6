"""Management commands, run in the test's own process."""

import io

from django.core.management import call_command


def manage(*arguments, **options):
    call_command(*arguments, stdout=(output := io.StringIO()), **options)
    return output.getvalue()
