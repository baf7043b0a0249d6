from django.contrib import admin
from django.urls import path

from chatsite.tenants import alert_pages, rest_customers, signin

urlpatterns = [
    path("admin/alerts/<int:alert_id>/dismiss/", admin.site.admin_view(alert_pages.dismiss), name="dismiss_alert"),
    path("signin", signin.sign_in, name="signin"),
    path("signout", signin.sign_out, name="signout"),
    path("api/customers/<path:customer_id>", rest_customers.CustomerView.as_view()),
]
