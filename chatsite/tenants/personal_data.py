"""Declares this app's personal data, for export and erasure."""

from django.db.models import Q

from chatsite.tenants import privacy
from chatsite.tenants.models import (
    Alert,
    ApiKey,
    Change,
    Customer,
    EmailCode,
    ErasureNote,
    Job,
    Membership,
    OutgoingMail,
    Storefront,
    Submission,
    Tenant,
    TokenIssuer,
)
from chatsite.tenants.privacy import people

privacy.register(Customer, "pk", goes_last=True)
privacy.register(ErasureNote, goes_last=True)
privacy.register(ApiKey, secret=["digest"])
privacy.register(EmailCode, lambda customer: Q(guest=customer.pk) | Q(address=customer.email), secret=["digest"])
privacy.register(OutgoingMail, lambda customer: Q(customer=customer.pk) | Q(address=customer.email), secret=["body"])
people.register_address(ErasureNote, "address", customer="customer", kind="customer", name="customer__external_id")
privacy.impersonal(Tenant, Membership, Storefront, TokenIssuer, Job, Change, Alert, Submission)
