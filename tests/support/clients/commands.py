"""Management commands, run in the test's own process."""

import io
import json

from django.core.management import call_command


def manage(*arguments, **options):
    call_command(*arguments, stdout=(output := io.StringIO()), **options)
    return output.getvalue()


def found(question, tenant="demo"):
    return [
        hit["title"]
        for hit in json.loads(manage("search_knowledge", "--tenant", tenant, "--json", stdin=io.StringIO(question)))
    ]
