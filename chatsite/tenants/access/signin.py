"""Expiring links that sign a customer in to the web chat."""

from datetime import timedelta
from urllib.parse import urlencode

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import rotate_token
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from chatsite.tenants.access.callers import SESSION_CUSTOMER
from chatsite.tenants.models import Customer
from chatsite.tenants.scope import all_tenants
from chatsite.web.error_pages import notice_page

LINK_LIFETIME = timedelta(hours=12)
_SALT = "chatsite.signin"


def signin_path(customer: Customer) -> str:
    # The date tells this customer from one who has the same row number in a database made later.
    token = signing.dumps([customer.pk, customer.created_at.isoformat()], salt=_SALT)
    return f"{reverse('signin')}?{urlencode({'token': token})}"


@require_GET
@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    try:
        pk, created_at = signing.loads(request.GET.get("token", ""), salt=_SALT, max_age=LINK_LIFETIME)
        with all_tenants():
            customer = Customer.objects.get(pk=pk, created_at=created_at, is_active=True)
    except (signing.BadSignature, Customer.DoesNotExist):
        return notice_page(request, "old_link", 403)
    request.session.cycle_key()
    request.session[SESSION_CUSTOMER] = customer.pk
    rotate_token(request)
    return redirect("/")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    request.session.pop(SESSION_CUSTOMER, None)
    request.session.cycle_key()
    rotate_token(request)  # Open pages watch this cookie, and clear themselves when it changes.
    return redirect("/demo/" if "demo" in request.POST else "/")
