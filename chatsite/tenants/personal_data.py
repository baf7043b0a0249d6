from datetime import timedelta
from importlib import import_module

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from huey import crontab

from chatsite.tenants import mail as mail  # Registers its task in every process.
from chatsite.tenants import privacy
from chatsite.tenants.models import (
    ApiKey,
    Change,
    Customer,
    EmailCode,
    Job,
    Membership,
    OutgoingMail,
    Storefront,
    Tenant,
    TokenIssuer,
)
from chatsite.tenants.tasks import queue

privacy.register(Customer, "pk")
privacy.register(ApiKey, secret=["digest"])
privacy.register(EmailCode, lambda customer: Q(guest=customer.pk) | Q(address=customer.email), secret=["digest"])
privacy.register(OutgoingMail, lambda customer: Q(customer=customer.pk) | Q(address=customer.email), secret=["body"])
privacy.impersonal(Tenant, Membership, Storefront, TokenIssuer, Job, Change)


@queue.periodic_task(crontab(minute="7,37"), name="clear_up")
def clear_up() -> None:
    for tenant in Tenant.objects.exclude(retention_days=None):
        privacy.enforce_retention(tenant)
    for model in (EmailCode, OutgoingMail):
        model.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()
