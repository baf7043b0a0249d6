"""The `demo` command: sets up or removes the sample shop."""

import itertools
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError, CommandParser
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from chatsite.tenants.access.credentials import ensure_customer
from chatsite.tenants.access.signin import LINK_LIFETIME, signin_path
from chatsite.tenants.management.base import SiteCommand, describe_storage
from chatsite.tenants.models import DEMO_SLUG, ApiKey, Customer, Storefront, Tenant, TokenIssuer
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.tenants.storage.removal import remove_tenant
from chatsite.web.site import site_url
from orders import demo

SUGGESTIONS = "Where is my order?\nDo you sell grinders?\nWhat is your return policy?"
_EARLIER_SUGGESTIONS = "Where is ORD-1001?\nShow me my orders\nWhat is your return policy?"


class Command(SiteCommand):
    help = "Set up the demo shop and print the ways in, or remove it. Safe to repeat."
    upgrades_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--remove", action="store_true", help="delete the demo shop and all that it holds")

    def handle(self, *, remove: bool, **options: Any) -> None:
        if remove:
            return self.stdout.write(_remove())
        with transaction.atomic():
            with all_tenants():
                shop, is_new = Tenant.objects.get_or_create(
                    slug=DEMO_SLUG, defaults={"name": "Demo Shop", "is_demo": True}
                )
            _check_is_the_demo(shop)
            with tenant_scope(shop.pk):
                customers = {
                    name: ensure_customer(shop, name, f"{name}@example.com") for name in ("alice", "bob", "carol")
                }
                demo.add_demo_orders(customers, timezone.localdate(shop.created_at))
                demo.add_detailed_demo_orders(timezone.localdate())
                demo.add_demo_products()
                demo.add_demo_rules()
                for storefront in Storefront.objects.filter(suggestions=_EARLIER_SUGGESTIONS):
                    storefront.suggestions = SUGGESTIONS
                    storefront.save()
                if is_new:
                    demo.add_demo_articles()
                    Storefront.objects.create(tenant=shop, suggestions=SUGGESTIONS, allows_guests=True)
                    TokenIssuer.objects.create(tenant=shop)
                key = _key_for(customers["alice"])
            login = _admin_login()

        write = self.stdout.write
        write(f"{describe_storage()}\n\nChat as a customer (the links last {LINK_LIFETIME.seconds // 3600} hours):")
        for name, customer in customers.items():
            write(f"  {name:<5}  {site_url(signin_path(customer))}")
        write(f"\nA storefront with the widget: {site_url('/demo/')}")
        write(f"\nAdmin: {site_url('/admin/')}\n  {login}")
        write(
            f"\nAPI:\n  curl -N {site_url('/api/chat')} -H 'Authorization: Bearer {key}' "
            "-H 'Content-Type: application/json' -d '{\"message\": \"Where is ORD-1001?\"}'\n\n"
        )


def _check_is_the_demo(shop: Tenant) -> None:
    if not shop.is_the_demo:
        raise CommandError("The tenant `demo` is not marked as a demo, so it is left as it is.")


def _key_for(customer: Customer) -> str:
    """The demo's API key, which stays the same until it is revoked. It is derived from SECRET_KEY, not stored."""
    for generation in itertools.count():
        key = ApiKey(tenant_id=customer.tenant_id, customer=customer, label="Printed by the demo command")
        seed = salted_hmac("chatsite.demo", f"{customer.created_at.timestamp()} {generation}", algorithm="sha256")
        secret = key.generate_secret(urlsafe_base64_encode(seed.digest()))
        stored = ApiKey.objects.filter(digest=key.digest).first()
        if stored is None:
            key.save()
        if stored is None or not stored.revoked_at:
            break
    return secret


def _remove() -> str:
    with all_tenants():
        if (shop := Tenant.objects.filter(slug=DEMO_SLUG).first()) is None:
            return "There is no demo shop."
        _check_is_the_demo(shop)
        remove_tenant(shop.pk)
        unused, _ = _unused_admin().delete()
    return "Removed the demo shop" + (", and its admin login, which nobody had used." if unused else ".")


def _unused_admin() -> QuerySet[User]:
    return User.objects.filter(username="admin", first_name="Demo", is_superuser=True, last_login=None)


def _admin_login() -> str:
    """Say how to sign in to the admin. A password that nobody has used yet is replaced and shown."""
    admin = _unused_admin().first()
    if not admin and User.objects.exists():
        return "Sign in as before. The `changepassword` and `createsuperuser` commands set a new password."
    admin = admin or User(username="admin", first_name="Demo", is_staff=True, is_superuser=True)
    admin.set_password(password := secrets.token_urlsafe(12))
    admin.save()
    return f"user: {admin.username}  password: {password}"
