import secrets
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from chatsite.tenants.commands import SiteCommand, describe_storage
from chatsite.tenants.credentials import ensure_customer, issue_key
from chatsite.tenants.models import Storefront, Tenant, TokenIssuer
from chatsite.tenants.scope import all_tenants, tenant_scope
from chatsite.tenants.signin import LINK_LIFETIME, signin_path, site_url
from orders.demo import add_demo_articles, add_demo_orders


class Command(SiteCommand):
    help = "Set up the demo shop and print the ways in. Safe to repeat."
    upgrades_database = True

    def handle(self, **options: Any) -> None:
        with transaction.atomic():
            with all_tenants():
                shop, is_new = Tenant.objects.get_or_create(
                    slug="demo", defaults={"name": "Demo Shop", "is_demo": True}
                )
            if not shop.is_demo:
                raise CommandError("The tenant `demo` is not marked as a demo, so it is left as it is.")
            with tenant_scope(shop.pk):
                customers = {
                    name: ensure_customer(shop, name, f"{name}@example.com") for name in ("alice", "bob", "carol")
                }
                add_demo_orders(customers, timezone.localdate(shop.created_at))
                if is_new:
                    add_demo_articles()
                    suggestions = "Where is ORD-1001?\nShow me my orders\nWhat is your return policy?"
                    Storefront.objects.create(tenant=shop, suggestions=suggestions, allows_guests=True)
                    TokenIssuer.objects.create(tenant=shop)
                key = issue_key(shop, customers["alice"], label="Printed by the demo command")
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


def _admin_login() -> str:
    """A password that someone has signed in with is left alone. One that nobody used is replaced and shown."""
    admin = User.objects.filter(is_superuser=True).order_by("pk").first()
    if admin and (admin.last_login or admin.first_name != "Demo") or not admin and User.objects.exists():
        return "Sign in as before. The `changepassword` and `createsuperuser` commands set a new password."
    admin = admin or User(username="admin", first_name="Demo", is_staff=True, is_superuser=True)
    admin.set_password(password := secrets.token_urlsafe(12))
    admin.save()
    return f"user: {admin.username}  password: {password}"
