"""A tenant with two customers, and ways to reach it as each of them."""

import time
from datetime import date

import jwt

from agents.models import AgentConfig, ModelSettings
from chatsite.tenants.access.credentials import ensure_customer, issue_key
from chatsite.tenants.access.signin import signin_path
from chatsite.tenants.models import Tenant, TokenIssuer
from orders.models import Order
from tests.support.clients.api import Client

TODAY = date(2027, 1, 10)


class Shop:
    def __init__(self, slug, base_url):
        self.base_url = base_url
        self.tenant = Tenant.objects.create(slug=slug, name=f"{slug.title()} Shop", is_demo=slug == "demo")
        self.customers = {
            name: ensure_customer(self.tenant, name, f"{name}@{slug}.example") for name in ("alice", "bob")
        }

    def client(self, customer, **options):
        return Client(self.base_url, issue_key(self.tenant, self.customers.get(customer), **options))

    def browser(self, customer):
        client = Client(self.base_url)
        client.get(signin_path(self.customers[customer]), follow_redirects=True)
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client

    def configure(self, **fields):
        agent = AgentConfig.objects.get(tenant=self.tenant, is_default=True)
        vars(agent).update(fields)
        agent.save()

    def set(self, model, **fields):
        return model.objects.update_or_create(fields, tenant=self.tenant)[0]

    def token(self, customer="alice", **claims):
        claims = {"iss": self.tenant.slug, "sub": customer, "exp": int(time.time()) + 300, **claims}
        return jwt.encode(
            {name: value for name, value in claims.items() if value is not None}, self.set(TokenIssuer).secret
        )

    def guest(self):
        with Client(self.base_url) as visitor:
            return Client(self.base_url, visitor.post("/api/guests", json={"tenant": self.tenant.slug}).json()["token"])

    def add_model(self, provider, model="m", key="", **fields):
        row = ModelSettings(tenant=self.tenant, provider=provider, model=model, **fields)
        row.set_api_key(key)
        row.save()
        return row


def status_of(number="ORD-1002"):
    return Order.objects.get(number=number).status
