"""Creating customers and their keys. Both need the tenant's scope."""

from chatsite.tenants.models import ApiKey, Customer, Tenant


def ensure_customer(tenant: Tenant, external_id: str, verified_email: str | None = None) -> Customer:
    """Return the customer with the shop's id, created if need be, and store their verified address if given."""
    external_id = external_id.strip()
    customer = Customer.objects.filter(tenant=tenant, external_id=external_id).first()
    customer = customer or Customer(tenant=tenant, external_id=external_id)
    if verified_email:
        customer.email = verified_email.strip().lower()
    customer.full_clean()
    customer.save()
    return customer


def issue_key(tenant: Tenant, customer: Customer | None, *, delegate: bool = False, label: str = "") -> str:
    """Create a key and return its secret, which is not stored. With no customer it is a service key."""
    kind = ApiKey.Kind.SERVICE if customer is None else ApiKey.Kind.DELEGATE if delegate else ApiKey.Kind.CUSTOMER
    key = ApiKey(tenant=tenant, customer=customer, kind=kind, label=label)
    secret = key.generate_secret()
    key.save()
    return secret
