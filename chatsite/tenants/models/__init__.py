"""The tables for tenants, their people and credentials, and the server's background work."""

from chatsite.tenants.models.accounts import (
    DEMO_SLUG,
    ApiKey,
    Customer,
    Membership,
    Role,
    Tenant,
    TenantOwned,
    validate_slug,
)
from chatsite.tenants.models.background import Alert, Job, OutgoingMail
from chatsite.tenants.models.changes import Change
from chatsite.tenants.models.erasures import ErasureNote
from chatsite.tenants.models.storefront import EmailCode, Storefront, TokenIssuer
from chatsite.tenants.models.submissions import Submission

__all__ = [
    "DEMO_SLUG",
    "Alert",
    "ApiKey",
    "Change",
    "Customer",
    "EmailCode",
    "ErasureNote",
    "Job",
    "Membership",
    "OutgoingMail",
    "Role",
    "Storefront",
    "Submission",
    "Tenant",
    "TenantOwned",
    "TokenIssuer",
    "validate_slug",
]
