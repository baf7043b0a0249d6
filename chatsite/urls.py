"""The site's routes and error handlers."""

from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("conversations.urls")),
    path("", include("orders.urls")),
    path("", include("agents.knowledge.urls")),
    path("", include("chatsite.tenants.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "chatsite.web.error_pages.bad_request"
handler404 = "chatsite.web.error_pages.not_found"
handler500 = "chatsite.web.error_pages.server_error"
