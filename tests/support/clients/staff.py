from django.contrib.auth.models import User
from django.test import Client as DjangoClient

from chatsite.tenants.models import Membership, Role
from tests.support.clients.api import Client

PASSWORD = "a long test password"
NO_ORDER_PARTS = {
    f"{part}-{count}_FORMS": 0 for part in ("items", "shipments", "refunds") for count in ("TOTAL", "INITIAL")
}


def staff_user(name, *shops, role=Role.OWNER, **flags):
    user = User.objects.create_user(name, password=PASSWORD, is_staff=True, **flags)
    for shop in shops:
        Membership.objects.create(user=user, tenant=shop.tenant, role=role)
    return user


def admin_client(base_url, user):
    (signer := DjangoClient()).force_login(user, "django.contrib.auth.backends.ModelBackend")
    token = "t" * 32
    cookies = f"sessionid={signer.cookies['sessionid'].value}; csrftoken={token}"
    return Client(base_url, Cookie=cookies, **{"X-CSRFToken": token})
