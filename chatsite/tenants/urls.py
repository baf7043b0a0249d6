"""Routes for signing in and out, dismissing alerts, and exporting or erasing a customer."""

from django.contrib import admin
from django.urls import path

from chatsite.tenants.access import signin
from chatsite.tenants.admin import alert_pages
from chatsite.tenants.api import customers

urlpatterns = [
    path("admin/alerts/<int:alert_id>/dismiss/", admin.site.admin_view(alert_pages.dismiss), name="dismiss_alert"),
    path("signin", signin.sign_in, name="signin"),
    path("signout", signin.sign_out, name="signout"),
    path("api/customers/<path:customer_id>", customers.CustomerView.as_view()),
]
