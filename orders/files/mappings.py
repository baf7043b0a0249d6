"""Remembers what a tenant has said of its files, so that it is asked once. Needs the tenant's scope."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from chatsite.tenants.scope import current_tenant
from chatsite.tenants.storage import locks
from orders.files.layouts.mapping import Answers, Mappings, signature
from orders.files.layouts.statuses import key_of
from orders.files.reading import Table
from orders.models import FileMapping

NAMED_COLUMNS = 4

Kind = FileMapping.Kind


def remembered(answers: Answers) -> Mappings:
    known = Mappings(answers)
    for row in FileMapping.objects.filter(tenant=current_tenant()).order_by("-pk"):
        if row.kind == Kind.COLUMNS:
            known.columns[row.scope] = dict(row.meaning)
        elif row.kind == Kind.STATUS:
            known.statuses.setdefault(row.scope, {})[row.key] = row.meaning
    return known


def remembered_encoding() -> str:
    rows = FileMapping.objects.filter(tenant=current_tenant(), kind=Kind.ENCODING)
    return str(rows.values_list("meaning", flat=True).first() or "")


def remember(known: Mappings, tables: Sequence[Table]) -> None:
    """Keep the answers with which a file was imported."""
    for table in tables:
        first_columns = ", ".join(filter(None, map(str.strip, table.header[:NAMED_COLUMNS])))
        more = ", …" if len(table.header) > NAMED_COLUMNS else ""
        with_header = f"Files with the columns {first_columns[:200]}{more}"
        if known.answers.columns:
            pairs = list(known.columns_for(table.header).items())  # PostgreSQL would reorder an object.
            _save(Kind.COLUMNS, signature(table.header), "", applies_to=with_header, meaning=pairs)
        files = f"{table.title[0].upper()}{table.title[1:]} files" if table.scope == table.title else with_header
        for status, meaning in known.answers.statuses.items():
            _save(Kind.STATUS, table.scope, key_of(status), applies_to=files, written=status, meaning=meaning)
        if table.encoding:
            remember_encoding(table.encoding)


def remember_encoding(name: str) -> None:
    _save(Kind.ENCODING, "", "", applies_to="Files that are not in UTF-8", meaning=name)


def _save(kind: str, scope: str, key: str, **values: Any) -> None:
    with transaction.atomic():
        locks.take_turns("file mappings", current_tenant())
        FileMapping.objects.update_or_create(values, tenant_id=current_tenant(), kind=kind, scope=scope, key=key)
